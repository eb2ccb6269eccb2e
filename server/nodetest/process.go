package nodetest

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Binary returns the path of the real program, built from the source under test.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	require.NoError(t, err)
	return path
}

// NextRelease returns a build that knows one cluster version more than Binary, in which FSCORE is new.
func NextRelease(t testing.TB) string {
	t.Helper()
	path, err := link("feedline-next", "-ldflags=-X feedline/engine/oplog.postponed=Score")
	require.NoError(t, err)
	return path
}

var build = sync.OnceValues(func() (string, error) { return link("feedline") })

// link keeps the program in the checkout, so that the test binaries of all
// packages share one link. They run at the same time, hence the file lock.
func link(name string, flags ...string) (string, error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	dir := filepath.Join(strings.TrimSpace(string(root)), ".tools", "test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	args := slices.Concat([]string{"build", "-buildvcs=false", "-o", path}, flags, []string{"feedline/cmd/feedline"})
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build feedline: %w\n%s", err, output)
	}
	return path, nil
}

// Process is `feedline serve` as a child process.
type Process struct {
	Endpoint
	Dir string // the data folder
	// Program is what Restart runs, if not Binary.
	Program string

	flags  []string
	cmd    *exec.Cmd
	log    *Log
	exited chan struct{}
}

// Spawn starts the program and waits until it serves. It has a new data folder
// and takes a free port at each start, unless flags say otherwise.
func Spawn(t testing.TB, flags ...string) *Process {
	t.Helper()
	p := &Process{Endpoint: Endpoint{t: t}, Dir: filepath.Join(t.TempDir(), "data"), log: &Log{}}
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			t.Logf("the server's log:\n%s", p.log)
		}
	})
	p.Restart(flags...)
	return p
}

var readyLine = regexp.MustCompile(`"address":"([^"]+)".*"message":"ready"`)

// Restart kills the program if it is running, and starts it with these flags after its earlier ones.
func (p *Process) Restart(flags ...string) {
	p.t.Helper()
	p.Kill()
	p.flags = append(p.flags, flags...)
	defaults := []string{"serve", fmt.Sprint("--port=", FreePort(p.t)), "--maxmemory=256mb", "--dir", p.Dir}
	cmd := exec.Command(cmp.Or(p.Program, Binary(p.t)), append(defaults, p.flags...)...)
	cmd.Stderr = p.log
	earlier := len(p.log.String())
	require.NoError(p.t, cmd.Start())
	exited := make(chan struct{})
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // Stop reads the exit status
		close(exited)
	}()
	for deadline := time.After(Patience); ; {
		if match := readyLine.FindStringSubmatch(p.log.String()[earlier:]); match != nil {
			p.setAddr(match[1])
			return
		}
		select {
		case <-exited:
			p.t.Fatal("the server exited at start")
		case <-deadline:
			p.t.Fatal("the server did not start")
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Kill is kill -9. It returns once the process is gone.
func (p *Process) Kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill() // it may have exited already
		<-p.exited
	}
}

// Stop sends SIGTERM and checks that the program exits cleanly.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
		require.True(p.t, p.cmd.ProcessState.Success(), "the server ended with %s", p.cmd.ProcessState)
	case <-time.After(Patience):
		p.t.Fatal("the server did not stop")
	}
}

// Signal sends a signal, such as SIGSTOP.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
}

// Pid is the id of the latest process.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Log is all that the program has logged, over all its starts.
func (p *Process) Log() string { return p.log.String() }

// Log is a buffer that one goroutine may read while others write.
type Log struct {
	lock sync.Mutex
	text bytes.Buffer
}

func (l *Log) Write(p []byte) (int, error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.text.String()
}
