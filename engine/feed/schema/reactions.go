package schema

import (
	"bytes"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/kv"
	"feedline/engine/refusal"
)

const (
	spaceReactors    = 'X' // by post, with its reposters as the kind "reposts"
	sectionReactions = 'k' // by user and post
	sectionReacted   = 'r' // by user and kind, in the order given
)

// Reactions holds who gave which post what.
var Reactions reactionTable

type reactionTable struct{}

var _ = define(table{
	spaces: []byte{spaceReactors}, sections: []byte{sectionReactions, sectionReacted},
	erase: func(tx *Tx, j *job, section byte, rest, _ *record.Decoder) {
		if section == sectionReactions {
			Reactions.Remove(tx, j.user, rest.U64(), rest.Raw())
		}
	},
	dump: func(x *exporter, a *Account) {
		x.Under(a.key(sectionReacted), nil, func(rest, d *record.Decoder) bool {
			kind, _ := rest.Text(), rest.U64()
			p := Posts.Get(x.Reader, d.Uint())
			return !Posts.live(x.Reader, p) || x.write(dump.Record{Type: dump.TypeReaction, User: a.Name, ID: p.ID, Kind: kind})
		})
	},
	restore: map[string]restorer{dump.TypeReaction: {
		func(r *dump.Record) []dump.Text { return []dump.Text{r.User, r.ID, r.Kind} }, restoreReaction,
	}},
})

func reactorsPrefix(post uint64) record.Bytes { return record.Key(spaceReactors).U64(post) }

func reactorKey(post uint64, kind []byte, user Incarnation) record.Bytes {
	return user.append(reactorsPrefix(post).Text(kind))
}

func reactionKey(user Incarnation, post uint64) record.Bytes {
	return user.key(sectionReactions).U64(post)
}
func reactedKey(user Incarnation, kind []byte) record.Bytes {
	return user.key(sectionReacted).Text(kind)
}

// CheckKind refuses the kinds that the server counts itself.
func CheckKind(kind []byte) error {
	if bytes.Equal(kind, KindReplies) || bytes.Equal(kind, KindReposts) {
		return refusal.Errorf("ERR the kind %q is reserved; the server counts replies and reposts itself", kind)
	}
	return nil
}

// Add reports whether the reaction is new.
func (reactionTable) Add(tx *Tx, name []byte, p *Post, kind []byte) (bool, error) {
	c := Counts.Draft(tx, p.Seq)
	given := len(c.Kinds)
	for _, own := range [...][]byte{KindReplies, KindReposts} {
		if c.has(own) {
			given--
		}
	}
	if given >= MaxKinds && !c.has(kind) {
		return false, refusal.Errorf("ERR post %q has %d kinds of reaction, which is the limit", p.ID, MaxKinds)
	}
	user, seq := Accounts.Ensure(tx, name).Incarnation, tx.state.Seq
	if tx.Has(reactorKey(p.Seq, kind, user)) {
		return false, nil
	}
	tx.set(reactorKey(p.Seq, kind, user), tx.value().Uint(seq).ID(p.Author))
	tx.set(reactionKey(user, p.Seq).Raw(kind), nil)
	tx.set(reactedKey(user, kind).U64(seq), tx.value().Uint(p.Seq))
	countEngagement(tx, user, p.Seq, p.Author, kind, +1)
	return true, nil
}

// Remove reports whether there was such a reaction.
func (reactionTable) Remove(tx *Tx, user Incarnation, post uint64, kind []byte) bool {
	var seq uint64
	var author uint32
	if !tx.Read(reactorKey(post, kind, user), func(d *record.Decoder) { seq, author = d.Uint(), d.ID() }) {
		return false
	}
	tx.delete(reactorKey(post, kind, user))
	tx.delete(reactionKey(user, post).Raw(kind))
	tx.delete(reactedKey(user, kind).U64(seq))
	countEngagement(tx, user, post, author, kind, -1)
	return true
}

func sweepReactor(tx *Tx, post uint64, key []byte) {
	rest := record.Decode(key[timelinePrefixBytes:])
	kind := rest.Text()
	Reactions.Remove(tx, decodeIncarnation(rest), post, kind)
}

// EachReactor visits those who gave a post a kind of reaction, or reposted it, from an account on.
func (reactionTable) EachReactor(r *Reader, post uint64, kind []byte, from uint32, visit func(Incarnation) bool) {
	r.Under(reactorsPrefix(post).Text(kind), record.Bytes{}.U32(from), func(rest, d *record.Decoder) bool {
		d.Raw()
		return visit(decodeIncarnation(rest))
	})
}

// EachRepost visits a post's reposts by ascending author, from one on.
func (reactionTable) EachRepost(s *record.Scan, post uint64, from uint32, visit func(author uint32, at Position) bool) {
	prefix := reactorsPrefix(post).Text(KindReposts)
	s.Each(prefix.U32(from), kv.End(prefix), record.Ascending, func(key []byte, d *record.Decoder) bool {
		return visit(record.Decode(key[len(prefix):]).U32(), decodePosition(d))
	})
}

// RepostBy returns a user's live repost of a post, or nil.
func (reactionTable) RepostBy(r *Reader, user Incarnation, post uint64) *Post {
	var at Position
	if !r.Read(reactorKey(post, KindReposts, user), func(d *record.Decoder) { at = decodePosition(d) }) {
		return nil
	}
	return Posts.Get(r, at.Seq)
}

// EachByPost visits a user's reactions to the posts in [from, to), newest post and last kind first.
func (reactionTable) EachByPost(r *Reader, user Incarnation, from, to uint64, visit func(post uint64, kind []byte) bool) {
	r.Each(reactionKey(user, from), reactionKey(user, to), record.Descending, func(key []byte, _ *record.Decoder) bool {
		rest := record.Decode(key[ownedPrefixBytes+1:])
		return visit(rest.U64(), rest.Raw())
	})
}

// EachGiven visits a user's reactions of a kind that were given below a sequence number, latest first.
func (reactionTable) EachGiven(r *Reader, user Incarnation, kind []byte, below uint64, visit func(seq, post uint64) bool) {
	prefix := slices.Clip(reactedKey(user, kind))
	r.Each(prefix, prefix.U64(below), record.Descending, func(key []byte, d *record.Decoder) bool {
		return visit(record.Decode(key[len(prefix):]).U64(), d.Uint())
	})
}

func restoreReaction(tx *Tx, r *dump.Record) error {
	if _, _, err := Posts.Using(&tx.Reader, r.ID); err != nil {
		return err
	}
	p, err := Posts.Original(&tx.Reader, r.ID)
	if err == nil {
		err = CheckKind(r.Kind)
	}
	if err == nil {
		_, err = Reactions.Add(tx, r.User, p, r.Kind)
	}
	return err
}
