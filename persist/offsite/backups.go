package offsite

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"feedline/engine/object"
	"feedline/persist"
)

// Backups uploads one store's backups. It takes one Save at a time.
type Backups struct {
	Store   *persist.Store
	Objects object.Store
	// Keep is how many of a lineage's backups are left, at least one.
	Keep int
	// MemoryBytes bounds the pieces on their way, though one always is.
	MemoryBytes int64
	Pins        persist.Pins // may be nil
}

// Saved describes a new backup.
type Saved struct {
	Backup
	// SentBytes is the part of it that had to be uploaded.
	SentBytes int64
}

// Save uploads a backup of every earlier commit, and prunes the lineage's old ones. If only
// pruning fails, it returns both the backup and an error. The next Save goes on from a failed one.
func (b *Backups) Save(ctx context.Context, lineage string, now time.Time) (*Saved, error) {
	s, err := b.survey(ctx, lineage)
	if err != nil {
		return nil, err
	}
	own, err := b.openChain(ctx, s, lineage)
	if err != nil {
		return nil, err
	}
	saved := &Saved{Backup: Backup{Time: now.Truncate(time.Millisecond), chain: own}}
	if len(s.kept) > 0 { // even after a clock steps back, the newest backup must sort last
		saved.Time = later(saved.Time, s.kept[0].Time.Add(time.Millisecond))
	}
	if err := b.upload(ctx, s, saved); err != nil {
		return nil, err
	}
	if s, err = b.survey(ctx, lineage); err != nil {
		return nil, err
	}
	if err := s.confirm(saved.Backup); err != nil {
		return nil, errors.Join(err, b.Objects.Delete(ctx, saved.key()))
	}
	if err := b.prune(ctx, s, own, func(fileID) bool { return false }); err != nil {
		return saved, fmt.Errorf("the backup %s is whole, but old ones were not pruned: %w", saved.Name(), err)
	}
	return saved, nil
}

// Latest is the time of a lineage's newest whole backup, or zero. It lists
// all the lineage's keys only if the newest manifest is not of the known time.
func (b *Backups) Latest(ctx context.Context, lineage string, known time.Time) (time.Time, error) {
	backups, err := b.listManifests(ctx, lineage)
	if err != nil || len(backups) == 0 {
		return time.Time{}, err
	}
	if slices.MaxFunc(backups, func(a, b Backup) int { return a.Time.Compare(b.Time) }).Time.Equal(known) {
		return known, nil
	}
	s, err := takeSurvey(ctx, b.Objects, root+lineage+"/", 1)
	if err != nil {
		return time.Time{}, err
	}
	return s.latest(), nil
}

func (b *Backups) survey(ctx context.Context, lineage string) (*survey, error) {
	return takeSurvey(ctx, b.Objects, root+lineage+"/", b.Keep)
}

func (b *Backups) holder(lineage string) persist.Holder {
	return persist.Holder{Pins: b.Pins, Name: "uploaded-" + lineage}
}

// openChain finds this store's open chain, or begins one.
func (b *Backups) openChain(ctx context.Context, s *survey, lineage string) (chainName, error) {
	own, prefix := chainName{lineage: lineage}, b.Store.Identity()+"-"
	for name, c := range s.chains {
		if c.open && strings.HasPrefix(name.name, prefix) {
			own.name = max(own.name, name.name)
		}
	}
	if own.name != "" {
		return own, nil
	}
	own.name = prefix + strings.ToLower(rand.Text()[:10])
	return own, b.Objects.Put(ctx, own.prefix()+openMark, nil)
}

// confirm checks, in a survey begun after its manifest was written, that a backup will last.
func (s *survey) confirm(backup Backup) error {
	same := func(other Backup) bool { return other.key() == backup.key() }
	at := slices.IndexFunc(s.kept, same)
	switch {
	case !s.chain(backup.chain).open:
		return errors.New("another member took the upload for abandoned, and deleted it")
	case at >= 0:
		return s.kept[at].Fault
	case len(s.kept) > 0 && !s.kept[len(s.kept)-1].Time.Before(backup.Time):
		return errors.New("other members made newer backups meanwhile, which are kept in its place")
	}
	return errors.New("the object store does not list the backup that it has just taken")
}
