package encoded

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/schema"
)

func reply() *schema.Post {
	p := &schema.Post{ID: []byte("p"), AuthorName: []byte("ann"), TargetID: []byte("parent"), Edited: 9, Body: []byte("a\r\nb"), BodyBytes: 4}
	p.Time, p.Flags, p.Labels, p.To = 5, schema.IsReply|schema.HasLabels, [][]byte{[]byte("news")}, []uint32{3, 8}
	return p
}

func TestContentIsTheEntryAndGivesItsParts(t *testing.T) {
	c := NewContent(reply(), 4)
	require.Equal(t, "*5\r\n$1\r\np\r\n$3\r\nann\r\n:5\r\n$4\r\na\r\nb\r\n"+
		"*6\r\n$7\r\nreplyto\r\n$6\r\nparent\r\n$6\r\nedited\r\n:9\r\n$6\r\nlabels\r\n*1\r\n$4\r\nnews\r\n", string(c.Whole()))
	require.Equal(t, []string{"p", "ann", "a\r\nb", "parent"}, []string{string(c.BareID()), string(c.BareAuthor()), string(c.BareBody()), string(c.TargetID())})
	var tags schema.Tags
	c.Tags(&tags)
	require.Equal(t, reply().To, tags.To)
	require.Equal(t, reply().Labels, tags.Labels)
}

func TestALargeBodyIsLeftOutAndStillCounted(t *testing.T) {
	c := NewContent(reply(), 3)
	require.True(t, c.LacksBody())
	require.Equal(t, len(c)+4, c.Size())
	require.Equal(t, NewContent(reply(), 4).Details(), c.Details())
}

func TestATallyGivesEachCountAndTheirSum(t *testing.T) {
	tally := AppendTally(nil, &schema.PostCounts{Kinds: []schema.KindCount{{Kind: []byte("a\r\n"), N: 120}, {Kind: []byte("like"), N: 3}}})
	require.Equal(t, "*4\r\n$3\r\na\r\n\r\n:120\r\n$4\r\nlike\r\n:3\r\n", string(tally.Array()))
	require.Equal(t, []int{120, 3, 0}, []int{tally.Of("a\r\n"), tally.Of("like"), tally.Of("a")})
	require.EqualValues(t, 123, tally.Sum())
	require.EqualValues(t, 1, tally.Prediction())
}
