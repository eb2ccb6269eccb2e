package streamtype

import (
	"encoding/binary"
	"iter"

	"feedline/engine/keyspace/ranktree"
	"feedline/engine/kv"
)

// The keys of the tree of groups. Groups and consumers go by numbers, and every count is a difference of ranks.
//
//	'g' name                      -> number lastID:2 read+1
//	'r' group:8 'c' name          -> number seen active+1
//	'r' group:8 'p' id:16         -> delivered deliveries consumer's name
//	'r' group:8 'o' number:8 id:16   -> nothing; the pending entries of one consumer
const (
	tagGroup    = 'g'
	tagRecords  = 'r'
	tagConsumer = 'c'
	tagPending  = 'p'
	tagOwned    = 'o'
)

// Unknown stands for a count or a time that there is none of.
const Unknown = -1

// Group is a consumer group.
type Group struct {
	Name   []byte `cbor:"1,keyasint,omitzero"`
	LastID ID     `cbor:"2,keyasint,omitzero"` // the last that was delivered
	Read   int64  `cbor:"3,keyasint,omitzero"` // how many entries were ever added up to that, or Unknown
	number uint64
}

// Consumer is a member of a group. Times are Unix milliseconds.
type Consumer struct {
	Name   []byte `cbor:"1,keyasint,omitzero"`
	Seen   int64  `cbor:"2,keyasint,omitzero"`
	Active int64  `cbor:"3,keyasint,omitzero"` // when it last got an entry, or Unknown
	number uint64
}

// Pending is an entry that was delivered and is not acknowledged.
type Pending struct {
	ID         ID     `cbor:"1,keyasint,omitzero"`
	Consumer   []byte `cbor:"2,keyasint,omitzero"`
	Delivered  int64  `cbor:"3,keyasint,omitzero"`
	Deliveries int64  `cbor:"4,keyasint,omitzero"`
}

func groupKey(name []byte) []byte { return append([]byte{tagGroup}, name...) }

func (g Group) prefix(tags ...byte) []byte {
	return append(binary.BigEndian.AppendUint64(append(make([]byte, 0, 24), tagRecords), g.number), tags...)
}

func (g Group) consumerKey(name []byte) []byte { return append(g.prefix(tagConsumer), name...) }

func (g Group) ownedPrefix(c Consumer) []byte {
	return binary.BigEndian.AppendUint64(g.prefix(tagOwned), c.number)
}

func decodeGroup(name, record []byte) Group {
	d := ranktree.Decoder{Rest: record}
	return Group{Name: name, number: d.Number(), LastID: decodeID(&d), Read: int64(d.Number()) - 1}
}

func decodeConsumer(name, record []byte) Consumer {
	d := ranktree.Decoder{Rest: record}
	return Consumer{Name: name, number: d.Number(), Seen: int64(d.Number()), Active: int64(d.Number()) - 1}
}

func decodePending(id ID, record []byte) Pending {
	d := ranktree.Decoder{Rest: record}
	return Pending{ID: id, Delivered: int64(d.Number()), Deliveries: int64(d.Number()), Consumer: d.Text()}
}

// List is a run of records whose length is known before it is read.
type List[T any] struct {
	tree     *ranktree.Tree
	from, to int
	decode   func(key, record []byte) T
}

// Len counts the records.
func (l List[T]) Len() int { return l.to - l.from }

// First keeps at most count records.
func (l List[T]) First(count int64) List[T] {
	l.to = l.from + int(min(count, int64(l.Len())))
	return l
}

// At returns one of the records.
func (l List[T]) At(index int) (record T) {
	l.from += index
	for record = range l.First(1).All() {
	}
	return record
}

// All yields the records in order.
func (l List[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for key, record := range l.tree.Walk(l.from, l.to, false) {
			if !yield(l.decode(key, record)) {
				return
			}
		}
	}
}

func (s *Stream) span(prefix []byte) (from, to int) {
	return s.groups.Rank(prefix), s.groups.Rank(kv.End(prefix))
}

func listNamed[T any](s *Stream, prefix []byte, decode func(name, record []byte) T) List[T] {
	from, to := s.span(prefix)
	return List[T]{&s.groups, from, to, func(key, record []byte) T { return decode(key[min(len(prefix), len(key)):], record) }}
}

// Groups lists the groups by name.
func (s *Stream) Groups() List[Group] { return listNamed(s, groupKey(nil), decodeGroup) }

// Group looks a group up.
func (s *Stream) Group(name []byte) (Group, bool) {
	record, found := s.groups.Get(groupKey(name))
	return decodeGroup(name, record), found
}

// Consumers lists a group's consumers by name.
func (s *Stream) Consumers(g Group) List[Consumer] {
	return listNamed(s, g.consumerKey(nil), decodeConsumer)
}

// Consumer looks a consumer up. One that is missing has no pending entries.
func (s *Stream) Consumer(g Group, name []byte) (Consumer, bool) {
	record, found := s.groups.Get(g.consumerKey(name))
	return decodeConsumer(name, record), found
}

func (s *Stream) pending(g Group, id ID) (Pending, bool) {
	record, found := s.groups.Get(id.key(g.prefix(tagPending)))
	return decodePending(id, record), found
}

func (s *Stream) listPending(prefix []byte, first, last ID, decode func(key, record []byte) Pending) List[Pending] {
	from := s.groups.Rank(first.key(prefix))
	return List[Pending]{&s.groups, from, max(from, s.groups.Rank(append(last.key(prefix), 0))), decode}
}

// Pending lists a group's pending entries from first to last.
func (s *Stream) Pending(g Group, first, last ID) List[Pending] {
	return s.listPending(g.prefix(tagPending), first, last, func(key, record []byte) Pending { return decodePending(s.idOfKey(key), record) })
}

// Owned is Pending for one consumer.
func (s *Stream) Owned(g Group, c Consumer, first, last ID) List[Pending] {
	return s.listPending(g.ownedPrefix(c), first, last, func(key, _ []byte) Pending {
		p, _ := s.pending(g, s.idOfKey(key))
		return p
	})
}

func (x *editor) nextNumber() uint64 {
	x.lastNumber++
	return x.lastNumber
}

func (x *editor) putGroup(g Group) {
	x.groups.Put(groupKey(g.Name), ranktree.AppendNumbers(nil, g.number, g.LastID.Time, g.LastID.Sequence, uint64(g.Read+1)))
}

func (x *editor) putConsumer(g Group, c Consumer) {
	x.groups.Put(g.consumerKey(c.Name), ranktree.AppendNumbers(nil, c.number, uint64(c.Seen), uint64(c.Active+1)))
}

// meet returns a consumer that has been seen now, and may be new. The caller puts it.
func (x *editor) meet(g Group, name []byte) Consumer {
	c, found := x.Consumer(g, name)
	if c.Seen = x.Tx.Now(); !found {
		c.number = x.nextNumber()
		x.note("xgroup-createconsumer")
	}
	return c
}

// assign makes an entry pending for c, whoever had it.
func (x *editor) assign(g Group, c Consumer, p Pending) {
	if old, found := x.pending(g, p.ID); found {
		x.disown(g, old)
	}
	record := ranktree.AppendText(ranktree.AppendNumbers(nil, uint64(p.Delivered), uint64(p.Deliveries)), c.Name)
	x.groups.Put(p.ID.key(g.prefix(tagPending)), record)
	x.groups.Put(p.ID.key(g.ownedPrefix(c)), nil)
	x.Changes++
}

func (x *editor) disown(g Group, p Pending) {
	owner, _ := x.Consumer(g, p.Consumer)
	x.groups.Delete(p.ID.key(g.ownedPrefix(owner)))
}

func (x *editor) acknowledge(g Group, p Pending) {
	x.disown(g, p)
	x.groups.Delete(p.ID.key(g.prefix(tagPending)))
	x.Changes++
}
