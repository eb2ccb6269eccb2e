package engine

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"unicode/utf8"

	"feedline/engine/dump"
	"feedline/engine/feed/schema/export"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/keyspace/listtype"
	"feedline/engine/keyspace/settype"
	"feedline/engine/keyspace/streamtype"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/keyspace/zsettype"
	"feedline/engine/kv"
)

// Export writes everything as a dump, as of one moment after the call. Writes go on meanwhile.
// With a user's name, it writes only that person's own data, and no cache keys.
func (e *Engine) Export(out io.Writer, user []byte) (err error) {
	var snapshot *keyspace.Whole
	var feeds kv.Snapshot
	var from export.Fetching
	take := func() {
		e.writer.RLock()
		defer e.writer.RUnlock()
		if snapshot, err = e.Cache.Whole(); err == nil {
			feeds = e.store.Snapshot()
		}
	}
	if e.Feeds.Archive == nil {
		take()
	} else {
		var release func()
		from, release = e.Feeds.Archive.Exporting(take)
		defer release()
	}
	if err != nil {
		return err
	}
	now := e.Now()
	defer func() { err = errors.Join(err, feeds.Close(), snapshot.Close()) }()
	w := dump.NewWriter(out)
	if user != nil {
		if err := export.User(feeds, now, user, from, w); err != nil {
			return err
		}
		return w.End()
	}
	if err := export.All(feeds, now, from, w); err != nil {
		return err
	}
	export := func(name keyspace.Name, value keyspace.Value, stored kv.Reader) error {
		return exportKey(name, value, stored, now, w)
	}
	if err := snapshot.Walk(now, export); err != nil {
		return err
	}
	return w.End()
}

func exportKey(name keyspace.Name, value keyspace.Value, stored kv.Reader, now int64, w *dump.Writer) (failure error) {
	r := dump.Record{Type: dump.TypeString, DB: int64(name.DB), Key: name.Key, Expires: value.ExpiresAt()}
	if text, err := stringtype.Open(name.DB, value, stored); err == nil {
		if r.Value, err = text.Bytes(); err != nil {
			return err
		}
		return exportString(r, w)
	}
	if list, err := listtype.Open(name.DB, value, stored); err == nil {
		r.Type = dump.TypeElement
		return cmp.Or(exportEach(r, list.Walk(0, list.Len(), false), w), list.Err())
	}
	if set, err := settype.Open(name.DB, value, stored); err == nil {
		r.Type = dump.TypeMember
		return cmp.Or(exportEach(r, set.Walk(0, set.Len()), w), set.Err())
	}
	if set, err := zsettype.Open(name.DB, value, stored); err == nil {
		return cmp.Or(exportRecords(scoredRecords(r, set), w), set.Err())
	}
	if stream, err := streamtype.Open(name.DB, value, stored); err == nil {
		return cmp.Or(exportRecords(stream.Records(r), w), stream.Err())
	}
	hash, err := hashtype.Open(name.DB, value, stored, now)
	if err != nil {
		return err
	}
	_, err = hash.Scan(0, func(field, value []byte) bool {
		if r.Type, r.Field, r.Value = dump.TypeField, field, value; failure == nil {
			r.FieldExpires, failure = hash.ExpiresAt(field)
		}
		if failure == nil {
			failure = w.Write(&r)
		}
		return failure == nil
	})
	return cmp.Or(failure, err)
}

// exportEach writes a record for each element of a list or member of a set.
func exportEach(r dump.Record, values iter.Seq[[]byte], w *dump.Writer) error {
	for r.Value = range values {
		if err := w.Write(&r); err != nil {
			return err
		}
		if r.Type == dump.TypeElement {
			r.Offset++
		}
	}
	return nil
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
