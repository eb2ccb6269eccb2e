package migrate

import (
	"math"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
)

// The first bytes of format 1's keys, as far as a migration needs them.
const (
	spaceAccounts  = 'A'
	spaceErasures  = 'E'
	spaceJobs      = 'J'
	spaceCounts    = 'K' // post
	spaceOwned     = 'L' // incarnation, section
	spacePosts     = 'P' // post
	spaceState     = 'S'
	spaceInboxes   = 'W'
	spaceReactors  = 'X' // post, kind as text, incarnation
	seqKeyBytes    = 1 + 8
	kindOfReposter = "reposts"
)

// The sections of what an account owns, and the rest of their keys.
const (
	sectionFollowers  = 'F' // the follower's incarnation
	sectionAffinity   = 'a' // author
	sectionActing     = 'e' // the group owner's incarnation, group
	sectionFollowing  = 'f' // the highest account in the chunk
	sectionGroups     = 'g' // group
	sectionActors     = 'h' // group, the activity's seq
	sectionReactions  = 'k' // post, kind
	sectionGroupNames = 'n' // digest
	sectionGroupOrder = 'q' // the latest activity's seq
	sectionReacted    = 'r' // kind as text, the reaction's seq
)

// The flags of a post that has a target.
const replyOrRepost = 1 | 2

func decodeIncarnation(d *record.Decoder) schema.Incarnation {
	return schema.Incarnation{ID: d.U32(), Generation: d.U32()}
}

func followerKey(feed, user schema.Incarnation) record.Bytes {
	return record.Key(spaceOwned).U32(feed.ID).U32(feed.Generation).Byte(sectionFollowers).U32(user.ID).U32(user.Generation)
}

// erasure is an account whose earlier incarnations are still being swept.
type erasure struct {
	generation uint32 // the present one
	seq        uint64
}

func readErasures(r *record.Reader) map[uint32]erasure {
	erasing := map[uint32]erasure{}
	r.Under(record.Key(spaceErasures), nil, func(rest, d *record.Decoder) bool {
		erasing[rest.U32()] = erasure{d.ID(), d.Uint()}
		d.Int() // its jobs
		return true
	})
	return erasing
}

func decodeAccount(id uint32, d *record.Decoder) (a schema.Account) {
	a.ID, a.Name, a.Generation = id, d.Text(), d.ID()
	a.Posts, a.Followers, a.Following = d.Int(), d.Int(), d.Int()
	a.Mutes, a.Blocks, a.Lists, a.Blockers = d.Int(), d.Int(), d.Int(), d.Int()
	d.Int() // its groups
	a.FirstPost, a.Changed = d.Uint(), d.Uint()
	d.Uint() // its oldest group
	a.Seen, a.SeenArrival, a.NotificationsSeen = schema.Position{Time: d.Int(), Seq: d.Uint()}, d.Uint(), d.Uint()
	return a
}

func decodePost(seq uint64, d *record.Decoder) (p schema.Post, generation uint32) {
	p.Seq, p.Time, p.Flags, p.Author = seq, d.Int(), schema.Flags(d.ID()), d.ID()
	if p.Is(replyOrRepost) {
		p.Target, p.Other = d.Uint(), d.ID()
	}
	generation, p.ID, p.AuthorName = d.ID(), d.Text(), d.Text()
	if p.Is(replyOrRepost) {
		p.TargetID, p.Detail = d.Text(), d.Text()
	}
	p.To, p.Edited, p.Body = d.IDs(nil), d.Int(), d.Raw()
	return p, generation
}

func decodeCounts(d *record.Decoder) (c schema.PostCounts) {
	c.Prediction = math.Float64frombits(d.U64())
	for range d.Length() {
		c.Kinds = append(c.Kinds, schema.KindCount{Kind: d.Text(), N: d.Int()})
	}
	return c
}

func decodeGroup(d *record.Decoder) (g engagement.Group, latest uint64) {
	g.Verb, g.Object, g.Actors, latest, g.Read = d.Text(), d.Text(), d.Int(), d.Uint(), d.Uint()
	return g, latest
}

func decodeActivity(seq uint64, d *record.Decoder) engagement.Activity {
	return engagement.Activity{Seq: seq, Actor: decodeIncarnation(d), Time: d.Int()}
}

func decodeReaction(d *record.Decoder) (seq uint64, author uint32) { return d.Uint(), d.ID() }

func decodePosition(d *record.Decoder) schema.Position {
	return schema.Position{Time: int64(d.U64()), Seq: d.U64()}
}

func decodeJob(d *record.Decoder) schema.Job {
	return schema.Job{Kind: schema.JobKind(d.Byte()), User: decodeIncarnation(d), Post: d.Uint(), ErasedAt: d.Uint(), Next: d.Raw()}
}
