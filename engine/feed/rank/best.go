package rank

import (
	"slices"

	"feedline/engine/feed/heap"
)

func ranksHigher(a, b *candidate) bool {
	return a.score > b.score || a.score == b.score && b.Below(a.Position)
}

func ranksLower(a, b *candidate) bool { return ranksHigher(b, a) }

// fewBest is how many are quicker to keep sorted than in a heap.
const fewBest = 32

// bestFirst moves the n best to the front, in order. Most of the rest cost one comparison.
func bestFirst(all []candidate, n int) {
	if n > fewBest {
		bestFirstByHeap(all, n)
		return
	}
	all = all[:shortlist(all, n)]
	for i := 1; i < len(all); i++ {
		if at := min(i, n); ranksHigher(&all[i], &all[at-1]) {
			c := all[i]
			for all[i], at = all[at-1], at-1; at > 0 && ranksHigher(&c, &all[at-1]); at-- {
				all[at] = all[at-1]
			}
			all[at] = c
		}
	}
}

func bestFirstByHeap(all []candidate, n int) {
	best := all[:n]
	heap.Init(best, ranksLower)
	for i := n; i < len(all); i++ {
		if ranksHigher(&all[i], &best[0]) {
			all[i], best[0] = best[0], all[i]
			heap.Fix(best, 0, ranksLower)
		}
	}
	for len(best) > 0 {
		best = heap.Pop(best, ranksLower)
	}
}

// shortlist moves to the front a few candidates among which the n best are, and returns how many. It deals the
// scores into 2n hands. The nth best of their best is reached by at least n candidates, and seldom by many more.
func shortlist(all []candidate, n int) (listed int) {
	var memory [2 * fewBest]uint64
	bests := memory[:2*n]
	for rest := all; len(rest) >= len(bests); rest = rest[len(bests):] {
		for i := range bests {
			bests[i] = max(bests[i], rest[i].score)
		}
	}
	slices.Sort(bests)
	for i := range all {
		if all[i].score >= bests[n] {
			all[listed], all[i] = all[i], all[listed]
			listed++
		}
	}
	return listed
}
