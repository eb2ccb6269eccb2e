package clustertest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/require"

	"feedline/server/model/checker"
	"feedline/server/model/msg"
	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

var firstRelease = flag.String("first-release", "", "replace testdata/released with what this program writes; `make migration-fixtures` does this")

// releasedCluster is what is known of three folders that the first release wrote. Member a has applied
// the whole log. The others were stopped before the last writes, and must replay them.
type releasedCluster struct {
	Addresses map[string]string
	Answers   map[string]string // a's, by read
}

// releasedWrites are those that b and c miss.
var releasedWrites = map[string]func() []string{
	"plain": func() []string {
		return slices.Concat(numbered(70, "FREACT fan# first like"), numbered(70, "FNOTIFY busy fan# like 0"),
			numbered(1000, "FNOTIFY busy ann follow #"), // the oldest group goes, although another verb has more
			[]string{"FFOLLOW bob star", "FFOLLOW ann star", "FDEL first", "FPUBLISH star after"})
	},
	// The first release stored a job for this erasure, which took a sequence number. It is now done at once.
	"erasure": func() []string {
		return slices.Concat(numbered(40, "FREACT ann first kind#"), []string{"FERASE ann", "FPUBLISH star after"})
	},
}

// releasedReads pick from replies what has the same form in both releases.
var releasedReads = map[string]func(*member) string{
	"posts":  func(m *member) string { return m.do("FPOSTS", "star", "IDS").Items[2].String() },
	"counts": func(m *member) string { return m.do("FCOUNTS", "first").String() },
	"oldest group": func(m *member) (oldest string) {
		for _, group := range m.do("FNOTIFICATIONS", "busy", "COUNT", "1000").Items[2].Items {
			oldest = group.Items[0].Text + " " + group.Items[1].Text
		}
		return oldest
	},
}

func numbered(n int, line string) (lines []string) {
	for i := range n {
		lines = append(lines, strings.ReplaceAll(line, "#", fmt.Sprint(i)))
	}
	return lines
}

func TestMembersOfTheFirstReleaseEndAlike(t *testing.T) {
	for name := range releasedWrites {
		t.Run(name, func(t *testing.T) {
			c, fixture := newCluster(t, patient), filepath.Join("testdata", "released", name)
			members := []*member{c.plan("a"), c.plan("b"), c.plan("c")}
			if *firstRelease != "" {
				writeReleased(c, members, fixture, releasedWrites[name]())
				return
			}
			var released releasedCluster
			data, err := os.ReadFile(filepath.Join(fixture, "cluster.json"))
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(data, &released))
			start := func(m *member) {
				dir := t.TempDir()
				require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(fixture, m.name))))
				if name == "plain" && m.name == "c" {
					receiveSnapshot(t, dir, filepath.Join(fixture, "a"), members)
				}
				readdress(t, dir, released.Addresses, members)
				c.spawn(m, "--cluster", memberList(members...), "--dir", dir)
			}
			// b and c have the whole log but have not applied it, and one of them leads before a is back.
			start(members[1])
			start(members[2])
			eventually(t, "b has heard from a leader", func() bool {
				reply := members[1].Dial().Do("GET", "key")
				return reply.Kind != '-' || strings.Contains(reply.Text, "choosing whose replay")
			})
			start(members[0])
			c.awaitLive()

			for _, m := range members {
				for what, read := range releasedReads {
					require.Equal(t, released.Answers[what], read(m), "%s on %s", what, m.name)
				}
			}
			id := members[2].do("FPUBLISH", "star", "new").Text
			for _, m := range members {
				m.catchUp()
				require.NoError(t, checker.AwaitSweeps(t.Context(), m.client))
				require.Contains(t, m.do("FPOSTS", "star", "IDS").String(), id)
				for _, read := range []string{"FPOSTS star", "FFOLLOWERS star", "FNOTIFICATIONS busy"} {
					want, got := members[0].do(strings.Fields(read)...).Items, m.do(strings.Fields(read)...).Items
					require.Equal(t, want[len(want)-1].String(), got[len(got)-1].String(), "%s on %s", read, m.name) // cursors hold the time
				}
				require.Equal(t, name == "erasure" && m.name != "a", strings.Contains(m.Log(), "restored the leader's snapshot"), m.name)
			}
		})
	}
}

// changeLog edits a member's Raft log as plain Pebble, which leaves its format as it is.
func changeLog(t *testing.T, dir string, change func(db *pebble.DB, it *pebble.Iterator)) {
	db, err := pebble.Open(filepath.Join(dir, "raft", "log"), &pebble.Options{Logger: quiet{pebble.DefaultLogger}})
	require.NoError(t, err)
	it, err := db.NewIter(nil)
	require.NoError(t, err)
	change(db, it)
	require.NoError(t, it.Close())
	require.NoError(t, db.Flush())
	require.NoError(t, db.Close())
}

type quiet struct{ pebble.Logger }

func (quiet) Infof(string, ...any) {}

// readdress gives the members in a log this test's ports, which have as many digits.
func readdress(t *testing.T, dir string, old map[string]string, members []*member) {
	var pairs []string
	for _, m := range members {
		require.Len(t, m.proxy.address(), len(old[m.name]))
		pairs = append(pairs, old[m.name], m.proxy.address())
	}
	replacer := strings.NewReplacer(pairs...)
	changeLog(t, dir, func(db *pebble.DB, it *pebble.Iterator) {
		for it.First(); it.Valid(); it.Next() {
			require.NoError(t, db.Set(it.Key(), []byte(replacer.Replace(string(it.Value()))), pebble.NoSync))
		}
	})
}

// receiveSnapshot leaves a folder as if its node had stopped between receiving another's data and restoring it.
func receiveSnapshot(t *testing.T, dir, from string, members []*member) {
	require.NoError(t, os.CopyFS(filepath.Join(dir, "raft", "received"), os.DirFS(from)))
	meta := raft.SnapshotMeta{Version: raft.SnapshotVersionMax, ConfigurationIndex: 1}
	for _, m := range members {
		meta.Configuration.Servers = append(meta.Configuration.Servers, raft.Server{ID: raft.ServerID(m.name), Address: raft.ServerAddress(m.proxy.address())})
	}
	changeLog(t, dir, func(db *pebble.DB, it *pebble.Iterator) {
		require.True(t, it.SeekLT([]byte{'e' + 1}))
		meta.Index, meta.Term = binary.BigEndian.Uint64(it.Key()[1:]), binary.BigEndian.Uint64(it.Value())
		record, err := json.Marshal(meta)
		require.NoError(t, err)
		require.NoError(t, db.Set([]byte("sSnapshot"), record, pebble.NoSync))
		require.NoError(t, db.DeleteRange([]byte{'e'}, it.Key(), pebble.NoSync))
	})
}

// writeReleased gives b and c their folders from before some writes, with the entries that a logged since.
func writeReleased(c *cluster, members []*member, fixture string, writes []string) {
	t, a := c.t, members[0]
	released := releasedCluster{map[string]string{}, map[string]string{}}
	require.NoError(t, os.RemoveAll(fixture))
	keep := func(m *member) {
		require.NoError(t, os.CopyFS(filepath.Join(fixture, m.name), os.DirFS(m.Dir)))
	}
	for _, m := range members {
		m.Process = nodetest.Spawn(t)
		m.Program, m.Dir, released.Addresses[m.name] = *firstRelease, t.TempDir(), m.proxy.address()
		c.restart(m, "--node", m.name, "--cluster", memberList(members...), patient)
		m.client, c.nodes = goredis.Client(m), append(c.nodes, m)
	}
	a.insist("first", "FPUBLISH", "star", "hello", "ID", "first")
	for _, m := range members[1:] {
		m.catchUp()
		m.Stop()
		keep(m)
		c.restart(m)
		m.catchUp()
	}
	a.catchUp()
	var commands []msg.Command
	for _, write := range writes {
		commands = append(commands, strings.Fields(write))
	}
	for _, reply := range checker.SendAll(t.Context(), a.client.TxPipeline(), commands) {
		require.Empty(t, reply.Code())
	}
	c.kill(members[1]) // at once, since the end of an erasure would cut the log
	c.kill(members[2])
	for what, read := range releasedReads {
		released.Answers[what] = read(a)
	}
	a.Stop()
	keep(a)

	changeLog(t, a.Dir, func(_ *pebble.DB, from *pebble.Iterator) {
		for _, m := range members[1:] {
			changeLog(t, filepath.Join(fixture, m.name), func(db *pebble.DB, _ *pebble.Iterator) {
				for from.First(); from.Valid(); from.Next() {
					if from.Key()[0] == 'e' || bytes.Equal(from.Key(), []byte("sCurrentTerm")) {
						require.NoError(t, db.Set(from.Key(), from.Value(), pebble.NoSync))
					}
				}
			})
		}
	})
	data, err := json.MarshalIndent(released, "", "  ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(fixture, "cluster.json"), data, 0o600))
}
