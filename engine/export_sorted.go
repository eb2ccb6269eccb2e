package engine

import (
	"iter"
	"strconv"

	"feedline/engine/dump"
	"feedline/engine/keyspace/zsettype"
)

func scoredRecords(r dump.Record, set *zsettype.Set) iter.Seq[dump.Record] {
	return func(yield func(dump.Record) bool) {
		for member, score := range set.All() {
			if r.Type, r.Value, r.MemberScore = dump.TypeScored, member, strconv.FormatFloat(score, 'g', -1, 64); !yield(r) {
				return
			}
		}
	}
}

func exportRecords(records iter.Seq[dump.Record], w *dump.Writer) error {
	for r := range records {
		if err := w.Write(&r); err != nil {
			return err
		}
	}
	return nil
}
