//go:build clients

package clients_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/node"
	"feedline/server/nodetest"
)

const (
	relayExample = examples + "postgresql/"
	outboxEmpty  = "NOT EXISTS (SELECT FROM outbox)"
)

func TestPostgreSQLRelay(t *testing.T) {
	server := startPostgres(t)
	for name, test := range map[string]func(*app){
		"killed halfway through a load that races writes": killedHalfway,
		"a transaction that commits late":                 lateCommit,
		"a batch that arrives after its relay's death":    lateBatch,
		"rows that Feedline refuses":                      refusedRows,
		"a body larger than any request":                  hugeBody,
		"a post whose author changes":                     changedAuthor,
		"erasure":                                         erasure,
		"rebuilding":                                      rebuilding,
	} {
		t.Run(name, func(t *testing.T) {
			url := server.newDatabase(t)
			a := &app{session: connect(t, url), url: url, node: startFeedline(t)}
			a.runFile(relayExample + "tables.sql")
			test(a)
		})
	}
}

func killedHalfway(a *app) {
	a.runFile("testdata/community.sql")
	stopTraffic := a.startTraffic()
	a.awaitWrites(20)
	a.runFile(relayExample + "outbox.sql")
	a.query("CALL load_feedline()")

	// A lock stops the relay at the worst moment: Feedline has a batch, and the outbox has it still.
	holder := connect(a.t, a.url)
	post := holder.query("BEGIN; SELECT key FROM outbox WHERE id = (SELECT min(id) FROM outbox WHERE kind = 'post' AND id > 2000) FOR UPDATE")[0]
	relay := a.startRelay(a.node.Addr())
	const waiting = " FROM pg_stat_activity WHERE application_name = 'relay' AND wait_event_type = 'Lock'"
	a.await("EXISTS (SELECT" + waiting + ")")
	kill(a.t, relay)
	a.query("SELECT pg_terminate_backend(pid, 60000)" + waiting)
	holder.query("ROLLBACK")
	require.True(a.t, a.holds("count(*) > 1000 AND count(*) FILTER (WHERE id < 1000) = 0 FROM outbox"))
	require.NotEqual(a.t, "unknown", a.node.Dial().Do("FEXPLAIN", "1", post).Items[0].Text)

	for range 3 { // and at any moment, two at once
		first, second := a.startRelay(a.node.Addr()), a.startRelay(a.node.Addr())
		a.awaitWrites(150)
		kill(a.t, first)
		kill(a.t, second)
	}
	a.startRelay(a.node.Addr())
	a.awaitWrites(150)
	stopTraffic()
	require.Greater(a.t, a.compareTimelines(), 10_000)
}

func lateCommit(a *app) {
	a.startSmall()
	a.startRelay(a.node.Addr())
	slow := connect(a.t, a.url)
	slow.query("BEGIN; INSERT INTO posts (author, body) VALUES (2, 'begun first')")
	a.query("INSERT INTO posts (author, body) VALUES (2, 'committed first'); UPDATE posts SET body = 'edited first' WHERE id = 1")
	require.Equal(a.t, 2, a.compareTimelines())
	slow.query("UPDATE posts SET body = 'edited last, by the older transaction' WHERE id = 1; COMMIT")
	require.Equal(a.t, 3, a.compareTimelines())
}

func lateBatch(a *app) {
	a.startSmall()
	address, held, release := holdFirstTransaction(a.t, a.node.Addr())
	dead := a.startRelay(address)
	<-held // it has read that 1 follows 2
	kill(a.t, dead)
	a.query("DELETE FROM follows")
	a.startRelay(a.node.Addr())
	a.await(outboxEmpty)
	release()
	require.Zero(a.t, a.compareTimelines())
}

func refusedRows(a *app) {
	a.startSmall()
	a.query(`INSERT INTO posts (author, body, created_at) VALUES
		(2, repeat('x', 1024 * 1024 + 1), now()), (2, 'too early', 'epoch'), (2, 'too late', now() + interval '1 day'), (2, 'never', 'infinity');
		INSERT INTO posts (author, body) SELECT 1, repeat('x', 1024 * 1024) FROM generate_series(1, 12); -- too much for one transaction
		INSERT INTO posts (author, body) VALUES (2, 'behind them')`)
	a.startRelay(a.node.Addr())
	a.await("array_agg(key ORDER BY key) = '{2,3,4,5}' AND bool_and(error IS NOT NULL) FROM outbox")
	require.Contains(a.t, a.query("SELECT error FROM outbox WHERE key = 4")[0], "5 minutes ahead")
	require.Len(a.t, a.timeline("1"), 2)
	require.Len(a.t, a.node.Dial().Do("FPOSTS", "1", "IDS").Items[2].Items, 12)

	a.query("UPDATE posts SET body = 'mended', created_at = now() WHERE id IN (2, 3); DELETE FROM posts WHERE id IN (4, 5); UPDATE outbox SET due = now()")
	require.Equal(a.t, 4, a.compareTimelines())
}

func hugeBody(a *app) {
	a.startSmall()
	a.query("INSERT INTO posts (author, body) VALUES (2, repeat('x', 65 * 1024 * 1024)), (2, 'behind it')")
	relay := a.startRelay(a.node.Addr())
	a.await("array_agg(key) = '{2}' AND bool_and(error IS NOT NULL) FROM outbox")
	require.Len(a.t, a.timeline("1"), 2)
	kill(a.t, relay)
}

func changedAuthor(a *app) {
	a.startSmall()
	a.startRelay(a.node.Addr())
	require.Equal(a.t, 1, a.compareTimelines())
	a.query("UPDATE posts SET author = 1")
	require.True(a.t, a.holds("EXISTS (SELECT FROM outbox)"), "the two differ, and nothing tells of it")
	a.await("EXISTS (SELECT FROM outbox WHERE error IS NOT NULL)")
	a.query("INSERT INTO posts (author, body) SELECT author, body FROM posts; DELETE FROM posts WHERE id = 1; UPDATE outbox SET due = now()")
	require.Zero(a.t, a.compareTimelines())
}

func erasure(a *app) {
	a.startSmall()
	a.query("INSERT INTO follows VALUES (2, 1); INSERT INTO posts (author, body) VALUES (1, 'stays')")
	relay := a.startRelay(a.node.Addr())
	require.Equal(a.t, 2, a.compareTimelines())
	c := a.node.Dial()
	c.Expect("FREACT 2 2 like", ":1") // which only Feedline knows of
	kill(a.t, relay)

	a.query("INSERT INTO posts (author, body) VALUES (2, 'not yet delivered'); DELETE FROM users WHERE id = 2")
	a.startRelay(a.node.Addr())
	require.Zero(a.t, a.compareTimelines())
	require.Empty(a.t, a.timeline("2"))
	require.Empty(a.t, c.Do("FPOSTS", "2").Items[2].Items)
	require.Empty(a.t, c.Do("FREACTORS", "2", "like").Items[1].Items)
}

func rebuilding(a *app) {
	a.runFile("testdata/community.sql")
	a.runFile(relayExample + "outbox.sql")
	a.query("CALL load_feedline()")
	stopTraffic := a.startTraffic()
	relay := a.startRelay(a.node.Addr())
	a.await("NOT EXISTS (SELECT FROM outbox WHERE id < 3000)")
	a.node.Stop()
	require.Error(a.t, relay.Wait())
	require.True(a.t, a.holds("NOT EXISTS (SELECT FROM outbox WHERE error IS NOT NULL)"), "an outage is no row's fault")

	a.node = startFeedline(a.t)
	a.startRelay(a.node.Addr())
	a.awaitWrites(50)
	a.query("CALL load_feedline()")
	a.awaitWrites(150)
	stopTraffic()
	require.Greater(a.t, a.compareTimelines(), 10_000)
}

// app is a database with the example's tables, and a Feedline beside it.
type app struct {
	*session
	url  string
	node *nodetest.Node
}

func startFeedline(t *testing.T) *nodetest.Node {
	return nodetest.Start(t, func(o *node.Options) { o.Now = time.Now })
}

// startSmall leaves in the outbox that user 1 follows user 2, who has written post 1.
func (a *app) startSmall() {
	a.runFile(relayExample + "outbox.sql")
	a.query("INSERT INTO users (name) VALUES ('ann'), ('bob'); INSERT INTO follows VALUES (1, 2); INSERT INTO posts (author, body) VALUES (2, 'hello')")
}

func (a *app) startRelay(address string) *exec.Cmd {
	log := &nodetest.Log{}
	relay := program(a.t, "node", relayExample+"relay.js")
	relay.Env, relay.Stderr = append(os.Environ(), "DATABASE_URL="+a.url, "REDIS_URL=redis://"+address), log
	require.NoError(a.t, relay.Start())
	a.t.Cleanup(func() {
		if _ = relay.Wait(); a.t.Failed() { // the end of the test's context kills it
			a.t.Logf("a relay said: %s", log)
		}
	})
	return relay
}

func kill(t *testing.T, cmd *exec.Cmd) {
	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())
	require.False(t, cmd.ProcessState.Exited(), "it had ended by itself")
}

func (a *app) startTraffic() (stop func()) {
	writers := []*session{connect(a.t, a.url), connect(a.t, a.url), connect(a.t, a.url)}
	for i, writer := range writers {
		writer.send(fmt.Sprintf("CALL traffic(0.%d)", i))
	}
	return func() {
		a.query("INSERT INTO traffic_ends DEFAULT VALUES")
		for _, writer := range writers {
			writer.rows()
		}
	}
}

func (a *app) awaitWrites(count int) {
	a.await(fmt.Sprintf("last_value >= %s + %d FROM traffic_writes", a.query("SELECT last_value FROM traffic_writes")[0], count))
}

// compareTimelines waits for the relay, checks every timeline against the plain query, and returns the number of entries.
func (a *app) compareTimelines() (entries int) {
	a.t.Helper()
	a.await(outboxEmpty)
	for _, user := range a.query("SELECT generate_series(1, last_value) FROM users_id_seq") { // the deleted too
		want := a.query(`SELECT p.id, author, (extract(epoch FROM created_at) * 1000)::bigint, body, edited_at IS NOT NULL
			FROM posts p JOIN follows ON followed = author WHERE follower = ` + user + " ORDER BY created_at DESC, p.id::text")
		require.Equal(a.t, want, a.timeline(user), "the timeline of %s", user)
		entries += len(want)
	}
	return entries
}

// timeline has rows like the plain query's. Posts of one millisecond are in order of arrival, so it sorts those by id.
func (a *app) timeline(user string) (rows []string) {
	c := a.node.Dial()
	var entries []nodetest.Reply
	for read := []string{"FTIMELINE", user, "COUNT", "200"}; ; {
		page := c.Do(read...).Items
		if entries = append(entries, page[2].Items...); page[0].String() == "nil" {
			break
		}
		read = append(read[:4], "BEFORE", page[0].Text)
	}
	newestFirst := func(x, y nodetest.Reply) int { return cmp.Compare(y.Items[2].Int(), x.Items[2].Int()) }
	require.True(a.t, slices.IsSortedFunc(entries, newestFirst))
	slices.SortFunc(entries, func(x, y nodetest.Reply) int {
		return cmp.Or(newestFirst(x, y), strings.Compare(x.Items[0].Text, y.Items[0].Text))
	})
	for _, entry := range entries {
		f := entry.Items
		rows = append(rows, fmt.Sprintf("%s|%s|%d|%s|%.1s", f[0].Text, f[1].Text, f[2].Int(), f[3].Text, fmt.Sprint(len(f[4].Items) > 0)))
	}
	return rows
}

// holdFirstTransaction passes one connection on to a node, up to its first MULTI. Release sends that transaction, and waits until it has run.
func holdFirstTransaction(t *testing.T, target string) (address string, held <-chan struct{}, release func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	upstream, err := net.Dial("tcp", target)
	require.NoError(t, err)
	t.Cleanup(func() { _ = upstream.Close() })
	var pending []byte
	holding, answered := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(holding)
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer close(answered)
			defer client.Close()
			_, _ = io.Copy(client, upstream)
			_, _ = io.Copy(io.Discard, upstream)
		}()
		for chunk := make([]byte, 1<<16); err == nil && !bytes.Contains(pending, []byte("EXEC")); {
			var n int
			n, err = client.Read(chunk)
			if pending = append(pending, chunk[:n]...); !bytes.Contains(pending, []byte("MULTI")) {
				_, _ = upstream.Write(pending)
				pending = nil
			}
		}
	}()
	return listener.Addr().String(), holding, func() {
		require.Contains(t, string(pending), "FFOLLOW")
		_, err := upstream.Write(append(pending, nodetest.Encode("QUIT")...))
		require.NoError(t, err)
		<-answered
	}
}
