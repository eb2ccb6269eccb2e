package engagement

import (
	"testing"

	"feedline/engine/feed/record"
	"feedline/engine/feed/record/recordtest"
)

func FuzzStoredGroups(f *testing.F) {
	text := []byte("text")
	recordtest.Fuzz(f, map[string]recordtest.Codec{
		"group": {
			Sample: (&Group{Verb: text, Object: text, Actors: 2, filed: 9}).append(nil),
			Recode: func(d *record.Decoder) record.Bytes {
				g := new(Group)
				g.decode(d)
				return g.append(nil)
			},
		},
	})
}
