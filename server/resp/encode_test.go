package resp

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTypesThatDifferByProtocol(t *testing.T) {
	for resp3, want := range map[bool]string{
		false: "$-1\r\n*-1\r\n*4\r\n*3\r\n*1\r\n$2\r\nhi\r\n",
		true:  "_\r\n_\r\n%2\r\n~3\r\n>1\r\n=6\r\ntxt:hi\r\n",
	} {
		w := Writer{RESP3: resp3}
		w.Null()
		w.NullArray()
		w.Map(2)
		w.Set(3)
		w.Push(1)
		w.Verbatim([]byte("hi"))
		require.Equal(t, want, string(w.Out))
	}
}

func TestTextCannotEndAReplyEarly(t *testing.T) {
	var w Writer
	w.Status("a\r\n:1")
	w.Fail(errors.New("b\nc"))
	require.Equal(t, "+a  :1\r\n-ERR b c\r\n", string(w.Out))
}
