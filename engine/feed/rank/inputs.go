package rank

import (
	"maps"
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/score"
	"feedline/engine/feed/timeline"
)

// block is the posts that are being scored together. What several inputs share is read when the first needs it.
type block struct {
	s     *timeline.Session
	posts []hot.Brief
	// followed says that they are all from the viewer's home timeline.
	followed bool
	newest   int64
	// wanted is the slots that the formula's counts and labels have.
	wanted     hot.SlotCounts
	affinities *hot.Affinities

	handles                  [score.MaxRows]schema.Handle
	tallies                  [score.MaxRows]hot.Tally
	summaries                [score.MaxRows]hot.Summary
	hasTallies, hasSummaries bool
	tags                     schema.Tags
}

func (b *block) start(posts []hot.Brief) {
	b.posts, b.hasTallies, b.hasSummaries = posts, false, false
	for i := range posts {
		b.handles[i] = posts[i].SubjectHandle
	}
}

// slotOf returns where summaries have an input, if they do.
func (b *block) slotOf(input score.Input) uint8 {
	slot, wanted := uint8(hot.NoSlot), &b.wanted.Kinds
	if input.Signal == score.Count {
		slot = b.s.Memory.KindSlot(input.Name)
	} else if input.Signal == score.Has {
		slot, wanted = b.s.Memory.LabelSlot(input.Name), &b.wanted.Labels
	}
	if slot != hot.NoSlot {
		*wanted = max(*wanted, slot+1)
	}
	return slot
}

// fill writes one input. Counts, predictions and labels are those of a repost's original.
func (b *block) fill(input score.Input, slot uint8, column *score.Column) {
	posts, now := b.posts, b.s.Now
	each := func(value func(i int, p *hot.Brief) float64) {
		for i := range posts {
			column[i] = value(i, &posts[i])
		}
	}
	switch input.Signal {
	case score.Age:
		each(func(_ int, p *hot.Brief) float64 { return float64(max(now-p.Time, 0)) / 1000 })
	case score.Behind:
		each(func(_ int, p *hot.Brief) float64 { return float64(b.newest-p.Time) / 1000 })
	case score.IsReply:
		each(func(_ int, p *hot.Brief) float64 { return score.Bit(p.Flags&schema.IsReply != 0) })
	case score.IsRepost:
		each(func(_ int, p *hot.Brief) float64 { return score.Bit(p.Flags&schema.IsRepost != 0) })
	case score.Following:
		each(func(_ int, p *hot.Brief) float64 { // a post that was sent nowhere came by its author
			return score.Bit(b.followed && p.Flags&(schema.HasTo|schema.Retagged) == 0 || b.s.Follows(p.Author))
		})
	case score.Affinity:
		own := b.loadAffinities()
		each(func(_ int, p *hot.Brief) float64 { return float64(affinity(own, p.Author)) })
	case score.Engagement:
		each(func(i int, p *hot.Brief) float64 {
			if p.Engagement != 0 {
				return float64(p.Engagement - 1)
			}
			return float64(b.tally(i).Sum())
		})
	case score.Prediction:
		each(func(i int, p *hot.Brief) float64 {
			if p.Engagement != 0 {
				return 1
			}
			return b.tally(i).Prediction()
		})
	case score.Count:
		b.loadSummaries()
		each(func(i int, _ *hot.Brief) float64 {
			if n, known := b.summaries[i].Count(slot); known {
				return float64(n)
			}
			return float64(b.tally(i).Of(input.Name))
		})
	case score.Has:
		b.loadSummaries()
		each(func(i int, p *hot.Brief) float64 {
			if has, known := b.summaries[i].Has(slot); known {
				return float64(has)
			}
			return score.Bit(slices.ContainsFunc(b.labels(p), func(label []byte) bool { return string(label) == input.Name }))
		})
	}
}

func (b *block) tally(i int) hot.Tally {
	if !b.hasTallies {
		b.s.Memory.Tallies(b.handles[:len(b.posts)], b.tallies[:])
		b.s.LoadTallies(b.posts, b.tallies[:])
		b.hasTallies = true
	}
	return b.tallies[i]
}

// labels returns a post's, which are valid until the next call.
func (b *block) labels(p *hot.Brief) [][]byte {
	if p.Flags&(schema.HasLabels|schema.IsRepost) == 0 {
		return nil
	}
	content := b.s.Content(p.Subject, p.SubjectHandle)
	if content == nil {
		return nil
	}
	content.Tags(&b.tags)
	return b.tags.Labels
}

// loadSummaries has memory make those that it lacks.
func (b *block) loadSummaries() {
	if b.hasSummaries {
		return
	}
	b.hasSummaries = true
	handles, lacking := make([]schema.Handle, len(b.posts), score.MaxRows), make([]schema.Handle, 0, score.MaxRows)
	for i := range b.posts {
		handles[i] = b.handles[i] * schema.Handle(bit(!b.posts[i].IsBlank()))
	}
	b.s.Memory.Summaries(handles, b.summaries[:])
	for i, h := range handles {
		if b.summaries[i].Covers(b.wanted) || h == 0 {
			continue
		}
		if lacking = append(lacking, h); b.wanted.Kinds > 0 {
			b.tally(i)
		}
		if b.wanted.Labels > 0 {
			b.labels(&b.posts[i])
		}
	}
	if len(lacking) > 0 {
		b.s.Memory.Summarize(lacking)
		b.s.Memory.Summaries(handles, b.summaries[:])
		b.s.Grew()
	}
	for i := range b.posts {
		b.summaries[i].FillIfBlank(&b.posts[i])
	}
}

// loadAffinities keeps them with the viewer's reader, if the read holds one.
func (b *block) loadAffinities() *hot.Affinities {
	s, kept := b.s, &b.affinities
	if s.Inbox.Reader != nil {
		kept = &s.Inbox.Affinities
	}
	if *kept == nil {
		var counts map[uint32]uint32
		if s.Viewer.ID != 0 {
			counts = schema.Affinities.Of(&s.Reader, s.Viewer.Incarnation)
		}
		own := &hot.Affinities{Authors: slices.Sorted(maps.Keys(counts)), Counts: make([]uint32, len(counts))}
		for i, author := range own.Authors {
			own.Counts[i] = counts[author]
			own.Bits[author/64%4] |= 1 << (author % 64)
		}
		*kept = own
		s.Grew()
	}
	return *kept
}

// affinity counts the reader's engagement with an author.
func affinity(own *hot.Affinities, author uint32) uint32 {
	if own.Bits[author/64%4]&(1<<(author%64)) != 0 {
		if i, found := slices.BinarySearch(own.Authors, author); found {
			return own.Counts[i]
		}
	}
	return 0
}
