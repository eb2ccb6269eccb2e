package sorting

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/kv"
)

// lookUpBytes is spent for reading another key: one unit of work.
const lookUpBytes = 1 << 10

// emit visits what the GET patterns give for each element, or else the element.
func (s *Sorter) emit(elements iter.Seq[[]byte], visit func([]byte) bool) error {
	patterns := s.Get
	if len(patterns) == 0 {
		patterns = [][]byte{[]byte("#")}
	}
	for element := range elements {
		for _, pattern := range patterns {
			found, err := s.lookUp(pattern, element)
			if err := cmp.Or(err, s.Spend(itemBytes+len(found))); err != nil || !visit(found) {
				return err
			}
		}
	}
	return nil
}

// lookUp returns the string, or after "->" the hash's field, that a pattern names
// with an element in place of its first star. It returns nil if there is none.
func (s *Sorter) lookUp(pattern, element []byte) (found []byte, err error) {
	if string(pattern) == "#" {
		return append([]byte{}, element...), nil
	}
	prefix, rest, hasStar := bytes.Cut(pattern, []byte("*"))
	if !hasStar {
		return nil, nil
	}
	suffix, field, _ := bytes.Cut(rest, []byte("->"))
	if len(field) == 0 {
		suffix = rest
	}
	key := slices.Concat(prefix, element, suffix)
	if err := s.Spend(lookUpBytes + len(key)); err != nil {
		return nil, err
	}
	err = s.Reader.Open(s.Name.DB, key, s.Now, func(value keyspace.Value, stored kv.Reader) (err error) {
		switch {
		case len(field) > 0 && hashtype.Type.Holds(value):
			hash, _ := hashtype.Open(s.Name.DB, value, stored, s.Now) // the type is right
			found, err = hash.Get(field)
		case len(field) == 0 && stringtype.Type.Holds(value):
			text, _ := stringtype.Open(s.Name.DB, value, stored) // the type is right
			if found, err = text.Bytes(); found == nil {
				found = []byte{}
			}
		}
		return err
	})
	return found, err
}
