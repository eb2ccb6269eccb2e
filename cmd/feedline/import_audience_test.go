package main

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// visibleTo lists which of the posts 1 to n a user may see.
func visibleTo(conn *nodetest.Conn, user string, n int) string {
	var ids []string
	for id := 1; id <= n; id++ {
		if len(conn.Do("FVIEW", user, "1", strconv.Itoa(id)).Items[0].Items) > 0 {
			ids = append(ids, strconv.Itoa(id))
		}
	}
	return strings.Join(ids, " ")
}

func TestImportMastodonStatuses(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	conn.Expect("FFOLLOW fan ann bob", ":2")
	const file = `id,text,created_at,in_reply_to_id,reblog_of_id,visibility,spoiler_text,reply,language,account_id,deleted_at,mentions
1,public,2024-03-25 12:00:01,,,0,"",f,ja,ann,,{NULL}
2,unlisted,2024-03-25 12:00:02,,,1,"",f,en,ann,,
3,private,2024-03-25 12:00:03,,,2,"",f,en,ann,,{bob}
4,direct,2024-03-25 12:00:04,1,,3,"",t,en,ann,,"{cat,bob}"
5,limited,2024-03-25 12:00:05,,,4,"",f,en,ann,,{cat}
6,deleted,2024-03-25 12:00:06,,,0,"",f,en,ann,2024-03-26 12:00:00,
7,"",2024-03-25 12:00:07,,1,0,"",f,,bob,,
8,"",2024-03-25 12:00:08,,2,2,"",f,,bob,,
9,public below private,2024-03-25 12:00:09,3,,0,"",t,en,bob,,{ann}
`
	for range 2 {
		got := runAgainst(t, n, file, "import", "posts", "-")
		got.requireOK(t, "imported 7 posts (2 replies, 1 repost), marked 1 as deleted")
		require.Contains(t, got.stderr, "skipped 1 row as a repost that is not public")
		for user, want := range map[string]string{"stranger": "1 2 7 9", "fan": "1 2 3 7 9", "bob": "1 2 3 4 7 9", "cat": "1 2 4 5 7 9"} {
			require.Equal(t, want, visibleTo(conn, user, 9), user)
		}
	}
	require.Equal(t, "[1]", pageIDs(conn, "FPOSTS", "ann", "WITH", "lang:ja"))
	require.Equal(t, "[1]", pageIDs(conn, "FPOSTS", "ann", "WITHOUT", "unlisted"))
	require.Equal(t, "[5 4]", pageIDs(conn, "FMENTIONS", "cat", "DIRECT"))

	// A post that is stored for a wider audience is not passed off as imported.
	runAgainst(t, n, strings.Replace(file, ",,,0,", ",,,2,", 1), "import", "posts", "-").requireFailed(t, "line 2: EXISTS")
}

func TestImportedRepliesInheritTheirAudience(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	conn.Expect("FFOLLOW fan ann", ":1")
	conn.Expect("FLISTADD ann close pal", ":1")
	const file = `id,author,time,body,reply_to,audience,deleted
3,cat,1711368003,x,2,,
2,bob,1711368002,x,1,,
1,ann,1711368001,x,,friends,
6,cat,1711368006,below two deleted,5,,
5,bob,1711368005,x,4,,t
4,ann,1711368004,x,,followers,t
9,cat,1711368009,below a deleted public reply,8,,
8,bob,1711368008,x,7,,t
7,ann,1711368007,x,,,
10,,,,,followers,t
11,cat,1711368011,below a row that was cleared,10,,
`
	runAgainst(t, n, file, "import", "posts", "-").requireFailed(t, "line 4: ", "--audiences")
	for range 2 {
		runAgainst(t, n, file, "import", "posts", "-", "--audiences", "friends=list:close").requireOK(t, "imported 7 posts")
		for user, want := range map[string]string{"stranger": "7 9", "fan": "6 7 9", "pal": "1 2 3 7 9"} {
			require.Equal(t, want, visibleTo(conn, user, 11), user)
		}
	}
}

func TestImportedQuotesComeInAnyOrder(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	conn.Expect("FSUSPEND ann", ":1") // a file states what happened, whatever is allowed now
	conn.Expect("FBLOCK bob cat", ":1")
	const file = `id,author,time,body,reply_to,quote_id
5,cat,1711368005,x,2,4
4,bob,1711368004,x,,3
3,cat,1711368003,x,,2
2,bob,1711368002,x,1,1
1,ann,1711368001,x,,
6,bob,1711368006,of the absent,,99
7,bob,1711368007,of itself,,7
`
	got := runAgainst(t, n, file, "import", "posts", "-")
	got.requireFailed(t, "line 8: ", "circle", "1 bad row")
	conn.Expect("FUNSUSPEND ann", ":1")
	require.Equal(t, "1 2 3 4 5 6", visibleTo(conn, "stranger", 7))
	for id, want := range map[string]string{"1": "[2]", "2": "[3]", "3": "[4]", "4": "[5]"} {
		require.Equal(t, want, pageIDs(conn, "FQUOTES", id))
	}
}
