package schema

import (
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/kv"
	"feedline/engine/refusal"
)

// ExportUser is Export for one person's own data. It reads only theirs.
func ExportUser(snapshot kv.Reader, now int64, name []byte, from Fetching, w *dump.Writer) error {
	x := newExporter(snapshot, now, w)
	user := Accounts.Named(x.Reader, name)
	if user.ID == 0 && x.Err == nil {
		return refusal.Errorf("ERR there is no user %q", name)
	}
	x.screen = func(r *dump.Record) bool { return x.screenFor(&user, r) }
	x.writeStart()
	x.writeAccount(&user)
	x.writePosts(func(yield func(*Post) bool) {
		for _, seq := range postsBy(x.Reader, &user) {
			if p := Posts.Get(x.Reader, seq, MaxBodyBytes); Posts.live(x.Reader, p) && !yield(p) {
				return
			}
		}
	}, from)
	x.writeTables(&user)
	Requests.Each(x.Reader, user.Incarnation, headBound, 0, func(f Follower) bool {
		return x.State.Ended(f.User) || x.State.Suspended().Has(f.User.ID) ||
			x.write(dump.Record{Type: dump.TypeRequest, User: x.name(f.User.ID), Other: user.Name, Sequence: int64(f.Seq)})
	})
	return x.Err
}

// postsBy returns a user's stored posts in their order of acceptance. Their feed also has what others sent to it.
func postsBy(r *Reader, user *Account) (posts []uint64) {
	r.Under(FeedTimeline(user.ID).prefix(), nil, func(rest, d *record.Decoder) bool {
		if it := decodeItem(decodePosition(rest), d); it.Author == user.ID {
			posts = append(posts, it.Seq)
		}
		return true
	})
	r.Under(user.key(sectionOnlyPosts), nil, func(rest, _ *record.Decoder) bool {
		posts = append(posts, rest.U64())
		return true
	})
	slices.Sort(posts)
	return slices.Compact(posts) // an ONLY post may be sent to its author's feed
}

// screenFor takes out of a user's record what it would tell them of others, and reports whether to write it.
func (x *exporter) screenFor(user *Account, r *dump.Record) bool {
	switch r.Type {
	case dump.TypeSeen:
		r.Above, r.Late = nil, nil // these may be anyone's posts
	case dump.TypeNotification: // it is stored whether or not they may see its cause
		sight, actor := Sight{ID: user.ID}, Accounts.Named(x.Reader, r.Actor).ID
		if x.State.Suspended().Has(actor) || sight.Blocks(x.Reader, actor) {
			return false
		} else if len(r.ID) > 0 {
			p, _ := Posts.Find(x.Reader, r.ID)
			return p != nil && sight.MaySee(x.Reader, &p.Item, &p.Tags)
		}
	}
	return true
}
