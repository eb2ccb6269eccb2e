package transfer

import (
	"errors"
	"slices"
	"strings"

	"github.com/gomodule/redigo/redis"

	"feedline/engine/dump"
	"feedline/persist/datafile"
)

// batchBytes is how much is sent before the replies are read. It spreads a sync
// over thousands of rows, and keeps other clients' writes from waiting long.
const batchBytes = 512 << 10

// argumentBytes is what an argument adds to a batch beside its text.
const argumentBytes = 16

// request is a command, with what to do about its reply.
type request struct {
	line int
	args []string
	// done runs on the sender's goroutine, in order. An error from it ends the import.
	done func(reply) error
}

// reply is a command's refusal, or else its number or its items if it gave any.
type reply struct {
	number int
	items  []any
	err    error
}

func replyOf(value any) reply {
	number, _ := value.(int64)
	items, _ := value.([]any)
	refusal, _ := value.(error)
	return reply{int(number), items, refusal}
}

// pipeline sends one batch while the next is being read.
type pipeline struct {
	batch   []request
	bytes   int
	batches chan []request
	stopped chan struct{}
	err     error // set before stopped closes
}

func startPipeline(conn redis.Conn) *pipeline {
	p := &pipeline{batches: make(chan []request, 1), stopped: make(chan struct{})}
	go func() {
		defer close(p.stopped)
		for batch := range p.batches {
			if p.err = exchange(conn, batch); p.err != nil {
				return
			}
		}
	}()
	return p
}

// add puts requests in one batch.
func (p *pipeline) add(requests ...request) error {
	p.batch = append(p.batch, requests...)
	for _, r := range requests {
		for _, arg := range r.args {
			p.bytes += len(arg) + argumentBytes
		}
	}
	if p.bytes < batchBytes {
		return nil
	}
	return p.flush()
}

func (p *pipeline) flush() error {
	batch := p.batch
	p.batch, p.bytes = make([]request, 0, len(batch)), 0
	select {
	case p.batches <- batch:
		return nil
	case <-p.stopped:
		return p.err
	}
}

// finish waits for every reply. It returns the first failure to send, or else readErr.
func (p *pipeline) finish(readErr error) error {
	_ = p.flush() // p.err, below
	close(p.batches)
	<-p.stopped
	if p.err != nil {
		return p.err
	}
	return readErr
}

// exchange reads every reply before it hands one over, since done may make an exchange of its own.
func exchange(conn redis.Conn, batch []request) error {
	if len(batch) == 0 {
		return nil
	}
	var args redis.Args
	for _, r := range batch {
		args = args[:0]
		for _, arg := range r.args[1:] {
			args = append(args, arg)
		}
		if err := conn.Send(r.args[0], args...); err != nil {
			return datafile.AtLine(batch[0].line, err)
		}
	}
	replies, err := redis.Values(conn.Do("")) // no command: it sends what is waiting, and returns the replies
	if err != nil {
		return datafile.AtLine(batch[0].line, err)
	}
	for i, r := range batch {
		if err := r.done(replyOf(replies[i])); err != nil {
			return err
		}
	}
	return nil
}

func isReply(err error) bool {
	_, ok := errors.AsType[redis.Error](err)
	return ok
}

// refusedWith reports whether the server turned a command down with one of these codes.
func refusedWith(err error, codes ...string) bool {
	if !isReply(err) {
		return false
	}
	code, _, _ := strings.Cut(err.Error(), " ")
	return slices.Contains(codes, code)
}

// maxNamesPerCommand keeps a command well within what one write may do.
const maxNamesPerCommand = 1000

// restore is the command that adds one record.
func restore(r dump.Record) []string {
	var line strings.Builder
	_ = dump.NewWriter(&line).Write(&r) // neither a record nor a Builder can fail
	return []string{"FRESTORE", line.String()}
}

// failed deals with a command's error. One that is about the row leaves that
// row out; any other, such as a full disk, would fail the rows after it too.
func (j *Job) failed(line int, err error) error {
	if refusedWith(err, "BLOCKED", "EXISTS", "NOPOST", "WRONGTYPE") || refusedWith(err, "ERR") && j.takesWrites() {
		j.badRow(datafile.AtLine(line, err))
		return nil
	}
	return datafile.AtLine(line, err)
}

// takesWrites tries a write that changes nothing. The code ERR does not say whether a row or the server is at fault.
func (j *Job) takesWrites() bool {
	return exchange(j.Conn, []request{{
		args: restore(dump.Record{Type: dump.TypeStart, Version: dump.Version}),
		done: func(r reply) error { return r.err },
	}}) == nil
}
