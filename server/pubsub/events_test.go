package pubsub_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestKeyspaceNotifications(t *testing.T) {
	n := nodetest.Start(t)
	c, listener := n.Dial(), n.Dial()
	listener.Do("PSUBSCRIBE", "__key*")
	nodetest.Script(t, c, `
		SET unheard 1 -> +OK
		CONFIG SET notify-keyspace-events Exg -> +OK
		CONFIG GET notify-keyspace-events -> [notify-keyspace-events gxE]
		SETEX k 1 v -> +OK`)
	n.Clock.Advance(2 * time.Second)
	nodetest.ExpectNext(t, listener, "[pmessage __key* __keyevent@0__:expire k]", "[pmessage __key* __keyevent@0__:expired k]")
}

func TestShardChannelsAreApartFromOthers(t *testing.T) {
	n := nodetest.Start(t)
	c, listener := n.Dial(), n.Dial()
	listener.Expect("SSUBSCRIBE a", "[ssubscribe a :1]")
	c.Expect("PUBLISH a plain", ":0")
	c.Expect("SPUBLISH a sharded", ":1")
	nodetest.ExpectNext(t, listener, "[smessage a sharded]")
}

func TestMonitorShowsCommandsButNoSecrets(t *testing.T) {
	n := nodetest.Start(t, nodetest.WithPassword)
	c, monitor := n.Dial(), n.Dial()
	monitor.Expect("AUTH sesame", "+OK")
	monitor.Expect("MONITOR", "+OK")
	c.Expect("AUTH sesame", "+OK")
	c.Do("CONFIG", "GET", "dir")
	c.Do("SET", "k", "a\"\n\xff")
	c.Do("ECHO", strings.Repeat("x", 1<<20))
	for _, want := range []string{`"AUTH" "(redacted)"`, `"SET" "k" "a\"\n\xff"`, `"ECHO" "` + strings.Repeat("x", 16<<10-5) + `"...`} {
		_, got, _ := strings.Cut(monitor.Receive().Text, "] ")
		require.Equal(t, want, got)
	}
}

func TestAMutedClientStillGetsPushes(t *testing.T) {
	n := nodetest.Start(t)
	c := nodetest.TrackingClient(n, "")
	c.SendRaw("CLIENT REPLY SKIP\r\nINCR n\r\nINCR n\r\nGET k\r\nCLIENT REPLY OFF\r\nINCR n\r\n")
	nodetest.ExpectNext(t, c, ":2")
	require.True(t, c.Receive().Null)
	n.Dial().Expect("SET k v", "+OK")
	nodetest.ExpectNext(t, c, ">[invalidate [k]]")
	c.Expect("CLIENT REPLY ON", "+OK")
	c.Expect("INCR n", ":4")
}
