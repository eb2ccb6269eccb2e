package main

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func restoreReply(t *testing.T, conn *nodetest.Conn, id, parent string) {
	t.Helper()
	record := fmt.Sprintf(`{"type":"post","id":%q,"author":"bob","time":1711368000000,"body":"hi","replyto":%q}`, id, parent)
	require.Equal(t, "OK", conn.Do("FRESTORE", record).Text)
}

// copyOf is a new node with a dump of n.
func copyOf(t *testing.T, n *nodetest.Node) *nodetest.Node {
	target := nodetest.Start(t)
	runAgainst(t, target, runAgainst(t, n, "", "export", "-").stdout, "import", "dump", "-").requireOK(t, "imported")
	return target
}

func pageIDs(conn *nodetest.Conn, args ...string) string {
	return conn.Do(append(args, "IDS")...).Items[2].String()
}

func TestAReplyWaitsForItsAbsentParent(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	conn.Expect("FFOLLOW both ann bob", ":2")
	conn.Expect("FFOLLOW fan bob", ":1")
	conn.Expect("FFOLLOW ann bob", ":1")
	restoreReply(t, conn, "r", "p")
	restoreReply(t, conn, "r", "p")
	restoreReply(t, conn, "below", "r")

	waiting := copyOf(t, n)
	for _, n := range []*nodetest.Node{n, waiting} {
		conn := n.Dial()
		conn.Expect("FGET r p", "[[r bob :1711368000000 hi [replyto p]] nil]")
		require.Equal(t, "[r]", pageIDs(conn, "FREPLIES", "p"))
		require.Equal(t, "[below r]", pageIDs(conn, "FPOSTS", "bob"))
		require.Equal(t, "unknown", conn.Do("FEXPLAIN", "both", "p").Items[0].Text)
		require.Equal(t, "reply", conn.Do("FEXPLAIN", "both", "r").Items[0].Text)
		require.Contains(t, conn.Do("FPUBLISH", "cy", "x", "REPLYTO", "p").Text, "NOPOST")
		for _, reader := range []string{"both", "both", "fan", "ann"} {
			require.Equal(t, "[]", pageIDs(conn, "FTIMELINE", reader), "nobody knows whom either is addressed to")
		}
		cursor := conn.Do("FTIMELINE", "both").Items[1].Text
		conn.Expect("FPUBLISH ann first ID p AT 1711367000000", "p")
		require.Contains(t, conn.Do("FCHANGES", "both", cursor).String(), "[edit [r bob")
	}
	for _, n := range []*nodetest.Node{n, waiting, copyOf(t, n)} {
		conn := n.Dial()
		require.Equal(t, "[r]", pageIDs(conn, "FREPLIES", "p"))
		require.Equal(t, "[below r p]", pageIDs(conn, "FTIMELINE", "both"))
		require.Equal(t, "[below r]", pageIDs(conn, "FTIMELINE", "ann"))
		require.Equal(t, "[]", pageIDs(conn, "FTIMELINE", "fan"))
		restoreReply(t, conn, "r", "p")
		conn.Expect("FCOUNTS p", "[[replies :1]]")
		conn.Expect("FDEL r", ":1")
		conn.Expect("FCOUNTS p", "[[]]")
		require.Equal(t, "[]", pageIDs(conn, "FREPLIES", "p"))
	}
}

func TestAnAbsentParentMayBeDeletedOrARepost(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	restoreReply(t, conn, "a", "gone")
	restoreReply(t, conn, "b", "share")
	conn.Expect("FDEL gone", ":0")
	conn.Expect("FPUBLISH ann first ID p", "p")
	conn.Expect("FREPOST cy p ID share", "share")
	for _, n := range []*nodetest.Node{n, copyOf(t, n)} {
		conn := n.Dial()
		require.Contains(t, conn.Do("FPUBLISH", "ann", "x", "ID", "gone").Text, "DELETED")
		require.Equal(t, "[a]", pageIDs(conn, "FREPLIES", "gone"))
		conn.Expect("FGET b", "[[b bob :1711368000000 hi [replyto p]]]")
		conn.Expect("FCOUNTS p", "[[replies :1 reposts :1]]")
		restoreReply(t, conn, "b", "share")
	}
}

func TestManyRepliesMoveToTheirParentInSteps(t *testing.T) {
	const replies = 200 // more than one write moves
	n := nodetest.Start(t)
	conn := n.Dial()
	for i := range replies {
		restoreReply(t, conn, strconv.Itoa(i), "p")
	}
	conn.Expect("FPUBLISH ann first ID p", "p")
	n.Restart()
	conn = n.Dial()
	require.Eventually(t, func() bool { return conn.Do("FCOUNTS", "p").String() == "[[replies :200]]" }, nodetest.Patience, time.Millisecond)
	require.Len(t, conn.Do("FREPLIES", "p", "COUNT", "1000", "IDS").Items[2].Items, replies)
}

func TestAReplyThatGaveNoAudienceTakesThatOfAParentThatComesLater(t *testing.T) {
	n := nodetest.Start(t)
	for _, ids := range [][2]string{{"r", "p"}, {"below", "r"}} {
		record := fmt.Sprintf(`{"type":"post","id":%q,"author":"bob","time":1711368000000,"replyto":%q,"audience":"inherited"}`, ids[0], ids[1])
		require.Equal(t, "OK", n.Dial().Do("FRESTORE", record).Text)
	}
	for _, n := range []*nodetest.Node{copyOf(t, n), n} {
		conn := n.Dial()
		require.Equal(t, "[below r]", pageIDs(conn, "FPOSTS", "bob"))
		conn.Expect("FPUBLISH ann secret ID p AUDIENCE followers", "p")
		require.Equal(t, "[]", pageIDs(conn, "FPOSTS", "bob"))
		require.Equal(t, "[below r]", pageIDs(conn, "FPOSTS", "bob", "AS", "ann"))
		require.Contains(t, conn.Do("FREACT", "eve", "below", "like").Text, "NOPOST")
	}
}
