package posting

import (
	"bytes"
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/kv"
)

// Prune takes one step of a pass that drops old change-log entries and, if before
// is not 0, the posts older than it. It returns where the next step starts, or nil at the end.
func Prune(tx *schema.Tx, from []byte, before int64) (next []byte) {
	tx.Work = schema.SweepWork
	next = pruneSpace(tx, spaceChanges, from, func(key []byte, value *record.Decoder) bool { return pruneChange(tx, key, value) })
	if next != nil || before == 0 {
		return next
	}
	return pruneSpace(tx, schema.SpaceTimelines, from, func(key []byte, value *record.Decoder) bool {
		it := schema.DecodeItemAt(key, value)
		if it.Time < before {
			removeStored(tx, it.Seq)
		}
		return it.Time < before
	})
}

// pruneSpace offers each feed's oldest entries to drop, and skips to the next feed
// at the first that is kept. It returns where it ran out of work, or nil.
func pruneSpace(tx *schema.Tx, space byte, from []byte, drop record.Visitor) []byte {
	if bytes.Compare(from, record.Key(space)) < 0 {
		from = record.Key(space)
	}
	s := tx.Scan()
	defer s.Close()
	for from != nil && tx.Work > 0 {
		lower := from
		from = nil
		s.Each(lower, record.Key(space+1), record.Ascending, func(key []byte, value *record.Decoder) bool {
			if tx.Work--; !drop(key, value) {
				from = kv.End(key[:min(schema.TimelinePrefixBytes, len(key))])
			} else if tx.Work <= 0 {
				from = append(slices.Clone(key), 0)
			}
			return from == nil
		})
	}
	return from
}
