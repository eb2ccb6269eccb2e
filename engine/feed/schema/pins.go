package schema

import (
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/refusal"
)

const sectionPins = 'p'

// Pins holds each feed's pinned posts, as one record. Those that have been deleted are dropped at the next pin.
var Pins pinTable

type pinTable struct{}

var _ = define(table{
	sections: []byte{sectionPins}, cached: onRead,
	dump: func(x *exporter, a *Account) {
		for _, seq := range Pins.Of(x.Reader, a.Incarnation) {
			if p := Posts.Head(x.Reader, seq); Posts.live(x.Reader, p) {
				x.write(dump.Record{Type: dump.TypePin, User: a.Name, ID: p.ID})
			}
		}
	},
	restore: map[string]restorer{dump.TypePin: {
		func(r *dump.Record) []dump.Text { return []dump.Text{r.User, r.ID} },
		func(tx *Tx, r *dump.Record) (err error) {
			if p, _ := Posts.Find(&tx.Reader, r.ID); p != nil {
				_, err = Pins.Add(tx, Accounts.Ensure(tx, r.User), p)
			}
			return err
		},
	}},
})

// Of returns a feed's pins, oldest first.
func (pinTable) Of(r *Reader, feed Incarnation) (posts []uint64) {
	r.Read(feed.key(sectionPins), func(d *record.Decoder) {
		for range d.Length() {
			posts = append(posts, d.Uint())
		}
	})
	return posts
}

func savePins(tx *Tx, feed Incarnation, posts []uint64) {
	value := tx.value().Uint(uint64(len(posts)))
	for _, seq := range posts {
		value = value.Uint(seq)
	}
	tx.put(int64(len(posts)), feed.key(sectionPins), value)
}

// Add reports whether the pin is new.
func (t pinTable) Add(tx *Tx, feed *Draft, p *Post) (bool, error) {
	posts := slices.DeleteFunc(t.Of(&tx.Reader, feed.Incarnation), func(seq uint64) bool { return !Posts.live(&tx.Reader, Posts.Head(&tx.Reader, seq)) })
	if slices.Contains(posts, p.Seq) {
		return false, nil
	} else if len(posts) >= MaxPins {
		return false, refusal.Errorf("ERR %q has %d pins, which is the limit", feed.Name, MaxPins)
	}
	savePins(tx, feed.Incarnation, append(posts, p.Seq))
	return true, nil
}

// Remove reports whether there was a pin.
func (t pinTable) Remove(tx *Tx, feed *Draft, post uint64) bool {
	posts := t.Of(&tx.Reader, feed.Incarnation)
	i := slices.Index(posts, post)
	if i >= 0 {
		savePins(tx, feed.Incarnation, slices.Delete(posts, i, i+1))
	}
	return i >= 0
}
