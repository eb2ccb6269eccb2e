package clustertest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model/checker"
	"feedline/server/model/msg"
)

func TestEveryNodeGivesTheSameTopPostsTrendsAndPeople(t *testing.T) {
	c := startCluster(t, patient)
	leader, follower, absent := c.roles()
	read := func(m *member, command string) (reply msg.Reply) {
		eventually(t, m.name+" answers "+command, func() bool {
			reply = checker.Send(t.Context(), m.client, strings.Fields(command))
			return !isRetryable(reply.Text)
		})
		return reply
	}
	expect := func(replies map[string]string) {
		for _, m := range c.up() {
			m.catchUp()
			for command, want := range replies {
				require.Equal(t, want, read(m, command).String(), "%s on %s", command, m.name)
			}
		}
	}
	write := func(commands ...string) {
		for _, command := range commands {
			require.NotEqualValues(t, '-', follower.do(strings.Fields(command)...).Kind, command)
		}
	}
	write("FPUBLISH ann x ID a TO #go", "FPUBLISH bob x ID b TO #go", "FPUBLISH cat x ID c TO #art", "FREACT me a like", "FFOLLOW me ann", "FFOLLOW ann bob cat")
	expect(map[string]string{
		"FTOP #go IDS": "[nil [a b]]", "FTRENDS #": "[[#go 2 0] [#art 1 0]]", "FSUGGEST me": "[[bob 1] [cat 1]]", "FMUTUALS me cat": "[1 [ann]]",
		"FRANK me FROM #go UNVIEWED IDS SCORE engagement": "[nil [a b]]",
	})
	expect(map[string]string{"FTOP #go IDS CURSOR " + read(leader, "FTOP #go COUNT 1").At(0).Text: "[nil [b]]"})

	c.kill(absent)
	write("FSUSPEND cat", "FREACT me b like", "FREACT me b save", "FPUBLISH dan x ID d TO #go", "FVIEWED me a")
	c.restart(absent)
	expect(map[string]string{"FRANK me FROM #go UNVIEWED IDS SCORE engagement": "[nil [b d]]"})
	expect(map[string]string{"FTOP #go IDS": "[nil [b a d]]", "FTRENDS #": "[[#go 3 0]]", "FSUGGEST me": "[[bob 1]]", "FMUTUALS me cat": "[0 []]"})
}
