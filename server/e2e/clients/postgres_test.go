//go:build clients

package clients_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// nobody is the user that runs PostgreSQL when the tests run as root, which it refuses to.
const nobody = 65534

// postgres is a real server that listens only on a socket in its own folder.
type postgres struct {
	dir       string
	databases int
}

func startPostgres(t *testing.T) *postgres {
	dir, err := os.MkdirTemp("", "postgres") // only its owner can enter the folder around t.TempDir
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	as := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		as.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		require.NoError(t, os.Chown(dir, nobody, nobody))
	}
	data := filepath.Join(dir, "data")
	initdb := program(t, "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync", data)
	initdb.Dir, initdb.SysProcAttr = dir, as
	output(t, initdb)

	log := &nodetest.Log{}
	server := exec.CommandContext(t.Context(), "postgres", "-D", data, "-k", dir, "-c", "listen_addresses=", "-c", "fsync=off")
	server.Dir, server.SysProcAttr, server.Stderr = dir, as, log
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGQUIT) } // which also ends its children
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		if _ = server.Wait(); t.Failed() {
			t.Logf("PostgreSQL's log:\n%s", log)
		}
	})
	nodetest.Eventually(t, func() bool { return program(t, "pg_isready", "--host", dir, "--username=postgres").Run() == nil })
	return &postgres{dir: dir}
}

func (p *postgres) url(database string) string {
	return fmt.Sprintf("postgresql://postgres@/%s?host=%s", database, p.dir)
}

// newDatabase returns the URL of an empty database.
func (p *postgres) newDatabase(t *testing.T) string {
	p.databases++
	name := fmt.Sprint("app", p.databases)
	connect(t, p.url("postgres")).query("CREATE DATABASE " + name)
	return p.url(name)
}

// session is one connection, by way of psql.
type session struct {
	t          *testing.T
	in         io.Writer
	out        *bufio.Scanner
	complaints nodetest.Log
}

func connect(t *testing.T, url string) *session {
	cmd := program(t, "psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1", url)
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	s := &session{t: t, in: in, out: bufio.NewScanner(out)}
	cmd.Stderr = &s.complaints
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context kills it
	return s
}

const endOfRows = "(end)"

// send starts some statements, whose rows must then be read.
func (s *session) send(sql string) {
	_, err := fmt.Fprintf(s.in, "%s;\n\\echo %s\n", sql, endOfRows)
	require.NoError(s.t, err)
}

// rows has the fields of each row joined by "|".
func (s *session) rows() (rows []string) {
	s.t.Helper()
	for s.out.Scan() {
		if s.out.Text() == endOfRows {
			return rows
		}
		rows = append(rows, s.out.Text())
	}
	s.t.Fatalf("psql ended: %s", &s.complaints)
	return nil
}

func (s *session) query(sql string) []string {
	s.t.Helper()
	s.send(sql)
	return s.rows()
}

func (s *session) runFile(path string) {
	s.t.Helper()
	sql, err := os.ReadFile(path)
	require.NoError(s.t, err)
	s.query(string(sql))
}

func (s *session) holds(condition string) bool {
	s.t.Helper()
	return strings.Join(s.query("SELECT "+condition), "") == "t"
}

func (s *session) await(condition string) {
	s.t.Helper()
	nodetest.Eventually(s.t, func() bool { return s.holds(condition) })
}
