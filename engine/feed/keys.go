package feed

import "crypto/sha256"

// The first byte of each kind of key. docs/storage.md gives the layouts.
const (
	spaceAccounts  = 'A'
	spaceBlockers  = 'B'
	spaceChanges   = 'C'
	spaceErasures  = 'E'
	spacePurges    = 'G' // removed by each node for itself, and never read by a write
	spaceIDs       = 'I'
	spaceJobs      = 'J'
	spaceCounts    = 'K'
	spaceLives     = 'L'
	spaceNames     = 'N'
	spaceCopies    = 'O'
	spacePosts     = 'P'
	spaceReplies   = 'R'
	spaceState     = 'S'
	spaceTimelines = 'T'
	spaceUndone    = 'U'
	spaceSaved     = 'W' // this node's saved inboxes, never read by a write
	spaceReactors  = 'X'
)

// What an account owns lies under its life, in these sections, so that an
// erasure is a new life now and a sweep of one key range later.
const (
	ownFollowers  = 'F'
	ownAffinity   = 'a'
	ownBlocks     = 'b'
	ownListNames  = 'd'
	ownActing     = 'e' // the groups of others in which this account is an actor
	ownFollowing  = 'f'
	ownGroups     = 'g'
	ownActors     = 'h'
	ownReactions  = 'k'
	ownLists      = 'l'
	ownMutes      = 'm'
	ownGroupNames = 'n'
	ownOnlyPosts  = 'o' // posts that are missing from the account's own timeline
	ownGroupOrder = 'q'
	ownReacted    = 'r'
)

const (
	// keyCapacity holds most keys without growing.
	keyCapacity = 32
	// lifeKeyBytes is the length of a life's prefix: the space, the id and the generation.
	lifeKeyBytes = 1 + 4 + 4
	// ownerKeyBytes is the length of a timeline's or a change log's prefix.
	ownerKeyBytes = 1 + 8
)

func key(space byte) record { return append(make(record, 0, keyCapacity), space) }

// digest stands in a key for text that an erasure must remove. The store copies
// the keys at the ends of its tables into files that no purge can rewrite.
func (r record) digest(text []byte) record {
	sum := sha256.Sum256(text)
	return r.raw(sum[:16])
}

func nameKey(name []byte) record  { return key(spaceNames).raw(name) }
func accountKey(id uint32) record { return key(spaceAccounts).u32(id) }
func idKey(id []byte) record      { return key(spaceIDs).raw(id) }
func postKey(seq uint64) record   { return key(spacePosts).u64(seq) }
func countsKey(seq uint64) record { return key(spaceCounts).u64(seq) }

func changesKey(feed uint32) record     { return key(spaceChanges).u64(uint64(feed)) }
func blockersKey(blocked uint32) record { return key(spaceBlockers).u32(blocked) }

// A post's reposters are stored as its reactors of the kind "reposts".
func reactorsKey(post uint64, kind []byte) record { return key(spaceReactors).u64(post).text(kind) }

func (l life) key(section byte) record { return key(spaceLives).life(l).byte(section) }

func followerKey(feed, user life) record { return feed.key(ownFollowers).life(user) }

// timeline names a stored run of items in position order: a feed's posts, or a
// post's replies or reposts.
type timeline struct {
	space byte
	owner uint64
}

func feedTimeline(feed uint32) timeline { return timeline{spaceTimelines, uint64(feed)} }
func repliesTo(post uint64) timeline    { return timeline{spaceReplies, post} }
func repostsOf(post uint64) timeline    { return timeline{spaceCopies, post} }

func (t timeline) prefix() record        { return key(t.space).u64(t.owner) }
func (t timeline) key(p position) record { return t.prefix().place(p) }
