package schema

import "feedline/engine/feed/record"

// EachNamed visits the accounts whose names have a prefix, in the order of their names.
func (accountTable) EachNamed(r *Reader, prefix []byte, visit func(id uint32) bool) {
	r.Under(nameKey(prefix), nil, func(rest, d *record.Decoder) bool {
		rest.Raw()
		return visit(d.ID())
	})
}

// AppendFollowing appends the feeds that a user follows, ascending. It is for reading many users' follows.
func (t followTable) AppendFollowing(r *Reader, dst []uint32, user *Account) []uint32 {
	start, set := len(dst), following(user.Incarnation)
	add := func(d *record.Decoder) {
		if len(r.State.Erasing) == 0 {
			dst, _ = d.IDs(dst), d.Raw()
			return
		}
		r.members = decodeMembers(d, r.members[:0])
		for _, m := range r.members {
			if r.State.lasts(m) {
				dst = append(dst, m.ID)
			}
		}
	}
	if user.Following <= maxChunkIDs { // most sets are one chunk, which the row cache can hold
		r.Read(set.key(lastChunk), add)
	}
	if int64(len(dst)-start) < user.Following {
		dst = dst[:start]
		r.Under(record.Bytes(set), nil, func(rest, d *record.Decoder) bool {
			rest.U32()
			add(d)
			return true
		})
	}
	return dst
}

// Of returns the feeds that a user has asked to follow, ascending.
func (requestTable) Of(r *Reader, user *Account) (feeds []uint32) {
	if user.requested > 0 {
		r.Under(user.key(sectionRequested), nil, func(rest, d *record.Decoder) bool {
			if feed, _ := decodeIncarnation(rest), d.Uint(); !r.State.Ended(feed) {
				feeds = append(feeds, feed.ID)
			}
			return true
		})
	}
	return feeds
}
