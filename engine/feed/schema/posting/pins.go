package posting

import (
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
)

const sectionPins = 'p'

// Pins holds each feed's pinned posts, as one record. Those that have been deleted are dropped at the next pin.
var Pins pinTable

type pinTable struct{}

var _ = schema.Define(schema.Table{
	Sections: []byte{sectionPins}, Cached: schema.OnRead,
	Dump: func(x *schema.Exporter, a *schema.Account) {
		for _, seq := range Pins.Of(x.Reader, a.Incarnation) {
			if p := schema.Posts.Head(x.Reader, seq); schema.Posts.Live(x.Reader, p) {
				x.Write(dump.Record{Type: dump.TypePin, User: a.Name, ID: p.ID})
			}
		}
	},
	Restore: map[string]schema.Restorer{dump.TypePin: {
		Names: func(r *dump.Record) []dump.Text { return []dump.Text{r.User, r.ID} },
		Apply: func(tx *schema.Tx, r *dump.Record) (err error) {
			if p, _ := schema.Posts.Find(&tx.Reader, r.ID); p != nil {
				_, err = Pins.Add(tx, schema.Accounts.Ensure(tx, r.User), p)
			}
			return err
		},
	}},
})

// Of returns a feed's pins, oldest first.
func (pinTable) Of(r *schema.Reader, feed schema.Incarnation) (posts []uint64) {
	r.Read(feed.Key(sectionPins), func(d *record.Decoder) {
		for range d.Length() {
			posts = append(posts, d.Uint())
		}
	})
	return posts
}

func savePins(tx *schema.Tx, feed schema.Incarnation, posts []uint64) {
	value := tx.Value().Uint(uint64(len(posts)))
	for _, seq := range posts {
		value = value.Uint(seq)
	}
	tx.Put(int64(len(posts)), feed.Key(sectionPins), value)
}

// Add reports whether the pin is new.
func (t pinTable) Add(tx *schema.Tx, feed *schema.Draft, p *schema.Post) (bool, error) {
	posts := slices.DeleteFunc(t.Of(&tx.Reader, feed.Incarnation), func(seq uint64) bool { return !schema.Posts.Live(&tx.Reader, schema.Posts.Head(&tx.Reader, seq)) })
	if slices.Contains(posts, p.Seq) {
		return false, nil
	} else if len(posts) >= schema.MaxPins {
		return false, refusal.Errorf("ERR %q has %d pins, which is the limit", feed.Name, schema.MaxPins)
	}
	savePins(tx, feed.Incarnation, append(posts, p.Seq))
	return true, nil
}

// Remove reports whether there was a pin.
func (t pinTable) Remove(tx *schema.Tx, feed *schema.Draft, post uint64) bool {
	posts := t.Of(&tx.Reader, feed.Incarnation)
	i := slices.Index(posts, post)
	if i >= 0 {
		savePins(tx, feed.Incarnation, slices.Delete(posts, i, i+1))
	}
	return i >= 0
}
