package offsite

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"feedline/engine/object"
	"feedline/persist"
)

const (
	manifestFormat = 1
	// pieceBytes is the size of a file's pieces, and part of the format. A piece is in
	// memory about three times while it is sent, and the SDK hashes it without a pause.
	pieceBytes = 2 << 20
	// readAttempts lets a read that was damaged on its way be made again.
	readAttempts = 3
)

// ErrDamaged says that a backup's bytes are missing or are not those that were uploaded.
var ErrDamaged = errors.New("the backup is damaged")

// manifest is stored as the SHA-256 of its JSON in hex, a newline, and the JSON.
type manifest struct {
	Format int    `json:"format"`
	Files  []file `json:"files"`
}

type file struct {
	persist.StagedFile
	SHA256 string `json:"sha256"`
}

func (f file) id() fileID { return fileID{f.Name, f.SHA256} }

// pieces is 0 for an empty file.
func (f file) pieces() int64 { return (f.Bytes + pieceBytes - 1) / pieceBytes }

func (f file) pieceSize(piece int64) int64 { return min(pieceBytes, f.Bytes-piece*pieceBytes) }

func (m manifest) encode() ([]byte, error) {
	body, err := json.Marshal(m)
	return fmt.Appendf(nil, "%x\n%s", sha256.Sum256(body), body), err
}

// plainName keeps a restore inside its folder.
var plainName = regexp.MustCompile(`^\w[\w.-]*$`)

func decodeManifest(data []byte) (m manifest, _ error) {
	digest, body, _ := bytes.Cut(data, []byte("\n"))
	if string(digest) != fmt.Sprintf("%x", sha256.Sum256(body)) || json.Unmarshal(body, &m) != nil {
		return manifest{}, fmt.Errorf("%w: its manifest fails its checksum", ErrDamaged)
	}
	if m.Format != manifestFormat {
		return manifest{}, fmt.Errorf("its manifest has format %d, and this release reads format %d", m.Format, manifestFormat)
	}
	for _, f := range m.Files {
		if !plainName.MatchString(f.Name) || f.Bytes < 0 {
			return manifest{}, fmt.Errorf("%w: its manifest lists %.80q, which is no file of a data folder", ErrDamaged, f.Name)
		}
	}
	return m, nil
}

// readManifest gives what is wrong with the manifest itself as its fault, and a failure of the store as an error.
func readManifest(ctx context.Context, store object.Store, backup Backup) (m manifest, fault, _ error) {
	for range readAttempts {
		data, err := store.Get(ctx, backup.key())
		if err != nil {
			return m, nil, err
		}
		if m, fault = decodeManifest(data); fault == nil {
			break
		}
	}
	return m, fault, nil
}
