package schema

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/record"
	"feedline/engine/feed/record/recordtest"
)

func FuzzStoredRecords(f *testing.F) {
	text := []byte("text")
	reply := Item{Position: Position{MinTimeMs, 7}, Flags: IsReply | HasTo, Author: 300, Target: 1 << 40, Other: 2}
	tags := Tags{
		To: []uint32{5}, Mentions: []uint32{6, 9}, Labels: [][]byte{text}, ListKey: record.Bytes{}.Digest(text), List: text, Replies: RepliesNobody, Granted: 8,
		Lapsed: []uint32{5}, Expires: MinTimeMs, Root: text, Setter: 3, Between: []uint32{2}, Quote: 4, QuoteID: text, Notified: SeqRange{7, 9},
	}
	recordtest.Fuzz(f, map[string]recordtest.Codec{
		"account": {
			Sample: (&Account{Name: text, Incarnation: Incarnation{1, 2}, Followers: 1 << 30, SeenMark: SeenMark{Seen: reply.Position}}).append(nil),
			Recode: func(d *record.Decoder) record.Bytes { return new(decodeAccount(1, d)).append(nil) },
		},
		"counts": {
			Sample: (&PostCounts{Prediction: 2.5, Kinds: []KindCount{{text, 3}}}).Encode(nil),
			Recode: func(d *record.Decoder) record.Bytes { return new(DecodeCounts(d, nil)).Encode(nil) },
		},
		"id": {
			Sample: IDUse{7, IDTaken, 3}.append(nil),
			Recode: func(d *record.Decoder) record.Bytes { return decodeIDUse(d).append(nil) },
		},
		"item": {
			Sample: reply.Encode(nil),
			Recode: func(d *record.Decoder) record.Bytes { return new(DecodeItem(Position{}, d)).Encode(nil) },
		},
		"job": {
			Sample: (&Job{Kind: jobErase, User: Incarnation{1, 2}, Next: text}).append(nil),
			Recode: func(d *record.Decoder) record.Bytes { return new(decodeJob(d)).append(nil) },
		},
		"post": {
			Sample: (&Post{Item: reply, ID: text, AuthorName: text, TargetID: text, Tags: tags, Body: text, BodyBytes: 4}).Encode(nil),
			Recode: func(d *record.Decoder) record.Bytes { return DecodePost(1, d).Encode(nil) },
		},
		"inbox": {
			Sample: (&SavedInbox{}).append(nil),
			Recode: func(d *record.Decoder) record.Bytes { return new(decodeInbox(d)).append(nil) },
		},
		"state": {
			Sample: (&State{Seq: 1 << 50, Clock: MinTimeMs, accounts: 3}).append(nil),
			Recode: func(d *record.Decoder) record.Bytes { return new(decodeState(d)).append(nil) },
		},
	})
}

func TestTwoTablesCannotShareAByte(t *testing.T) {
	require.Panics(t, func() { Define(Table{Spaces: []byte{spacePosts}}) })
	Define(Table{Sections: []byte{'~'}})
	require.Panics(t, func() { Define(Table{Sections: []byte{'~'}}) })
	bySection['~'] = nil
}
