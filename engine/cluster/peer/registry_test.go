package peer

import (
	"testing"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/require"

	"feedline/engine/cluster/storage"
	"feedline/persist/raftlog"
)

func openLog(t *testing.T) storage.Log {
	log, err := raftlog.Folder{Dir: t.TempDir(), MemoryBytes: 8 << 20}.OpenLog()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, log.Close()) })
	return log
}

func TestAFolderKnowsWhatItHasForgotten(t *testing.T) {
	log := openLog(t)
	start := func() *Registry {
		started, err := OpenRegistry(log, 0)
		require.NoError(t, err)
		return started
	}
	first := start().Current()
	require.NoError(t, log.StoreLog(&raft.Log{Index: 7, Term: 1}))
	second := start()
	require.NoError(t, second.admit(5))
	for name, c := range map[string]struct {
		remembered Record
		want       verdict
	}{
		"never met":                 {Record{}, unrecorded},
		"this run":                  {Record{Run: second.Current(), Stored: 99}, recognized},
		"an earlier run":            {Record{Run: Run{5, 1, first.Token}, Stored: 7}, recognized},
		"a copy made while it ran":  {Record{Run: Run{5, 1, first.Token}, Stored: 8}, forgotten},
		"a copy made before a run":  {Record{Run: Run{5, 2, "other"}}, forgotten},
		"the folder it replaced":    {Record{Run: Run{4, 9, "other"}}, unrecorded},
		"a folder that replaced it": {Record{Run: Run{6, 1, "other"}}, forgotten},
	} {
		got, err := second.judge(c.remembered)
		require.NoError(t, err)
		require.Equal(t, c.want, got, name)
	}
}

func TestRecordsOnlyMoveForward(t *testing.T) {
	log := openLog(t)
	records, err := OpenRegistry(log, 0)
	require.NoError(t, err)
	latest := Record{Run: Run{3, 2, "latest"}, Stored: 10}
	for _, news := range []Record{{Run: Run{0, 9, "replaced"}}, latest, {Run: latest.Run, Stored: 9}, {Run: Run{3, 1, "earlier"}}, {}} {
		records.Learn("b", news)
	}
	require.NoError(t, records.Save())
	records, err = OpenRegistry(log, 0)
	require.NoError(t, err)
	require.Equal(t, latest, records.Get("b"))
}
