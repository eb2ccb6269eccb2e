package server_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/node"
	"feedline/server/nodetest"
)

func TestInlineCommandMeansTheSameInAPipeline(t *testing.T) {
	c := nodetest.Start(t).Dial()
	for quoted, want := range map[string]string{`"\"ab"`: `"ab`, `"hello world"`: "hello world", `'a\'b'`: "a'b"} {
		c.SendRaw("GET x\r\nSET k " + quoted + "\r\nGET k\r\n")
		nodetest.ExpectNext(t, c, "nil", "+OK", want)
	}
}

// quietly keeps a node from logging through a fuzz test, which forbids that.
func quietly(o *node.Options) { o.Logger = o.Logger.Output(io.Discard) }

// conversations returns lists of commands. No list's replies depend on another's, or on earlier runs.
func conversations(run int, text string) (all [][][]string) {
	for i := range 6 {
		k := fmt.Sprintf("%d:%d:%s", run, i, text[:min(len(text), 20)])
		all = append(all, [][][]string{
			{{"GET", k}, {"SET", k, text}, {"GET", k}, {"GET", k}, {"APPEND", k, text}, {"STRLEN", k}},
			{{"HSET", k, text, text}, {"GET", k}, {"HGETALL", k}, {"NOSUCH", text}, {"GET"}, {"ECHO", text}},
			{{"FFOLLOW", k, "a" + k}, {"FTIMELINE", "b" + k, "COUNT", text + "x"}, {"FUNREAD", k}, {"FUNREAD", k}, {"FUNFOLLOW", k, "a" + k}},
		}[i%3])
	}
	return all
}

func inline(args []string) string {
	var line strings.Builder
	for _, arg := range args {
		line.WriteString(` "`)
		for _, b := range []byte(arg) {
			switch {
			case b == '"' || b == '\\':
				line.Write([]byte{'\\', b})
			case b < ' ':
				fmt.Fprintf(&line, `\x%02x`, b)
			default:
				line.WriteByte(b)
			}
		}
		line.WriteByte('"')
	}
	return line.String() + "\r\n"
}

func FuzzAnySplitAndOrderGivesTheSameReplies(f *testing.F) {
	for i, text := range []string{`"ab`, "hello world", "", "\r\n*1\r\n$4\r\nPING\r\n", `\x41'\`, strings.Repeat("long ", 1500)} {
		for seed := range 5 {
			f.Add(text, uint64(10*i+seed))
		}
	}
	address, runs := nodetest.Start(f, quietly).Addr(), 0
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		if len(text) > 7500 || strings.HasPrefix(text, "HTTP/") {
			t.Skip("a line cannot hold it")
		}
		runs += 2
		c, random := nodetest.Dial(t, address), rand.New(rand.NewPCG(seed, 0))
		var alone [][]string
		for _, commands := range conversations(runs, text) {
			var replies []string
			for _, args := range commands {
				replies = append(replies, c.Do(args...).String())
			}
			alone = append(alone, replies)
		}

		var stream string
		var want []string
		for left := conversations(runs+1, text); len(want) < 34; {
			if i := random.IntN(len(left)); len(left[i]) > 0 {
				if random.IntN(2) == 0 {
					stream += inline(left[i][0])
				} else {
					stream += nodetest.Encode(left[i][0]...)
				}
				want, left[i], alone[i] = append(want, alone[i][0]), left[i][1:], alone[i][1:]
			}
		}
		for most := 1 + len(stream)>>random.IntN(10); stream != ""; {
			n := min(1+random.IntN(most), len(stream))
			c.SendRaw(stream[:n])
			stream = stream[n:]
		}
		for i := range want {
			require.Equal(t, want[i], c.Receive().String(), "reply "+strconv.Itoa(i))
		}
	})
}
