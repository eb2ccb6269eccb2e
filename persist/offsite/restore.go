package offsite

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"feedline/engine/object"
	"feedline/persist"
)

// ErrAmbiguous says that a choice fits the backups of more than one lineage.
var ErrAmbiguous = errors.New("several servers or clusters have backups there")

// List returns every lineage's backups, newest first.
func List(ctx context.Context, store object.Store) ([]Backup, error) {
	s, err := takeSurvey(ctx, store, root, math.MaxInt)
	if err != nil {
		return nil, err
	}
	return s.kept, nil
}

// Pick returns the newest of a List that fits a choice: a backup's name, either half of one, or "" for any.
// It never decides between lineages, as the newest may be that of an empty server that replaced the lost one.
func Pick(backups []Backup, choice string) (Backup, error) {
	backups = slices.DeleteFunc(slices.Clone(backups), func(b Backup) bool {
		return !slices.Contains([]string{"", b.Name(), b.Lineage(), b.stamp()}, choice)
	})
	switch {
	case len(backups) == 0:
		return Backup{}, fmt.Errorf("there is no backup %.80q", choice)
	case slices.ContainsFunc(backups, func(b Backup) bool { return b.Lineage() != backups[0].Lineage() }):
		return Backup{}, ErrAmbiguous
	case backups[0].Fault != nil:
		return Backup{}, fmt.Errorf("%s: %w", backups[0].Name(), backups[0].Fault)
	}
	return backups[0], nil
}

// Restore makes dir, which must be new or empty, a data folder from a backup, and checks
// every file's digest. The bytes also go to progress, one write at a time.
func Restore(ctx context.Context, store object.Store, backup Backup, dir string, progress io.Writer) error {
	m, fault, err := readManifest(ctx, store, backup)
	if err := cmp.Or(err, fault); err != nil {
		return err
	}
	return persist.Restore(dir, func(folder string) error {
		d := &download{objects: store, chain: backup.chain, folder: folder, progress: progress}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(maxTransfers)
		for _, f := range m.Files {
			group.Go(func() error { return d.fetch(ctx, f) })
		}
		return group.Wait()
	})
}

type download struct {
	objects object.Store
	chain   chainName
	folder  string

	reporting sync.Mutex
	progress  io.Writer
}

// fetch tries again after any failure, since one bad read should not cost hours of good ones.
func (d *download) fetch(ctx context.Context, f file) (err error) {
	var reported int64 // pieces
	for range readAttempts {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err = d.writeFile(ctx, f, &reported); err == nil {
			break
		}
	}
	return err
}

func (d *download) writeFile(ctx context.Context, f file, reported *int64) (err error) {
	out, err := os.OpenFile(filepath.Join(d.folder, f.Name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	digest := sha256.New()
	for piece := range f.pieces() {
		data, err := d.objects.Get(ctx, d.chain.pieceKey(f.id(), piece))
		if errors.Is(err, object.ErrNotFound) {
			return fmt.Errorf("%w, or was pruned meanwhile: some of %s is missing", ErrDamaged, f.Name)
		}
		if err != nil {
			return err
		}
		if _, err := io.MultiWriter(out, digest).Write(data); err != nil {
			return err
		}
		if piece == *reported {
			*reported++
			d.report(data)
		}
	}
	if hex.EncodeToString(digest.Sum(nil)) != f.SHA256 {
		return fmt.Errorf("%w: %s fails its checksum", ErrDamaged, f.Name)
	}
	return out.Sync()
}

func (d *download) report(data []byte) {
	d.reporting.Lock()
	defer d.reporting.Unlock()
	_, _ = d.progress.Write(data) // not worth failing for
}
