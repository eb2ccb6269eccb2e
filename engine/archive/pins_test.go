package archive_test

import (
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"feedline/engine/archive"
	"feedline/engine/object/objecttest"
	"feedline/persist/crashfs"
	"feedline/server/node"
)

// save makes a local backup, and returns a disk that has it as its data folder.
func (s *site) save() *crashfs.FS {
	s.do("SAVE")
	names, err := s.Disk.List("data/backups")
	require.NoError(s.t, err)
	require.Len(s.t, names, 1)
	disk := crashfs.New()
	_, err = vfs.Clone(s.Disk, disk, "data/backups/"+names[0], "data")
	require.NoError(s.t, err)
	return disk
}

func (s *site) restore(disk *crashfs.FS) *site {
	restored := startOn(s.t, s.memory, func(o *node.Options) { o.FS = disk })
	restored.Clock.Set(s.Clock.Now())
	return restored
}

func TestAKeptBackupHoldsItsSegmentsAndNoOthers(t *testing.T) {
	s := start(t)
	ids := s.publish("ann", 5)
	s.ageAndCatchUp()
	backup := s.save()
	s.publish("bob", 5)
	s.ageAndCatchUp()
	s.do("FERASE", "ann")
	s.do("FERASE", "bob")
	s.ageAndCatchUp()
	require.False(t, s.holds("bob0"))
	require.EqualValues(t, 1, s.Archive.Stats().Pinned)
	s.restore(backup).requireBodies(ids...)

	s.do("SAVE") // which prunes the first
	s.ageAndCatchUp()
	require.Empty(t, s.memory.Keys("segments/"))
}

func TestABackupFailsIfItCannotPin(t *testing.T) {
	s := start(t)
	s.publish("ann", 1)
	s.ageAndCatchUp()
	s.inject(objecttest.Fault{Fail: true})
	require.Contains(t, s.conn.Do("SAVE").Text, "cannot pin")
}

func TestTheOriginalAndARestoredServerKeepWhatTheOtherNeeds(t *testing.T) {
	original := start(t)
	ann := original.publish("ann", 5)
	original.ageAndCatchUp()
	bob := original.publish("bob", 5)
	original.ageAndCatchUp()
	backup := original.save()
	later := original.publish("later", 5)
	original.ageAndCatchUp()

	restored := original.restore(backup)
	own := restored.publish("own", 5)
	restored.do("FERASE", "ann")
	restored.ageAndCatchUp()
	original.do("FERASE", "bob")
	original.do("SAVE")
	original.ageAndCatchUp()
	original.do("SAVE")
	original.ageAndCatchUp()
	restored.ageAndCatchUp()
	original.chill()
	original.requireBodies(append(ann, later...)...)
	restored.requireBodies(append(bob, own...)...)

	// The operator says that the original and its backups are gone.
	lineage := fmt.Sprintf("pins/server/%016x", restored.header().Lineage)
	original.Stop()
	for _, key := range restored.memory.Keys("pins/") {
		if key != lineage {
			require.NoError(t, restored.memory.Delete(t.Context(), key))
		}
	}
	restored.ageAndCatchUp()
	require.False(t, restored.holds("ann0") || restored.holds("later0"))
	require.True(t, restored.holds("bob0") && restored.holds("own0"))
	restored.requireNoOrphans()
}

func TestAFolderThatIsRolledBackInPlaceDeletesNothingOfItsFuture(t *testing.T) {
	s := start(t)
	s.publish("ann", 1)
	s.ageAndCatchUp()
	past := s.Disk.CrashClone(vfs.CrashCloneCfg{})
	s.publish("bob", 1)
	s.ageAndCatchUp()
	s.Stop()
	s.restore(past).ageAndCatchUp()
	require.True(t, s.holds("bob0"))
}

func TestANodeThatIsFarBehindMakesNoBackup(t *testing.T) {
	s := start(t)
	s.publish("ann", 1)
	s.ageAndCatchUp()
	behind := s.Disk.CrashClone(vfs.CrashCloneCfg{})
	s.do("FERASE", "ann")
	s.ageAndCatchUp()
	require.Contains(t, s.restore(behind).conn.Do("SAVE").Text, "too far behind")
}

func TestAServerStartsOnlyWithItsOwnArchive(t *testing.T) {
	s, other := start(t), startOn(t, new(objecttest.Memory))
	s.publish("ann", 1)
	s.ageAndCatchUp()
	other.ageAndCatchUp()
	var options node.Options
	s.Restart(func(o *node.Options) { options = *o })
	s.Stop()
	refusal := func(disk vfs.FS, with *archive.Options) error {
		options.FS, options.Archive = disk, with
		_, err := node.Start(options)
		return err
	}
	require.ErrorContains(t, refusal(s.Disk, nil), "give its URL with --archive")
	require.ErrorIs(t, refusal(s.Disk, &archive.Options{Bucket: new(objecttest.Memory)}), archive.ErrWrongArchive)
	require.ErrorIs(t, refusal(s.Disk, &archive.Options{Bucket: other.memory}), archive.ErrWrongArchive)
	require.ErrorIs(t, refusal(vfs.NewMem(), &archive.Options{Bucket: s.memory}), archive.ErrWrongArchive)
}
