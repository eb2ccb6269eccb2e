package persist

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// backupLayout names a backup by its time in UTC, so that names sort by age.
const backupLayout = "20060102T150405.000Z"

// Backups is a folder of a store's checkpoints. It takes one Save at a time.
type Backups struct {
	store *Store
	dir   string
	keep  int
}

// Backups keeps the newest few checkpoints, at least one, in dir. Without a dir
// they go in the data folder, under "backups".
func (s *Store) Backups(dir string, keep int) *Backups {
	if dir == "" {
		dir = s.fs.PathJoin(s.dir, "backups")
	}
	return &Backups{store: s, dir: dir, keep: max(keep, 1)}
}

// Latest is the time of the newest backup, or zero if there is none.
func (b *Backups) Latest() (time.Time, error) {
	whole, _, err := b.list()
	if len(whole) == 0 {
		return time.Time{}, err
	}
	return time.Parse(backupLayout, whole[len(whole)-1])
}

// Save adds a backup, drops the oldest beyond the number to keep, and returns its path.
func (b *Backups) Save(now time.Time) (string, error) {
	if err := b.store.Writable(); err != nil && b.store.fs.PathDir(b.dir) == b.store.fs.PathJoin(b.store.dir) {
		return "", err
	}
	latest, err := b.Latest()
	if err != nil {
		return "", err
	}
	// Even after the clock steps back, the newest backup must sort last.
	path := b.path(time.UnixMilli(max(now.UnixMilli(), latest.UnixMilli()+1)).UTC().Format(backupLayout))
	if err := b.store.Checkpoint(path); err != nil {
		return "", err
	}
	return path, b.prune()
}

func (b *Backups) prune() error {
	files := b.store.fs
	whole, partial, err := b.list()
	for _, name := range whole[:max(len(whole)-b.keep, 0)] {
		// Renaming comes first, so that a half-deleted backup never looks whole.
		err = errors.Join(err, files.Rename(b.path(name), b.path(name+partialSuffix)))
		partial = append(partial, name+partialSuffix)
	}
	if err = errors.Join(err, syncFolder(files, b.dir)); err != nil {
		return err
	}
	for _, name := range partial {
		err = errors.Join(err, files.RemoveAll(b.path(name)))
	}
	return err
}

func (b *Backups) path(name string) string { return b.store.fs.PathJoin(b.dir, name) }

// list returns the names of backups, oldest first, and leaves out whatever else is in the folder.
func (b *Backups) list() (whole, partial []string, err error) {
	names, err := b.store.fs.List(b.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	slices.Sort(names)
	for _, name := range names {
		stamp, unfinished := strings.CutSuffix(name, partialSuffix)
		switch _, foreign := time.Parse(backupLayout, stamp); {
		case foreign != nil:
		case unfinished:
			partial = append(partial, name)
		default:
			whole = append(whole, name)
		}
	}
	return whole, partial, err
}
