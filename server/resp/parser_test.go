package resp

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/redcon"
)

var roomy = Limits{Bytes: 64 << 20, Arguments: 1 << 20}

// parsed is all that a stream gave. A skipped request is listed as its outline.
type parsed struct {
	requests [][]string
	err      error
	mostHeld int
}

// parseAll gives a parser the stream in pieces of this size, as a connection would.
func parseAll(stream []byte, piece int, limits Limits) (p parsed) {
	var parser Parser
	for start, end := 0, 0; end < len(stream); p.mostHeld = max(p.mostHeld, end-start) {
		for end = min(end+piece, len(stream)); start < end; {
			args, used, err := parser.Next(stream[start:end:end], nil, &limits)
			if skipped, ok := errors.AsType[*SkippedError](err); ok {
				p.requests = append(p.requests, []string{fmt.Sprintf("skipped %s %d %d", skipped.Name, skipped.Arguments, skipped.Payload)})
			} else if p.err = err; err != nil {
				return p
			}
			if used == 0 {
				break
			}
			if start += used; len(args) > 0 {
				p.requests = append(p.requests, texts(args))
			}
		}
	}
	return p
}

func texts(args [][]byte) (words []string) {
	for _, arg := range args {
		words = append(words, string(arg))
	}
	return words
}

func encode(words ...string) []byte {
	request := redcon.AppendArray(nil, len(words))
	for _, word := range words {
		request = redcon.AppendBulkString(request, word)
	}
	return request
}

func FuzzAnySplitParsesAlike(f *testing.F) {
	for _, seed := range []string{
		"*2\r\n$4\r\nECHO\r\n$0\r\n\r\nPING\r\n", "*1\r\n$9223372036854775807\r\n", "*9223372036854775807\r\n",
		"*1\r\n$-2\r\n", "*-1\r\n*0\r\n*-0\r\n", "*\r\n", "*1\r\n$\r\n", "*1\r\n$1\r\nab\r\n", "*01\r\n$001\r\na\r\n",
		"$5 hello\r\n", "a \"b\\x41\\n\" 'c\\'' \"\"\n", "\"a\\\n", "\"a\"b\n", "GET / HTTP/1.1\r\n",
		"*2\r\n$44\r\n" + strings.Repeat("x", 44) + "\r\n$00000000000\r\n\r\n",
		"GET x\r\nSET k \"\\\"ab\"\r\nSET k \"hello world\"\r\n",
	} {
		f.Add([]byte(seed), uint8(0))
	}
	limits := Limits{Bytes: 64, Arguments: 4}
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8) {
		before := bytes.Clone(stream)
		whole, pieces := parseAll(stream, len(stream), limits), parseAll(stream, int(piece)+1, limits)
		require.Equal(t, before, stream, "parsing changed its input")
		require.Equal(t, whole.requests, pieces.requests)
		require.Equal(t, whole.err, pieces.err)
		for _, request := range whole.requests {
			require.Less(t, len(strings.Join(request, "")), limits.Bytes)
			require.Equal(t, [][]string{request}, parseAll(encode(request...), 1, roomy).requests)
		}
	})
}

func FuzzQuotedWordsComeBack(f *testing.F) {
	f.Add([]byte(`"ab`), []byte("hello world"))
	f.Add([]byte{}, []byte("\x00\xff\r\n\\'"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		line := []byte("SET")
		for _, word := range [][]byte{first, second} {
			line = append(line, ` "`...)
			for _, b := range word[:min(len(word), 1000)] {
				switch {
				case b == '"' || b == '\\':
					line = append(line, '\\', b)
				case b < ' ':
					line = fmt.Appendf(line, `\x%02x`, b)
				default:
					line = append(line, b)
				}
			}
			line = append(line, '"')
		}
		if len(first) <= 1000 && len(second) <= 1000 && !bytes.HasPrefix(second, []byte("HTTP/")) {
			require.Equal(t, [][]string{{"SET", string(first), string(second)}}, parseAll(append(line, '\n'), 7, roomy).requests)
		}
	})
}

// The differential tests compare random lines with Redis itself.
func TestInlineQuoting(t *testing.T) {
	for line, want := range map[string][]string{
		"  a \t b  ":          {"a", "b"},
		`"a b" '' c"d e"`:     {"a b", "", "cd e"},
		`"\x41\n\"\xZZ" '\n'`: {"A\n\"xZZ", `\n`},
		`'it\'s'`:             {"it's"},
		"$5 hello":            {"$5", "hello"},
		"\va\vb\f \fc":        {"a\vb\f", "c"},
	} {
		require.Equal(t, [][]string{want}, parseAll([]byte(line+"\r\n"), 3, roomy).requests, line)
	}
	for _, line := range []string{`"a`, `'a`, `"a"b`, `"a\"`, `a\"`} {
		require.Equal(t, ProtocolError("unbalanced quotes in request"), parseAll([]byte(line+"\r\n"), 3, roomy).err, line)
	}
}

func TestLimits(t *testing.T) {
	request := encode("SET", "k", "value")
	require.NoError(t, parseAll(request, 1, Limits{Bytes: len(request), Arguments: 3}).err)
	require.ErrorContains(t, parseAll(request, 1, Limits{Bytes: len(request) - 1, Arguments: 3}).err, "at most 30 bytes")
	require.ErrorContains(t, parseAll(request, 1, Limits{Bytes: len(request), Arguments: 2}).err, "at most 2 arguments")
	line := strings.Repeat("a", MaxInlineBytes-1) + "\n"
	require.Len(t, parseAll([]byte(line), 1000, roomy).requests, 1)
	require.Equal(t, ProtocolError("too big inline request"), parseAll([]byte("a"+line), 1000, roomy).err)
}

func TestRefusedRequestIsSkippedAsItArrives(t *testing.T) {
	const most = 2 * SmallBytes
	limits := roomy
	limits.Admit = func(o Outline) bool { return o.Payload <= most }
	fits := strings.Repeat("x", most-1)
	stream := bytes.Join([][]byte{encode("SET", "k", fits), encode("MSET", "k", fits+"x", "l", "abc"), encode("PING")}, nil)
	for _, piece := range []int{1, 2, 3, 1000, len(stream)} {
		got := parseAll(stream, piece, limits)
		require.NoError(t, got.err)
		require.Equal(t, [][]string{{"SET", "k", fits}, {fmt.Sprint("skipped MSET 5 ", most+5)}, {"PING"}}, got.requests)
	}
	require.Less(t, parseAll(encode("SET", "k", strings.Repeat(fits, 10)), 1000, limits).mostHeld, 20)
}

// A scan that started again for each byte would take hours here.
func TestMostArgumentsArrivingByteByByte(t *testing.T) {
	count := roomy.Arguments
	got := parseAll([]byte("*"+strconv.Itoa(count)+"\r\n"+strings.Repeat("$0\r\n\r\n", count)), 1, roomy)
	require.NoError(t, got.err)
	require.Len(t, got.requests[0], count)
}

func TestOnlyQuotesAllocate(t *testing.T) {
	args := make([][]byte, 0, MaxInlineBytes)
	for request, want := range map[string]float64{
		string(encode("SET", "k", "v")):                   0,
		strings.Repeat("a ", MaxInlineBytes/2-1) + "\n":   0,
		strings.Repeat("'a' ", MaxInlineBytes/4-1) + "\n": 1,
	} {
		input := []byte(request)
		require.Equal(t, want, testing.AllocsPerRun(3, func() { _, _, _ = new(Parser).Next(input, args, &roomy) }))
	}
}

func TestAppendingToAnArgumentSparesTheNext(t *testing.T) {
	for _, request := range []string{string(encode("a", "b")), "a b\n", "'a' 'b'\n"} {
		args, _, err := new(Parser).Next([]byte(request), nil, &roomy)
		require.NoError(t, err)
		require.Equal(t, "a01", string(append(args[0], "01"...)))
		require.Equal(t, "a0123456", string(append(args[0], "0123456"...)))
		require.Equal(t, "b", string(args[1]))
	}
}
