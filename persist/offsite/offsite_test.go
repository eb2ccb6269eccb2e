package offsite

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/object/objecttest"
	"feedline/persist"
)

// site is an object store and a clock, which members share.
type site struct {
	t       *testing.T
	objects *objecttest.Memory
	hours   atomic.Int64
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t}
	s.objects = &objecttest.Memory{Now: s.now}
	return s
}

func (s *site) now() time.Time { return time.Date(2026, 1, 1, int(s.hours.Load()), 0, 0, 0, time.UTC) }

// member is a data folder that backs up to a site, through faults of its own.
type member struct {
	*site
	Backups
	faults       *objecttest.Faulty
	dir, lineage string
}

func (s *site) member(lineage string, keep int) *member {
	m := &member{site: s, faults: objecttest.NewFaulty(s.objects), dir: s.t.TempDir(), lineage: lineage}
	m.Backups = Backups{Store: openStore(s.t, m.dir), Objects: m.faults, Keep: keep}
	s.t.Cleanup(func() { require.NoError(s.t, m.Store.Close()) })
	return m
}

func openStore(t *testing.T, dir string) *persist.Store {
	store, err := persist.Open(persist.Options{Dir: dir, MemoryBytes: 32 << 20})
	require.NoError(t, err)
	return store
}

func (m *member) set(key, value string) {
	b := m.Store.NewBatch()
	defer b.Close()
	b.Set([]byte(key), []byte(value))
	require.NoError(m.t, b.Commit())
}

func (m *member) trySave() (*Saved, error) { return m.Save(m.t.Context(), m.lineage, m.now()) }

// save sets the key "k", lets an hour pass and backs up.
func (m *member) save(value string) *Saved {
	m.t.Helper()
	m.set("k", value)
	m.hours.Add(1)
	saved, err := m.trySave()
	require.NoError(m.t, err)
	return saved
}

func (s *site) list() []Backup {
	backups, err := List(s.t.Context(), s.objects)
	require.NoError(s.t, err)
	return backups
}

func (s *site) read(backup Backup, key string) string {
	s.t.Helper()
	dir := filepath.Join(s.t.TempDir(), "restored")
	require.NoError(s.t, Restore(s.t.Context(), s.objects, backup, dir, io.Discard))
	store := openStore(s.t, dir)
	defer func() { require.NoError(s.t, store.Close()) }()
	value, _, err := store.Get([]byte(key), nil)
	require.NoError(s.t, err)
	return string(value)
}

// values restores every listed backup, newest first, and reads "k".
func (s *site) values() (values []string) {
	s.t.Helper()
	for _, backup := range s.list() {
		values = append(values, s.read(backup, "k"))
	}
	return values
}

func (s *site) requireNoOrphans() {
	s.t.Helper()
	found, err := takeSurvey(s.t.Context(), s.objects, root, 100)
	require.NoError(s.t, err)
	for name, c := range found.chains {
		require.True(s.t, c.inUse, name)
		for id := range c.stored {
			require.True(s.t, c.needed[id], id)
		}
	}
}

func (s *site) keysWith(part string) []string {
	return slices.DeleteFunc(s.objects.Keys(""), func(key string) bool { return !strings.Contains(key, part) })
}

// failOn makes one kind of call fail for the keys that hold part.
func (m *member) failOn(op objecttest.Op, part string) {
	m.faults.Inject(func(called objecttest.Op, key string) objecttest.Fault {
		return objecttest.Fault{Fail: called == op && strings.Contains(key, part)}
	})
}

// stallAt starts a Save and returns once it has stopped before such a call. Resuming returns its result.
func (m *member) stallAt(op objecttest.Op, part string) (resume func() error) {
	reached, resumed, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	var once sync.Once
	m.faults.Inject(func(called objecttest.Op, key string) (fault objecttest.Fault) {
		if called == op && strings.Contains(key, part) {
			once.Do(func() { close(reached) })
			fault.Until = resumed
		}
		return fault
	})
	go func() {
		_, err := m.trySave()
		done <- err
	}()
	select {
	case <-reached:
	case err := <-done:
		m.t.Fatalf("the backup never made the call: %v", err)
	}
	return func() error {
		close(resumed)
		return <-done
	}
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return string(data)
}

func TestOnlyWhatIsNewIsSentEvenAfterARestart(t *testing.T) {
	m := newSite(t).member("x", 2)
	large := noise(2*pieceBytes + 1)
	m.set("large", large)
	require.Greater(t, m.save("1").SentBytes, int64(len(large)))
	require.NoError(t, m.Store.Close())
	m.Store = openStore(t, m.dir)
	require.Less(t, m.save("2").SentBytes, int64(20_000))
	last := m.save("3")
	require.Equal(t, []string{"3", "2"}, m.values())
	require.True(t, large == m.read(last.Backup, "large"))
	m.requireNoOrphans()

	again, err := m.trySave()
	require.NoError(t, err)
	require.Less(t, again.SentBytes, int64(1000))
	require.True(t, again.Time.After(last.Time), "though the clock stood still")
	latest, err := m.Latest(t.Context(), "x", time.Time{})
	require.NoError(t, err)
	require.Equal(t, again.Time, latest)
}

func TestAFolderThatWasRolledBackReusesFileNumbersSafely(t *testing.T) {
	m := newSite(t).member("x", 2)
	require.NoError(t, m.Store.Close())
	image := filepath.Join(t.TempDir(), "image")
	require.NoError(t, os.CopyFS(image, os.DirFS(m.dir)))
	require.NoError(t, os.Remove(filepath.Join(image, "IDENTITY")))
	m.Store = openStore(t, m.dir)
	first := m.save("A")

	require.NoError(t, m.Store.Close())
	files, err := os.ReadDir(m.dir)
	require.NoError(t, err)
	for _, f := range files {
		if f.Name() != "IDENTITY" {
			require.NoError(t, os.Remove(filepath.Join(m.dir, f.Name())))
		}
	}
	require.NoError(t, os.CopyFS(m.dir, os.DirFS(image)))
	m.Store = openStore(t, m.dir)
	require.Equal(t, first.chain, m.save("B").chain)
	require.Equal(t, []string{"B", "A"}, m.values())
}

func TestALineageLeavesEverythingElseAlone(t *testing.T) {
	s := newSite(t)
	x, y := s.member("x", 1), s.member("y", 1)
	saved := x.save("x1")
	strangers := []string{"backups/x/notes.txt", saved.chain.prefix() + "notes.txt", "segments/1"}
	for _, key := range strangers {
		require.NoError(t, s.objects.Put(t.Context(), key, nil))
	}
	y.save("y1")
	x.save("x2")
	x.save("x3")
	require.Equal(t, []string{"x3", "y1"}, s.values())
	require.Subset(t, s.objects.Keys(""), strangers)

	_, err := Pick(s.list(), "")
	require.ErrorIs(t, err, ErrAmbiguous)
	for _, choice := range []string{"y", "20260101T020000.000Z", "y/20260101T020000.000Z"} {
		picked, err := Pick(s.list(), choice)
		require.NoError(t, err)
		require.Equal(t, s.list()[1], picked)
	}
	_, err = Pick(s.list(), "z")
	require.ErrorContains(t, err, `no backup "z"`)
}

func TestACrashAtAnyCallLeavesWholeBackupsAndLaterNoOrphans(t *testing.T) {
	m := newSite(t).member("x", 1)
	m.save("start")
	for crashAt, crashed := int64(1), true; crashed; crashAt++ {
		var calls atomic.Int64
		m.faults.Inject(func(objecttest.Op, string) objecttest.Fault {
			call := calls.Add(1)
			return objecttest.Fault{LoseReply: call == crashAt, Fail: call > crashAt}
		})
		m.set("k", fmt.Sprint(crashAt))
		_, err := m.trySave()
		crashed = calls.Load() >= crashAt
		require.Equal(t, crashed, err != nil, "call %d: %v", crashAt, err)
		require.NoDirExists(t, filepath.Join(m.dir, "upload.partial"))
		require.NotEmpty(t, m.list())
		for _, backup := range m.list() {
			require.NoError(t, backup.Fault, "call %d", crashAt)
		}

		m.faults.Inject(nil)
		m.save("after")
		m.requireNoOrphans()
	}
	require.Equal(t, []string{"after"}, m.values())
}

func TestFailedUploadsAreResumedAndDoNotPileUp(t *testing.T) {
	m := newSite(t).member("x", 1)
	m.set("large", noise(100_000))
	m.failOn(objecttest.Put, "/manifests/")
	for i := range 3 {
		m.set("k", fmt.Sprint(i))
		_, err := m.trySave()
		require.ErrorIs(t, err, objecttest.ErrInjected)
	}
	require.Empty(t, m.list())
	require.Len(t, m.keysWith("MANIFEST-"), 1)
	m.faults.Inject(nil)
	require.Less(t, m.save("1").SentBytes, int64(20_000))
}

func TestABackupIsMadeThoughNothingMayBeDeleted(t *testing.T) {
	m := newSite(t).member("x", 1)
	m.failOn(objecttest.Delete, "")
	m.save("1")
	for _, value := range []string{"2", "3"} {
		m.set("k", value)
		saved, err := m.trySave()
		require.ErrorContains(t, err, "not pruned")
		require.NotNil(t, saved)
	}
	require.Equal(t, []string{"3", "2", "1"}, m.values())
}

func TestADamagedBackupIsNotCountedAndLostFilesAreSentAgain(t *testing.T) {
	m := newSite(t).member("x", 2)
	m.save("1")
	require.NoError(t, m.objects.Put(t.Context(), m.save("2").key(), []byte("junk")))
	_, err := Pick(m.list(), "")
	require.ErrorIs(t, err, ErrDamaged)
	latest, err := m.Latest(t.Context(), "x", time.Time{})
	require.NoError(t, err)
	require.Equal(t, m.list()[1].Time, latest)
	m.save("3")
	require.Equal(t, "1", m.read(m.list()[2], "k"))

	require.NoError(t, m.objects.Delete(t.Context(), m.keysWith(".sst.")[0]))
	require.ErrorIs(t, m.list()[0].Fault, ErrDamaged)
	m.save("4")
	require.Equal(t, []string{"4", "3"}, m.values())
	m.requireNoOrphans()
}

func TestANewLeaderPrunesTheOldOnesBackups(t *testing.T) {
	s := newSite(t)
	a, b := s.member("x", 2), s.member("x", 2)
	a.save("a1")
	a.save("a2")
	b.save("b1")
	require.Equal(t, []string{"b1", "a2"}, s.values())
	b.save("b2")
	require.Empty(t, s.keysWith(a.Store.Identity()))
	a.save("a3")
	require.Equal(t, []string{"a3", "b2"}, s.values())
}

func TestAnotherMembersUploadIsSparedUntilItIsIdle(t *testing.T) {
	for idle, wantErr := range map[int64]bool{0: false, int64(idleChainAge / time.Hour): true} {
		t.Run(fmt.Sprint(idle), func(t *testing.T) {
			s := newSite(t)
			a, b := s.member("x", 2), s.member("x", 2)
			resume := a.stallAt(objecttest.Put, "/manifests/")
			s.hours.Add(idle)
			_, err := b.trySave()
			require.NoError(t, err)
			require.Equal(t, wantErr, resume() != nil)
			require.Len(t, s.values(), 2-int(idle))
			s.requireNoOrphans()
		})
	}
}

func TestAStalledPrunerCannotHarmLaterBackups(t *testing.T) {
	for _, stalledAt := range []string{"/open", ".sst."} {
		t.Run(stalledAt[1:], func(t *testing.T) {
			s := newSite(t)
			a, b := s.member("x", 1), s.member("x", 1)
			a.save("a1")
			s.hours.Add(1)
			resume := b.stallAt(objecttest.Delete, stalledAt)
			a.save("a2")
			require.NoError(t, resume())
			require.Equal(t, []string{"a2"}, s.values())
			a.save("a3")
			require.Equal(t, []string{"a3"}, s.values())
			s.requireNoOrphans()
		})
	}
}

func TestUploadsAtOnceFitTheMemory(t *testing.T) {
	m := newSite(t).member("x", 1)
	for _, key := range []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"} {
		m.set(key, "a table of its own")
	}
	for memory, want := range map[int64]int64{0: 1, 3*transferBytes - 1: 2, (maxTransfers + 1) * transferBytes: maxTransfers} {
		var running atomic.Int64
		ctx, cancel := context.WithCancel(t.Context())
		m.faults.Inject(func(op objecttest.Op, key string) (fault objecttest.Fault) {
			if op == objecttest.Put && !strings.HasSuffix(key, openMark) {
				if fault.Until = make(chan struct{}); running.Add(1) == want {
					cancel()
				}
			}
			return fault
		})
		m.MemoryBytes = memory
		_, err := m.Save(ctx, "x", m.now())
		require.ErrorIs(t, err, context.Canceled)
		require.Equal(t, want, running.Load())
	}
}

// pins is a persist.Pins of one holder.
type pins struct {
	held []time.Time
	err  error
}

func (p *pins) Pin(_ context.Context, _ string, at time.Time, checkpoint func() error) error {
	p.held = append(p.held, at)
	return cmp.Or(checkpoint(), p.err)
}

func (p *pins) Release(_ context.Context, _ string, before time.Time) error {
	p.held = slices.DeleteFunc(p.held, before.After)
	return nil
}

func TestKeptBackupsHoldPinsAndNoneIsMadeWithoutOne(t *testing.T) {
	m, held := newSite(t).member("x", 2), &pins{err: objecttest.ErrInjected}
	m.Pins = held
	_, err := m.trySave()
	require.ErrorIs(t, err, objecttest.ErrInjected)
	require.Empty(t, m.list())
	held.err = nil
	m.save("1")
	kept := []time.Time{m.save("2").Time, m.save("3").Time}
	require.Equal(t, kept, held.held)
}

func TestRestoreRepeatsBadReadsAndThenLeavesNothing(t *testing.T) {
	m := newSite(t).member("x", 1)
	backup := m.save("1").Backup
	for _, fault := range []objecttest.Fault{{Damage: true}, {Truncate: true}, {Fail: true}} {
		for _, badReads := range []int64{readAttempts - 1, readAttempts} {
			var reads atomic.Int64
			m.faults.Inject(func(_ objecttest.Op, key string) objecttest.Fault {
				if strings.Contains(key, "MANIFEST-") && reads.Add(1) <= badReads {
					return fault
				}
				return objecttest.Fault{}
			})
			dir, progress := filepath.Join(t.TempDir(), "new"), new(bytes.Buffer)
			if err := Restore(t.Context(), m.faults, backup, dir, progress); badReads < readAttempts {
				require.NoError(t, err)
				require.InDelta(t, backup.Bytes, progress.Len(), 200)
			} else {
				require.Error(t, err)
				require.NoDirExists(t, dir)
			}
		}
	}
}

func TestRestoreNeverWritesOverData(t *testing.T) {
	m := newSite(t).member("x", 1)
	backup := m.save("1").Backup
	restore := func(dir string) error { return Restore(t.Context(), m.objects, backup, dir, io.Discard) }
	require.ErrorContains(t, restore(m.dir), "not empty")

	killed := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(killed, "restore.partial", "stale"), 0o700))
	require.NoError(t, os.Mkdir(filepath.Join(killed, "lost+found"), 0o700))
	_, err := persist.Open(persist.Options{Dir: killed})
	require.ErrorContains(t, err, "unfinished restore")
	require.NoError(t, restore(killed))
	require.NoDirExists(t, filepath.Join(killed, "stale"))
	require.ErrorContains(t, restore(killed), "not empty")
	require.NoError(t, openStore(t, killed).Close())
}

func TestManifestsThatCannotBeFollowedAreRefused(t *testing.T) {
	for want, m := range map[string]manifest{
		"has format 2":             {Format: 2},
		"no file of a data folder": {Format: 1, Files: []file{{StagedFile: persist.StagedFile{Name: "../outside"}}}},
	} {
		data, err := m.encode()
		require.NoError(t, err)
		_, err = decodeManifest(data)
		require.ErrorContains(t, err, want)
	}
}
