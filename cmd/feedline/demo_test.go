package main

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/demo"
	"feedline/server/nodetest"
)

func TestDemoPrintsWhatWorksAndLeavesNothing(t *testing.T) {
	t.Setenv("FEEDLINE_REQUIREPASS", "of a real server")
	d := nodetest.SpawnDemo(t)
	c := d.Dial()
	for i, want := range []string{"[generated]", "filtered", "score"} {
		c.SendRaw(strings.SplitN(d.Examples[i], " ", 4)[3] + "\r\n") // an inline command is quoted as in a shell
		require.Contains(t, c.Receive().String(), want)
	}
	response, err := http.Get(d.ConsoleURL)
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

	made, err := os.ReadDir(d.TempDir)
	require.NoError(t, err)
	require.Len(t, made, 1)
	d.Interrupt()
	left, err := os.ReadDir(d.TempDir)
	require.NoError(t, err)
	require.Empty(t, left)
}
