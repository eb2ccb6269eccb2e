package feed

// Limits that clients can see.
const (
	MaxNameBytes  = 255
	MaxBodyBytes  = 1 << 20
	MaxCount      = 1000    // entries or names in a page
	MaxTo         = 100     // TO feeds of a post
	MaxSetSize    = 100_000 // feeds that a user follows, mutes, blocks or puts in one list
	MaxLists      = 1000
	MaxKinds      = 1000 // kinds of reaction on a post, which are stored as one record
	MaxGroups     = 1000 // notification groups that a user keeps
	MaxUnread     = 1000
	MaxRankWindow = 5000
	// MaxSkipped bounds the work of one page: past it, the page comes back short, with a cursor.
	MaxSkipped = 100_000
	// MinTimeMs is in 1973. A smaller time was almost surely given in seconds.
	MinTimeMs = 100_000_000_000
	// MaxAheadMs is how far ahead a time is taken for clock skew, and becomes now.
	MaxAheadMs = 5 * minuteMs
)

const (
	minuteMs = 60_000
	hourMs   = 60 * minuteMs

	lateWindowMs      = 5 * minuteMs    // a late post this far below the seen mark is still unread
	duplicatePeriodMs = 24 * hourMs     // a reader is shown one copy of a post in each
	changesLifeMs     = 7 * 24 * hourMs // how long an FCHANGES cursor works
	rankingLifeMs     = 10 * minuteMs   // how long a ranked order stays frozen
)
