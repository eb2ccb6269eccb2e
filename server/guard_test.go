package server

import (
	"bytes"
	"crypto/tls"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// parseAll gives a guard the stream in pieces of this size, as a connection would.
func parseAll(stream []byte, piece int, limits requestLimits) (requests [][]string, err error) {
	var g guard
	stream = bytes.Clone(stream)
	for start, end := 0, 0; end < len(stream); {
		for end = min(end+piece, len(stream)); start < end; {
			args, size, err := g.next(stream[start:end], nil, limits)
			if err != nil {
				return requests, err
			}
			if size == 0 {
				break
			}
			request := []string{}
			for _, arg := range args {
				request = append(request, string(arg))
			}
			requests, start = append(requests, request), start+size
		}
	}
	return requests, nil
}

func FuzzGuard(f *testing.F) {
	for _, seed := range []string{
		"*2\r\n$4\r\nECHO\r\n$0\r\n\r\nPING\r\n", "*1\r\n$9223372036854775807\r\n", "*9223372036854775807\r\n",
		"*1\r\n$-2\r\n", "*-1\r\n*0\r\n*-0\r\n", "*\r\n", "*1\r\n$\r\n", "*1\r\n$1\r\nab\r\n", "*01\r\n$001\r\na\r\n",
		"$5 hello\r\n", "a \"b\\x41\\n\" 'c\\'' \"\"\n", "\"a\\\n", "\"a\"b\n", "GET / HTTP/1.1\r\n",
		"*2\r\n$44\r\n" + strings.Repeat("x", 44) + "\r\n$00000000000\r\n\r\n",
	} {
		f.Add([]byte(seed), uint8(0))
	}
	limits := requestLimits{bytes: 64, arguments: 4}
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8) {
		whole, wholeErr := parseAll(stream, len(stream), limits)
		pieces, piecesErr := parseAll(stream, int(piece)+1, limits)
		require.Equal(t, whole, pieces, "the result depends on how the bytes arrive")
		require.Equal(t, wholeErr == nil, piecesErr == nil)
		for _, request := range whole {
			require.Less(t, len(strings.Join(request, "")), limits.bytes)
			var encoded reply
			encoded.bulkStrings(request...)
			again, err := parseAll(encoded.out, 1, clientLimits)
			require.NoError(t, err)
			require.Equal(t, [][]string{request}, again)
		}
	})
}

func TestInlineQuoting(t *testing.T) {
	for line, want := range map[string][]string{
		"  a \t b  ":          {"a", "b"},
		`"a b" '' c"d e"`:     {"a b", "", "cd e"},
		`"\x41\n\"\xZZ" '\n'`: {"A\n\"xZZ", `\n`},
		`'it\'s'`:             {"it's"},
		"$5 hello":            {"$5", "hello"},
	} {
		got, err := parseAll([]byte(line+"\r\n"), 3, clientLimits)
		require.NoError(t, err, line)
		require.Equal(t, [][]string{want}, got, line)
	}
}

// A scan that started again for each byte would take hours here.
func TestMostArgumentsArrivingByteByByte(t *testing.T) {
	count := clientLimits.arguments
	requests, err := parseAll([]byte("*"+strconv.Itoa(count)+"\r\n"+strings.Repeat("$0\r\n\r\n", count)), 1, clientLimits)
	require.NoError(t, err)
	require.Len(t, requests[0], count)
}

func TestLongInlineRequestIsSplitInPlace(t *testing.T) {
	line := []byte(strings.Repeat("a ", maxInlineBytes/2-1) + "\r\n")
	args := make([][]byte, maxInlineBytes/2)
	require.Zero(t, testing.AllocsPerRun(3, func() { args, _, _ = new(guard).next(line, args, clientLimits) }))
	require.Len(t, args, maxInlineBytes/2-1)
}

func TestAppendingToAnArgumentSparesTheNext(t *testing.T) {
	args, _, err := new(guard).next([]byte("*2\r\n$1\r\na\r\n$1\r\nb\r\n"), nil, clientLimits)
	require.NoError(t, err)
	require.Equal(t, "a0123456", string(append(args[0], "0123456"...)))
	require.Equal(t, "b", string(args[1]))
}

func TestProtectedMode(t *testing.T) {
	remote := net.ParseIP("192.0.2.1") // only compared, never dialled
	require.False(t, (&Config{}).trusts(remote))
	require.False(t, (&Config{TLS: &tls.Config{}}).trusts(remote))
	require.True(t, (&Config{}).trusts(net.IPv6loopback))
	require.True(t, (&Config{Password: "sesame"}).trusts(remote))
	require.True(t, (&Config{TLS: &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert}}).trusts(remote))
}
