package schema

import "feedline/engine/feed/record"

// Buffers is memory that the tables keep in a Tx, so that a write allocates little.
type Buffers struct {
	// NewFollows are decided, and their feeds' side is not yet in the batch.
	NewFollows []Follow
	// Planned is the chunks of the latest change to a set.
	Planned []Member
	// Header and Counts are for one change of a list.
	Header record.Bytes
	Counts PostCounts
	// FirstExpiries notes, for users with many mutes, a time before which none of them expires. It outlasts the commit.
	// It only spares scans that would drop nothing, so nodes decide alike whether or not they have a note.
	FirstExpiries map[Incarnation]int64
}

// Member is one account in a set.
type Member struct {
	ID  uint32
	Seq uint64
}

// Follower is one follow, from its feed's side.
type Follower struct {
	Seq  uint64
	User Incarnation
}

// Follow is a Follower with its feed.
type Follow struct {
	Feed Incarnation
	Follower
}
