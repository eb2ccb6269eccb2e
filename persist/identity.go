package persist

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"feedline/persist/folders"
)

// identityFile holds a random text. Checkpoints leave it out.
const identityFile = "IDENTITY"

// Identity names this store apart from every other. It survives a restart and a rename, and no copy has it.
func (s *Store) Identity() string { return s.identity }

// identify names this store apart from every other, its own copies included:
// the name depends on inode numbers, which a rename keeps and a copy does not.
func (s *Store) identify(fresh bool) (string, error) {
	path := s.fs.PathJoin(s.dir, identityFile)
	random, err := readText(s.fs, path)
	if fresh || errors.Is(err, fs.ErrNotExist) || err == nil && random == "" {
		random = rand.Text()
		err = errors.Join(writeText(s.fs, path, random), folders.Sync(s.fs, s.dir))
	}
	file, fileErr := s.fs.Stat(path)
	folder, folderErr := s.fs.Stat(s.dir)
	if err := errors.Join(err, fileErr, folderErr); err != nil {
		return "", err
	}
	digest := sha256.Sum256(fmt.Appendln(nil, random, systemInfo(file).Ino, systemInfo(folder).Ino))
	return fmt.Sprintf("%x", digest[:8]), nil
}

// systemInfo is zero for a file system in memory.
func systemInfo(info fs.FileInfo) *syscall.Stat_t {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat
	}
	return &syscall.Stat_t{}
}

func readText(files vfs.FS, path string) (string, error) {
	file, err := files.Open(path)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(file)
	return string(data), errors.Join(err, file.Close())
}

func writeText(files vfs.FS, path, text string) error {
	file, err := files.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = file.Write([]byte(text))
	return errors.Join(err, file.Sync(), file.Close())
}
