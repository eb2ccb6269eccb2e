package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func dumpOf(sequence int64, records ...string) string {
	return fmt.Sprintf(`{"type":"feedline","version":1,"sequence":%d}`+"\n%s\n"+`{"type":"end","records":%d}`,
		sequence, strings.Join(records, "\n"), len(records)+1)
}

func TestADumpsSequenceMustLeaveRoomForIDs(t *testing.T) {
	n := nodetest.Start(t)
	const follow = `{"type":"follows","user":"bob","feeds":["ann"]}`
	for _, sequence := range []int64{1<<52 + 1, 1 << 62} {
		runAgainst(t, n, dumpOf(sequence, follow), "import", "dump", "-").requireFailed(t, "no room for new ids")
		require.Contains(t, n.Dial().Do("FRESTORE", fmt.Sprintf(`{"type":"feedline","version":1,"sequence":%d}`, sequence)).Text, "no room")
	}
	n.Dial().Expect("FFOLLOWING bob", "[nil []]")

	runAgainst(t, n, dumpOf(1<<52, follow), "import", "dump", "-").requireOK(t, "imported")
	n.PowerLoss()
	conn := n.Dial()
	cursor := conn.Do("FTIMELINE", "bob").Items[1].Text
	id := conn.Do("FPUBLISH", "ann", "hello")
	require.Less(t, id.Int(), int64(1<<53))
	require.Contains(t, conn.Do("FCHANGES", "bob", cursor).String(), id.Text)
}

func TestDumpValuesThatWouldBreakAServerAreRefused(t *testing.T) {
	n := nodetest.Start(t)
	n.Dial().Expect("FPUBLISH ann hello ID original", "original")
	const post = `{"type":"post","id":"1","author":"bob",`
	for record, reason := range map[string]string{
		post + `"time":4611686018427387904}`:                                  "ahead of the server's",
		post + `"time":1700000000000,"edited":4611686018427387904}`:           "ahead of the server's",
		post + `"time":1700000000000,"repostof":"original","to":["friends"]}`: "repostof",
		`{"type":"seen","user":"bob","time":4611686018427387904}`:             "ahead of the server's",
		`{"type":"mute","user":"bob","other":"ann","expires":70368744177665}`: "above the limit",
		`{"type":"string","db":16,"key":"k","value":"v"}`:                     "db 16",
		`{"type":"string","key":"k","value":"v","offset":-1}`:                 "negative",
		`{"type":"string","key":"k","value":"v","expires":-1}`:                "negative",
	} {
		runAgainst(t, n, dumpOf(1, record), "import", "dump", "-").requireFailed(t, reason)
	}
	conn := n.Dial()
	conn.Expect("FGET 1", "[nil]")
	conn.Expect("FMUTED bob", "[nil []]")
	conn.Expect("DBSIZE", ":0")
}

func TestAnExportIsPrivateToItsOwner(t *testing.T) {
	n, dir := nodetest.Start(t), t.TempDir()
	fresh, existing, link := filepath.Join(dir, "fresh"), filepath.Join(dir, "existing"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(existing, nil, 0o644))
	require.NoError(t, os.Symlink(filepath.Join(dir, "absent"), link))
	for _, path := range []string{fresh, existing, link} {
		runAgainst(t, n, "", "export", path).requireOK(t, "exported")
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, path)
	}
}
