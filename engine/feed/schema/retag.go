package schema

import (
	"bytes"
	"slices"
)

// Retag gives a live post the flags and tags of a changed copy of it.
func (postTable) Retag(tx *Tx, old, p *Post) {
	r := &tx.Reader
	p.Granted, p.Lapsed = old.Granted, nil
	sameTags := p.Flags == old.Flags && slices.Equal(p.To, old.To) && bytes.Equal(p.Append(nil), old.Append(nil)) &&
		!slices.ContainsFunc(slices.Concat(p.To, p.Mentions), func(id uint32) bool { return !old.Grants(r, p.Seq, id) })
	p.Granted = tx.state.Seq
	p.Flags = p.Flags&^(HasTo|HasMentions|HasLabels) | p.flags()
	if replace(tx, old, p); sameTags { // apps send them with every edit
		return
	}
	for _, id := range old.Mentions {
		if !slices.Contains(p.Mentions, id) {
			undoMention(tx, p, id)
		}
	}
	for _, feed := range old.To {
		if !slices.Contains(p.To, feed) {
			tx.alter(ChangeReload, feed)
			logReload(tx, ChangeReload, p.Author, feed)
		}
	}
	if p.Is(IsOnly) && !old.Is(IsOnly) {
		logReload(tx, ChangeReload, p.Author, p.Author)
	}
	if reloadPost(tx, p); old.Is(Restricted|Retagged) && (old.Is(Restricted) || p.Is(Restricted)) {
		reloadReplies(tx, p)
	}
}

// TakeDown hides a live post from everyone, or shows it again, and reports whether that changed anything.
func (postTable) TakeDown(tx *Tx, old *Post, down bool) bool {
	if old.Is(TakenDown) == down {
		return false
	}
	p := new(*old)
	p.Flags ^= TakenDown
	replace(tx, old, p)
	reloadPost(tx, p)
	return true
}

// replace stores a post's new record and moves it in every index.
func replace(tx *Tx, old, p *Post) {
	index(tx, old, -1)
	index(tx, p, +1)
	putPost(tx, p)
	putID(tx, p.ID, useOf(p))
	tx.effects.Posts = append(tx.effects.Posts, PostEffect{Kind: ChangeReload, Post: p, Altered: true, Was: old})
}
