// Package scriptstore keeps the texts of scripts in the replicated store, so that the log needs only their digests.
//
//	SpaceScripts 's' sha     ->  loaded:1 text
//	SpaceScripts 'e' slot:8  ->  sha              a ring of the scripts that EVAL has brought
//	SpaceScripts 'n' kind:1  ->  count:8          of those that EVAL (0) or SCRIPT LOAD (1) has brought
package scriptstore

import (
	"cmp"
	"encoding/binary"

	"feedline/engine/kv"
	"feedline/engine/refusal"
)

const (
	// MaxEvaluated is how many of EVAL's scripts are kept, as in Redis. The oldest gives way.
	MaxEvaluated = 500
	// MaxLoaded bounds SCRIPT LOAD's, which never give way.
	MaxLoaded = 10_000
	// maxCachedBytes bounds the texts in memory.
	maxCachedBytes = 4 << 20
	entryBytes     = 128

	evaluated, loaded byte = 0, 1
)

// ErrFull refuses a script past MaxLoaded.
var ErrFull = refusal.Errorf("ERR at most %d scripts may be loaded; SCRIPT FLUSH drops them", MaxLoaded)

// Store belongs to the goroutine that holds the commit. Its memory is an exact copy
// of rows as the batch has them, so Forget must follow a commit that fails.
type Store struct {
	cached map[string]string // rows, by digest
	bytes  int
}

func scriptKey(sha string) []byte { return append([]byte{kv.SpaceScripts, 's'}, sha...) }

// Has reports whether a script is stored.
func Has(r kv.Reader, sha string) (bool, error) {
	_, found, err := r.Get(scriptKey(sha), nil)
	return found, err
}

// Forget drops the memory.
func (s *Store) Forget() { *s = Store{} }

func (s *Store) remember(sha, row string) {
	if s.bytes += entryBytes + len(row); s.cached == nil || s.bytes > maxCachedBytes {
		s.cached, s.bytes = map[string]string{}, entryBytes+len(row)
	}
	s.cached[sha] = row
}

// row returns "" for a script that is not stored.
func (s *Store) row(b kv.Batch, sha string) (string, error) {
	if row, cached := s.cached[sha]; cached {
		return row, nil
	}
	row, found, err := b.Get(scriptKey(sha), nil)
	if found {
		s.remember(sha, string(row))
	}
	return s.cached[sha], err
}

// Source returns a script's text.
func (s *Store) Source(b kv.Batch, sha string) (source string, found bool, err error) {
	row, err := s.row(b, sha)
	return row[min(1, len(row)):], row != "", err
}

// Add stores a script, for good if load is set. It reports false if there is no room.
func (s *Store) Add(b kv.Batch, sha, source string, load bool) (bool, error) {
	kind := evaluated
	if load {
		kind = loaded
	}
	row, err := s.row(b, sha)
	if err != nil || row != "" && row[0] >= kind {
		return true, err
	}
	countKey := []byte{kv.SpaceScripts, 'n', kind}
	stored, _, err := b.Get(countKey, nil)
	var count uint64
	if len(stored) == 8 {
		count = binary.BigEndian.Uint64(stored)
	}
	if err != nil || load && count == MaxLoaded {
		return false, err
	}
	if !load {
		err = s.takeSlot(b, count%MaxEvaluated, sha)
	}
	row = string([]byte{kind}) + source
	b.Set(countKey, binary.BigEndian.AppendUint64(nil, count+1))
	b.Set(scriptKey(sha), []byte(row))
	s.remember(sha, row)
	return true, err
}

func (s *Store) takeSlot(b kv.Batch, slot uint64, sha string) error {
	key := binary.BigEndian.AppendUint64([]byte{kv.SpaceScripts, 'e'}, slot)
	oldest, _, err := b.Get(key, nil)
	row, rowErr := s.row(b, string(oldest))
	if row != "" && row[0] == evaluated {
		b.Delete(scriptKey(string(oldest)))
		delete(s.cached, string(oldest))
	}
	b.Set(key, []byte(sha))
	return cmp.Or(err, rowErr)
}

// Flush drops every script.
func (s *Store) Flush(b kv.Batch) {
	b.DeleteRange([]byte{kv.SpaceScripts}, []byte{kv.SpaceScripts + 1})
	s.Forget()
}
