package posting

import (
	"bytes"
	"slices"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
)

// Retag gives a live post the flags and tags of a changed copy of it.
func Retag(tx *schema.Tx, old, p *schema.Post) {
	r := &tx.Reader
	p.Granted, p.Lapsed = old.Granted, nil
	sameTags := p.Flags == old.Flags && slices.Equal(p.To, old.To) && bytes.Equal(p.Append(nil), old.Append(nil)) &&
		!slices.ContainsFunc(slices.Concat(p.To, p.Mentions), func(id uint32) bool { return !old.Grants(r, p.Seq, id) })
	p.Granted = tx.State.Seq
	p.Flags = p.Flags&^(schema.HasTo|schema.HasMentions|schema.HasLabels) | p.Announced()
	if replace(tx, old, p); sameTags { // apps send them with every edit
		return
	}
	for _, id := range old.Mentions {
		if !slices.Contains(p.Mentions, id) {
			engagement.UndoMention(tx, p, id)
		}
	}
	for _, feed := range old.To {
		if !slices.Contains(p.To, feed) {
			tx.Alter(schema.ChangeReload, feed)
			logReload(tx, schema.ChangeReload, p.Author, feed)
		}
	}
	if p.Is(schema.IsOnly) && !old.Is(schema.IsOnly) {
		logReload(tx, schema.ChangeReload, p.Author, p.Author)
	}
	if reloadPost(tx, p); old.Is(schema.Restricted|schema.Retagged) && (old.Is(schema.Restricted) || p.Is(schema.Restricted)) {
		reloadReplies(tx, p)
	}
}

// replace stores a post's new record and moves it in every index.
func replace(tx *schema.Tx, old, p *schema.Post) {
	index(tx, old, -1)
	index(tx, p, +1)
	schema.PutPost(tx, p)
	schema.PutID(tx, p.ID, schema.UseOf(p))
	tx.Effects().Posts = append(tx.Effects().Posts, schema.PostEffect{Kind: schema.ChangeReload, Post: p, Altered: true, Was: old})
}
