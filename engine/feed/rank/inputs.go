package rank

import (
	"maps"
	"slices"

	"feedline/engine/feed/encoded"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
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
	// wanted is the slots that the formula's counts and labels have, and needed the same with any that has none.
	wanted, needed hot.SlotCounts
	affinities     *hot.Affinities
	authors        *index[uint32] // of the affinities

	tallies [score.MaxRows]encoded.Tally
	// The first few summaries are those of the posts whose digests do not suffice.
	few                      int
	places                   [score.MaxRows]uint8
	summaries                [score.MaxRows]hot.Summary
	hasTallies, hasSummaries bool
	tags                     schema.Tags
}

func (b *block) start(posts []hot.Brief) {
	b.posts, b.hasTallies, b.hasSummaries = posts, false, false
}

// slotOf returns where summaries have an input, if they do.
func (b *block) slotOf(input score.Input) uint8 {
	slot, wanted, needed := uint8(hot.NoSlot), &b.wanted.Kinds, &b.needed.Kinds
	switch input.Signal {
	case score.Count:
		slot = b.s.Memory.KindSlot(input.Name)
	case score.Has:
		slot, wanted, needed = b.s.Memory.LabelSlot(input.Name), &b.wanted.Labels, &b.needed.Labels
	default:
		return slot
	}
	if slot == hot.NoSlot {
		*needed = hot.NoSlot
	} else {
		*wanted, *needed = max(*wanted, slot+1), max(*needed, slot+1)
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
		b.fillFollowing(column)
	case score.Affinity:
		counts := b.loadAffinities()
		for i := range posts {
			place, found := b.authors.find(posts[i].Author)
			column[i] = float64(counts[place] & uint32(-found))
		}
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
		for n, i := range b.fillFromDigests(hot.KindField(slot), column) {
			if count, known := b.summaries[n].Count(slot); known {
				column[i] = float64(count)
			} else {
				column[i] = float64(b.tally(int(i)).Of(input.Name))
			}
		}
	case score.Has:
		for n, i := range b.fillFromDigests(hot.LabelField(slot), column) {
			if has, known := b.summaries[n].Has(slot); known {
				column[i] = float64(has)
			} else {
				column[i] = score.Bit(slices.ContainsFunc(b.labels(&posts[i]), func(label []byte) bool { return string(label) == input.Name }))
			}
		}
	}
}

// fillFollowing looks up only the doubtful: a post of the timeline that was sent nowhere came by its author.
func (b *block) fillFollowing(column *score.Column) {
	var doubtful [score.MaxRows]uint8
	n, all := 0, bit(!b.followed)
	for i := range b.posts {
		column[i], doubtful[n] = 1, uint8(i)
		n += all | bit(b.posts[i].Flags&(schema.HasTo|schema.Retagged) != 0)
	}
	for _, i := range doubtful[:n] {
		column[i] = score.Bit(b.s.Follows(b.posts[i].Author))
	}
}

// fillFromDigests returns the places of the posts for which that is wrong, in the order of their summaries.
func (b *block) fillFromDigests(field hot.DigestField, column *score.Column) (places []uint8) {
	for i := range b.posts {
		column[i] = float64(field.Of(b.posts[i].Digest))
	}
	b.loadSummaries()
	return b.places[:b.few]
}

func (b *block) tally(i int) encoded.Tally {
	if !b.hasTallies {
		handles := make([]schema.Handle, len(b.posts), score.MaxRows)
		for i := range b.posts {
			handles[i] = b.posts[i].SubjectHandle
		}
		b.s.Memory.Tallies(handles, b.tallies[:])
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
	few := 0
	for i := range b.posts {
		b.places[few] = uint8(i)
		few += b.posts[i].NeedsSummary(b.needed)
	}
	if b.few, b.hasSummaries = few, true; few == 0 {
		return
	}
	handles, lacking := make([]schema.Handle, few, score.MaxRows), make([]schema.Handle, 0, score.MaxRows)
	for n, i := range b.places[:few] {
		handles[n] = b.posts[i].SubjectHandle
	}
	b.s.Memory.Summaries(handles, b.summaries[:])
	for n, i := range b.places[:few] {
		if b.summaries[n].Covers(b.wanted) || handles[n] == 0 {
			continue
		}
		if lacking = append(lacking, handles[n]); b.wanted.Kinds > 0 {
			b.tally(int(i))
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
}

// noAffinities has one of 0, since an index cannot be empty.
var noAffinities = &hot.Affinities{Authors: []uint32{0}, Counts: []uint32{0}}

// loadAffinities indexes the authors with whom the viewer has engaged, and returns their counts.
// It keeps them with the viewer's reader, if the read holds one.
func (b *block) loadAffinities() []uint32 {
	if s := b.s; b.affinities == nil {
		if s.Inbox.Reader != nil {
			if s.Inbox.Affinities == nil {
				s.Inbox.Affinities = readAffinities(s)
				s.Grew()
			}
			b.affinities = s.Inbox.Affinities
		} else {
			b.affinities = readAffinities(s)
		}
		b.authors.load(b.affinities.Authors)
	}
	return b.affinities.Counts
}

func readAffinities(s *timeline.Session) *hot.Affinities {
	if s.Viewer.ID == 0 {
		return noAffinities
	}
	counts := engagement.Affinities.Of(&s.Reader, s.Viewer.Incarnation)
	if len(counts) == 0 {
		return noAffinities
	}
	own := &hot.Affinities{Authors: slices.Sorted(maps.Keys(counts)), Counts: make([]uint32, len(counts))}
	for i, author := range own.Authors {
		own.Counts[i] = counts[author]
	}
	return own
}
