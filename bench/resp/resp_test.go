package resp

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBufferEncodesCommands(t *testing.T) {
	var b Buffer
	b.Begin("GET").Name("post:", 12).End()
	b.Begin("X").Int(-1).Bytes([]byte("\r\n")).Str("").End()
	require.Equal(t, "*2\r\n$3\r\nGET\r\n$7\r\npost:12\r\n*4\r\n$1\r\nX\r\n$2\r\n-1\r\n$2\r\n\r\n\r\n$0\r\n\r\n", string(b.Data))
	require.Equal(t, 2, b.Commands)
}

// ends feeds a stream in pieces of one size and gives the offset of each reply's end.
func ends(stream string, piece int) (offsets []int, err error) {
	var s Skipper
	for at := 0; at < len(stream); {
		n, ended, err := s.Skip([]byte(stream[at:min(len(stream), (at/piece+1)*piece)]))
		if err != nil {
			return nil, err
		}
		if at += n; ended {
			offsets = append(offsets, at)
		}
	}
	return offsets, nil
}

func TestSkipperFindsEveryEndHoweverTheStreamIsCut(t *testing.T) {
	var stream string
	var want []int
	for _, reply := range []string{
		"+OK\r\n", ":-12\r\n", "$-1\r\n", "*-1\r\n", "*0\r\n", "$0\r\n\r\n", "$12\r\n-ERR \r\n*3\r\n$\r\n",
		"*3\r\n$-1\r\n$2\r\nab\r\n*1\r\n*3\r\n$1\r\n7\r\n:1700000000000\r\n*0\r\n",
	} {
		stream += reply
		want = append(want, len(stream))
	}
	for piece := 1; piece <= len(stream); piece++ {
		got, err := ends(stream, piece)
		require.NoError(t, err)
		require.Equal(t, want, got, "pieces of %d", piece)
	}
}

func TestSkipperNoticesNestedErrors(t *testing.T) {
	const stream = "+OK\r\n*2\r\n:1\r\n-NOPOST no such post\r\n"
	for piece := 1; piece <= len(stream); piece++ {
		_, err := ends(stream, piece)
		require.ErrorContains(t, err, "NOPOST no such post")
	}
}

func TestRequestsAndRepliesAllocateNothing(t *testing.T) {
	page := []byte("*20\r\n" + strings.Repeat("*2\r\n:1\r\n$3\r\nabc\r\n", 20))
	var b Buffer
	var s Skipper
	require.Zero(t, testing.AllocsPerRun(10, func() {
		b.Reset()
		b.Begin("FTIMELINE").Int(123456).Str("COUNT", "20").End()
		_, _, _ = s.Skip(page[:7])
		_, _, _ = s.Skip(page[7:])
	}))
}

func TestReplies(t *testing.T) {
	r := Replies("*3\r\n$2\r\n42\r\n$-1\r\n$2\r\nhi\r\n")
	require.Equal(t, 3, r.Array())
	require.Equal(t, 42, r.Number())
	require.Nil(t, r.Bulk())
	require.Equal(t, "hi", string(r.Bulk()))
	require.Empty(t, r)
}
