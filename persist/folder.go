package persist

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	details "github.com/cockroachdb/errors"
	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// openFolder locks the folder, checks that it is ours and whole, and opens Pebble in it.
func (s *Store) openFolder() (err error) {
	if strings.HasSuffix(s.fs.PathBase(s.dir), partialSuffix) {
		return errors.New("it is an unfinished backup")
	}
	if s.lock, err = lockFolder(s.fs, s.dir); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.lock.Close())
		}
	}()
	if err := s.inspect(); err != nil {
		return err
	}
	if err := s.fs.RemoveAll(s.fs.PathJoin(s.dir, stagingFolder)); err != nil {
		return err
	}
	if s.db, err = pebble.Open(s.dir, s.pebbleOptions()); err != nil {
		return nameDamage(err)
	}
	version, err := checkFormat(view{s.db})
	fresh := err == nil && version == ""
	if fresh {
		// The first log is of an older kind, in which damage cannot be told from a crash. Flushing ends it.
		err = errors.Join(s.db.Set(formatKey, []byte(FormatVersion), pebble.Sync), s.db.Flush())
	}
	if err == nil {
		s.identity, err = s.identify(fresh)
	}
	if err != nil {
		return errors.Join(err, s.db.Close())
	}
	return nil
}

func lockFolder(files vfs.FS, dir string) (*pebble.Lock, error) {
	lock, err := pebble.LockDirectory(dir, files)
	if unopened := new(fs.PathError); err != nil && !errors.As(err, &unopened) {
		return nil, fmt.Errorf("it is locked by another process; stop that server or choose another --dir (%w)", err)
	}
	return lock, err
}

// inspect refuses, without changing it, a folder that opening would harm.
func (s *Store) inspect() error {
	if err := checkNames(s.fs, s.dir); err != nil {
		return err
	}
	found, err := pebble.Peek(s.dir, s.fs)
	if err != nil || !found.Exists {
		return err
	}
	if err := checkManifest(s.fs, found.ManifestFilename); err != nil ||
		found.FormatMajorVersion == firstPebbleFormat || found.FormatMajorVersion == pebbleFormat {
		return err
	}
	// Opening for writing would upgrade another program's files.
	options := s.pebbleOptions()
	options.ReadOnly = true
	db, err := pebble.Open(s.dir, options)
	if err != nil {
		return nameDamage(err)
	}
	_, err = checkFormat(view{db})
	return errors.Join(err, db.Close())
}

// manifestMarker starts the name of the file that says which manifest is current.
const manifestMarker = "marker.manifest."

// numberedFile matches the names that Pebble takes for its own, and deletes once it has no use for them.
var numberedFile = regexp.MustCompile(`^\d+(-\d+)?\.(log|sst|blob)$`)

// checkNames catches slips after which a server would start with no data or with old data, or delete another's files.
func checkNames(files vfs.FS, dir string) error {
	names, err := files.List(dir)
	slices.Sort(names)
	markers, backup, numbered := map[string]bool{}, "", ""
	for _, name := range names {
		switch rest, isMarker := strings.CutPrefix(name, manifestMarker); {
		case name == restoreFolder:
			return errors.New("it holds an unfinished restore; run 'feedline restore' again")
		case isMarker:
			number, _, _ := strings.Cut(rest, ".")
			if markers[number] {
				return errors.New("it holds the files of several backups; copy one backup into an empty folder")
			}
			markers[number] = true
		case isBackupName(name):
			backup = name
		case numberedFile.MatchString(name):
			numbered = name
		}
	}
	switch {
	case len(markers) > 0:
	case backup != "":
		return fmt.Errorf("it holds backups and no data; to restore the latest, copy %s to a new folder and give that as --dir",
			files.PathJoin(dir, backup))
	case numbered != "":
		return fmt.Errorf("it holds %s but no whole database, and a new one would delete that file; choose an empty --dir, or restore a backup", numbered)
	}
	return err
}

// manifestSearchBytes is how far past a bad record a good one is looked for: two of Pebble's blocks.
const manifestSearchBytes = 64 << 10

// checkManifest looks for a bad record with a good one after it. Pebble takes
// any bad record for a write torn by a crash, and would go back to the state
// before it and delete every newer table.
func checkManifest(files vfs.FS, path string) error {
	data, err := readText(files, path)
	if err != nil {
		return err
	}
	reader, good := record.NewReader(strings.NewReader(data), 0), 0
	for readRecord(reader) {
		good = int(reader.Offset())
	}
	for at := good + 1; at < min(len(data), good+manifestSearchBytes); at++ {
		if readRecord(record.NewReader(strings.NewReader(data[at:]), 0)) {
			return corrupt(path)
		}
	}
	if good == 0 {
		return corrupt(path)
	}
	return nil
}

func readRecord(reader *record.Reader) bool {
	next, err := reader.Next()
	if err == nil {
		_, err = io.Copy(io.Discard, next)
	}
	return err == nil
}

// Pebble names these files by number, and only in text.
var (
	replayedLog  = regexp.MustCompile(`replaying wal (\d+)`)
	missingTable = regexp.MustCompile(`file (\d+) \(type sstable\) unknown`)
)

// nameDamage puts a failure to open on one line, with the file that it is about.
func nameDamage(err error) error {
	if log := replayedLog.FindStringSubmatch(details.FlattenDetails(err)); log != nil && pebble.IsCorruptionError(err) {
		return corrupt(fmt.Sprintf("%06s.log", log[1]))
	}
	if table := missingTable.FindStringSubmatch(err.Error()); table != nil {
		return fmt.Errorf("the file %s.sst is missing; restore a backup", table[1])
	}
	return errors.New(strings.Join(strings.Fields(nameCorruption(err).Error()), " "))
}
