package persist

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
	"feedline/persist/crashfs"
)

func TestPowerLossAsTheManifestIsReplacedLeavesAFolderThatOpens(t *testing.T) {
	disk := crashfs.New()
	s := open(t, disk, "data")
	require.NoError(t, write(s, func(b kv.Batch) { b.Set(key(1), value(1)) }))
	require.NoError(t, s.Close())

	var outages []*crashfs.FS
	cut := errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpRemove && strings.Contains(op.Path, "marker.manifest") { // the new marker has just been made
			for seed := range uint64(30) {
				outages = append(outages, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: rand.New(rand.NewPCG(seed, 0))}))
			}
		}
		return nil
	})
	require.NoError(t, open(t, crashfs.Inject(disk, cut), "data").Close())

	require.NotEmpty(t, outages)
	for _, outage := range outages {
		s := open(t, outage, "data")
		got, _, err := s.Get(key(1), nil)
		require.NoError(t, err)
		require.Equal(t, value(1), got)
		require.NoError(t, s.Close())
	}
}
