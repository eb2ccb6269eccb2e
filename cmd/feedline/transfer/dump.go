package transfer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/gomodule/redigo/redis"

	"feedline/cmd/feedline/datafile"
	"feedline/engine/dump"
)

// maxRecordBytes fits the largest request as a hash field, with every byte escaped.
const maxRecordBytes = 7 * 64 << 20

// Export writes a dump of the server to out.
func (j *Job) Export(out io.Writer) (summary string, err error) {
	offset, records := 0, 0
	for err == nil {
		var data []byte
		if data, err = redis.Bytes(j.Conn.Do("FEXPORT", offset)); errors.Is(err, redis.ErrNil) {
			// The last line only marks the end.
			return fmt.Sprintf("exported %s (%s)", counted(records-1, "record"), humanize.IBytes(uint64(offset))), nil
		} else if err == nil {
			offset, records = offset+len(data), records+bytes.Count(data, []byte("\n"))
			_, err = out.Write(data)
		}
	}
	return "failed after " + counted(records, "record"), err
}

// ImportDump is the Import of what Export wrote.
func (j *Job) ImportDump(file io.Reader) (string, error) {
	d := &dumpImport{job: j, pipeline: startPipeline(j.Conn)}
	err := d.pipeline.finish(d.read(file))
	return "imported " + counted(d.accepted, "record") + skippedAsDeleted(d.deleted), j.outcome(err)
}

type dumpImport struct {
	job      *Job
	pipeline *pipeline
	records  int64 // read so far
	ended    bool
	db       int64

	accepted, deleted int // belong to the sender's goroutine
}

func (d *dumpImport) read(file io.Reader) error {
	text, err := datafile.NewText(file, "")
	if err != nil {
		return err
	}
	text.MaxLineBytes = maxRecordBytes
	for err == nil {
		var data []byte
		var line int
		switch data, line, err = text.NextLine(); {
		case errors.Is(err, io.EOF) && d.ended:
			return nil
		case errors.Is(err, io.EOF):
			return datafile.AtLine(line, errors.New("the dump is truncated: it has no end record, and only what came before was imported"))
		case err == nil && len(bytes.TrimSpace(data)) > 0:
			err = d.add(line, data)
		}
	}
	return err
}

func (d *dumpImport) add(line int, data []byte) error {
	r, err := dump.Parse(data)
	switch {
	case d.records == 0 && r.Type != dump.TypeStart:
		err = errors.New("this is not a dump from `feedline export`; for other files use `import posts` or `import follows`")
	case d.records == 0 && r.Version != dump.Version:
		err = fmt.Errorf("dump version %d is unknown; this release reads version %d", r.Version, dump.Version)
	case d.ended:
		err = errors.New("more follows the end record")
	case r.Type == dump.TypeEnd && r.Records != d.records:
		err = fmt.Errorf("the dump has %d records, but was written with %d", d.records, r.Records)
	}
	if err != nil {
		return datafile.AtLine(line, err)
	}
	d.records++
	switch r.Type {
	case dump.TypeEnd:
		d.ended = true
		return nil
	case dump.TypeString, dump.TypeField:
		return d.send(line, d.cacheCommands(r)...)
	}
	return d.send(line, []string{"FRESTORE", string(data)})
}

func (d *dumpImport) cacheCommands(r dump.Record) (commands [][]string) {
	if r.DB != d.db {
		d.db = r.DB
		commands = append(commands, []string{"SELECT", strconv.FormatInt(r.DB, 10)})
	}
	key, value := string(r.Key), string(r.Value)
	switch {
	case r.Type == dump.TypeField:
		commands = append(commands, []string{"HSET", key, string(r.Field), value})
	case r.Offset > 0:
		commands = append(commands, []string{"SETRANGE", key, strconv.FormatInt(r.Offset, 10), value})
	default:
		commands = append(commands, []string{"SET", key, value})
	}
	if r.Expires != 0 {
		commands = append(commands, []string{"PEXPIREAT", key, strconv.FormatInt(r.Expires, 10)})
	}
	return commands
}

// send queues the commands of one record.
func (d *dumpImport) send(line int, commands ...[]string) error {
	for i, args := range commands {
		err := d.pipeline.add(request{line: line, args: args, done: func(r reply) error {
			switch err := r.err; {
			case refusedWith(err, "DELETED"):
				d.deleted++
			case err != nil:
				return d.job.failed(line, err)
			case i == len(commands)-1:
				d.accepted++
			}
			return nil
		}})
		if err != nil {
			return err
		}
	}
	return nil
}
