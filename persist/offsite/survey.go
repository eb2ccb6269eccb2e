package offsite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"feedline/engine/object"
)

// survey is what the object store holds. It takes memory for each file, and none for each piece.
type survey struct {
	// kept runs from the newest backup to the last whole one that is wanted. The older ones are expired.
	kept, expired []Backup
	whole         int // of kept
	chains        map[chainName]*chain
	// lastWrite stands in for the object store's clock.
	lastWrite time.Time
}

type chain struct {
	open      bool
	lastWrite time.Time
	stored    map[fileID]int64 // the bytes of each file's pieces

	// The rest comes from its kept backups.
	inUse    bool
	needed   map[fileID]bool
	doubtful bool   // one's manifest is unreadable, so any file may be needed
	newest   []file // the files of the newest
}

func (c *chain) has(f file) bool { return c.stored[f.id()] == f.Bytes }

func (s *survey) chain(name chainName) *chain {
	if s.chains[name] == nil {
		s.chains[name] = &chain{stored: map[fileID]int64{}, needed: map[fileID]bool{}}
	}
	return s.chains[name]
}

// takeSurvey lists the keys under prefix, and reads manifests from the newest on until keep are whole.
func takeSurvey(ctx context.Context, store object.Store, prefix string, keep int) (*survey, error) {
	s := &survey{chains: map[chainName]*chain{}}
	var backups []Backup
	for info, err := range store.List(ctx, prefix) {
		if err != nil {
			return nil, err
		}
		if backup, ok := parseManifestKey(info.Key); ok {
			backups = append(backups, backup)
		} else if name, id, ok := parseChainKey(info.Key); ok {
			s.chain(name).note(id, info)
		}
		s.lastWrite = later(s.lastWrite, info.Modified)
	}
	slices.SortFunc(backups, func(a, b Backup) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.key(), a.key())) })
	for ; len(backups) > 0 && s.whole < keep; backups = backups[1:] {
		// One that is not found was pruned meanwhile.
		if err := s.keep(ctx, store, backups[0]); err != nil && !errors.Is(err, object.ErrNotFound) {
			return nil, err
		}
	}
	s.expired = backups
	return s, nil
}

func (c *chain) note(id fileID, info object.Info) {
	c.lastWrite = later(c.lastWrite, info.Modified)
	if id == (fileID{}) {
		c.open = true
	} else {
		c.stored[id] += info.Bytes
	}
}

func (s *survey) keep(ctx context.Context, store object.Store, backup Backup) error {
	m, fault, err := readManifest(ctx, store, backup)
	if err != nil {
		return err
	}
	c := s.chain(backup.chain)
	c.inUse, c.doubtful, backup.Fault = true, c.doubtful || fault != nil, fault
	if c.newest == nil {
		c.newest = m.Files
	}
	for _, f := range m.Files {
		backup.Bytes += f.Bytes
		if c.needed[f.id()] = true; !c.has(f) {
			backup.Fault = fmt.Errorf("%w: some of %s is missing", ErrDamaged, f.Name)
		}
	}
	if s.kept = append(s.kept, backup); backup.Fault == nil {
		s.whole++
	}
	return nil
}

// latest is the time of the newest whole backup, or zero.
func (s *survey) latest() time.Time {
	for _, backup := range s.kept {
		if backup.Fault == nil {
			return backup.Time
		}
	}
	return time.Time{}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
