package streamtype

// Redis derives a group's progress from counters, and calls it unknown where deletions
// hide it. Ranks could always tell, but clients and their tests expect Redis's answers.

// Lag is how many entries a group has yet to be given, or Unknown.
func (s *Stream) Lag(g Group) int64 {
	first := s.IDAt(0)
	switch {
	case s.Added == 0 || s.Len() == 0:
		return 0
	case g.LastID.Less(first) && s.MaxDeletedID.Less(first):
		return int64(s.Len())
	case g.Read != Unknown && !s.deletedFrom(g.LastID):
		return int64(s.Added) - g.Read
	}
	if read := s.addedUpTo(g.LastID, first); read != Unknown {
		return int64(s.Added) - read
	}
	return Unknown
}

func (s *Stream) deletedFrom(id ID) bool { return s.MaxDeletedID != (ID{}) && !s.MaxDeletedID.Less(id) }

// addedUpTo is for a stream that has entries, of which first is the oldest.
func (s *Stream) addedUpTo(id, first ID) int64 {
	gone := int64(s.Added) - int64(s.Len())
	switch {
	case id != (ID{}) && id.Less(s.MaxDeletedID):
		return Unknown
	case id == s.LastID:
		return int64(s.Added)
	case s.deletedFrom(first), first.Less(id):
		return Unknown
	case id == first:
		return gone + 1
	}
	return gone
}

// advance moves a group on to the next entry.
func (s *Stream) advance(g *Group, id, first ID) {
	if g.Read != Unknown && !g.LastID.Less(first) && !s.deletedFrom(g.LastID) {
		g.Read++
	} else {
		g.Read = s.addedUpTo(id, first)
	}
	g.LastID = id
}
