package probe

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/bench/resp"
)

func decode(words string) (p Page) {
	p.Decode(nil, resp.Replies(strings.Join(strings.Fields(words), "\r\n")+"\r\n"))
	return p
}

func TestATimelinesPageHasTwoCursorsAndEachEntrysDetails(t *testing.T) {
	p := decode(`*3 $3 old $3 new *2
		*5 $2 p2 $3 ann :20 $3 two *4 $2 to *2 $1 a $1 b $7 replyto $2 p1
		*5 $2 p1 $3 bob :10 $3 one *0`)
	require.Equal(t, []string{"old", "new"}, []string{p.Older, p.Newer})
	require.Equal(t, []string{"p2", "p1"}, p.IDs())
	require.Equal(t, []string{"two", "one"}, p.Bodies)
	require.Equal(t, "bob", p.Entries[1].Author)
	to := p.Entries[0].Details["to"]
	require.Equal(t, []string{"a", "b"}, to.Strings())
	for range 2 {
		require.Equal(t, "p1", p.Entries[0].Text("replyto"))
	}
	require.Empty(t, p.Entries[1].Text("replyto"))
}

func TestARankedPageHasOneCursorWhichMayBeNull(t *testing.T) {
	require.Equal(t, Page{Older: "next"}, decode("*2 $4 next *0"))
	last := decode("*2 $-1 *1 *5 $2 p1 $3 bob :10 $3 one *0")
	require.Empty(t, last.Older)
	require.Equal(t, []string{"p1"}, last.IDs())
}

func TestRepliesAreComparedAsTheyPrint(t *testing.T) {
	require.NoError(t, CheckReply([]any{"2", int64(1)}, nil, []int{2, 1}))
	require.EqualError(t, CheckReply(1, nil, 2), "the reply is 1, and should be 2")
	require.ErrorIs(t, CheckReply(1, io.EOF, 1), io.EOF)
	same := strings.Repeat("x", 1000)
	require.Error(t, CheckReply(same+"a", nil, same+"b"), "only the message is cut short")
}

func TestTheMedianLeavesItsValuesInOrder(t *testing.T) {
	values := []float64{9, 1, 5}
	require.Equal(t, 5.0, Median(values))
	require.Equal(t, []float64{9, 1, 5}, values)
	require.Equal(t, 9.0, Median(values[:2]))
}

func TestAShareIsAtLeastOneUserAndAtMostAll(t *testing.T) {
	for percent, want := range map[uint8]int{0: 1, 1: 1, 10: 5, 100: 50, 255: 50} {
		require.Equal(t, want, Share(50, percent), percent)
	}
}

func TestAGraphIsReadFromAFileOfFollows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "follows.csv")
	_, err := ReadGraph(path)
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.NoError(t, os.WriteFile(path, []byte("follower,followed\nann,bob\nann,cy\nbob,cy\n"), 0o600))
	graph, err := ReadGraph(path)
	require.NoError(t, err)
	require.Equal(t, 3, graph.Users())
	require.Equal(t, 3, graph.Edges())
}
