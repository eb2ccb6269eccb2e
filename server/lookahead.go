package server

import "feedline/engine/cache"

// lookAheadBytes bounds the input that is parsed twice.
const lookAheadBytes = 2 << 10

// lookAhead has the keys of the next requests brought into the processor's cache
// together, since a pipeline of small reads otherwise spends a third of its time
// waiting for memory. It returns how many requests it has seen.
func (c *conn) lookAhead(input []byte) (seen int) {
	var keys [cache.MaxPreloaded][]byte
	input = input[:min(len(input), lookAheadBytes)]
	for ; seen < len(keys) && len(input) > 0; seen++ {
		args, size, _ := new(guard).next(input, c.work.args, clientLimits)
		if size == 0 || len(args) < 2 {
			break // the request's own turn reports any fault
		}
		keys[seen], input = args[1], input[size:]
	}
	c.touched = c.server.engine.Cache.Preload(c.db, keys[:seen])
	return seen
}
