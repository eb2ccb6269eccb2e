package hot

// Groups is what a reader keeps of their notifications, which apps ask for far more often than they change.
type Groups struct {
	// KnownBelow is the first sequence number at which an erasure or an alteration, which sets no flag, outdates it. 0 is never right.
	KnownBelow uint64
	Until      int64 // when a post that a group is tied to expires
	First      *GroupPage
	Unseen     int32
	Counted    bool
	Joined     bool // actors have joined groups since First was made
}

// GroupPage is a page of notifications for a count of them.
type GroupPage struct {
	Older, Newer []byte
	Count        int
	Groups       []ShownGroup
	Encoded      []byte // the groups in RESP, one after another
	AsOf         uint64 // it has all activity up to this sequence number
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

func (p *GroupPage) bytes() int64 {
	const pageBytes, groupBytes = 160, 24
	return int64(pageBytes + cap(p.Encoded) + groupBytes*cap(p.Groups))
}
