package feed

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"feedline/engine/kv"
)

// A clean shutdown saves the inboxes, most recent reader first, so that the
// next start is warm. They are good only if no write came after them.
const (
	// warmLimitMs bounds both saving and restoring.
	warmLimitMs = 5000
	// inboxesPerCommit bounds the memory that saving takes.
	inboxesPerCommit = 1024
	// ruleVersion changes with the visibility rule, since inboxes that another rule judged are of no use.
	ruleVersion = "\x02"
)

// savedInbox is an inbox by sequence numbers, which outlive the process as handles do not.
type savedInbox struct {
	name     []byte
	lastRead int64
	floor    position
	posts    []uint64
}

func (r record) savedInbox(b *savedInbox) record {
	r = r.text(b.name).int(b.lastRead).int(b.floor.time).uint(b.floor.seq).uint(uint64(len(b.posts)))
	previous := uint64(0)
	for _, seq := range b.posts {
		r, previous = r.uint(previous^seq), seq // neighbours share their high bits
	}
	return r
}

func (d *decoder) savedInbox() savedInbox {
	b := savedInbox{name: slices.Clone(d.text()), lastRead: d.int(), floor: position{d.int(), d.uint()}}
	seq := uint64(0)
	for range d.length() {
		seq ^= d.uint()
		b.posts = append(b.posts, seq)
	}
	return b
}

// SaveInboxes stores the active readers' inboxes. No read or write may be in progress.
func (sv *Service) SaveInboxes(now func() int64) error {
	m, start := sv.memory.Load(), now()
	readers := slices.SortedFunc(maps.Values(m.readers), func(a, b *reader) int {
		return cmp.Compare(b.lastRead.Load(), a.lastRead.Load())
	})
	var s Session
	var rank uint32
	for group := range slices.Chunk(readers, inboxesPerCommit) {
		if now()-start > warmLimitMs {
			break
		}
		err := sv.commitLocal(func(batch kv.Batch) error {
			batch.Set(key(spaceSaved), record{}.uint(m.state.seq).int(start).raw([]byte(ruleVersion)))
			for _, r := range group {
				saved, err := sv.inboxOf(&s, start, r)
				if err != nil {
					return err
				}
				rank++
				batch.Set(key(spaceSaved).u32(rank), record{}.savedInbox(&saved))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return sv.store.Sync()
}

// commitLocal writes keys that belong to this node alone, and so bypass the log.
func (sv *Service) commitLocal(fill func(kv.Batch) error) error {
	batch := sv.store.NewBatch()
	defer batch.Close()
	if err := fill(batch); err != nil {
		return err
	}
	return batch.Commit()
}

func (sv *Service) inboxOf(s *Session, now int64, r *reader) (saved savedInbox, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	saved = savedInbox{name: []byte(r.name), lastRead: r.lastRead.Load(), floor: top}
	if !s.home(saved.name) {
		return saved, nil
	}
	for _, h := range s.held.kept {
		row := s.memory().posts.at(h)
		if row == nil || len(saved.posts) == minDepth {
			return saved, nil
		}
		saved.posts, saved.floor = append(saved.posts, row.seq), row.position
	}
	saved.floor = s.held.floor
	return saved, nil
}

// Warm restores the saved inboxes, with their posts, and removes them from the store.
func (sv *Service) Warm(now func() int64) error {
	f, m, start := facts{reader: sv.store}, sv.memory.Load(), now()
	var seq uint64
	var savedAt int64
	var rule string
	if !f.read(key(spaceSaved), func(d *decoder) { seq, savedAt, rule = d.uint(), d.int(), string(d.raw()) }) {
		return f.err
	}
	var s Session
	f.each(key(spaceSaved).u32(0), key(spaceSaved+1), ascending, func(_ []byte, d *decoder) bool {
		saved := d.savedInbox()
		if !d.ok() || rule != ruleVersion || seq != m.state.seq || saved.lastRead < sv.idleBefore(start) || m.room() < sv.budget.Load()/16 {
			return false
		}
		f.fail(sv.restoreInbox(&s, start, savedAt, &saved))
		return now()-start < warmLimitMs
	})
	return errors.Join(f.err, sv.commitLocal(func(batch kv.Batch) error {
		batch.DeleteRange(key(spaceSaved), key(spaceSaved+1))
		return nil
	}))
}

func (sv *Service) restoreInbox(s *Session, now, savedAt int64, saved *savedInbox) (err error) {
	s.begin(sv, now)
	defer s.end(&err)
	if !s.home(saved.name) || !s.keeps {
		return nil
	}
	r := s.held
	r.lastRead.Store(saved.lastRead)
	if now < savedAt || r.filters.expired > savedAt { // the filters are not those that it was judged by
		return nil
	}
	r.passed = passedAnything
	for _, seq := range saved.posts {
		if s.open(seq, 0, s.entry()) && !s.extend(r, &s.entry().item) {
			return nil
		}
	}
	r.floor = saved.floor
	return nil
}
