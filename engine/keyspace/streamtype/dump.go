package streamtype

import (
	"cmp"
	"iter"

	"feedline/engine/dump"
	"feedline/engine/keyspace"
	"feedline/engine/refusal"
)

// Records yields the stream as a dump has it. Each is base with its own fields added.
func (s *Stream) Records(base dump.Record) iter.Seq[dump.Record] {
	return func(yield func(dump.Record) bool) {
		r := base
		r.Type, r.ID, r.MaxDeleted, r.Count = dump.TypeStream, s.LastID.Append(nil), s.MaxDeletedID.Append(nil), new(int64(s.Added))
		if !yield(r) {
			return
		}
		for e := range s.Walk(0, s.Len(), false) {
			r = base
			r.Type, r.ID = dump.TypeEntry, e.ID.Append(nil)
			_, texts := e.Fields()
			for text := range texts {
				r.Pairs = append(r.Pairs, text)
			}
			if !yield(r) {
				return
			}
		}
		for g := range s.Groups().All() {
			if base.Group = g.Name; !s.groupRecords(g, base, yield) {
				return
			}
		}
	}
}

func (s *Stream) groupRecords(g Group, base dump.Record, yield func(dump.Record) bool) bool {
	r := base
	if r.Type, r.ID = dump.TypeGroup, g.LastID.Append(nil); g.Read != Unknown {
		r.Count = new(g.Read)
	}
	if !yield(r) {
		return false
	}
	for c := range s.Consumers(g).All() {
		r = base
		if r.Type, r.Consumer, r.Time, r.Active = dump.TypeConsumer, c.Name, c.Seen, max(c.Active, 0); !yield(r) {
			return false
		}
	}
	for p := range s.Pending(g, ID{}, MaxID).All() {
		r = base
		if r.Type, r.ID, r.Consumer, r.Time, r.Count = dump.TypePending, p.ID.Append(nil), p.Consumer, p.Delivered, new(p.Deliveries); !yield(r) {
			return false
		}
	}
	return true
}

// RestoreOf returns the operation that applies one of Records to a key.
func RestoreOf(name keyspace.Name, r dump.Record) (op *Restore, err error) {
	op = &Restore{Name: name, Group: Group{Name: r.Group}}
	count := int64(Unknown)
	if r.Count != nil {
		count = max(*r.Count, Unknown)
	}
	var id ID
	if r.Type != dump.TypeConsumer {
		id, err = ParseID(r.ID, 0)
	}
	switch {
	case err != nil:
	case r.Type == dump.TypeStream && count >= 0:
		op.History = &History{LastID: id, Added: uint64(count)}
		op.History.MaxDeletedID, err = ParseID(r.MaxDeleted, 0)
	case r.Type == dump.TypeEntry && len(r.Pairs) > 0 && len(r.Pairs)%2 == 0:
		op.ID, op.Fields = id, dump.Plain(r.Pairs)
	case r.Type == dump.TypeGroup:
		op.Group.LastID, op.Group.Read = id, count
	case r.Type == dump.TypeConsumer:
		op.Consumer = &Consumer{Name: r.Consumer, Seen: r.Time, Active: cmp.Or(r.Active, Unknown)}
	case r.Type == dump.TypePending && count >= 0:
		op.Pending = &Pending{ID: id, Consumer: r.Consumer, Delivered: r.Time, Deliveries: count}
	default:
		err = refusal.Error("ERR this is not a whole record of a stream")
	}
	return op, err
}
