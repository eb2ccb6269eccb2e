package server

import (
	"sync/atomic"

	"feedline/server/command"
)

// replyBudget is a command.ReplyBudget that counts a transaction's replies as a transfer.
type replyBudget struct {
	conn      *Conn
	footprint int         // the connection's, without the replies
	waited    bool        // for memory
	reserved  atomic.Bool // a read has asked for memory
}

// AdmitTransaction holds an EXEC back while many wait for memory in the middle of theirs.
func (c *Conn) AdmitTransaction() command.ReplyBudget {
	if t := &c.server.transfers; t.Congested() && !c.reserveOrQueue(int(t.Limit()/2)) {
		return nil
	}
	return &replyBudget{conn: c, footprint: c.footprint()}
}

func (b *replyBudget) Reserve(total int) bool {
	b.reserved.Store(true)
	return b.conn.server.transfers.Reserve(&b.conn.transfer, b.footprint+loadCopies*total, b.waited) || b.waited
}

// Await gives up the turn meanwhile. How large the reply will be is not known, so it waits for half of the budget.
func (b *replyBudget) Await(held int) bool {
	c, wakeup, transfers := b.conn, make(chan struct{}, 1), &b.conn.server.transfers
	c.wakeup.Store(&wakeup)
	defer c.wakeup.Store(nil)
	c.transferring = true
	c.giveTurn()
	defer c.takeTurn()
	held += b.footprint
	for transfers.Await(&c.transfer, held, held+int(transfers.Limit()/2)); !c.Killed() && !transfers.Granted(&c.transfer); {
		<-wakeup
	}
	if c.Killed() {
		return false
	}
	b.waited = true
	return true
}

func (b *replyBudget) Keep(held int) {
	if c := b.conn; b.reserved.Load() {
		c.transferring, c.Pinned = true, held
		c.server.transfers.Lower(&c.transfer, c.footprint()+replyCopies*command.FlushBytes)
	}
}

func (b *replyBudget) YieldDuring(wait func()) { b.conn.YieldDuring(wait) }

// YieldDuring gives up the turn while a read waits for the archive, so that a slow one holds up nobody else.
func (c *Conn) YieldDuring(wait func()) {
	if c.hasTurn {
		c.giveTurn()
		defer c.takeTurn()
	}
	wait()
}
