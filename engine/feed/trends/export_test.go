package trends

const (
	MaxExactPosts = maxExactPosts
	MaxIndexes    = maxIndexes
	MaxNotes      = maxNotes
	MinFeeds      = minFeeds
)

// Exhaust makes the node as one that is too busy for reads to catch up early.
func (xs *Indexes) Exhaust() { xs.allowance.Spend(1 << 50) }

// Feeds returns how many each index holds.
func (xs *Indexes) Feeds() (feeds []int) {
	for x := range xs.indexes.All() {
		feeds = append(feeds, len(x.tallies))
	}
	return feeds
}
