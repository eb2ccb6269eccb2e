// Package sorting is Redis's SORT, over lists, sets and sorted sets.
package sorting

import (
	"bytes"
	"cmp"
	"iter"
	"math"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/listtype"
	"feedline/engine/keyspace/settype"
	"feedline/engine/keyspace/zsettype"
	"feedline/engine/kv"
	"feedline/engine/refusal"
	"feedline/engine/strtod"
)

const (
	// itemBytes is what an element takes while it is sorted, beside its text.
	itemBytes = 64
	// leastPruned is how many elements gather before those past a LIMIT are first dropped.
	leastPruned = 1024

	errNotANumber = refusal.Error("ERR One or more scores can't be converted into double")
)

// Query is the arguments of SORT.
type Query struct {
	Name       keyspace.Name `cbor:"1,keyasint,omitzero"`
	By         []byte        `cbor:"2,keyasint,omitzero"` // empty sorts by the elements
	Unsorted   bool          `cbor:"3,keyasint,omitzero"`
	Alpha      bool          `cbor:"4,keyasint,omitzero"`
	Descending bool          `cbor:"5,keyasint,omitzero"`
	Offset     int64         `cbor:"6,keyasint,omitzero"`
	Count      int64         `cbor:"7,keyasint,omitzero"` // negative for all
	Get        [][]byte      `cbor:"8,keyasint,omitzero"`
}

// Sorter runs one query. An error from Hold or Spend ends it.
type Sorter struct {
	Query
	Reader keyspace.Reader // frozen
	Now    int64
	// Repeatable orders even an unsorted set, as Redis does for STORE and in scripts.
	Repeatable bool
	// Hold is told how much memory the elements take so far, and Spend of each piece of work, in the budget's bytes.
	Hold, Spend func(bytes int) error
}

// item is an element and what it is sorted by.
type item struct {
	element []byte
	text    []byte // nil if missing
	number  float64
}

// collection is what a key of any of the types has to sort.
type collection struct {
	length int
	walk   func(from, to int, reverse bool) iter.Seq[[]byte]
	err    func() error
}

func open(db int, value keyspace.Value, stored kv.Reader) (collection, error) {
	if s, err := settype.Open(db, value, stored); err == nil {
		return collection{s.Len(), func(from, to int, _ bool) iter.Seq[[]byte] { return s.Walk(from, to) }, s.Err}, nil
	}
	if l, err := listtype.Open(db, value, stored); err == nil {
		return collection{l.Len(), l.Walk, l.Err}, nil
	}
	z, err := zsettype.Open(db, value, stored)
	if err != nil {
		return collection{}, err
	}
	return collection{z.Len(), func(from, to int, reverse bool) iter.Seq[[]byte] {
		return func(yield func([]byte) bool) {
			z.Walk(from, to, reverse)(func(member []byte, _ float64) bool { return yield(member) })
		}
	}, z.Err}, nil
}

// Run calls begin with the length of the result, and then visit with each part, which is nil if missing, until that returns false.
func (s *Sorter) Run(begin func(length int), visit func([]byte) bool) error {
	return s.Reader.Open(s.Name.DB, s.Name.Key, s.Now, func(value keyspace.Value, stored kv.Reader) error {
		c, err := open(s.Name.DB, value, stored)
		if err != nil {
			return err
		}
		if s.Unsorted && s.Repeatable && settype.Type.Holds(value) {
			s.Unsorted, s.Alpha, s.By = false, true, nil
		}
		from, to := int(min(max(s.Offset, 0), int64(c.length))), c.length
		if s.Count >= 0 {
			to = from + int(min(s.Count, int64(to-from)))
		}
		elements, err := s.ordered(c, from, to)
		if err != nil {
			return err
		}
		begin((to - from) * max(len(s.Get), 1))
		return cmp.Or(s.emit(elements, visit), c.err())
	})
}

// ordered returns the elements of the places in [from, to).
func (s *Sorter) ordered(c collection, from, to int) (iter.Seq[[]byte], error) {
	switch {
	case s.Unsorted && s.Descending:
		return c.walk(c.length-to, c.length-from, true), nil
	case s.Unsorted:
		return c.walk(from, to, false), nil
	}
	var items []item
	held := 0
	for element := range c.walk(0, c.length, false) {
		it, err := s.weigh(element)
		if items, held = append(items, it), held+it.size(); len(items) >= 2*to+leastPruned {
			slices.SortFunc(items, s.compare)
			clear(items[to:])
			items, held = items[:to], 0
			for _, kept := range items {
				held += kept.size()
			}
		}
		if err := cmp.Or(err, s.Spend(it.size()+itemBytes), s.Hold(held)); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(items, s.compare)
	return func(yield func([]byte) bool) {
		for i := from; i < to && yield(items[i].element); i++ {
		}
	}, c.err()
}

func (it item) size() int { return itemBytes + len(it.element) + len(it.text) }

// weigh copies what it keeps, which would otherwise keep a whole row in memory.
func (s *Sorter) weigh(element []byte) (it item, err error) {
	it.element = append([]byte{}, element...)
	weight := it.element
	if len(s.By) > 0 {
		if weight, err = s.lookUp(s.By, element); err != nil || weight == nil {
			return it, err
		}
	}
	if !s.Alpha {
		it.number, err = parseWeight(weight)
	} else if len(s.By) > 0 {
		it.text = bytes.Clone(weight)
	}
	return it, err
}

// parseWeight takes what C's strtod does.
func parseWeight(text []byte) (float64, error) {
	if len(text) == 0 || text[0] == 0 {
		return 0, nil
	}
	text, _, _ = bytes.Cut(bytes.TrimLeft(text, " \t\n\v\f\r"), []byte{0})
	weight, inRange, _ := strtod.Parse(string(text))
	if !inRange || math.IsNaN(weight) {
		return 0, errNotANumber
	}
	return weight, nil
}

func (s *Sorter) compare(a, b item) int {
	if s.Descending {
		a, b = b, a
	}
	switch {
	case a.number != b.number:
		return cmp.Compare(a.number, b.number)
	case a.text == nil && b.text != nil:
		return -1
	case a.text != nil && b.text == nil:
		return 1
	}
	return cmp.Or(bytes.Compare(a.text, b.text), bytes.Compare(a.element, b.element))
}
