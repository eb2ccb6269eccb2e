package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// checkArchive archives posts, kills the server, and reads them from it and from a restored backup. One URL holds both.
func checkArchive(t *testing.T, url string) {
	const posts = 50
	body := func(i int) string { return fmt.Sprint(i, strings.Repeat(" is a post of some length", 30)) }
	server := nodetest.Spawn(t, "--archive", url, "--archive-after=1ms", "--backup-url", url, "--backup-every=0")
	conn := server.Dial()
	for i := range posts {
		require.Equal(t, fmt.Sprint(i), conn.Do("FPUBLISH", fmt.Sprint("u", i%5), body(i), "ID", fmt.Sprint(i)).Text)
	}
	require.Eventually(t, func() bool {
		return strings.Contains(conn.Do("INFO", "archive").Text, fmt.Sprintf("archive_posts:%d\r", posts))
	}, nodetest.Patience, 5*time.Millisecond)
	conn.Expect("SAVE", "+OK")
	server.Kill()
	server.Restart()

	dir := t.TempDir()
	runRestore(t, url, "--dir", dir).requireOK(t, "restored")
	for _, conn := range []*nodetest.Conn{server.Dial(), nodetest.Spawn(t, "--dir", dir, "--archive", url).Dial()} {
		for i := range posts {
			require.Equal(t, body(i), conn.Do("FGET", fmt.Sprint(i)).Items[0].Items[3].Text)
		}
		require.NotContains(t, conn.Do("INFO", "archive").Text, "archive_fetches:0")
	}
}

func TestAFolderServesAsTheArchive(t *testing.T) {
	t.Parallel()
	checkArchive(t, "file://"+t.TempDir())
}
