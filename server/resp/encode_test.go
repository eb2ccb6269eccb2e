package resp

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTypesThatDifferByProtocol(t *testing.T) {
	for p, want := range map[Protocol]string{
		RESP2: "$-1\r\n*-1\r\n*4\r\n*3\r\n*1\r\n$2\r\nhi\r\n",
		RESP3: "_\r\n_\r\n%2\r\n~3\r\n>1\r\n=6\r\ntxt:hi\r\n",
	} {
		out := p.AppendPush(p.AppendSet(p.AppendMap(p.AppendNullArray(p.AppendNull(nil)), 2), 3), 1)
		require.Equal(t, want, string(p.AppendVerbatim(out, []byte("hi"))))
	}
}

func TestTextCannotEndAReplyEarly(t *testing.T) {
	require.Equal(t, "+a  :1\r\n-ERR b c\r\n", string(AppendError(AppendStatus(nil, "a\r\n:1"), "ERR b\nc")))
}
