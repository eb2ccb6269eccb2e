package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func requireEmpty(t *testing.T, n *nodetest.Node) {
	t.Helper()
	require.Contains(t, runAgainst(t, n, "", "export", "-").stdout, `{"type":"end","records":1}`)
}

const twitterFollowing = `window.YTD.following.part0 = [
  {
    "following" : {
      "accountId" : "12",
      "userLink" : "https://twitter.com/intent/user?user_id=12"
    }
  }
]`

// Each file could mean two things. It stores nothing, and the flag that its message names resolves it.
func TestImportDoesNotGuess(t *testing.T) {
	const header, entry = "id,author,time,body", "[[%s ann :1711368000000 %s []]]"
	cases := []struct{ kind, file, flag, value, read, want string }{
		{"follows", "Account address,Show boosts,Notify on new posts,Languages\nbob@a.social,true,false,\n", "--follower", "me", "FFOLLOWING me", "[nil [bob@a.social]]"},
		{"follows", "1,500,600\n2,501,600\n", "--columns", "2,3", "FFOLLOWERS 600", "[nil [501 500]]"},
		{"follows", "user_name,user_id,follower_id\nbob,22,11\n", "--columns", "followed=user_id", "FFOLLOWING 11", "[nil [22]]"},
		{"follows", "from,to\n5,6\n7\n8\n", "--allow-bad-rows", "", "FFOLLOWING 5", "[nil [6]]"},
		{"posts", header + ",visibility\nv,ann,1711368000,x,public\nw,ann,1711368000,x,friends\n", "--where", "visibility=public",
			"FGET v w", "[[v ann :1711368000000 x []] nil]"},
		{"posts", header + ",hide_likes\nh,ann,1711368000,x,true\n", "--ignore", "hide_likes", "FGET h", fmt.Sprintf(entry, "h", "x")},
		{"posts", "id\tauthor\ttime\tbody\np\tann\t1711368000\ta\\nb\\\\c\n", "--escapes", "postgres", "FGET p", fmt.Sprintf(entry, "p", "a\nb\\c")},
		{"posts", `{"id":"j","author":"ann","time":1711368000,"body":"a\\n\\"b\\""}`, "--escapes", "postgres", "FGET j", fmt.Sprintf(entry, "j", "a\n\"b\"")},
		{"posts", "id\tauthor\ttime\tbody\nm\tann\t1711368000\ta\\\nb\n", "--escapes", "mysql", "FGET m", fmt.Sprintf(entry, "m", "a\nb")},
		{"posts", header + "\nn,ann,1711368000,\\N\n", "--escapes", "postgres", "FGET n", fmt.Sprintf(entry, "n", "")},
		{"posts", header + "\nt,ann,202403251200,x\n", "--time-unit", "date", "FGET t", fmt.Sprintf(entry, "t", "x")},
		{"posts", header + "\nc,ann,2024-01-01,x\nd,ann,01/02/2024,x\n", "--date-order", "dmy", "FGET d", "[[d ann :1706745600000 x []]]"},
		{"posts", header + ",parent_id\nz,ann,1711368000,x,0\n", "--null", "0", "FGET z", fmt.Sprintf(entry, "z", "x")},
	}
	n := nodetest.Start(t)
	for _, c := range cases {
		runAgainst(t, n, c.file, "import", c.kind, "-").requireFailed(t, c.flag)
	}
	runAgainst(t, n, twitterFollowing, "import", "follows", "-").requireFailed(t, "JSON array")
	runAgainst(t, n, "from,to,state\n1,2,active\n", "import", "follows", "-", "--where", "stat=active").requireFailed(t, "no row matches --where")
	requireEmpty(t, n)
	for _, c := range cases {
		got := runAgainst(t, n, c.file, strings.Fields("import "+c.kind+" - "+c.flag+" "+c.value)...)
		require.Equal(t, c.flag == "--allow-bad-rows", got.code != 0, got.stderr)
		n.Dial().Expect(c.read, c.want)
	}
}

func TestAFaultAtTheEndStoresNothing(t *testing.T) {
	n, source := nodetest.Start(t), nodetest.Start(t)
	var rows strings.Builder
	for i := range 40_000 { // more than is sent at once
		fmt.Fprintf(&rows, "u%d,f%d\n", i, i)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, rows.String())
	require.NoError(t, w.Close())
	file := filepath.Join(t.TempDir(), "follows.gz")
	require.NoError(t, os.WriteFile(file, packed.Bytes()[:packed.Len()-1], 0o600))
	runAgainst(t, n, "", "import", "follows", file).requireFailed(t, "truncated")
	runAgainst(t, n, rows.String()+"to,from\n", "import", "follows", "-").requireFailed(t, "line 40001: ")

	source.Dial().Expect("FPUBLISH ann hello ID 1", "1")
	cut, _, _ := strings.Cut(runAgainst(t, source, "", "export", "-").stdout, `{"type":"end"`)
	runAgainst(t, n, cut, "import", "dump", "-").requireFailed(t, "truncated")
	requireEmpty(t, n)
	runAgainst(t, n, packed.String(), "import", "follows", "-").requireOK(t, "(40,000 new)")
}

func TestOnlyAFewRowsMayBeBad(t *testing.T) {
	n := nodetest.Start(t)
	for _, c := range []struct {
		good, bad int
		refused   bool
	}{{1, 1, false}, {1, 2, true}, {10, 10, false}, {98, 11, true}, {99, 11, false}} {
		file := "from,to\n" + strings.Repeat("1,2\n", c.good) + strings.Repeat("3,\n", c.bad)
		got := runAgainst(t, n, file, "import", "follows", "-")
		got.requireFailed(t, "the followed feed is missing")
		require.Equal(t, c.refused, strings.Contains(got.stdout, "nothing was stored"), c)
	}
}

func TestADryRunShowsRowsAndNeedsNoServer(t *testing.T) {
	n := nodetest.Start(t)
	const file = "id,author,time,body\n1,ann,25/03/2024 12:00,hi\n2,ann,01/04/2024,\n"
	got := runAgainst(t, n, file, "import", "posts", "-", "--dry-run")
	got.requireOK(t, `line 2: id "1", author "ann", time 2024-03-25T12:00:00Z, body "hi"`)
	got.requireOK(t, "time 2024-04-01T00:00:00Z")
	got.requireOK(t, "would import 2 rows")
	requireEmpty(t, n)

	cmd := exec.CommandContext(t.Context(), nodetest.Binary(t), "import", "follows", "-", "--dry-run", "--port", "0")
	cmd.Stdin = strings.NewReader("to,from\n1,2\n")
	output, err := cmd.Output()
	require.NoError(t, err)
	require.Contains(t, string(output), `line 2: "2" follows "1"`)
}

func TestAnyRowDecidesTheOrderOfDates(t *testing.T) {
	n := nodetest.Start(t)
	runAgainst(t, n, "id,author,time,body\n1,ann,01/02/2024,\n2,ann,25/03/2024,\n3,ann,02/04/2024,\n", "import", "posts", "-").requireOK(t, "imported 3 posts")
	n.Dial().Expect("FGET 1 3", "[[1 ann :1706745600000  []] [3 ann :1712016000000  []]]")
}

func TestHashtagsAreImportedAndCommentsCounted(t *testing.T) {
	n := nodetest.Start(t)
	got := runAgainst(t, n, "# tags\n#go,ann\nbob,ann\n", "import", "follows", "-", "--no-header", "--columns", "2,1")
	got.requireOK(t, "imported 2 follows")
	require.Contains(t, got.stderr, "skipped 1 row as a comment")
	n.Dial().Expect("FRELATION ann #go", "[[following]]")
}

func TestImportHonoursAudiencesAndDeletion(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	conn.Expect("FFOLLOW fan ann bob", ":2")
	conn.Expect("FFOLLOW member club", ":1")
	conn.Expect("FPUBLISH ann earlier ID 2", "2")
	const file = `id,author,time,body,reply_to,repost_of,to,only,deleted_at
1,ann,1711368001,secret,,,club,t,
2,ann,1711368002,regretted,,,,f,2024-03-26 10:00:00
3,bob,1711368003,to the deleted,2,,,,
4,bob,1711368004,secret reply,3,,"{club,#go}",true,
5,bob,1711368005,,,2,,,
6,bob,1711368006,to the absent,99,,,,
7,bob,1711368007,below that,6,,,,
`
	for range 2 {
		runAgainst(t, n, file, "import", "posts", "-").requireOK(t, "imported 5 posts (4 replies, 0 reposts), marked 1 as deleted, and skipped 1")
		require.Equal(t, "[3]", pageIDs(conn, "FTIMELINE", "fan"))
		require.Equal(t, "[4 1]", pageIDs(conn, "FTIMELINE", "member"))
		require.Equal(t, "[7 6 3]", pageIDs(conn, "FPOSTS", "bob"))
		conn.Expect("FGET 2 5", "[nil nil]")
	}
	runAgainst(t, n, "id,author,time,body\n99,ann,1711368000,late\n", "import", "posts", "-").requireOK(t, "imported 1 post")
	require.Equal(t, "[7 6 3 99]", pageIDs(conn, "FTIMELINE", "fan"))

	// A row does not delete another's post, nor pass for a reply that is stored with a wider audience.
	runAgainst(t, n, "id,author,time,body,reply_to,to,only,deleted\n99,eve,1711368000,,,,,1\n7,bob,1711368007,below that,6,club,1,0\n", "import", "posts", "-").
		requireFailed(t, "line 2: EXISTS", "line 3: EXISTS")
}

func TestARepostThatIsRefusedIsOneBadRow(t *testing.T) {
	n := nodetest.Start(t)
	const file = "id,author,time,body,repost_of,to,only\n1,ann,1711368000,x,,club,t\n2,bob,1711368000,,99,,\n5,bob,1711368000,,1,,\n3,ann,1711368000,x,,,\n4,bob,1711368000,,3,,\n"
	runAgainst(t, n, file, "import", "posts", "-").requireFailed(t, "line 3: NOPOST", "1 bad row")
	n.Dial().Expect("FGET 5", "[nil]") // it is stored, but shows only to those who may see the original
	n.Dial().Expect("FCOUNTS 3", "[[reposts :1]]")
}

func TestAWebPageStoresNothing(t *testing.T) {
	n := nodetest.Start(t)
	runAgainst(t, n, "<!DOCTYPE html>\n<html lang=en>\n</html>\n", "import", "follows", "-").requireFailed(t, "web page")
	n.Dial().Expect("FSCAN 0", "[0 []]")
}
