package persist

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"feedline/persist/folders"
)

const (
	// BackupLayout names a backup by its time in UTC, so that names sort by age.
	BackupLayout = "20060102T150405.000Z"
	// markPrefix and a store's identity name a file in each backup that it makes.
	markPrefix = "made-by-"
	// maxNameShift is more than publish moves a name past its pin, at a millisecond for each name that is taken.
	maxNameShift = time.Second
)

// Backups is a store's checkpoints, in a folder that may hold anything else too.
// It takes one Save at a time, and deletes a backup only if this store made it
// and it is still as it was made.
type Backups struct {
	// Pins may be set before the first Save.
	Pins Pins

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

// Latest is the time of the newest backup that this store made, or zero if there is none.
func (b *Backups) Latest() (time.Time, error) {
	names, err := b.list()
	for _, name := range slices.Backward(names) {
		if _, err := b.store.fs.Stat(b.markIn(b.path(name))); err == nil {
			return time.Parse(BackupLayout, name)
		}
	}
	return time.Time{}, err
}

// Save adds a backup, drops the oldest beyond the number to keep, and returns its path.
func (b *Backups) Save(ctx context.Context, now time.Time) (string, error) {
	files := b.store.fs
	if err := b.store.Writable(); err != nil && files.PathDir(b.dir) == files.PathJoin(b.store.dir) {
		return "", err
	}
	latest, err := b.Latest()
	if err != nil {
		return "", err
	}
	if err := errors.Join(folders.Make(files, b.dir), files.RemoveAll(b.partial())); err != nil {
		return "", err
	}
	// Even after the clock steps back, the newest backup must sort last.
	at := time.UnixMilli(max(now.UnixMilli(), latest.UnixMilli()+1))
	if err := b.holder().Pin(ctx, at, func() error { return b.store.copyTo(b.partial()) }); err != nil {
		return "", errors.Join(err, files.RemoveAll(b.partial()))
	}
	path, err := b.publish(at)
	if err != nil {
		return "", errors.Join(err, files.RemoveAll(b.partial()))
	}
	return path, b.prune(ctx)
}

// publish marks the partial backup, and gives it the first free name from a time on.
func (b *Backups) publish(at time.Time) (string, error) {
	files := b.store.fs
	for ; ; at = at.Add(time.Millisecond) {
		name := at.UTC().Format(BackupLayout)
		if _, err := files.Stat(b.path(name)); err == nil || isSymlink(b.path(name)) {
			continue
		}
		contents, err := b.describe(b.partial(), name)
		if err != nil {
			return "", err
		}
		if err := errors.Join(writeText(files, b.markIn(b.partial()), contents), folders.Sync(files, b.partial())); err != nil {
			return "", err
		}
		// Another store may have taken the name meanwhile.
		if err := files.Rename(b.partial(), b.path(name)); !errors.Is(err, fs.ErrExist) {
			return b.path(name), errors.Join(err, folders.Sync(files, b.dir))
		}
	}
}

// describe is what a mark holds: the backup's name and those of its other files, one a line.
func (b *Backups) describe(path, name string) (string, error) {
	names, err := b.store.fs.List(path)
	names = slices.DeleteFunc(names, func(name string) bool { return name == markPrefix+b.store.identity })
	slices.Sort(names)
	return name + "\n" + strings.Join(names, "\n") + "\n", err
}

// owns is false for a backup that a server has opened, even once: that adds a
// lock file, and the folder may since have taken writes that are nowhere else.
func (b *Backups) owns(name string) bool {
	path := b.path(name)
	made, err := readText(b.store.fs, b.markIn(path))
	if err != nil || isSymlink(path) {
		return false
	}
	present, err := b.describe(path, name)
	return err == nil && present == made
}

// isSymlink asks the system, since Pebble's file systems only follow links.
func isSymlink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func (b *Backups) prune(ctx context.Context) error {
	names, err := b.list()
	kept, foreign, oldest := 0, 0, time.Time{}
	for _, name := range slices.Backward(names) {
		switch {
		case !b.owns(name):
			foreign++
		case kept < b.keep:
			kept++
			oldest, _ = time.Parse(BackupLayout, name) // list has checked it
		default:
			err = errors.Join(err, b.remove(name))
		}
	}
	if foreign > 0 {
		b.store.faults.logger.Info().Str("dir", b.dir).Int("backups", foreign).
			Msg("left alone the backups that this store did not make, or that have changed since")
	}
	if err != nil {
		return err
	}
	return b.holder().Release(ctx, oldest.Add(-maxNameShift))
}

func (b *Backups) holder() Holder { return Holder{b.Pins, "local-" + b.store.identity} }

func (b *Backups) remove(name string) error {
	files := b.store.fs
	// The lock keeps out a server that starts on it at this moment.
	lock, err := pebble.LockDirectory(b.path(name), files)
	if err != nil {
		return err
	}
	// Renaming comes first, so that a half-deleted backup never looks whole.
	if err := errors.Join(files.Rename(b.path(name), b.partial()), lock.Close(), folders.Sync(files, b.dir)); err != nil {
		return err
	}
	return files.RemoveAll(b.partial())
}

func (b *Backups) path(name string) string { return b.store.fs.PathJoin(b.dir, name) }

// partial is where this store, and no other, has a backup while it writes or deletes it.
func (b *Backups) partial() string { return b.path(b.store.identity + partialSuffix) }

func (b *Backups) markIn(path string) string {
	return b.store.fs.PathJoin(path, markPrefix+b.store.identity)
}

// list returns the names that look like any store's backups, oldest first.
func (b *Backups) list() ([]string, error) {
	names, err := b.store.fs.List(b.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return !isBackupName(name) }), err
}

func isBackupName(name string) bool {
	_, err := time.Parse(BackupLayout, name)
	return err == nil
}
