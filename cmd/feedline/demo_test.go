package main

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/demo"
	"feedline/server/nodetest"
)

func TestDemoPrintsWhatWorksAndLeavesNothing(t *testing.T) {
	program, temporary := exec.CommandContext(t.Context(), nodetest.Binary(t), "demo"), t.TempDir()
	program.Env = append(os.Environ(), "TMPDIR="+temporary, "FEEDLINE_REQUIREPASS=of-a-real-server")
	program.Stderr = t.Output()
	stdout, err := program.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, program.Start())
	var printed string
	for lines := bufio.NewScanner(stdout); !strings.Contains(printed, "Ctrl-C") && lines.Scan(); {
		printed += lines.Text() + "\n"
	}

	examples := regexp.MustCompile(`redis-cli -p (\d+) (.+)`).FindAllStringSubmatch(printed, -1)
	require.Len(t, examples, 3, printed)
	c := nodetest.Dial(t, "127.0.0.1:"+examples[0][1])
	for i, want := range []string{"[generated]", "filtered", "score"} {
		c.SendRaw(examples[i][2] + "\r\n") // an inline command is quoted as in a shell
		require.Contains(t, c.Receive().String(), want)
	}
	response, err := http.Get(regexp.MustCompile(`http://\S+`).FindString(printed))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)

	for id, word := range map[string]string{
		"welcome": "shown", "story": "shown", "direct": "shown", "group": "shown", "private": "shown", "followers": "shown",
		"advert": "filtered", "argument": "filtered", "noise": "muted", "rude": "blocked", "spam": "removed", "taken-down": "removed",
		"deleted": "deleted", "unfollowed": "unfollowed", "duplicate": "duplicate",
	} {
		require.Contains(t, c.Do("FEXPLAIN", demo.Reader, id).String(), word, id)
	}
	filled := nodetest.InfoNumber(t, c, "writer_operations")
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "writer_operations") > filled+10 })
	require.Zero(t, nodetest.InfoNumber(t, c, "total_commands_failed"))

	require.NoError(t, program.Process.Signal(os.Interrupt))
	require.NoError(t, program.Wait())
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	require.Empty(t, left)
}
