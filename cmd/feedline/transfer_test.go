package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/node"
	"feedline/server/nodetest"
)

// outcome is how a run of the program ended.
type outcome struct {
	stdout, stderr string
	code           int
}

// runAgainst runs a client subcommand of the real program against a node.
func runAgainst(t *testing.T, n *nodetest.Node, stdin string, args ...string) outcome {
	t.Helper()
	_, wait := startAgainst(t, n, strings.NewReader(stdin), args...)
	return wait()
}

func startAgainst(t *testing.T, n *nodetest.Node, stdin io.Reader, args ...string) (_ *os.Process, wait func() outcome) {
	t.Helper()
	_, port, err := net.SplitHostPort(n.Addr())
	require.NoError(t, err)
	var stdout, stderr strings.Builder
	scratch := t.TempDir()
	cmd := exec.CommandContext(t.Context(), nodetest.Binary(t), append(args, "--port", port)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	cmd.Env = append(os.Environ(), "TMPDIR="+scratch)
	require.NoError(t, cmd.Start())
	return cmd.Process, func() outcome {
		defer time.AfterFunc(2*nodetest.Patience, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // the exit code tells
		left, _ := os.ReadDir(scratch)
		require.Empty(t, left, "temporary files")
		return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

func (o outcome) requireOK(t *testing.T, summary string) {
	t.Helper()
	require.Zero(t, o.code, o.stderr)
	require.Contains(t, o.stdout, summary)
}

func (o outcome) requireFailed(t *testing.T, messages ...string) {
	t.Helper()
	require.Equal(t, 1, o.code, o.stderr)
	for _, message := range messages {
		require.Contains(t, o.stderr, message)
	}
}

func shuffled(rows []string) []string {
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

func TestImportFollowsIsSafeToRunAgain(t *testing.T) {
	var rows []string
	for user := range 12 {
		for feed := range 2100 {
			rows = append(rows, fmt.Sprintf("f%d,u%d\r\n", feed, user))
		}
	}
	file := filepath.Join(t.TempDir(), "follows.csv")
	require.NoError(t, os.WriteFile(file, []byte("\ufeffFollowee,Follower\r\n"+strings.Join(shuffled(rows), "")), 0o600))
	n := nodetest.Start(t)
	runAgainst(t, n, "", "import", "follows", file).requireOK(t, "imported 25,200 follows (25,200 new)")
	runAgainst(t, n, "", "import", "follows", file).requireOK(t, "imported 25,200 follows (0 new)")
	conn := n.Dial()
	require.Contains(t, conn.Do("FSTATS", "u7").String(), "followers :0 following :2100")
	require.Contains(t, conn.Do("FSTATS", "f2099").String(), "followers :12 following :0")
}

func TestImportFollowsNamesBadRowsAndKeepsTheRest(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	conn.Expect("FBLOCK 3 1", ":1")
	got := runAgainst(t, n, "1 2\n1 3\n1 4\n5\n6 7\n", "import", "follows", "-")
	got.requireFailed(t, "line 2: BLOCKED", "line 4: ", "2 bad rows")
	require.Contains(t, got.stdout, "imported 3 follows")
	conn.Expect("FRELATION 1 2 3 4", "[[following] [blocked] [following]]")
}

func TestImportFollowsGoesOnPastAUserAtTheLimit(t *testing.T) {
	var file strings.Builder
	for feed := range 100_001 {
		fmt.Fprintf(&file, "ann f%d\n", feed)
	}
	n := nodetest.Start(t, func(o *node.Options) { o.MaxMemory = 1 << 30 })
	got := runAgainst(t, n, file.String()+"bob ann\n", "import", "follows", "-")
	got.requireFailed(t, "line 100001: ", "which is the limit", "1 bad row")
	n.Dial().Expect("FRELATION bob ann", "[[following]]")
}

func TestImportNeedsThePassword(t *testing.T) {
	n := nodetest.Start(t, func(o *node.Options) { o.Password = "secret" })
	runAgainst(t, n, "1 2\n", "import", "follows", "-").requireFailed(t, "NOAUTH")
	runAgainst(t, n, "1 2\n", "import", "follows", "-", "--password", "secret").requireOK(t, "(1 new)")
}

func TestImportPostsInAnyOrder(t *testing.T) {
	const depth = 3000
	// One thread with a single time, so that neither the file's order nor time puts parents first.
	rows := []string{"p0,ann,1700000000,root,,\n", "again,cy,1700000002,,,share\n", "share,bob,1700000001,,,p0\n", "late,cy,1700000003,hi,share,\n"}
	for i := 1; i <= depth; i++ {
		rows = append(rows, fmt.Sprintf("p%d,dan,1700000000,reply,p%d,\n", i, i-1))
	}
	file := "id,author,time,body,reply_to,repost_of\n" + strings.Join(shuffled(rows), "")
	n := nodetest.Start(t)
	conn := n.Dial()
	for range 2 {
		runAgainst(t, n, file, "import", "posts", "-").requireOK(t, "imported 3,004 posts (3,001 replies, 2 reposts)")
		conn.Expect("FCOUNTS p0 p2999 p3000", "[[replies :2 reposts :2] [replies :1] []]")
		conn.Expect("FGET again", "[[again cy :1700000002000 root [repostof p0 origin ann]]]")
	}
	conn.Expect("FDEL p3000", ":1")
	runAgainst(t, n, file, "import", "posts", "-").requireOK(t, "skipped 1 for posts that have been deleted")
}

func TestImportPostsNamesBadRowsAndKeepsTheRest(t *testing.T) {
	rows := []string{
		`"id":1,"body":"good"`, `"id":2,"body":"","replyto":99`, `"id":1,"body":"another"`,
		`"id":3,"body":"","replyto":4`, `"id":4,"body":"","replyto":3`, `"id":5.7E+17,"body":""`, `"id":6,"body":"","replyto":1`,
	}
	var file strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&file, `{"author":"ann","time":"2024-03-25 12:00:00+00",%s}`+"\n", row)
	}
	n := nodetest.Start(t)
	runAgainst(t, n, file.String(), "import", "posts", "-").requireFailed(t,
		"line 3: EXISTS", "line 4: the posts above", "line 5: the posts above", "line 6: the id 5.7E+17", "4 bad rows")
	require.Equal(t, "[6 2 1]", n.Dial().Do("FPOSTS", "ann", "IDS").Items[2].String())
}

func TestImportOverTLSWithAClientCertificate(t *testing.T) {
	server, client := nodetest.NewIdentity(t), nodetest.NewIdentity(t)
	n := nodetest.Start(t, func(o *node.Options) {
		o.TLS = &tls.Config{Certificates: []tls.Certificate{server.Certificate}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: client.Pool}
	})
	runAgainst(t, n, "1 2\n", "import", "follows", "-", "--tls").requireFailed(t, "unknown authority")
	runAgainst(t, n, "1 2\n", "import", "follows", "-", "--cacert", server.CertFile, "--cert", client.CertFile, "--key", client.KeyFile).
		requireOK(t, "(1 new)")
}

func TestOneSignalEndsAnImportThatWaitsForInput(t *testing.T) {
	input, source, err := os.Pipe()
	require.NoError(t, err)
	defer source.Close()
	process, wait := startAgainst(t, nodetest.Start(t), input, "import", "posts", "-")
	require.NoError(t, input.Close())
	// This is far more than a pipe holds, so once it is written, the file is being checked.
	_, err = io.WriteString(source, "id,author,time,body,reply_to\n"+strings.Repeat("2,ann,1711368000,text,1\n", 50_000))
	require.NoError(t, err)
	require.NoError(t, process.Signal(os.Interrupt))
	wait().requireFailed(t, "interrupted")
}

func TestOneSignalEndsAnExport(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	for range 8 {
		conn.Do("FPUBLISH", "ann", strings.Repeat("x", 1<<20))
	}
	// A pipe holds the export back until the signal has been sent.
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	process, wait := startAgainst(t, n, nil, "export", pipe)
	output, err := os.Open(pipe)
	require.NoError(t, err)
	defer output.Close()
	_, err = output.Read(make([]byte, 1)) // so the server counts the export among its clients
	require.NoError(t, err)
	require.NoError(t, process.Signal(syscall.SIGTERM))
	require.Eventually(t, func() bool { return strings.Contains(conn.Do("INFO", "clients").Text, "connected_clients:1\r") }, nodetest.Patience, time.Millisecond)
	_, err = io.Copy(io.Discard, output)
	require.NoError(t, err)
	wait().requireFailed(t, "interrupted")
}
