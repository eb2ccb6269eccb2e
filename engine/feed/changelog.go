package feed

import (
	"cmp"
	"slices"

	"feedline/engine/kv"
)

// changeLog reads the change logs of the viewer's sources as one, in order of arrival.
type changeLog struct {
	*Session
	loaded   []change // the next entries
	loadedTo uint64   // and how far those are complete
}

// changesPerRound bounds the log entries that one read holds at a time.
const changesPerRound = 1024

// each visits the next changes up to a sequence number, and reports whether it got that far.
func (l *changeLog) each(upTo uint64, visit func(*change) bool) bool {
	for l.err == nil {
		if len(l.loaded) == 0 {
			if l.loadedTo >= upTo {
				return true
			}
			l.loadRound()
			continue
		}
		next := &l.loaded[0]
		if next.arrival.seq > upTo {
			return true
		}
		if l.loaded = l.loaded[1:]; !visit(next) {
			return false
		}
	}
	return false
}

// skipTo passes over the changes below a sequence number.
func (l *changeLog) skipTo(seq uint64) {
	for len(l.loaded) > 0 && l.loaded[0].arrival.seq < seq {
		l.loaded = l.loaded[1:]
	}
	l.loadedTo = max(l.loadedTo+1, seq) - 1
}

// loadRound reads from the logs that may have something new.
func (l *changeLog) loadRound() {
	after := l.loadedTo
	l.loadedTo = l.state.seq
	scan := l.scan()
	defer scan.close()
	for feed := range l.viewer.sources.All() {
		if !l.memory().stamps.after(stampChangeLog, uint64(feed), after) || l.viewer.filters.hidden.Has(feed) {
			continue
		}
		prefix := changesKey(feed)
		scan.each(prefix.u64(after+1), kv.End(prefix), ascending, func(key []byte, d *decoder) bool {
			entry := d.change(decode(key[len(prefix):]).u64())
			if entry.arrival.seq > l.loadedTo {
				return false
			}
			if l.loaded = append(l.loaded, entry); len(l.loaded) == 2*changesPerRound {
				l.trimRound()
			}
			return true
		})
	}
	l.trimRound()
}

// trimRound orders the round, drops the copies that came by several feeds, and cuts it to size.
func (l *changeLog) trimRound() {
	slices.SortFunc(l.loaded, func(a, b change) int { return cmp.Compare(a.arrival.seq, b.arrival.seq) })
	l.loaded = slices.CompactFunc(l.loaded, func(a, b change) bool { return a.arrival.seq == b.arrival.seq })
	if len(l.loaded) > changesPerRound {
		l.loaded = l.loaded[:changesPerRound]
		l.loadedTo = l.loaded[changesPerRound-1].arrival.seq
	}
}
