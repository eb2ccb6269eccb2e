package transfer

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"strings"

	"feedline/engine/dump"
	"feedline/persist/datafile"
)

// maxRecordBytes fits the largest request as a hash field, with every byte escaped.
const maxRecordBytes = 7 * 64 << 20

// ImportDump is the Import of what Export wrote.
func (j *Job) ImportDump(ctx context.Context, path string) (string, error) {
	return importRows(ctx, j, path, readDump, func(records func(func(dumpLine) error) error) (string, error) {
		defer j.noteEvictions(j.evictions())
		d := &dumpImport{job: j, pipeline: startPipeline(j.Conn)}
		err := records(d.add)
		if err == nil {
			err = d.endKey()
		}
		return d.finish("record", err)
	})
}

type dumpLine struct {
	dump.Record
	line int
	text string
}

func (l dumpLine) String() string { return fmt.Sprintf("line %d: %.200s", l.line, l.text) }

func (l dumpLine) ofCacheKey() bool {
	return l.Type == dump.TypeString || l.Type == dump.TypeField || l.Type == dump.TypeElement || l.Type == dump.TypeMember || l.Type == dump.TypeScored || l.OfStream()
}

// keyOrder refuses a dump in which a key's records are apart, since each run of them would replace the one before.
type keyOrder struct {
	seed   maphash.Seed
	latest uint64
	seen   map[uint64]struct{} // hashes of the keys that are not strings, whose parts give their offsets
}

func (o *keyOrder) check(l dumpLine) error {
	previous := o.latest
	if o.latest = 0; !l.ofCacheKey() {
		return nil
	}
	if o.latest = maphash.Bytes(o.seed, l.Key) + uint64(l.DB); o.latest == previous || l.Type == dump.TypeString && l.Offset == 0 {
		return nil
	}
	if _, seen := o.seen[o.latest]; seen || l.Type == dump.TypeString {
		return fmt.Errorf("the records of the key %.200q are not together; keep the order in which they were exported", l.Key)
	}
	o.seen[o.latest] = struct{}{}
	return nil
}

// readDump visits every record but the end. A dump has no bad rows: it is whole or it is refused.
func readDump(file io.Reader, _ datafile.Options, visit func(dumpLine) error) error {
	text, err := datafile.NewText(file, "", maxRecordBytes)
	records, ended, order := int64(0), false, keyOrder{seed: maphash.MakeSeed(), seen: map[uint64]struct{}{}}
	for err == nil {
		var l dumpLine
		switch l.text, l.line, err = text.NextLine(); {
		case errors.Is(err, io.EOF) && ended:
			return nil
		case errors.Is(err, io.EOF):
			return datafile.AtLine(l.line, errors.New("the dump is truncated: it has no end record"))
		case err != nil || strings.TrimSpace(l.text) == "":
			continue
		}
		if l.Record, err = parseRecord(l.text, records, ended); err == nil {
			err = order.check(l)
		}
		if err != nil {
			return datafile.AtLine(l.line, err)
		}
		if records, ended = records+1, l.Type == dump.TypeEnd; !ended {
			err = visit(l)
		}
	}
	return err
}

func parseRecord(text string, before int64, ended bool) (dump.Record, error) {
	r, err := dump.Parse([]byte(text))
	switch {
	case before == 0 && r.Type != dump.TypeStart:
		err = errors.New("this is not a dump from `feedline export`; for other files use `import posts` or `import follows`")
	case before == 0 && (r.Version < 1 || r.Version > dump.Version):
		err = fmt.Errorf("dump version %d is unknown; this release reads versions 1 to %d", r.Version, dump.Version)
	case ended:
		err = errors.New("more follows the end record")
	case r.Type == dump.TypeEnd && r.Records != before:
		err = fmt.Errorf("the dump has %d records, but was written with %d", before, r.Records)
	}
	return r, err
}

type dumpImport struct {
	job      *Job
	pipeline *pipeline
	db       int64
	key      *cacheKey // whose records are being read
	// transacts is set once the server is known to let this user make transactions.
	transacts bool

	accepted, deleted int // belong to the sender's goroutine while it has requests
}

// finish waits for every reply, and counts the records by a noun.
func (d *dumpImport) finish(noun string, readErr error) (summary string, _ error) {
	err := d.pipeline.finish(readErr)
	return "imported " + counted(d.accepted, noun) + skippedAsDeleted(d.deleted), err
}

func (d *dumpImport) add(l dumpLine) error {
	if l.ofCacheKey() {
		return d.addToKey(l)
	}
	if err := d.endKey(); err != nil {
		return err
	}
	if len(l.Feeds) <= maxNamesPerCommand {
		return d.send(l.line, []string{"FRESTORE", l.text})
	}
	var commands [][]string
	order := l.Order
	for l.Feeds = range slices.Chunk(l.Feeds, maxNamesPerCommand) {
		n := min(len(order), len(l.Feeds))
		l.Order, order = order[:n], order[n:]
		commands = append(commands, restore(l.Record))
	}
	return d.send(l.line, commands...)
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
