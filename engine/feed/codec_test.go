package feed

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// recodings read one kind of stored record and write it again.
var recodings = map[string]func(*decoder) record{
	"account":     func(d *decoder) record { return record{}.account(new(d.account(1))) },
	"change":      func(d *decoder) record { return record{}.change(new(d.change(1))) },
	"counts":      func(d *decoder) record { return record{}.counts(new(d.counts())) },
	"group":       func(d *decoder) record { return record{}.group(d.group(life{}, 1)) },
	"id":          func(d *decoder) record { return record{}.idUse(d.idUse()) },
	"item":        func(d *decoder) record { return record{}.item(new(d.item(position{}))) },
	"job":         func(d *decoder) record { return record{}.job(new(d.job())) },
	"mute":        func(d *decoder) record { return record{}.mute(d.mute()) },
	"post":        func(d *decoder) record { return record{}.post(d.post(1)) },
	"saved inbox": func(d *decoder) record { return record{}.savedInbox(new(d.savedInbox())) },
	"set chunk":   func(d *decoder) record { return record{}.ids(d.ids(nil)) },
	"state":       func(d *decoder) record { return record{}.state(new(d.state())) },
}

func sampleRecords() map[string]record {
	text := []byte("text")
	reply := item{position: position{MinTimeMs, 7}, flags: isReply | hasTo, author: 300, target: 1 << 40, other: 2}
	return map[string]record{
		"account":     record{}.account(&account{"ann", standing{life: life{1, 2}, followers: 1 << 30, seen: reply.position}}),
		"change":      record{}.change(&change{kind: changeEdit, item: reply, id: text, to: []uint32{1, 70_000}}),
		"counts":      record{}.counts(&counts{prediction: 2.5, kinds: []kindCount{{text, 3}}}),
		"group":       record{}.group(&group{verb: text, object: text, actors: 2, latest: 9}),
		"id":          record{}.idUse(idUse{seq: 7, deleted: true}),
		"item":        record{}.item(&reply),
		"job":         record{}.job(&job{kind: jobErase, user: life{1, 2}, next: text}),
		"mute":        record{}.mute(mute{repostsOnly: true, until: MinTimeMs}),
		"post":        record{}.post(&post{item: reply, id: text, authorName: text, targetID: text, to: []uint32{5}, body: text}),
		"saved inbox": record{}.savedInbox(&savedInbox{}),
		"set chunk":   record{}.ids([]uint32{1, 2, 1 << 31}),
		"state":       record{}.state(&state{seq: 1 << 50, clock: MinTimeMs, accounts: 3}),
	}
}

func TestStoredRecordsReadBack(t *testing.T) {
	samples := sampleRecords()
	for kind, recode := range recodings {
		d := decode(samples[kind])
		require.Equal(t, samples[kind], recode(d), kind)
		require.True(t, d.ok(), kind)
		d = decode(samples[kind][:1])
		recode(d)
		require.False(t, d.ok(), "a truncated %s", kind)
	}
}

// FuzzStoredRecords gives every decoder any bytes. None may panic or make much
// more than it was given, and what one accepts must mean the same when written again.
func FuzzStoredRecords(f *testing.F) {
	for _, sample := range sampleRecords() {
		f.Add([]byte(sample))
	}
	f.Add([]byte(record{}.uint(1 << 62)))
	f.Fuzz(func(t *testing.T, data []byte) {
		for kind, recode := range recodings {
			d := decode(data)
			written := recode(d)
			require.Less(t, len(written), 32*len(data)+64, kind)
			if d.ok() {
				d = decode(written)
				require.Equal(t, written, recode(d), kind)
				require.True(t, d.ok(), kind)
			}
		}
	})
}
