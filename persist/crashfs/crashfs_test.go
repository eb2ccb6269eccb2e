package crashfs_test

import (
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"feedline/persist/crashfs"
)

func TestADiskIsCopiedWhileItsLogsAreRecycled(t *testing.T) {
	const rounds = 20_000
	disk := crashfs.New()
	_, err := disk.Create("0", vfs.WriteCategoryUnspecified)
	require.NoError(t, err)
	var recycling errgroup.Group
	recycling.Go(func() error {
		for i := range rounds {
			if _, err := disk.ReuseForWrite(fmt.Sprint(i), fmt.Sprint(i+1), vfs.WriteCategoryUnspecified); err != nil {
				return err
			}
		}
		return nil
	})
	for range rounds {
		names, err := disk.CrashClone(vfs.CrashCloneCfg{}).List("")
		require.NoError(t, err)
		require.Empty(t, names, "nothing was synced")
	}
	require.NoError(t, recycling.Wait())
}

func TestAFaultReachesARecycledLog(t *testing.T) {
	disk := crashfs.Inject(crashfs.New(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSync {
			return errorfs.ErrInjected
		}
		return nil
	}))
	_, err := disk.Create("0", vfs.WriteCategoryUnspecified)
	require.NoError(t, err)
	log, err := disk.ReuseForWrite("0", "1", vfs.WriteCategoryUnspecified)
	require.NoError(t, err)
	require.ErrorIs(t, log.Sync(), errorfs.ErrInjected)
}
