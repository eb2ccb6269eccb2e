package hot

import "feedline/engine/feed/schema"

// Digest is the first slots of a summary whose counts in them are small, as most posts' are. It fits
// in the post's row, which spares a ranking a second cache miss for each post. The zero value has no slots.
//
//	| label slots filled: 3 bits | kind slots filled: 3 | labels: 6 | four counts: 5 each |
type Digest uint32

const (
	digestKinds, digestLabels = 4, 6
	countBits, filledBits     = 5, 3

	labelsShift       = digestKinds * countBits
	filledKindsShift  = labelsShift + digestLabels
	filledLabelsShift = filledKindsShift + filledBits
)

func (s *Summary) digest() Digest {
	d := Digest(s.labels%(1<<digestLabels))<<labelsShift | Digest(min(s.filled.Labels, digestLabels))<<filledLabelsShift
	for slot, count := range s.counts[:min(s.filled.Kinds, digestKinds)] {
		if count >= 1<<countBits {
			break
		}
		d += Digest(count)<<(slot*countBits) + 1<<filledKindsShift
	}
	return d
}

// DigestField is where digests have one slot. It reads 0 for a slot that they lack.
type DigestField struct{ shift, mask uint32 }

// KindField is that of a kind's slot.
func KindField(slot uint8) (f DigestField) {
	if slot < digestKinds {
		f = DigestField{uint32(slot) * countBits, 1<<countBits - 1}
	}
	return f
}

// LabelField is that of a label's slot.
func LabelField(slot uint8) (f DigestField) {
	if slot < digestLabels {
		f = DigestField{labelsShift + uint32(slot), 1}
	}
	return f
}

// Of reads the field.
func (f DigestField) Of(d Digest) uint32 { return uint32(d) >> (f.shift % 32) & f.mask }

// NeedsSummary is 1 if the post's digest lacks some of the first slots, and otherwise 0. It has no branch to guess wrong.
// A post that is known to have neither counts nor labels lacks none.
func (b *Brief) NeedsSummary(first SlotCounts) int {
	kinds, labels := int64(b.Digest>>filledKindsShift%(1<<filledBits)), int64(b.Digest>>filledLabelsShift)
	hasAny := int64((b.Engagement - 1) | uint32(b.Flags&(schema.HasLabels|schema.IsRepost)))
	return int(uint64(((kinds-int64(first.Kinds))|(labels-int64(first.Labels)))&-hasAny) >> 63)
}
