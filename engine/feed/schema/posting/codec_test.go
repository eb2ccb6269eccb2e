package posting

import (
	"testing"

	"feedline/engine/feed/record"
	"feedline/engine/feed/record/recordtest"
	"feedline/engine/feed/schema"
)

func FuzzStoredChanges(f *testing.F) {
	reply := schema.Item{Position: schema.Position{Time: schema.MinTimeMs, Seq: 7}, Flags: schema.IsReply | schema.HasTo, Author: 300, Target: 1 << 40, Other: 2}
	recordtest.Fuzz(f, map[string]recordtest.Codec{
		"change": {
			Sample: (&Change{Kind: schema.ChangeEdit, Item: reply, ID: []byte("id"), Tags: schema.Tags{To: []uint32{1, 70_000}, Mentions: []uint32{4}}}).append(nil),
			Recode: func(d *record.Decoder) record.Bytes { return new(decodeChange(nil, d)).append(nil) },
		},
	})
}
