package server

import "feedline/engine/preload"

// lookAheadBytes bounds the input that is parsed twice.
const lookAheadBytes = 2 << 10

// aheadKeys holds the keys of the requests that are next.
type aheadKeys [preload.Max][]byte

// lookAhead takes the next requests to be like the last, and has their keys brought into the
// processor's cache together, since a pipeline of small reads otherwise spends a third of its time
// waiting for memory. It returns how many requests it has seen.
func (c *conn) lookAhead(like *command, input []byte) (seen int) {
	keys := &c.work.ahead
	defer clear(keys[:])
	input = input[:min(len(input), lookAheadBytes)]
	for ; seen < len(keys) && len(input) > 0; seen++ {
		args, size, _ := new(guard).next(input, c.work.args, clientLimits)
		if size == 0 || len(args) < 2 {
			break // the request's own turn reports any fault
		}
		keys[seen], input = args[1], input[size:]
	}
	like.preload(c, keys[:seen])
	return seen
}

func preloadKeys(c *conn, keys [][]byte) { c.touched = c.server.engine.Cache.Preload(c.db, keys) }

func preloadReaders(c *conn, users [][]byte) { c.feeds.Preload(c.session(), users) }
