package feed

import (
	"cmp"
	"errors"
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
	"feedline/engine/kv"
)

// A clean shutdown saves the inboxes, most recent reader first, so that the next start is warm.
const (
	// warmLimitMs bounds both saving and restoring.
	warmLimitMs = 5000
	// inboxesPerCommit bounds the memory that saving takes.
	inboxesPerCommit = 1024
)

// SaveInboxes stores the active readers' inboxes. No read or write may be in progress.
func (sv *Service) SaveInboxes(now func() int64) error {
	users, start := sv.Memory.View(0).ActiveUsers(), now()
	slices.SortFunc(users, func(a, b hot.ActiveUser) int { return cmp.Compare(b.LastRead, a.LastRead) })
	var s timeline.Session
	var rank uint32
	for group := range slices.Chunk(users, inboxesPerCommit) {
		if now()-start > warmLimitMs {
			break
		}
		err := sv.commitLocal(func(batch kv.Batch) error {
			for _, user := range group {
				saved, err := inboxOf(s.Begin(sv.Present(), start), user)
				if errors.Is(err, timeline.ErrUnfetched) { // its next read will fill it
					continue
				} else if err != nil {
					return err
				}
				rank++
				schema.SavedInboxes.Put(batch, s.State, start, rank, &saved)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return sv.Store.Sync()
}

// commitLocal writes keys that belong to this node alone, and so bypass the log.
func (sv *Service) commitLocal(fill func(kv.Batch) error) error {
	batch := sv.Store.NewBatch()
	defer batch.Close()
	if err := fill(batch); err != nil {
		return err
	}
	return batch.Commit()
}

func inboxOf(s *timeline.Session, user hot.ActiveUser) (saved schema.SavedInbox, err error) {
	defer s.End(&err)
	saved = schema.SavedInbox{Name: user.Name, LastRead: user.LastRead, Floor: schema.Top}
	if !s.Home(saved.Name) {
		return saved, nil
	}
	for _, h := range s.Inbox.Kept {
		it, held := s.Memory.Item(h)
		if !held || len(saved.Posts) == hot.MinDepth {
			return saved, nil
		}
		saved.Posts, saved.Floor = append(saved.Posts, it.Seq), it.Position
	}
	saved.Floor = s.Inbox.Floor
	return saved, nil
}

// Warm restores the saved inboxes, with their posts, and removes them from the store.
func (sv *Service) Warm(now func() int64) error {
	r, start := schema.NewReader(sv.Store), now()
	var s timeline.Session
	err := sv.commitLocal(func(batch kv.Batch) error {
		schema.SavedInboxes.Take(r, batch, func(saved *schema.SavedInbox, savedAt int64) bool {
			if saved.LastRead < start-sv.ActiveWindowMs || sv.Memory.NearlyFull() {
				return false
			}
			r.Fail(restoreInbox(s.Begin(sv.Present(), start), savedAt, saved))
			return now()-start < warmLimitMs
		})
		return nil
	})
	return errors.Join(r.Err, err)
}

func restoreInbox(s *timeline.Session, savedAt int64, saved *schema.SavedInbox) (err error) {
	defer s.End(&err)
	b := &s.Inbox
	if !s.Home(saved.Name) || !b.Active {
		return nil
	}
	b.SetLastRead(saved.LastRead)
	if s.Now < savedAt || b.Filters.Expired > savedAt { // the filters are not those that it was judged by
		return nil
	}
	b.Passed, b.Involved = timeline.PassedAnything, hot.Everyone
	var p hot.Post
	for _, seq := range saved.Posts {
		if s.Open(seq, 0, &p) && !b.Extend(&p.Item) {
			return nil
		}
	}
	b.Floor = saved.Floor
	return nil
}
