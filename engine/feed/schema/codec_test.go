package schema

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/record"
)

// recodings read one kind of stored record and write it again.
var recodings = map[string]func(*record.Decoder) record.Bytes{
	"account": func(d *record.Decoder) record.Bytes { return new(decodeAccount(1, d)).append(nil) },
	"change":  func(d *record.Decoder) record.Bytes { return new(decodeChange(nil, d)).append(nil) },
	"counts":  func(d *record.Decoder) record.Bytes { return new(decodeCounts(d, nil)).append(nil) },
	"group": func(d *record.Decoder) record.Bytes {
		g := new(Group)
		g.decode(d)
		return g.append(nil)
	},
	"id":    func(d *record.Decoder) record.Bytes { return decodeIDUse(d).append(nil) },
	"item":  func(d *record.Decoder) record.Bytes { return new(decodeItem(Position{}, d)).append(nil) },
	"job":   func(d *record.Decoder) record.Bytes { return new(decodeJob(d)).append(nil) },
	"mute":  func(d *record.Decoder) record.Bytes { return decodeMute(d).append(nil) },
	"post":  func(d *record.Decoder) record.Bytes { return decodePost(1, d).append(nil) },
	"inbox": func(d *record.Decoder) record.Bytes { return new(decodeInbox(d)).append(nil) },
	"set chunk": func(d *record.Decoder) record.Bytes {
		members, only := decodeSetChunk(d, nil)
		return appendMembers(nil, members, only)
	},
	"state": func(d *record.Decoder) record.Bytes { return new(decodeState(d)).append(nil) },
}

func sampleRecords() map[string]record.Bytes {
	text := []byte("text")
	reply := Item{Position: Position{MinTimeMs, 7}, Flags: IsReply | HasTo, Author: 300, Target: 1 << 40, Other: 2}
	tags := Tags{
		To: []uint32{5}, Mentions: []uint32{6, 9}, Labels: [][]byte{text}, ListKey: ListKey(text), List: text, Replies: RepliesNobody, Granted: 8,
		Lapsed: []uint32{5}, Expires: MinTimeMs, Root: text, Setter: 3, Between: []uint32{2}, Quote: 4, QuoteID: text, Notified: SeqRange{7, 9},
	}
	return map[string]record.Bytes{
		"account":   (&Account{Name: text, Incarnation: Incarnation{1, 2}, Followers: 1 << 30, SeenMark: SeenMark{Seen: reply.Position}}).append(nil),
		"change":    (&Change{Kind: ChangeEdit, Item: reply, ID: text, Tags: Tags{To: []uint32{1, 70_000}, Mentions: []uint32{4}}}).append(nil),
		"counts":    (&PostCounts{Prediction: 2.5, Kinds: []KindCount{{text, 3}}}).append(nil),
		"group":     (&Group{Verb: text, Object: text, Actors: 2, filed: 9}).append(nil),
		"id":        IDUse{7, IDTaken, 3}.append(nil),
		"item":      reply.append(nil),
		"job":       (&job{kind: jobErase, user: Incarnation{1, 2}, next: text}).append(nil),
		"mute":      Mute{All: forGood, Reposts: MinTimeMs}.append(nil),
		"post":      (&Post{Item: reply, ID: text, AuthorName: text, TargetID: text, Tags: tags, Body: text, BodyBytes: 4}).append(nil),
		"inbox":     (&SavedInbox{}).append(nil),
		"set chunk": appendMembers(nil, []Member{{1, 7}, {2, 1 << 50}, {1 << 31, 9}}, true),
		"state":     (&State{Seq: 1 << 50, Clock: MinTimeMs, accounts: 3}).append(nil),
	}
}

func TestStoredRecordsReadBack(t *testing.T) {
	samples := sampleRecords()
	for kind, recode := range recodings {
		d := record.Decode(samples[kind])
		require.Equal(t, samples[kind], recode(d), kind)
		require.True(t, d.OK(), kind)
		d = record.Decode(samples[kind][:1])
		recode(d)
		require.False(t, d.OK(), "a truncated %s", kind)
	}
}

// FuzzStoredRecords gives every decoder any bytes. None may panic or make much
// more than it was given, and what one accepts must mean the same when written again.
func FuzzStoredRecords(f *testing.F) {
	for _, sample := range sampleRecords() {
		f.Add([]byte(sample))
	}
	f.Add([]byte(record.Bytes{}.Uint(1 << 62)))
	f.Fuzz(func(t *testing.T, data []byte) {
		for kind, recode := range recodings {
			d := record.Decode(data)
			written := recode(d)
			require.Less(t, len(written), 32*len(data)+64, kind)
			if d.OK() {
				d = record.Decode(written)
				require.Equal(t, written, recode(d), kind)
				require.True(t, d.OK(), kind)
			}
		}
	})
}

func TestTwoTablesCannotShareAByte(t *testing.T) {
	require.Panics(t, func() { define(table{spaces: []byte{spacePosts}}) })
	require.Panics(t, func() { define(table{sections: []byte{sectionMutes}}) })
}
