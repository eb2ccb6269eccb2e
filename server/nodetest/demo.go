package nodetest

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Demo is `feedline demo` as a child process, with what it has printed.
type Demo struct {
	Endpoint
	ConsoleURL string
	Examples   []string // whole lines for a shell
	TempDir    string   // in which it makes its folder

	cmd *exec.Cmd
}

// SpawnDemo returns once the demo is filled.
func SpawnDemo(t testing.TB) *Demo {
	t.Helper()
	d := &Demo{Endpoint: Endpoint{t: t}, TempDir: t.TempDir(), cmd: exec.CommandContext(t.Context(), Binary(t), "demo")}
	d.cmd.Env, d.cmd.Stderr = append(os.Environ(), "TMPDIR="+d.TempDir), t.Output()
	stdout, err := d.cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, d.cmd.Start())
	t.Cleanup(func() { _ = d.cmd.Wait() }) // the context has killed it, unless Interrupt came first
	var printed string
	for lines := bufio.NewScanner(stdout); !strings.Contains(printed, "Ctrl-C") && lines.Scan(); {
		printed += lines.Text() + "\n"
	}
	d.ConsoleURL = regexp.MustCompile(`http://\S+`).FindString(printed)
	d.Examples = regexp.MustCompile(`redis-cli -p .+`).FindAllString(printed, -1)
	require.Len(t, d.Examples, 3, printed)
	d.setAddr("127.0.0.1:" + strings.Fields(d.Examples[0])[2])
	return d
}

// Interrupt is Ctrl-C, and checks that the program exits cleanly.
func (d *Demo) Interrupt() {
	d.t.Helper()
	require.NoError(d.t, d.cmd.Process.Signal(os.Interrupt))
	require.NoError(d.t, d.cmd.Wait())
}
