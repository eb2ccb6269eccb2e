package hot

import (
	"math"
	"runtime"
	"slices"

	"feedline/engine/feed/encoded"
	"feedline/engine/feed/schema"
)

// A ranking reads a few counts and labels of hundreds of posts, and finding them in each post's tally and content
// would take most of its time. So the first kinds and labels that rankings ask for are given slots, and a post
// gets a summary with a place for each. It is made from what memory holds, and wiped when that changes.
const (
	kindSlots  = 12
	labelSlots = 32
	// NoSlot is for a name that came after all were taken.
	NoSlot = math.MaxUint8

	summarySlabBytes = rowsPerSlab * 32
)

// SlotCounts is a number of slots of each sort.
type SlotCounts struct{ Kinds, Labels uint8 }

// Summary is a post's counts and labels, by slot.
type Summary struct {
	counts [kindSlots]uint16 // the highest value stands for any from there up
	labels uint32
	filled SlotCounts
}

// Covers reports whether the first slots are filled.
func (s *Summary) Covers(first SlotCounts) bool {
	return s.filled.Kinds >= first.Kinds && s.filled.Labels >= first.Labels
}

// Count returns the count in a slot, if it is known.
func (s *Summary) Count(slot uint8) (_ uint16, known bool) {
	if slot >= s.filled.Kinds {
		return 0, false
	}
	return s.counts[slot], s.counts[slot] < math.MaxUint16
}

// Has returns 1 if the post has the label in a slot, if that is known.
func (s *Summary) Has(slot uint8) (_ uint32, known bool) {
	return s.labels >> (slot % labelSlots) & 1, slot < s.filled.Labels
}

// KindSlot returns the slot of a kind, which it may be given now.
func (v View) KindSlot(kind string) uint8 { return v.slot(&v.m.posts.kinds, kindSlots, kind) }

// LabelSlot returns the slot of a label, which it may be given now.
func (v View) LabelSlot(label string) uint8 { return v.slot(&v.m.posts.labels, labelSlots, label) }

func (v View) slot(names *[]string, most int, name string) uint8 {
	v.stripe.RLock()
	i, full := slices.Index(*names, name), len(*names) == most
	v.stripe.RUnlock()
	if i < 0 && !full {
		v.m.exclusive(func() {
			if i = slices.Index(*names, name); i < 0 && len(*names) < most {
				i, *names = len(*names), append(*names, name)
			}
		})
	}
	if i < 0 {
		return NoSlot
	}
	return uint8(i)
}

// summaryAt returns nil if the row has gone, or no post of its slab has had a summary.
func (t *postTable) summaryAt(h schema.Handle) *Summary {
	i := h - t.first
	if i >= t.next-t.first || t.summaries[i/rowsPerSlab] == nil {
		return nil
	}
	return &t.summaries[i/rowsPerSlab][i%rowsPerSlab]
}

func (t *postTable) wipeSummary(r *row) {
	if s := t.summaryAt(r.Handle); s != nil {
		*s = Summary{}
	}
	if !r.Is(schema.IsRepost) {
		r.spare = 0
	}
}

// Summaries copies the summary of each handle's post into dst. One that memory lacks is empty.
func (v View) Summaries(handles []schema.Handle, dst []Summary) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	var sum uint32
	for _, h := range handles { // as in touch
		if s := v.m.posts.summaryAt(h); s != nil {
			sum += s.labels
		}
	}
	runtime.KeepAlive(sum)
	for i, h := range handles {
		if s := v.m.posts.summaryAt(h); s != nil {
			dst[i] = *s
		} else {
			dst[i] = Summary{}
		}
	}
}

// Summarize fills the summaries and digests of some posts, as far as memory holds their tallies and contents.
func (v View) Summarize(handles []schema.Handle) {
	m, t := v.m, &v.m.posts
	var tags schema.Tags
	m.exclusive(func() {
		for _, h := range handles {
			r := t.at(h)
			if r == nil {
				continue
			}
			if slab := &t.summaries[(h-t.first)/rowsPerSlab]; *slab == nil {
				*slab = make([]Summary, rowsPerSlab)
				m.charge(usePosts, summarySlabBytes)
			}
			s := t.summaryAt(h)
			if m.summarize(r, s, &tags); !r.Is(schema.IsRepost) {
				r.spare = uint32(s.digest())
			}
		}
	})
}

func (m *memory) summarize(r *row, s *Summary, tags *schema.Tags) {
	t := &m.posts
	if tally := m.tallyOf(r); tally != nil {
		for slot, kind := range t.kinds {
			s.counts[slot] = uint16(min(tally.Of(kind), math.MaxUint16))
		}
		s.filled.Kinds = uint8(len(t.kinds))
	}
	if tags.Labels = tags.Labels[:0]; r.Is(schema.HasLabels) {
		content := encoded.Content(m.bodies.get(r.content))
		if content == nil {
			return
		}
		content.Tags(tags)
	}
	s.labels, s.filled.Labels = 0, uint8(len(t.labels))
	for _, label := range tags.Labels {
		if slot := slices.Index(t.labels, string(label)); slot >= 0 {
			s.labels |= 1 << slot
		}
	}
}
