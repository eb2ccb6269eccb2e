package server

import (
	"feedline/engine/bytemap"
	"feedline/server/command"
)

// request is one parsed piece of input. It has no arguments if it is empty, malformed or skipped.
type request struct {
	args [][]byte
	cmd  *command.Command // nil if there is no such command
	err  error            // from parsing it or finding its command
	size int
}

// batch holds the requests that are parsed and have not run.
type batch struct {
	requests [bytemap.MaxPrefetch]request
	count    int
	args     [][]byte // of them all
	keys     [bytemap.MaxPrefetch][]byte
	used     int // the most requests that it has held since reset
}

// parseBatch parses the next request, and reports false if none is whole.
//
// While the requests are small reads of one kind it parses on, and has their keys brought into
// the processor's cache together. A GET in a pipeline of 32, over 300,000 keys, then takes 540 ns
// and not 840. Those reads change nothing that decides how a later request is parsed.
func (c *Conn) parseBatch(input []byte) bool {
	b, limits, alike := &c.work.batch, c.limits(), 0
	clear(b.args)
	for b.args, b.count = b.args[:0], 0; b.count == alike && b.count < len(b.requests); {
		args, size, err := c.parser.Next(input, b.args, limits)
		if size == 0 && err == nil {
			break
		}
		r := &b.requests[b.count]
		*r = request{args: args[len(b.args):len(args):len(args)], err: err, size: size}
		b.args, b.count, input = args, b.count+1, input[size:]
		if len(r.args) == 0 {
			break
		}
		if r.cmd, r.err = c.Table.Resolve(r.args); r.err == nil && r.cmd.Preload != nil && r.cmd == b.requests[0].cmd {
			b.keys[alike] = r.args[1]
			alike++
		}
	}
	if b.used = max(b.used, b.count); alike > 1 && c.authenticated && !c.InMulti() {
		b.requests[0].cmd.Preload(&c.Call, b.keys[:alike])
	}
	return b.count > 0
}

// reset lets go of the input, which may be a large request's own buffer.
func (b *batch) reset() {
	clear(b.requests[:b.used])
	clear(b.keys[:b.used])
	if clear(b.args); cap(b.args) > keptArguments {
		b.args = nil
	}
	b.used = 0
}
