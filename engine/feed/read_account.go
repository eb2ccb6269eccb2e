package feed

// Relation returns, for each of the others, the words that hold between the user and them.
func (sv *Service) Relation(s *Session, now int64, user []byte, others [][]byte) (words [][]string, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	a := s.find(user)
	words = make([][]string, len(others))
	for i, name := range others {
		b := s.find(name)
		var muted bool
		if a.mutes > 0 {
			m, found := s.storedMute(a.life, b.id)
			muted = found && m.holds(now)
		}
		for _, relation := range [...]struct {
			word  string
			holds bool
		}{
			{"following", a.following > 0 && s.follows(a.life, b.life)},
			{"follower", b.following > 0 && s.follows(b.life, a.life)},
			{"muted", muted},
			{"blocking", s.blocks(&a, &b)},
			{"blocked", s.blocks(&b, &a)},
		} {
			if relation.holds {
				words[i] = append(words[i], relation.word)
			}
		}
		s.pause()
	}
	return words, nil
}

// AccountStats describes a user or feed. Active and Delivery are this node's.
type AccountStats struct {
	Followers, Following, Posts int64
	Active                      bool
	Delivery                    Delivery
}

// Account describes a user or feed.
func (sv *Service) Account(s *Session, now int64, user []byte) (_ AccountStats, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	a := s.find(user)
	s.unlock()
	stats := AccountStats{Followers: a.followers, Following: a.following, Posts: a.posts}
	m := sv.main.memory.Load()
	m.shared(func() {
		r, activeFollowers := m.readerOf(a.id), 0
		stats.Active = r != nil && r.lastRead.Load() >= sv.idleBefore(now)
		if f := m.feeds.get(a.id); f != nil {
			activeFollowers = f.followers.Len()
		}
		stats.Delivery = sv.delivery(activeFollowers)
	})
	return stats, nil
}

// idleBefore is the time that a reader must have read since to be active.
func (n *node) idleBefore(now int64) int64 { return now - n.config.ActiveWindow.Milliseconds() }
