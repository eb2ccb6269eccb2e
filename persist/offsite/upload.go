package offsite

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"feedline/engine/object"
	"feedline/persist"
)

const (
	// maxTransfers is how many requests run at once: enough to hide a distant store's latency.
	maxTransfers = 8
	// transferBytes is the memory that one upload takes, with the SDK's copies.
	transferBytes = 3 * pieceBytes
	// sliceBytes is how much is read between two chances for clients to run.
	sliceBytes = 64 << 10
)

// upload is one checkpoint on its way.
type upload struct {
	objects object.Store
	staged  *persist.Staged
	name    chainName
	chain   *chain
	// digests spares reading the tables that the chain's last backup had.
	digests map[persist.StagedFile]string
	sent    atomic.Int64
}

// upload sends the files that the chain lacks, and then the manifest.
func (b *Backups) upload(ctx context.Context, s *survey, saved *Saved) (err error) {
	var staged *persist.Staged
	err = b.holder(saved.Lineage()).Pin(ctx, saved.Time, func() (err error) {
		staged, err = b.Store.Stage(ctx)
		return err
	})
	if staged != nil {
		defer func() { err = errors.Join(err, staged.Close()) }()
	}
	if err != nil {
		return err
	}
	tables := map[string]bool{}
	for _, f := range staged.Files {
		tables[f.Name] = f.IsTable()
		saved.Bytes += f.Bytes
	}
	// What failed attempts left must not pile up, and fill the store for good. The prune after the backup reports any failure.
	_ = b.prune(ctx, s, saved.chain, func(id fileID) bool { return tables[id.name] })

	u := &upload{objects: b.Objects, staged: staged, name: saved.chain, chain: s.chain(saved.chain), digests: map[persist.StagedFile]string{}}
	for _, f := range u.chain.newest {
		if f.IsTable() && u.chain.has(f) {
			u.digests[f.StagedFile] = f.SHA256
		}
	}
	files, err := u.sendFiles(ctx, min(max(b.MemoryBytes/transferBytes, 1), maxTransfers))
	if err != nil {
		return err
	}
	saved.SentBytes = u.sent.Load()
	data, err := manifest{Format: manifestFormat, Files: files}.encode()
	if err != nil {
		return err
	}
	return b.Objects.Put(ctx, saved.key(), data)
}

func (u *upload) sendFiles(ctx context.Context, workers int64) ([]file, error) {
	files := make([]file, len(u.staged.Files))
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			buffer := make([]byte, pieceBytes)
			for i := taken.Add(1) - 1; i < int64(len(files)); i = taken.Add(1) - 1 {
				f := &files[i]
				f.StagedFile = u.staged.Files[i]
				if f.SHA256 = u.digests[f.StagedFile]; f.SHA256 == "" {
					if err := u.sendFile(ctx, f, buffer); err != nil {
						return err
					}
				}
				if err := u.staged.Release(f.Name); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return files, group.Wait()
}

// sendFile sets the file's digest, and uploads it unless an earlier attempt did.
func (u *upload) sendFile(ctx context.Context, f *file, buffer []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	reader, err := u.staged.Open(f.Name)
	if err != nil {
		return err
	}
	defer reader.Close()
	digest := sha256.New()
	if _, err := io.CopyBuffer(digest, io.NewSectionReader(reader, 0, f.Bytes), buffer[:sliceBytes]); err != nil {
		return err
	}
	if f.SHA256 = hex.EncodeToString(digest.Sum(nil)); u.chain.has(*f) {
		return nil
	}
	source := io.NewSectionReader(reader, 0, f.Bytes)
	for piece := range f.pieces() {
		data := buffer[:f.pieceSize(piece)]
		for at := 0; at < len(data); at += sliceBytes {
			if _, err := io.ReadFull(source, data[at:min(at+sliceBytes, len(data))]); err != nil {
				return err
			}
		}
		if err := u.objects.Put(ctx, u.name.pieceKey(f.id(), piece), data); err != nil {
			return err
		}
	}
	u.sent.Add(f.Bytes)
	return nil
}
