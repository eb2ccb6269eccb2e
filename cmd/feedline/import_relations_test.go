package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestImportReactions(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	conn.Expect("FPUBLISH ann hello ID 1", "1")
	conn.Expect("FPUBLISH ann regretted ID 2", "2")
	conn.Expect("FDEL 2", ":1")
	const table = "id,created_at,updated_at,account_id,status_id\n1,2024-03-25,2024-03-25,bob,1\n2,2024-03-25,2024-03-25,cat,1\n3,2024-03-25,2024-03-25,cat,2\n"
	runAgainst(t, n, table, "import", "reactions", "-").requireFailed(t, "--kind")
	runAgainst(t, n, table, "import", "reactions", "-", "--kind", "star", "--dry-run").requireOK(t, "would import 3 rows")
	for _, kind := range []string{"like", "bookmark", "like"} {
		runAgainst(t, n, table, "import", "reactions", "-", "--kind", kind).requireOK(t, "imported 2 reactions, and skipped 1")
	}
	conn.Expect("FCOUNTS 1", "[[like :2]]")
	conn.Expect("FREACTORS 1 like", "[nil [cat bob]]")
	conn.Expect("FREACTORS 1 bookmark", "[nil []]")
	conn.Expect("FREACTED bob bookmark IDS", "[nil [1]]")

	runAgainst(t, n, "user,post,kind\nbob,99,like\ndan,1,like\n", "import", "reactions", "-").requireFailed(t, "line 2: NOPOST", "1 bad row")
	conn.Expect("FCOUNTS 1", "[[like :3]]")
}

func TestImportBlocksAndMutes(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	conn.Expect("FFOLLOW ann bob cat dan eve", ":4")
	for _, author := range []string{"bob", "cat", "dan", "eve"} {
		conn.Expect("FPUBLISH "+author+" hello ID "+author, author)
	}
	const mutes = "account_id,target_account_id,hide_notifications,expires_at\nann,cat,t,2999-01-01 09:00:00\nann,dan,t,2020-01-01 09:00:00\n"
	for range 2 {
		runAgainst(t, n, "id,account_id,target_account_id,uri\n1,bob,ann,\n", "import", "blocks", "-").requireOK(t, "imported 1 block")
		got := runAgainst(t, n, mutes, "import", "mutes", "-", "--timezone", "Asia/Tokyo")
		got.requireOK(t, "imported 1 mute")
		require.Contains(t, got.stderr, "skipped 1 row as expired")
		require.Equal(t, "[eve dan]", pageIDs(conn, "FTIMELINE", "ann"))
	}
	conn.Expect("FBLOCKED bob", "[nil [ann]]")
	require.Contains(t, runAgainst(t, n, "", "export", "-").stdout, `"other":"cat","expires":32472144000000`)

	runAgainst(t, n, "Account address,Hide notifications\ndan,true\n", "import", "mutes", "-", "--user", "ann").requireOK(t, "imported 1 mute")
	runAgainst(t, n, "ann\neve\n", "import", "blocks", "-", "--user", "ann").requireFailed(t, "line 1: ERR", "1 bad row")
	require.Equal(t, "[]", pageIDs(conn, "FTIMELINE", "ann"))
}
