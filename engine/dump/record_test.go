package dump

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTextStaysReadable(t *testing.T) {
	var out bytes.Buffer
	w := NewWriter(&out)
	require.NoError(t, w.Write(&Record{Type: TypePost, ID: Text("\xff"), Author: Text("奎<&>"), Body: Text("é <b>\n")}))
	require.NoError(t, w.End())
	require.Equal(t, `{"type":"post","id":{"base64":"/w=="},"author":"奎<&>","body":"é <b>\n"}
{"type":"end","records":1}
`, out.String())
}

func TestParseLosesNothingInSilence(t *testing.T) {
	for _, line := range []string{`{"colour":1}`, `{"id":{"hex":"00"}}`, `{"id":7}`, `{}{}`, `{"id":"a`, "{\"id\":\"\xff\"}"} {
		_, err := Parse([]byte(line))
		require.Error(t, err, line)
	}
}

func FuzzTextRoundTrips(f *testing.F) {
	for _, seed := range []string{"", "plain", "\"\\\x00\u2028", "\xff\xfe", "\ufffd", `{"base64":"AA=="}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var line bytes.Buffer
		require.NoError(t, NewWriter(&line).Write(&Record{Body: text, To: []Text{text}}))
		require.Equal(t, 1, bytes.Count(line.Bytes(), []byte("\n")))
		r, err := Parse(line.Bytes())
		require.NoError(t, err)
		require.Equal(t, string(text), string(r.Body))
		require.Equal(t, string(text), string(r.To[0]))
	})
}
