package migrate

import (
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/schema/posting"
)

// steps run in this order. Keys that none of them changes mean the same in both formats.
var steps = []step{
	{name: "saved inboxes", prefix: []byte{spaceInboxes}, convert: (*migration).skip, dropsKeys: true},
	{name: "accounts", prefix: []byte{spaceAccounts}, convert: (*migration).account},
	{name: "counts", prefix: []byte{spaceCounts}, convert: (*migration).counts},
	{name: "posts", prefix: []byte{spacePosts}, convert: (*migration).post},
	{name: "reactions", prefix: []byte{spaceReactors}, convert: (*migration).reactor, dropsKeys: true},
	{name: "follows and notifications", prefix: []byte{spaceOwned}, convert: (*migration).owned},
	{name: "unfinished sweeps", prefix: []byte{spaceJobs}, convert: (*migration).job},
	{name: "lists", prefix: stagingPrefix, convert: func(m *migration, rest, _ *record.Decoder) { m.build.Append(rest) }},
}

func (*migration) skip(rest, value *record.Decoder) { _, _ = rest.Raw(), value.Raw() }

// ended reports whether an erasure, which is still being swept, has ended an incarnation.
func (m *migration) ended(owner schema.Incarnation) bool {
	return owner.Generation < m.erasing[owner.ID].generation
}

func (m *migration) account(rest, value *record.Decoder) {
	schema.Accounts.Put(&m.tx, new(decodeAccount(rest.U32(), value)))
}

func (m *migration) post(rest, value *record.Decoder) {
	if len(m.key) != seqKeyBytes {
		m.skip(rest, value)
		return
	}
	p, generation := decodePost(rest.U64(), value)
	posting.Migrate(&m.tx, &p, generation, m.value)
	// Format 1's affinities include reactions, so these are counted afresh.
	if author := (schema.Incarnation{ID: p.Author, Generation: generation}); p.Is(replyOrRepost) && !m.ended(author) {
		m.build.Affinity(author, p.ParentAuthor())
	}
}

func (m *migration) counts(rest, value *record.Decoder) {
	if len(m.key) != seqKeyBytes {
		m.skip(rest, value)
		return
	}
	m.batch.Delete(m.key)
	m.build.Counts(rest.U64(), new(decodeCounts(value)))
}

func (m *migration) reactor(rest, value *record.Decoder) {
	post, kind, user := rest.U64(), rest.Text(), decodeIncarnation(rest)
	if string(kind) == kindOfReposter {
		posting.Reposters.Migrate(&m.tx, post, user, decodePosition(value))
		return
	}
	seq, author := decodeReaction(value)
	m.build.Reaction(user, seq, post, author, kind)
}

func (m *migration) owned(rest, value *record.Decoder) {
	owner, section := decodeIncarnation(rest), rest.Byte()
	switch section {
	case sectionFollowing:
		m.following(owner, rest.U32(), value.IDs(nil))
		return
	case sectionFollowers:
		graph.MigrateFollower(&m.tx, owner, schema.Follower{Seq: m.followSeq(owner), User: decodeIncarnation(rest)})
	case sectionGroups, sectionActors:
		m.notification(owner, section, rest, value)
	case sectionAffinity, sectionActing, sectionReactions, sectionGroupNames, sectionGroupOrder, sectionReacted: // they repeat other keys
		m.skip(rest, value)
	default:
		m.skip(rest, value)
		return
	}
	m.batch.Delete(m.key)
}

// followSeq is 0, which lists a follow last, since format 1 kept no order. But while
// a feed is being erased, that would mark a follow of its present incarnation as ended.
func (m *migration) followSeq(feed schema.Incarnation) uint64 {
	if m.ended(feed) {
		return 0
	}
	return m.erasing[feed.ID].seq
}

// following rewrites a chunk only if some follow in it needs a sequence number.
func (m *migration) following(user schema.Incarnation, bound uint32, ids []uint32) {
	members, changed := make([]schema.Member, len(ids)), false
	for i, id := range ids {
		members[i].ID = id
		if e, erasing := m.erasing[id]; erasing && m.follows(user, schema.Incarnation{ID: id, Generation: e.generation}) {
			members[i].Seq, changed = e.seq, true
		}
	}
	if changed {
		graph.MigrateFollowing(&m.tx, user, bound, members)
	}
}

// follows looks for the feed's side of a follow, which an earlier batch may have converted.
func (m *migration) follows(user, feed schema.Incarnation) bool {
	return m.old.Has(followerKey(feed, user)) || graph.HasMigratedFollower(&m.tx, feed, schema.Follower{Seq: m.followSeq(feed), User: user})
}

// notification leaves out those of an erased incarnation. No read shows them, and its sweep may have taken a part of a group.
func (m *migration) notification(user schema.Incarnation, section byte, rest, value *record.Decoder) {
	switch {
	case m.ended(user):
		m.skip(rest, value)
	case section == sectionGroups:
		g, latest := decodeGroup(value)
		m.build.Group(user, rest.U64(), g, latest)
	default:
		m.build.Activity(user, rest.U64(), decodeActivity(rest.U64(), value))
	}
}

// job restarts a sweep that stood among keys that have moved. It deleted those that it had passed.
func (m *migration) job(rest, value *record.Decoder) {
	j := decodeJob(value)
	if len(j.Next) > 0 && (j.Next[0] == spaceOwned || j.Next[0] == spaceReactors) {
		j.Next = nil
	}
	schema.Jobs.Put(&m.tx, rest.U64(), &j)
}
