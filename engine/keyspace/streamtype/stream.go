// Package streamtype is Redis's streams, with their consumer groups.
//
// The payload is uvarints and three ranktrees:
//
//	lastID:2 maxDeletedID:2 added lastNumber body tail groups
//
// Body and tail map ids to fields. New entries gather in the tail, which lives in the
// payload, and move to the body together, so most additions read and write no row.
// The third tree has the groups: see group.go. A stream exists even when it is empty.
package streamtype

import (
	"iter"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/kv"
)

// Type describes streams to the keyspace.
var Type = &keyspace.Type{
	Name: "stream", Kind: 'x',
	Valid: func(v keyspace.Value) bool {
		return decode(ranktree.Inspect(v), true).forest.Payload.Done()
	},
	Encoding: func(keyspace.Value) string { return "stream" },
}

// History is what a stream remembers of entries that may be gone.
type History struct {
	LastID       ID     `cbor:"1,keyasint,omitzero"`
	MaxDeletedID ID     `cbor:"2,keyasint,omitzero"` // by XDEL, and not by trimming
	Added        uint64 `cbor:"3,keyasint,omitzero"`
}

// Stream reads a stream. That of a missing key is empty. After a storage failure its answers mean nothing: see Err.
type Stream struct {
	History
	Exists bool

	forest             *ranktree.Forest
	lastNumber         uint64 // given to a group or a consumer
	body, tail, groups ranktree.Tree
}

func decode(forest *ranktree.Forest, exists bool) Stream {
	s, d := Stream{Exists: exists, forest: forest}, &forest.Payload
	s.LastID, s.MaxDeletedID, s.Added, s.lastNumber = decodeID(d), decodeID(d), d.Number(), d.Number()
	s.body, s.tail, s.groups = forest.Tree(), forest.Tree(), forest.Tree()
	return s
}

// Open reads a value whose rows, if it has any, are in stored. Without stored, it gives only the history and Len.
func Open(db int, value keyspace.Value, stored kv.Reader) (*Stream, error) {
	forest, err := ranktree.Open(Type, db, value, stored)
	if err != nil {
		return nil, err
	}
	return new(decode(forest, value != nil)), nil
}

// Read calls read with a key's stream, holding no lock.
func Read(r keyspace.Reader, db int, key []byte, now int64, read func(*Stream) error) error {
	return r.Open(db, key, now, func(value keyspace.Value, stored kv.Reader) error {
		s, err := Open(db, value, stored)
		if err != nil {
			return err
		}
		if err = read(s); s.Err() != nil {
			return s.Err()
		}
		return err
	})
}

// Err returns the first storage failure.
func (s *Stream) Err() error { return s.forest.Err() }

// Len counts the entries.
func (s *Stream) Len() int { return s.body.Len() + s.tail.Len() }

// Rows counts what the stream has in the store besides its key.
func (s *Stream) Rows() int { return s.forest.Pages() }

func (s *Stream) entryBytes() int { return s.body.Bytes() + s.tail.Bytes() }

// AverageBytes is the size of a typical entry.
func (s *Stream) AverageBytes() int { return s.entryBytes() / max(s.Len(), 1) }

// Entry is an id and its fields.
type Entry struct {
	ID     ID
	fields []byte // their count, then each as a text; empty if the entry is gone, or was not asked for
}

func encodeFields(tx *keyspace.Tx, texts [][]byte) []byte {
	size := 8
	for _, text := range texts {
		size += len(text) + 2
	}
	fields := ranktree.AppendNumbers(tx.Buffer(size), uint64(len(texts)))
	for _, text := range texts {
		fields = ranktree.AppendText(fields, text)
	}
	return fields
}

// Fields returns names and values in turn, and how many those are. An entry that is gone has none.
func (e Entry) Fields() (count int, texts iter.Seq[[]byte]) {
	d := ranktree.Decoder{Rest: e.fields}
	return int(d.Number()), func(yield func([]byte) bool) {
		for len(d.Rest) > 0 && yield(d.Text()) {
		}
	}
}

// find returns how many entries are below id, and its fields if it is there.
func (s *Stream) find(id ID) (rank int, fields []byte, found bool) {
	if s.LastID.Less(id) {
		return s.Len(), nil, false
	}
	key := id.key(nil)
	if rank, fields, found = s.tail.Find(key); rank > 0 || found {
		return s.body.Len() + rank, fields, found
	}
	return s.body.Find(key)
}

// After returns the rank of the first entry above id.
func (s *Stream) After(id ID) int {
	if !id.Less(s.LastID) {
		return s.Len()
	}
	rank, _, _ := s.find(id.Next())
	return rank
}

// Ranks returns the ranks [from, to) of the entries from first to last.
func (s *Stream) Ranks(first, last ID) (from, to int) {
	from, _, _ = s.find(first)
	return from, max(from, s.After(last))
}

// Walk yields the entries of the ranks in [from, to). They stay valid.
func (s *Stream) Walk(from, to int, reverse bool) iter.Seq[Entry] {
	edge := s.body.Len()
	parts := [...]iter.Seq2[[]byte, []byte]{s.body.Walk(from, min(to, edge), reverse), s.tail.Walk(max(from-edge, 0), to-edge, reverse)}
	if reverse {
		parts[0], parts[1] = parts[1], parts[0]
	}
	return func(yield func(Entry) bool) {
		for _, part := range parts {
			for key, fields := range part {
				if !yield(Entry{s.idOfKey(key), fields}) {
					return
				}
			}
		}
	}
}

// IDAt returns the id of the entry at a rank, or 0-0 if there is none.
func (s *Stream) IDAt(rank int) ID {
	for e := range s.Walk(rank, rank+1, false) {
		return e.ID
	}
	return ID{}
}
