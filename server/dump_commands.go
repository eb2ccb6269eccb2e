package server

import (
	"bufio"
	"bytes"
	"sync"
	"time"

	"feedline/engine"
	"feedline/engine/dump"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/write"
	"feedline/engine/refusal"
)

func init() {
	register("server", []command{{
		name: "FEXPORT", syntax: "offset", arity: 2, flags: flagAdmin | flagData | flagNoTransaction, read: exportNext,
		summary: "Gives the next bytes of a dump, or nil at its end. Offset 0 starts one on this connection. `feedline export` uses it.",
		cost:    "O(bytes)",
	}, {
		name: "FRESTORE", syntax: "record", arity: 2, flags: flagAdmin, write: restore,
		summary: "Adds one line of a dump, other than a cache key. `feedline import dump` uses it.", cost: "O(bytes)",
	}})
}

const (
	exportChunkBytes = 256 << 10
	// exportPatience is how long a dump waits for its client. Its snapshot holds disk space and delays erasures.
	exportPatience = 10 * time.Minute
	// maxExports bounds the snapshots and buffers that exports hold.
	maxExports = 4

	errExportAbandoned = refusal.Error("ERR the export was abandoned, as its client stopped reading")
)

// export is a dump that a goroutine writes one chunk ahead of its client.
type export struct {
	chunks   chan []byte
	err      error // set before chunks closes
	cancel   chan struct{}
	producer sync.WaitGroup
	offset   int64
}

func startExport(s *Server) (*export, error) {
	if s.exports.Add(1) > maxExports {
		s.exports.Add(-1)
		return nil, refusal.Errorf("ERR %d exports are running, which is the limit", maxExports)
	}
	x := &export{chunks: make(chan []byte), cancel: make(chan struct{})}
	x.producer.Go(func() {
		defer close(x.chunks)
		defer s.exports.Add(-1)
		buffered := bufio.NewWriterSize(x, exportChunkBytes)
		if x.err = s.engine.Export(buffered); x.err == nil {
			x.err = buffered.Flush()
		}
	})
	return x, nil
}

// Write hands a chunk to the client.
func (x *export) Write(chunk []byte) (int, error) {
	select {
	case x.chunks <- bytes.Clone(chunk):
		return len(chunk), nil
	case <-x.cancel:
	case <-time.After(exportPatience):
	}
	return 0, errExportAbandoned
}

// endExport returns once the connection's export, if any, has closed its snapshot.
func (c *conn) endExport() {
	if x := c.export; x != nil {
		c.export = nil
		close(x.cancel)
		x.producer.Wait()
	}
}

func exportNext(c *conn, args [][]byte) error {
	offset, err := parseInteger(args[1])
	if err == nil && offset == 0 {
		c.endExport()
		c.export, err = startExport(c.server)
	}
	if err != nil {
		return err
	}
	x := c.export
	if x == nil || x.offset != offset {
		return refusal.Errorf("ERR no export on this connection is at offset %d; start again from 0", offset)
	}
	chunk, more := <-x.chunks
	if !more {
		c.endExport()
		c.null()
		return x.err
	}
	x.offset += int64(len(chunk))
	c.bulk(chunk)
	return nil
}

func restore(c *conn, args [][]byte) (pendingWrite, error) {
	record, err := dump.Parse(args[1])
	// A post edited in the future would turn down every FEDIT with AT until then.
	if now := c.server.engine.Now(); err == nil && record.Edited > now+schema.MaxAheadMs {
		err = refusal.Errorf("ERR the edit time %d is more than 5 minutes ahead of the server's, %d", record.Edited, now)
	}
	return pendingWrite{op: engine.Op{Feed: &write.Restore{Record: record}}, reply: func(c *conn, op engine.Op) error {
		c.ok()
		return op.Feed.Result().Err
	}}, err
}
