package timeline

import (
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/idset"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
)

// Selection is which of a user's timelines a read is of. The zero value is their home.
type Selection struct {
	List   []byte
	Labels Labels
}

func (sel *Selection) key() string {
	return string(sel.Labels.appendKey(record.Bytes{}.Text(sel.List)))
}

// Key tells labels apart. That of nil is empty.
func (l *Labels) Key() string {
	if l == nil {
		return ""
	}
	return string(l.appendKey(nil))
}

func (l *Labels) appendKey(key record.Bytes) record.Bytes {
	key = key.Uint(uint64(len(l.With)))
	for _, label := range slices.Concat(l.With, l.Without) {
		key = key.Text(label)
	}
	return key
}

// Narrow has the viewer shown only the posts with some labels.
func (s *Session) Narrow(labels Labels) {
	if len(labels.With)+len(labels.Without) > 0 {
		s.labels, s.Viewer.Labels = labels, &s.labels
	}
}

// Select is Home for any of a user's timelines. Each has an inbox of its own, which is not
// pushed to: a read pulls into it only what has come since the last.
func (s *Session) Select(user []byte, sel *Selection) bool {
	if !s.Home(user) {
		return false
	}
	if s.Narrow(sel.Labels); sel.List == nil && s.Viewer.Labels == nil {
		return true
	}
	b, key := &s.Inbox, sel.key()
	side := &hot.Side{}
	if i := slices.IndexFunc(b.Sides, func(side *hot.Side) bool { return side.Key == key }); i >= 0 {
		side = b.Sides[i]
		b.Sides = slices.Delete(b.Sides, i, i+1)
	}
	if side.Key == "" || sel.List != nil && side.LoadedAt < s.Memory.LastErasure() {
		*side = hot.Side{Key: key, LoadedAt: s.State.Seq, Inbox: hot.Inbox{Kept: make([]schema.Handle, 0, hot.MinDepth), Floor: schema.Top}}
		if s.grew = true; sel.List != nil {
			members, changed := graph.Lists.Members(&s.Reader, b.User, sel.List)
			side.Members, side.Changed = idset.Of(members), changed
		}
	}
	b.Sides = append(b.Sides[max(0, len(b.Sides)+1-hot.MaxSides):], side)
	if b.Inbox, b.Side = &side.Inbox, side; sel.List != nil {
		s.Viewer.Sources = side.Members
	}
	if since := side.Head; side.Floor != schema.Top && since != s.State.Head() {
		b.pullSince(since)
	}
	side.Head = s.State.Head()
	return true
}

// involve notes the accounts on which a verdict depends, where following them does not say so.
func (b *Inbox) involve(it *schema.Item, delivered bool) {
	if (!delivered || b.Side != nil || it.Is(schema.HasTo)) && !b.s.Viewer.Follows.Has(it.Author) {
		b.Involved.Add(it.Author)
	}
	if it.Is(schema.IsRepost) && !b.s.Viewer.Follows.Has(it.Other) {
		b.Involved.Add(it.Other)
	}
}
