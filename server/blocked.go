package server

import (
	"errors"
	"sync/atomic"
	"time"

	"feedline/engine/keyspace"
	"feedline/engine/refusal"
	"feedline/server/blocking"
	"feedline/server/command"
	"feedline/server/resp"
	"feedline/server/stats"
)

const (
	// blockedArgumentBytes is charged for each argument of a waiting command. It covers a key's line.
	blockedArgumentBytes = 512
	// recheckPause is how soon a waiter looks again when what holds it up may pass without a change to its keys.
	recheckPause = 20 * time.Millisecond

	errUnblocked = refusal.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
)

// blocked is a command that waits for an element. Its connection holds no turn meanwhile, and may
// park. It goes on reading, so that it sees its client go, but runs nothing that it reads.
type blocked struct {
	cmd    *command.Command
	args   [][]byte
	wait   *command.Wait
	waiter *blocking.Waiter
	bytes  int // charged to the buffer budget

	since  time.Duration // the server's uptime
	timer  *time.Timer
	ending atomic.Pointer[error] // set by Unblock; a nil error is a timeout
}

// block runs a command with the flag Blocks, or leaves the connection blocked on it.
func (c *Conn) block(cmd *command.Command, args [][]byte) {
	if c.pipeline.waiting() {
		c.answerApplied()
	}
	b := &blocked{cmd: cmd, args: resp.CloneArgs(args), since: c.server.Uptime()}
	for _, arg := range args {
		b.bytes += blockedArgumentBytes + 2*len(arg)
	}
	wait, err := c.prepareWait(b)
	if err != nil {
		c.record(stats.NewRequest(cmd, args), 0, c.writeReply(command.Write{}, err))
		return
	}
	c.Hold(b.bytes)
	b.wait, b.waiter = wait, c.server.waiters.Join(c.DB, wait.Line, wait.Keys, c.Interrupt)
	c.blocked.Store(b)
	c.look(b, true)
}

func (c *Conn) prepareWait(b *blocked) (*command.Wait, error) {
	if b.cmd.Write == nil {
		if err := c.Engine.BeginRead(); err != nil {
			return nil, err
		}
		return b.cmd.Await(&c.Call, b.args)
	}
	w, err := c.ParseWrite(b.cmd, b.args)
	if err == nil {
		_, err = c.Weigh(w)
	}
	if err == nil {
		err = c.Engine.BeginRead()
	}
	return w.Wait, err
}

// resume follows an interrupt. If that ends the wait, it runs the input that has gathered.
func (c *Conn) resume(b *blocked) {
	switch c.acquire(); {
	case c.Closing || c.server.draining.Load():
	case c.Needs > 0:
		b.waiter.LetOthersPass()
	default:
		c.readClocks()
		if c.look(b, false); !c.Blocked() {
			c.countMuted()
			c.serveInput()
		} else {
			c.flush()
		}
		c.release()
	}
}

// look ends the wait if it can, and otherwise sets the timer for the next look.
func (c *Conn) look(b *blocked, arriving bool) {
	if ending := b.ending.Load(); ending != nil {
		c.giveUp(b, *ending)
		return
	}
	var key int
	var prospect blocking.Prospect
	var err error
	readable := c.Engine.Readable() == nil
	for readable {
		if key, prospect, err = c.choose(b, arriving); prospect != blocking.Now {
			break
		}
		if c.Killed() || !arriving && c.socket.hungUp() {
			c.endWait()
			c.Closing = true
			return
		}
		var answered, hasRoom bool
		if b.cmd.Write == nil {
			answered = c.readAt(b, key, arriving)
		} else if answered, hasRoom = c.take(b, key); !hasRoom {
			prospect = blocking.Soon
			break
		}
		if answered {
			return
		}
		b.waiter.Missed()
	}
	if arriving && readable && err == nil && b.wait.Announces {
		err = c.announce(b)
	}
	left := b.wait.Timeout - (c.server.Uptime() - b.since)
	switch limited := b.wait.Timeout > 0; {
	case err != nil:
		c.giveUp(b, err)
	case prospect == blocking.Soon:
		c.lookAfter(b, recheckPause)
	case limited && left <= 0:
		c.giveUp(b, nil)
	case !readable: // the wait outlasts an election
		c.lookAfter(b, recheckPause)
	case limited:
		c.lookAfter(b, left)
	}
}

func (c *Conn) lookAfter(b *blocked, pause time.Duration) {
	if b.timer == nil {
		b.timer = time.AfterFunc(pause, c.Interrupt)
	} else {
		b.timer.Reset(pause)
	}
}

// choose returns the first key that has an element for this waiter. As in Redis,
// a key of another type is an error on arrival, and later only if the wait NeedsType.
func (c *Conn) choose(b *blocked, arriving bool) (key int, _ blocking.Prospect, _ error) {
	for i, name := range b.wait.Keys {
		available, err := b.wait.Available(&c.Call, name)
		if err != nil && (arriving || b.wait.NeedsType || !errors.Is(err, keyspace.ErrWrongType)) {
			return 0, blocking.Nothing, err
		}
		if prospect := b.waiter.Prospect(i, available); prospect != blocking.Nothing {
			return i, prospect, nil
		}
	}
	return 0, blocking.Nothing, nil
}

// announce runs the write on no key. The waiter is in line already, so it misses no change meanwhile.
func (c *Conn) announce(b *blocked) error {
	c.TurnAt = b.wait.Keys[:0]
	w, err := c.ParseWrite(b.cmd, b.args)
	if c.TurnAt = nil; err == nil {
		err = c.AwaitApplied(c.Propose(0, w.Op))
	}
	if c.readClocks(); err == nil {
		_, err = w.Op.Cache.Result()
	}
	return err
}

// readAt is take for a read. One that has only just arrived can queue for memory, and then runs again as a new request.
func (c *Conn) readAt(b *blocked, key int, arriving bool) bool {
	c.TurnAt, c.repeatable = b.wait.Keys[key:key+1], arriving
	c.RunRead(b.cmd, b.args)
	c.TurnAt, c.repeatable, c.Pinned = nil, false, 0
	if len(c.Out) == c.replyStart && c.Needs == 0 {
		return false
	}
	c.endWait()
	return true
}

// take runs the write on one key, and reports whether that has answered the command.
// It does nothing while there is no memory for a large reply.
func (c *Conn) take(b *blocked, key int) (answered, hasRoom bool) {
	c.TurnAt = b.wait.Keys[key : key+1]
	w, err := c.ParseWrite(b.cmd, b.args)
	if c.TurnAt = nil; w.ReplyBytes >= command.FlushBytes && !c.reserve(c.footprint()+loadCopies*w.ReplyBytes) {
		return false, false
	}
	var work int
	if err == nil {
		work, err = c.Weigh(w)
	}
	if err == nil {
		future := c.Propose(work, w.Op)
		b.waiter.Proposed(key)
		err = c.AwaitApplied(future)
	}
	start := c.clock
	if c.readClocks(); err == nil {
		if result, refused := w.Op.Cache.Result(); refused == nil && result.Count == 0 {
			return false, true
		}
	}
	c.endWait()
	c.record(stats.NewRequest(b.cmd, b.args), c.clock-start, c.writeReply(w, err))
	return true, true
}

// giveUp answers with err, or as for a timeout if that is nil.
func (c *Conn) giveUp(b *blocked, err error) {
	if c.endWait(); err != nil {
		c.Fail(err)
	} else {
		c.NullArray()
	}
	c.record(stats.NewRequest(b.cmd, b.args), 0, err)
}

func (c *Conn) endWait() {
	b := c.blocked.Swap(nil)
	if b == nil {
		return
	}
	if b.waiter.Leave(); b.timer != nil {
		b.timer.Stop()
	}
	c.Hold(-b.bytes)
}

// Blocked reports whether the client waits in a blocking command. Any goroutine may call it.
func (c *Conn) Blocked() bool { return c.blocked.Load() != nil }

// Unblock ends the client's wait with an error, or as a timeout would, and reports whether it was waiting. Any goroutine may call it.
func (c *Conn) Unblock(withError bool) bool {
	var ending error
	if withError {
		ending = errUnblocked
	}
	b := c.blocked.Load()
	if b == nil || !b.ending.CompareAndSwap(nil, &ending) {
		return false
	}
	c.Interrupt()
	return true
}
