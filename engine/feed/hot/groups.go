package hot

import "slices"

// Groups is what a reader keeps of their notifications, which apps ask for far more often than they change.
type Groups struct {
	// KnownBelow is the first sequence number at which an erasure or an alteration, which sets no flag, outdates it. 0 is never right.
	KnownBelow uint64
	Until      int64 // when a post that a group is tied to expires
	First      GroupPage
	Unseen     int32
	Counted    bool
	Joined     bool // actors have joined groups since First was made
}

// GroupPage is a page of notifications. A kept one is rewritten in its own memory.
type GroupPage struct {
	Count   int32 // that was asked for, or 0 if there is no page
	More    bool
	Groups  []ShownGroup
	Encoded []byte // the groups in RESP, one after another
	AsOf    uint64 // it has all activity up to this sequence number
}

// ShownGroup is a group on a page.
type ShownGroup struct {
	ID, Latest uint64
	End        int // of its part of Encoded
}

// Group returns one group in RESP.
func (p *GroupPage) Group(i int) []byte {
	if i == 0 {
		return p.Encoded[:p.Groups[0].End]
	}
	return p.Encoded[p.Groups[i-1].End:p.Groups[i].End]
}

// Set makes it a copy of another.
func (p *GroupPage) Set(other *GroupPage) {
	*p = GroupPage{other.Count, other.More, overwrite(p.Groups, other.Groups), overwrite(p.Encoded, other.Encoded), other.AsOf}
}

// overwrite leaves less room to grow than append, since a page soon stops growing.
func overwrite[T any](dst, src []T) []T {
	if len(src) > cap(dst) {
		return slices.Clone(src)
	}
	return append(dst[:0], src...)
}

func (p *GroupPage) bytes() int64 {
	const groupBytes = 24
	return int64(cap(p.Encoded) + groupBytes*cap(p.Groups))
}
