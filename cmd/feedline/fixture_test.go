package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/persist"
	"feedline/server/model"
	"feedline/server/model/checker"
	"feedline/server/model/msg"
	"feedline/server/node"
	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

// Once a format is released its folder never changes: every later version must open it.
var writeFixture = flag.Bool("write-fixture", false, "replace the current format's folder in testdata; `make fixture` does this")

// fixtureFeeds makes every kind of feed record. One command is sent each second.
var fixtureFeeds = []string{
	"FFOLLOW bob ann cat #go", "FFOLLOW cat ann bob friends:ann", "FFOLLOW dan ann", "FFOLLOW eve ann",
	"FPUBLISH ann héllo ID plain", "FPUBLISH ann \x00\xff ID binary TO #go", "FPUBLISH ann secret ID only TO friends:ann ONLY",
	"FPUBLISH cat early ID backdated AT 1700000000000", "FPUBLISH ann doomed ID parent", "FPUBLISH eve erased ID erased",
	"FSEEN bob",
	"FPUBLISH cat answer ID reply REPLYTO plain", "FPUBLISH cat answer ID orphan REPLYTO parent", "FREPOST bob plain ID repost",
	"FEDIT plain edited", "FDEL parent never",
	"FREACT bob binary like", "FREACT bob plain like", "FREACT eve plain like", "FSCORE binary 2.5",
	"FMUTE dan ann EX 86400", "FMUTE cat bob REPOSTS", "FBLOCK dan cat", "FLISTADD bob work ann #go",
	"FNOTIFY ann bob like plain", "FNOTIFY ann cat reply plain", "FMARKREAD ann reply plain", "FSEEN ann NOTIFICATIONS",
	"FNOTIFY ann bob follow ann", "FNOTIFY ann cat follow ann", "FERASE eve",
}

// fixtureKeys makes every kind of cache key, and says how each reads back.
var fixtureKeys = []struct{ write, read, want string }{
	{"SET plain value", "GET plain", "value"},
	{"SET timed value PXAT 1800000000000", "PEXPIRETIME timed", ":1800000000000"},
	{"SELECT 5", "SELECT 5", "+OK"},
	{"HSET small field value", "HGETALL small", "[field value]"},
	{"HSET large a 1 b " + strings.Repeat("x", 20_000), "HSTRLEN large b", ":20000"},
}

func onDisk(dir string) nodetest.Option {
	return func(o *node.Options) { o.Dir, o.FS = dir, nil }
}

// playFixture returns the model of the fixture, and gives each of its commands to send.
func playFixture(clock *nodetest.Clock, send func(msg.Command)) *model.Model {
	m := model.New()
	for _, command := range fixtureFeeds {
		clock.Advance(time.Second)
		m.SetClock(clock.Now())
		m.Apply(strings.Split(command, " "))
		send(strings.Split(command, " "))
	}
	return m
}

func TestEveryReleasedFormatOpens(t *testing.T) {
	current := filepath.Join("testdata", "format-"+persist.FormatVersion)
	if *writeFixture {
		makeFixture(t, current)
	}
	require.DirExists(t, current, "run `make fixture`")
	fixtures, err := filepath.Glob(filepath.Join("testdata", "format-*"))
	require.NoError(t, err)
	for _, fixture := range fixtures {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS(fixture)))
		clock := nodetest.NewClock()
		m := playFixture(clock, func(msg.Command) {})
		m.ForgetFollowOrder()
		n := nodetest.Start(t, onDisk(dir), func(o *node.Options) { o.Now = clock.Now })
		require.NoError(t, checker.Compare(t.Context(), goredis.Client(n), m), fixture)
		conn := n.Dial()
		for _, key := range fixtureKeys {
			conn.Expect(key.read, key.want)
		}
		conn.Expect("FPUBLISH ann new ID new", "new")
		require.Equal(t, "[new]", conn.Do("FTIMELINE", "bob", "IDS", "COUNT", "1").Items[2].String())
	}
}

func makeFixture(t *testing.T, fixture string) {
	require.NoError(t, os.RemoveAll(fixture))
	n := nodetest.Start(t, onDisk(fixture))
	conn := n.Dial()
	playFixture(n.Clock, func(command msg.Command) {
		require.NotEqual(t, byte('-'), conn.Do(command...).Kind, fmt.Sprint(command))
	})
	for _, key := range fixtureKeys {
		conn.Do(strings.Fields(key.write)...)
	}
	require.NoError(t, checker.AwaitSweeps(t.Context(), goredis.Client(n)))
	for range 2 {
		conn.Do("FTIMELINE", "bob") // so that an inbox is saved
	}
	n.Stop()
	// After a clean stop the logs hold nothing that the tables lack.
	logs, err := filepath.Glob(filepath.Join(fixture, "*.log"))
	require.NoError(t, err)
	for _, path := range append(logs, filepath.Join(fixture, "LOCK")) {
		require.NoError(t, os.Remove(path))
	}
}
