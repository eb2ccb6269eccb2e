package graph

import (
	"testing"

	"feedline/engine/feed/record"
	"feedline/engine/feed/record/recordtest"
	"feedline/engine/feed/schema"
)

func FuzzStoredGraph(f *testing.F) {
	recordtest.Fuzz(f, map[string]recordtest.Codec{
		"mute": {
			Sample: Mute{All: forGood, Reposts: schema.MinTimeMs}.append(nil),
			Recode: func(d *record.Decoder) record.Bytes { return decodeMute(d).append(nil) },
		},
		"set chunk": {
			Sample: appendMembers(nil, []schema.Member{{ID: 1, Seq: 7}, {ID: 2, Seq: 1 << 50}, {ID: 1 << 31, Seq: 9}}, true),
			Recode: func(d *record.Decoder) record.Bytes {
				members, only := decodeSetChunk(d, nil)
				return appendMembers(nil, members, only)
			},
		},
	})
}
