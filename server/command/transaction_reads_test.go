package command_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// inTransaction sends MULTI, the commands and EXEC at once, and returns EXEC's reply.
func inTransaction(t *testing.T, c *nodetest.Conn, commands ...string) nodetest.Reply {
	var request strings.Builder
	for _, command := range commands {
		request.WriteString(nodetest.Encode(strings.Fields(command)...))
	}
	c.SendRaw(nodetest.Encode("MULTI") + request.String() + nodetest.Encode("EXEC"))
	nodetest.ExpectNext(t, c, "+OK")
	for range commands {
		nodetest.ExpectNext(t, c, "+QUEUED")
	}
	return c.Receive()
}

// Wherever a read is run, it must answer as it does when the commands are sent one by one.
func TestReadsInATransactionAnswerAsTheyDoOutside(t *testing.T) {
	forms := strings.Split("FPUBLISH U text ID #;FPUBLISH U text ID # REPLYTO P;FREPOST U P ID #;FEDIT P #;FDEL P;"+
		"FFOLLOW U U;FFOLLOW U U;FUNFOLLOW U U;FMUTE U U;FUNMUTE U U;FLISTADD U l U;FREACT U P like;FUNREACT U P like;"+
		"FSEEN U;FSEEN U NOTIFICATIONS;FNOTIFY U U like U;FUNNOTIFY U U like U;FMARKREAD U like U;"+
		"SET U #;DEL U;HSET hU U #;RENAME U U;FLUSHDB;APPEND U "+strings.Repeat("x", 9000)+";"+
		"FTIMELINE U;FTIMELINE U WITHCOUNTS;FTIMELINE U LIST l;FUNREAD U;FUNREAD U NOTIFICATIONS;FNOTIFICATIONS U;"+
		"FEXPLAIN U P;FGET P;FCOUNTS P;FPOSTS U;FRELATION U U;FFOLLOWERS U;FRANK U IDS;"+
		"GET U;GETRANGE U -3 -1;HGETALL hU;KEYS *;DBSIZE", ";")
	random, placeholder := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`\bh?U\b|\bP\b|#`)
	first, second := nodetest.Start(t), nodetest.Start(t)
	inside, outside := first.Dial(), second.Dial()
	var posts []string
	for round := range 600 {
		commands := make([]string, 1+random.IntN(8))
		for i := range commands {
			commands[i] = placeholder.ReplaceAllStringFunc(forms[random.IntN(len(forms))], func(word string) string {
				switch word {
				case "#":
					posts = append(posts, fmt.Sprint("p", len(posts)))
					return posts[len(posts)-1]
				case "P":
					return fmt.Sprint("p", max(len(posts)-1-random.IntN(8), 0))
				}
				return fmt.Sprint(word, random.IntN(3))
			})
		}
		for i, got := range inTransaction(t, inside, commands...).Items {
			words := strings.Fields(commands[i])
			want := outside.Do(words...)
			if slices.Contains([]string{"FTIMELINE", "FPOSTS", "FNOTIFICATIONS", "FRANK"}, words[0]) {
				got, want = got.Items[len(got.Items)-1], want.Items[len(want.Items)-1] // cursors may differ
			}
			require.Equal(t, want.String(), got.String(), "round %d, command %d of %.60q", round, i, commands)
		}
	}
}

func TestReadsOfKeysPastThoseThatRunInsideTheCommit(t *testing.T) {
	const rounds = 6000
	c := nodetest.Start(t).Dial()
	var commands []string
	for range rounds {
		commands = append(commands, "INCR n", "GET n")
	}
	replies := inTransaction(t, c, commands...).Items
	for i := range rounds {
		require.Equal(t, fmt.Sprint(i+1), replies[2*i+1].Text)
	}
}

func TestNoOtherWriteComesBetweenATransactionsReads(t *testing.T) {
	const clients, rounds = 4, 100
	n := nodetest.Start(t)
	n.Dial().Expect("FFOLLOW r a", ":1")
	for range clients {
		c := n.Dial()
		t.Run("client", func(t *testing.T) {
			t.Parallel()
			for range rounds {
				replies := inTransaction(t, c, "FUNREAD r", "FPUBLISH a text", "FUNREAD r", "FPUBLISH a text", "FUNREAD r").Items
				first := replies[0].Int()
				require.Equal(t, []int64{first + 1, first + 2}, []int64{replies[2].Int(), replies[4].Int()})
				replies = inTransaction(t, c, "FUNREAD r", "FSTATS a").Items
				require.Contains(t, replies[1].String(), fmt.Sprintf("posts :%d ", replies[0].Int()))
			}
		})
	}
}
