package engine

import (
	"errors"
	"io"
	"unicode/utf8"

	"feedline/engine/dump"
	"feedline/engine/feed/schema"
	"feedline/engine/keyspace"
)

// Export writes everything as a dump, as of one moment after the call. Writes go on meanwhile.
func (e *Engine) Export(out io.Writer) (err error) {
	snapshot, now := e.store.Snapshot(), e.Now()
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	w := dump.NewWriter(out)
	if err := schema.Export(snapshot, now, w); err != nil {
		return err
	}
	if err := keyspace.Walk(snapshot, now, func(item keyspace.Item) error { return exportKey(item, w) }); err != nil {
		return err
	}
	return w.End()
}

func exportKey(item keyspace.Item, w *dump.Writer) error {
	r := dump.Record{Type: dump.TypeString, DB: int64(item.DB), Key: item.Key, Value: item.Text, Expires: item.ExpiresAt}
	if !item.IsHash() {
		return exportString(r, w)
	}
	return item.Fields(func(field, value []byte) error {
		r.Type, r.Field, r.Value = dump.TypeField, field, value
		return w.Write(&r)
	})
}

// maxStringPartBytes divides a long string, which APPEND can grow past what one request holds.
const maxStringPartBytes = 1 << 20

func exportString(r dump.Record, w *dump.Writer) error {
	for rest := r.Value; ; r.Offset += int64(len(r.Value)) {
		n := min(len(rest), maxStringPartBytes)
		for n < len(rest) && n > maxStringPartBytes-utf8.UTFMax && !utf8.RuneStart(rest[n]) {
			n-- // so that text stays text
		}
		r.Value, rest = rest[:n], rest[n:]
		if err := w.Write(&r); err != nil || len(rest) == 0 {
			return err
		}
	}
}
