package migrate_test

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"feedline/engine/feed/schema"
	"feedline/persist"
	"feedline/persist/crashfs"
	"feedline/persist/migrate"
	"feedline/server/model"
	"feedline/server/model/checker"
	"feedline/server/model/generator"
	"feedline/server/model/msg"
	"feedline/server/node"
	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

const dir = "data"

// load copies a folder to a disk in memory, where it is durable.
func load(t *testing.T, folder string) *crashfs.FS {
	disk := crashfs.New()
	_, err := vfs.Clone(vfs.Default, disk, folder, dir, vfs.CloneSync)
	require.NoError(t, err)
	return disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(0, 0))})
}

func serve(t *testing.T, disk vfs.FS) *nodetest.Node {
	return nodetest.Start(t, func(o *node.Options) { o.Dir, o.FS, o.Now = dir, disk, time.Now })
}

func open(disk vfs.FS) (*persist.Store, error) {
	return persist.Open(persist.Options{Dir: dir, FS: disk, MemoryBytes: 8 << 20})
}

// requireFixture compares every answer.
func requireFixture(t *testing.T, n *nodetest.Node, m *model.Model) {
	require.NoError(t, checker.Compare(t.Context(), goredis.Client(n), m))
	conn := n.Dial()
	conn.Expect("FUNNOTIFY busy fan299 like 0", ":0") // its group was dropped
	conn.Expect("FNOTIFY busy fan0 like 1", ":0")
	conn.Expect("FNOTIFY busy ann like last", ":0")
}

func TestAFolderThatWasKilledAmidSweepsGivesEveryAnswerAndGoesOn(t *testing.T) {
	migrate.SetBatchBytes(t, 2<<10)
	disk, m := load(t, killedFolder), fixtureModel(t)
	store, err := open(disk)
	require.NoError(t, err)
	state := schema.NewReader(store).State
	require.Len(t, state.Erasing, 6)
	require.EqualValues(t, 6+2+1+1, state.Jobs, "erasures, deletes, an edit and a dropped group")
	require.NoError(t, store.Close())

	n := serve(t, disk)
	client := goredis.Client(n)
	m.Sweeping = true
	require.NoError(t, checker.CheckReads(t.Context(), client, m, generator.Survey(m)))
	requireFixture(t, n, m)

	// Each of these takes apart what the migration built.
	writes := commands("FUNREACT keeper host7 like", "FREACT keeper host8 like", "FUNNOTIFY host fan20 like kept", "FNOTIFY host fan30 like kept",
		"FUNFOLLOW fan290 followed", "FUNFOLLOW fan10 host", "FUNREPOST fan40 edited", "FDEL kept", "FERASE fan50", "FERASE ann", "FERASE bob")
	for _, write := range writes {
		require.NoError(t, m.Check(write, checker.Send(t.Context(), client, write)))
	}
	require.NoError(t, checker.Compare(t.Context(), client, m))
}

func TestABackupGivesEveryAnswer(t *testing.T) {
	requireFixture(t, serve(t, load(t, backupFolder)), fixtureModel(t))
}

func TestADumpGivesEveryAnswer(t *testing.T) {
	n := serve(t, vfs.NewMem())
	var records []msg.Command
	for lines := bufio.NewScanner(decompress(t, dumpFile)); lines.Scan(); {
		records = append(records, msg.Command{"FRESTORE", lines.Text()})
	}
	for _, reply := range checker.SendAll(t.Context(), goredis.Client(n).Pipeline(), records[:len(records)-1]) {
		require.Empty(t, reply.Code())
	}
	m := fixtureModel(t)
	m.ForgetReactorOrder()
	requireFixture(t, n, m)
}

// digest migrates a disk, and sums up all its keys and values.
func digest(t *testing.T, disk vfs.FS) []byte {
	store, err := open(disk)
	require.NoError(t, err)
	it, err := store.Scan(nil, nil)
	require.NoError(t, err)
	sum := sha256.New()
	for more := it.First(); more; more = it.Next() {
		value, err := it.ValueAndErr()
		require.NoError(t, err)
		sum.Write(it.Key())
		sum.Write(value)
	}
	require.NoError(t, it.Close())
	require.NoError(t, store.Close())
	return sum.Sum(nil)
}

// formatOf reads the version without migrating.
func formatOf(t *testing.T, disk vfs.FS) string {
	db, err := pebble.Open(dir, &pebble.Options{FS: disk, ReadOnly: true, Logger: quiet{pebble.DefaultLogger}})
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	version, closer, err := db.Get([]byte{0, 'f'})
	require.NoError(t, err)
	defer closer.Close()
	return string(version)
}

type quiet struct{ pebble.Logger }

func (quiet) Infof(string, ...any) {}

func TestPowerLossAtAnyPointEndsInTheSameBytes(t *testing.T) { nodetest.EachSeed(t, losePower) }

func losePower(t *testing.T, seed uint64) {
	const points, odds = 24, 4 // a copy of the disk at every write would take gigabytes
	migrate.SetBatchBytes(t, 4<<10)
	random := rand.New(rand.NewPCG(seed, 0))
	disk := load(t, killedFolder)
	var lock sync.Mutex
	var crashed []*crashfs.FS
	want := digest(t, crashfs.Inject(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		lock.Lock()
		defer lock.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && random.IntN(odds) == 0 {
			crashed = append(crashed, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: []int{0, 90, 100}[random.IntN(3)], RNG: random}))
		}
		return nil
	})))
	formats := map[string]int{}
	for some := range slices.Chunk(crashed, len(crashed)/points) {
		disk := some[random.IntN(len(some))]
		formats[formatOf(t, disk)]++
		require.Equal(t, want, digest(t, disk))
	}
	require.Greater(t, formats["1, partly migrated to 2"], 2, formats)
}

// sizedDisk says how much of it is free.
type sizedDisk struct {
	vfs.FS
	free uint64
}

func (d sizedDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: d.free, TotalBytes: 1 << 40}, nil
}

func TestADiskWithoutRoomIsLeftInTheOldFormat(t *testing.T) {
	const reserve = 256 << 20
	disk := load(t, killedFolder)
	_, err := open(sizedDisk{disk, reserve + 1})
	require.ErrorContains(t, err, "of free disk")
	require.Equal(t, "1", formatOf(t, disk))
	digest(t, sizedDisk{disk, reserve + 16<<20})
	require.Equal(t, persist.FormatVersion, formatOf(t, disk))
}

func TestAnErasureAfterwardsLeavesNoText(t *testing.T) {
	disk := load(t, killedFolder)
	onDisk := func() (found []string) {
		names, err := disk.List(dir)
		require.NoError(t, err)
		var all []byte
		for _, name := range names {
			if file, err := disk.Open(disk.PathJoin(dir, name)); err == nil { // a compaction may have just removed it
				data, err := io.ReadAll(file)
				require.NoError(t, err)
				all = append(all, data...)
				require.NoError(t, file.Close())
			}
		}
		return slices.DeleteFunc([]string{"short", "long", "object", "list"}, func(of string) bool {
			// Compression may replace a few bytes, but hardly in every quarter.
			return !slices.ContainsFunc(slices.Collect(slices.Chunk([]byte(secret(of)), 16)), func(part []byte) bool { return bytes.Contains(all, part) })
		})
	}
	require.Len(t, onDisk(), 4)
	n := serve(t, disk)
	n.Dial().Expect("FERASE keeper", "+OK")
	require.NoError(t, checker.AwaitSweeps(t.Context(), goredis.Client(n)))
	require.Empty(t, onDisk())
}
