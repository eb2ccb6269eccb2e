package admincmd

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
	"feedline/server"
	"feedline/server/command"
)

func (a *Admin) dumpCommands() []command.Command {
	return command.Group("server", 0, []command.Command{{
		Name: "FEXPORT", Syntax: "offset [USER name]", Arity: -2, Flags: command.Admin | command.ReadsData | command.NoTransaction | command.NeedsClient, Read: a.exportNext,
		Summary: "Gives the next bytes of a dump, or nil at its end. Offset 0 starts one on this connection, of everything or of one user's own data. `feedline export` uses it.",
		Cost:    "O(bytes)",
	}, {
		Name: "FRESTORE", Syntax: "record", Arity: 2, Flags: command.Admin, Write: restore,
		Summary: "Adds one line of a dump, other than a cache key. `feedline import dump` uses it.", Cost: "O(bytes)",
	}})
}

const (
	exportChunkBytes = 256 << 10
	// exportTimeout is how long a dump waits for its client. Its snapshot holds disk space and delays erasures.
	exportTimeout = 10 * time.Minute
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

func (a *Admin) startExport(client *server.Conn, user []byte) error {
	if a.exports.Add(1) > maxExports {
		a.exports.Add(-1)
		return refusal.Errorf("ERR %d exports are running, which is the limit", maxExports)
	}
	x := &export{chunks: make(chan []byte), cancel: make(chan struct{})}
	x.producer.Go(func() {
		defer close(x.chunks)
		defer a.exports.Add(-1)
		buffered := bufio.NewWriterSize(x, exportChunkBytes)
		if x.err = a.Server.Engine.Export(buffered, user); x.err == nil {
			x.err = buffered.Flush()
		}
	})
	client.Export = x
	return nil
}

// Write hands a chunk to the client.
func (x *export) Write(chunk []byte) (int, error) {
	select {
	case x.chunks <- bytes.Clone(chunk):
		return len(chunk), nil
	case <-x.cancel:
	case <-time.After(exportTimeout):
	}
	return 0, errExportAbandoned
}

// Close returns once the export has closed its snapshot.
func (x *export) Close() {
	close(x.cancel)
	x.producer.Wait()
}

func (a *Admin) exportNext(c *command.Call, args [][]byte) error {
	client := server.ConnOf(c)
	offset, err := command.ParseInteger(args[1])
	var user []byte
	if len(args) == 4 && bytes.EqualFold(args[2], []byte("USER")) {
		user = append([]byte{}, args[3]...) // it outlives the request, and an empty name is not everyone
	} else if len(args) != 2 {
		return command.ErrSyntax
	}
	if err == nil && offset == 0 {
		client.EndExport()
		err = a.startExport(client, user)
	}
	if err != nil {
		return err
	}
	x, _ := client.Export.(*export)
	if x == nil || x.offset != offset {
		return refusal.Errorf("ERR no export on this connection is at offset %d; start again from 0", offset)
	}
	chunk, more := <-x.chunks
	if !more {
		client.EndExport()
		c.Null()
		return x.err
	}
	x.offset += int64(len(chunk))
	c.Bulk(chunk)
	return nil
}

func restore(c *command.Call, args [][]byte) (command.Write, error) {
	record, err := dump.Parse(args[1])
	// A post edited in the future would turn down every FEDIT with AT until then.
	if now := c.Engine.Now(); err == nil && record.Edited > now+schema.MaxAheadMs {
		err = refusal.Errorf("ERR the edit time %d is more than 5 minutes ahead of the server's, %d", record.Edited, now)
	}
	return command.Write{Op: engine.Op{Feed: &write.Restore{Record: record}}, Reply: func(c *command.Call, op engine.Op) error {
		c.OK()
		return op.Feed.Result().Err
	}}, err
}
