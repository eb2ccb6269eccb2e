package timeline

import (
	"cmp"
	"slices"

	"feedline/engine/feed/schema/posting"
)

// ChangeLog reads the change logs of the viewer's sources as one, in order of arrival.
type ChangeLog struct {
	s        *Session
	loaded   []posting.Change // the next entries
	loadedTo uint64           // and how far those are complete
}

// changesPerRound bounds the log entries that one read holds at a time.
const changesPerRound = 1024

// ChangesAfter starts after a sequence number.
func (s *Session) ChangesAfter(seq uint64) ChangeLog { return ChangeLog{s: s, loadedTo: seq} }

// Each visits the next changes up to a sequence number, and reports whether it got that far.
func (l *ChangeLog) Each(upTo uint64, visit func(*posting.Change) bool) bool {
	for l.s.Err == nil {
		if len(l.loaded) == 0 {
			if l.loadedTo >= upTo {
				return true
			}
			l.loadRound()
			continue
		}
		next := &l.loaded[0]
		if next.Arrival.Seq > upTo {
			return true
		}
		if l.loaded = l.loaded[1:]; !visit(next) {
			return false
		}
	}
	return false
}

// SkipTo passes over the changes below a sequence number.
func (l *ChangeLog) SkipTo(seq uint64) {
	for len(l.loaded) > 0 && l.loaded[0].Arrival.Seq < seq {
		l.loaded = l.loaded[1:]
	}
	l.loadedTo = max(l.loadedTo+1, seq) - 1
}

// loadRound reads from the logs that may have something new.
func (l *ChangeLog) loadRound() {
	s, after := l.s, l.loadedTo
	l.loadedTo = s.State.Seq
	scan := s.Scan()
	defer scan.Close()
	for feed := range s.Viewer.Sources.All() {
		if !s.Memory.MayHaveChanges(feed, after) || s.Viewer.Filters.Hidden.Has(feed) {
			continue
		}
		posting.Changes.Each(&scan, feed, after, func(c posting.Change) bool {
			if c.Arrival.Seq > l.loadedTo {
				return false
			}
			if l.loaded = append(l.loaded, c); len(l.loaded) == 2*changesPerRound {
				l.trimRound()
			}
			return true
		})
	}
	l.trimRound()
}

// trimRound orders the round, drops the copies that came by several feeds, and cuts it to size.
func (l *ChangeLog) trimRound() {
	slices.SortFunc(l.loaded, func(a, b posting.Change) int { return cmp.Compare(a.Arrival.Seq, b.Arrival.Seq) })
	l.loaded = slices.CompactFunc(l.loaded, func(a, b posting.Change) bool { return a.Arrival.Seq == b.Arrival.Seq })
	if len(l.loaded) > changesPerRound {
		l.loaded = l.loaded[:changesPerRound]
		l.loadedTo = l.loaded[changesPerRound-1].Arrival.Seq
	}
}
