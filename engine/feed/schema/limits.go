package schema

// Limits that clients can see.
const (
	MaxNameBytes = 255
	MaxBodyBytes = 1 << 20
	MaxTo        = 100 // TO feeds of a post
	MaxMentions  = 100
	MaxLabels    = 32
	MaxPins      = 100
	MaxKeywords  = 1000    // filters of a user
	MaxSetSize   = 100_000 // feeds that a user follows, mutes, blocks or puts in one list
	MaxLists     = 1000
	MaxKinds     = 1000 // kinds of reaction on a post, which are stored as one record
	MaxGroups    = 1000 // notification groups that a user keeps
	// MinTimeMs is in 1973. A smaller time was almost surely given in seconds.
	MinTimeMs = 100_000_000_000
	// MaxAheadMs is how far ahead a time is taken for clock skew, and becomes now.
	MaxAheadMs = 5 * MinuteMs
)

// Spans of time.
const (
	MinuteMs = 60_000
	HourMs   = 60 * MinuteMs

	DuplicatePeriodMs = 24 * HourMs     // a reader is shown one copy of a post in each
	ChangesKeptMs     = 7 * 24 * HourMs // how long an FCHANGES cursor works
)
