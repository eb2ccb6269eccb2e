package top

const (
	FewChanges    = fewChanges
	LeadingDepth  = leadingDepth
	MaxNotes      = maxNotes
	MaxFeedBoards = maxFeedBoards
)

// Exhaust makes the node as one that is too busy for reads to catch up early.
func (bs *Boards) Exhaust() { bs.allowance.Spend(1 << 50) }

// Count is how many boards there are.
func (bs *Boards) Count() (n int) {
	for range bs.boards.All() {
		n++
	}
	return n
}
