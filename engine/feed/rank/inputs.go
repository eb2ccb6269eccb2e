package rank

import (
	"maps"
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/score"
	"feedline/engine/feed/timeline"
)

func (sc *Scorer) startBlock() { sc.allTallies, sc.tagged = false, false }

// fill writes one input for a block of posts. Counts, predictions and labels are those of a repost's original.
func (sc *Scorer) fill(s *timeline.Session, input score.Input, block []scored, column []float64) {
	each := func(value func(i int, p *scored) float64) {
		for i := range block {
			column[i] = value(i, &block[i])
		}
	}
	switch input.Signal {
	case score.Age:
		each(func(_ int, p *scored) float64 { return float64(max(s.Now-p.Time, 0)) / 1000 })
	case score.Behind:
		each(func(_ int, p *scored) float64 { return float64(sc.newest-p.Time) / 1000 })
	case score.IsReply:
		each(func(_ int, p *scored) float64 { return score.Bit(p.flags&schema.IsReply != 0) })
	case score.IsRepost:
		each(func(_ int, p *scored) float64 { return score.Bit(p.flags&schema.IsRepost != 0) })
	case score.Following:
		each(func(_ int, p *scored) float64 { return score.Bit(s.Follows(p.author)) })
	case score.Affinity:
		own := sc.loadAffinities(s)
		each(func(_ int, p *scored) float64 { return float64(affinity(own, p.author)) })
	case score.Engagement:
		each(func(i int, p *scored) float64 {
			if p.engagement != 0 {
				return float64(p.engagement - 1)
			}
			return float64(sc.loadTallies(s, block)[i].Sum())
		})
	case score.Prediction:
		each(func(i int, p *scored) float64 {
			if p.engagement != 0 {
				return 1
			}
			return sc.loadTallies(s, block)[i].Prediction()
		})
	case score.Count:
		tallies := sc.loadTallies(s, block)
		each(func(i int, _ *scored) float64 { return float64(tallies[i].Of(input.Name)) })
	case score.Has:
		sc.loadTags(s, block)
		each(func(i int, _ *scored) float64 {
			return score.Bit(slices.ContainsFunc(sc.tags[i].Labels, func(label []byte) bool { return string(label) == input.Name }))
		})
	}
}

func subjectHandles(block []scored, dst *[score.MaxRows]schema.Handle) []schema.Handle {
	for i := range block {
		dst[i] = block[i].subjectHandle
	}
	return dst[:len(block)]
}

func (sc *Scorer) loadTallies(s *timeline.Session, block []scored) []hot.Tally {
	if !sc.allTallies {
		var handles [score.MaxRows]schema.Handle
		s.Memory.Tallies(subjectHandles(block, &handles), sc.tallies[:])
		for i := range block {
			if p := &block[i]; sc.tallies[i] == nil {
				sc.tallies[i] = s.Tally(&hot.Post{Item: schema.Item{Position: schema.Position{Seq: p.subject}}, SubjectHandle: p.subjectHandle})
			}
		}
		sc.allTallies = true
	}
	return sc.tallies[:]
}

func (sc *Scorer) loadTags(s *timeline.Session, block []scored) {
	if sc.tagged {
		return
	}
	var handles [score.MaxRows]schema.Handle
	s.Memory.Contents(subjectHandles(block, &handles), sc.contents[:])
	for i := range block {
		p, c := &block[i], sc.contents[i]
		if sc.tags[i].Labels = sc.tags[i].Labels[:0]; p.flags&(schema.HasLabels|schema.IsRepost) == 0 {
			continue
		} else if c == nil {
			c = s.Content(p.subject, p.subjectHandle)
		}
		if c != nil {
			c.Tags(&sc.tags[i])
		}
	}
	sc.tagged = true
}

// loadAffinities keeps them with the viewer's reader, if the read holds one.
func (sc *Scorer) loadAffinities(s *timeline.Session) *hot.Affinities {
	kept := &sc.affinities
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
