package persist

import (
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
	"github.com/dustin/go-humanize"

	"feedline/engine/kv"
	"feedline/persist/migrate"
)

const (
	// FormatVersion names the layout of keys and values described in docs/storage.md.
	FormatVersion = "2"

	firstFormat = "1"
	// migratingFormat marks a store that holds keys of both, so that the older release refuses it.
	migratingFormat = "1, partly migrated to 2"
)

var formatKey = []byte{kv.SpaceStore, 'f'}

// checkFormat accepts a store of a format that this release opens, or one with nothing in it, whose version is "".
func checkFormat(store kv.Reader) (version string, err error) {
	stored, found, err := store.Get(formatKey, nil)
	switch version = string(stored); {
	case err != nil:
		return "", err
	case version == FormatVersion, version == firstFormat, version == migratingFormat:
		return version, nil
	case found:
		return "", fmt.Errorf("storage format %q is unknown; this release reads formats %q and %q", version, firstFormat, FormatVersion)
	}
	it, err := store.Scan(nil, nil)
	if err != nil {
		return "", err
	}
	used := it.First()
	if err := it.Close(); err != nil {
		return "", err
	}
	if used {
		return "", errors.New("it holds a Pebble database with no Feedline format version; choose another --dir")
	}
	return "", nil
}

// upgradeFormat migrates a store of an older format.
func (s *Store) upgradeFormat() error {
	version, err := checkFormat(s)
	if err == nil && version == firstFormat {
		err = s.checkRoomToMigrate()
	}
	if err == nil {
		err = s.db.RatchetFormatMajorVersion(pebbleFormat)
	}
	if err != nil || version == FormatVersion {
		return err
	}
	if err := s.db.Set(formatKey, []byte(migratingFormat), pebble.Sync); err != nil {
		return err
	}
	if err := migrate.Run(s, s.faults.logger); err != nil {
		return err
	}
	b := s.NewBatch()
	defer b.Close()
	b.DeleteRange(migrate.Scratch.Lower, migrate.Scratch.Upper)
	b.Set(formatKey, []byte(FormatVersion))
	if err := b.Commit(); err != nil {
		return err
	}
	return s.Sync()
}

func (s *Store) checkRoomToMigrate() error {
	usage, err := s.fs.GetDiskUsage(s.dir)
	if err != nil {
		return nil //nolint:nilerr // not every file system can say
	}
	need, err := migrate.RoomNeeded(s)
	if reserve, _ := thresholds(usage); err == nil && need > 0 && usage.AvailBytes < need+reserve {
		return fmt.Errorf("migrating it to storage format %s needs %s of free disk, and %s is free; it is still in format %s, which the older release opens",
			FormatVersion, humanize.IBytes(need+reserve), humanize.IBytes(usage.AvailBytes), firstFormat)
	}
	return err
}
