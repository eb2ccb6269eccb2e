package clustertest

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace/keyspacetest"
	"feedline/persist"
	"feedline/server/model/checker"
	"feedline/server/nodetest"
)

// requireSameData stops the nodes, and compares their stores key by key.
func (c *cluster) requireSameData() {
	nodes := c.up()
	for _, m := range nodes {
		m.catchUp() // a node that is behind may not know of a sweep yet
		require.NoError(c.t, checker.AwaitSweeps(c.t.Context(), m.client))
	}
	for _, m := range nodes {
		m.catchUp()
	}
	var first map[string]string
	for _, m := range nodes {
		m.Stop()
		data := readData(c.t, m.Dir)
		if first == nil {
			first = data
		}
		for key, value := range data {
			require.True(c.t, first[key] == value, "nodes %s and %s differ at the key %q", nodes[0].name, m.name, key)
		}
		require.Equal(c.t, len(first), len(data), "keys on nodes %s and %s", nodes[0].name, m.name)
	}
}

// localSpaces start the keys that each node keeps for itself: saved inboxes and purges owed.
const localSpaces = "WG"

func readData(t *testing.T, dir string) map[string]string {
	store, err := persist.Open(persist.Options{Dir: dir, MemoryBytes: 8 << 20})
	require.NoError(t, err)
	defer store.Close()
	data := keyspacetest.Replayed(t, store, nil)
	maps.DeleteFunc(data, func(key, _ string) bool { return strings.ContainsAny(key[:1], localSpaces) })
	require.NotEmpty(t, data)
	return data
}

// holdsText reports whether any file under dir contains text.
func holdsText(dir, text string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // files come and go meanwhile
		content, _ := os.ReadFile(path)
		found = found || bytes.Contains(content, []byte(text))
		return nil
	})
	return found
}

func TestErasedTextLeavesEveryNodesFiles(t *testing.T) {
	const secret = "Qz8#kW2@vN5!xJ7&hB3" // nothing in it repeats, so compression leaves it whole
	c := startCluster(t, patient)
	leader, follower, absent := c.roles()
	require.Equal(t, "1", follower.do("FPUBLISH", "ann", secret, "ID", "1").String())
	require.Equal(t, "2", follower.do("FPUBLISH", "bob", "kept", "ID", "2").String())
	for _, m := range c.nodes {
		m.catchUp()
		require.True(t, holdsText(m.Dir, secret))
	}
	c.kill(absent)
	require.Equal(t, "+OK", follower.do("FERASE", "ann").String())
	for _, m := range []*member{leader, follower} {
		m.catchUp()
		require.NoError(t, checker.AwaitSweeps(t.Context(), m.client))
		require.False(t, holdsText(m.Dir, secret), "node %s", m.name)
		require.NotContains(t, m.Log(), "restored the leader's snapshot")
	}
	c.restart(absent)
	eventually(t, "the absent node has purged", func() bool { return !holdsText(absent.Dir, secret) })
	require.Regexp(t, `^\[nil \[2 bob :\d+ kept \[\]\]\]$`, absent.do("FGET", "1", "2").String())
}

func TestEveryNodeTakesEveryCommand(t *testing.T) {
	c := startCluster(t, patient)
	leader, first, second := c.roles()
	subscribers := map[*member]*nodetest.Conn{}
	for _, m := range c.nodes {
		subscribers[m] = m.Dial()
		subscribers[m].Expect("SUBSCRIBE news", "[subscribe news :1]")
	}
	require.Equal(t, ":1", first.do("FFOLLOW", "bob", "ann").String())
	for _, m := range c.nodes {
		m.catchUp()
		subscribers[m].Expect("SUBSCRIBE timeline:bob", "[subscribe timeline:bob :2]")
	}
	everyoneHears := func(message string) {
		for _, subscriber := range subscribers {
			require.Equal(t, "[message "+message+"]", subscriber.Receive().String())
		}
	}

	for i, m := range []*member{leader, first, second} {
		conn, id := m.Dial(), fmt.Sprint("p", i)
		conn.Expect("FPUBLISH ann hello ID "+id, id)
		require.Equal(t, "["+id+"]", conn.Do("FTIMELINE", "bob", "IDS", "COUNT", "1").Items[2].String(), "its own write")
		everyoneHears("timeline:bob post " + id)
		conn.Expect("PUBLISH news "+m.name, ":1")
		everyoneHears("news " + m.name)

		conn.Expect("WATCH count", "+OK")
		conn.Expect("MULTI", "+OK")
		for _, command := range []string{"INCR count", "GET count", "PUBLISH news inside", "FREACT bob " + id + " like"} {
			conn.Expect(command, "+QUEUED")
		}
		conn.Expect("EXEC", fmt.Sprintf("[:%d %[1]d :1 :1]", i+1))
		everyoneHears("news inside")
	}

	watcher := first.Dial()
	watcher.Expect("WATCH count", "+OK")
	second.do("INCR", "count")
	watcher.Expect("MULTI", "+OK")
	watcher.Expect("SET count 0", "+QUEUED")
	watcher.Expect("EXEC", "nil")

	large := strings.Repeat("0123456789", 300_000) // travels in pieces; the comparison at the end covers it
	require.Equal(t, "+OK", first.do("SET", "count", large).String())

	cursor := second.do("FTIMELINE", "bob", "IDS", "COUNT", "1").Items[0].Text
	require.Equal(t, "[p1 p0]", first.do("FTIMELINE", "bob", "IDS", "BEFORE", cursor).Items[2].String())

	require.Equal(t, "+OK", first.do("SET", "brief", "1", "PX", "50").String())
	for _, m := range c.nodes {
		m.catchUp()
		eventually(t, "the leader has reaped the key", func() bool { return m.do("DBSIZE").Int() == 1 })
	}
	c.requireSameData()
}
