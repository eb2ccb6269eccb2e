package export

import (
	"math"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/kv"
	"feedline/engine/refusal"
)

// User is All for one person's own data. It reads only theirs.
func User(snapshot kv.Reader, now int64, name []byte, from Fetching, w *dump.Writer) error {
	x := newExportation(snapshot, now, w)
	user := schema.Accounts.Named(x.Reader, name)
	if user.ID == 0 && x.Err == nil {
		return refusal.Errorf("ERR there is no user %q", name)
	}
	x.Screen = func(r *dump.Record) bool { return x.screenFor(&user, r) }
	x.writeStart()
	x.writeAccount(&user)
	x.writePosts(func(yield func(*schema.Post) bool) {
		for _, seq := range postsBy(x.Reader, &user) {
			if p := schema.Posts.Get(x.Reader, seq, schema.MaxBodyBytes); schema.Posts.Live(x.Reader, p) && !yield(p) {
				return
			}
		}
	}, from)
	x.WriteTables(&user)
	graph.Requests.Each(x.Reader, user.Incarnation, math.MaxUint64, 0, func(f schema.Follower) bool {
		return x.State.Ended(f.User) || x.State.Suspended().Has(f.User.ID) ||
			x.Write(dump.Record{Type: dump.TypeRequest, User: x.Name(f.User.ID), Other: user.Name, Sequence: int64(f.Seq)})
	})
	return x.Err
}

// postsBy returns a user's stored posts in their order of acceptance. Their feed also has what others sent to it.
func postsBy(r *schema.Reader, user *schema.Account) (posts []uint64) {
	schema.FeedTimeline(user.ID).All(r, func(it schema.Item) bool {
		if it.Author == user.ID {
			posts = append(posts, it.Seq)
		}
		return true
	})
	r.Under(user.Key(schema.SectionOnlyPosts), nil, func(rest, _ *record.Decoder) bool {
		posts = append(posts, rest.U64())
		return true
	})
	slices.Sort(posts)
	return slices.Compact(posts) // an ONLY post may be sent to its author's feed
}

// screenFor takes out of a user's record what it would tell them of others, and reports whether to write it.
func (x *exportation) screenFor(user *schema.Account, r *dump.Record) bool {
	switch r.Type {
	case dump.TypeSeen:
		r.Above, r.Late = nil, nil // these may be anyone's posts
	case dump.TypeNotification: // it is stored whether or not they may see its cause
		sight, actor := graph.Sight{ID: user.ID}, schema.Accounts.Named(x.Reader, r.Actor).ID
		if x.State.Suspended().Has(actor) || sight.Blocks(x.Reader, actor) {
			return false
		} else if len(r.ID) > 0 {
			p, _ := schema.Posts.Find(x.Reader, r.ID)
			return p != nil && sight.MaySee(x.Reader, &p.Item, &p.Tags)
		}
	}
	return true
}
