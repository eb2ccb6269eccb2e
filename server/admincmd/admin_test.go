package admincmd_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/node"
	"feedline/server/nodetest"
)

func TestClientNamesAndLists(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	c.Expect("CLIENT ID", ":1")
	c.Expect("CLIENT GETNAME", "nil")
	c.Expect("CLIENT SETNAME web", "+OK")
	c.Expect("CLIENT GETNAME", "web")
	require.Contains(t, c.Do("CLIENT", "SETNAME", "a\nb").Text, "cannot contain spaces")
	require.Contains(t, c.Do("CLIENT", "SETNAME", strings.Repeat("n", 1025)).Text, "longer than 1024")
	c.Expect("CLIENT SETINFO lib-name raw", "+OK")
	c.Expect("CLIENT SETINFO colour red", "-ERR Unrecognized option 'colour'")
	c.Expect("CLIENT NOPE", "-ERR unknown subcommand 'NOPE'. Try CLIENT HELP.")
	c.Expect("CLIENT", "-ERR wrong number of arguments for 'client' command")
	c.Expect("CLIENT SETNAME", "-ERR wrong number of arguments for 'client|setname' command")
	require.Contains(t, c.Do("CLIENT", "HELP").String(), "CLIENT SETNAME name")
	c.Do("SELECT", "3")
	require.Regexp(t, `^id=1 addr=`+c.LocalAddr().String()+` .* name=web .* db=3 .* lib-name=raw lib-ver=\n$`, c.Do("CLIENT", "INFO").Text)

	n.Dial().Do("SUBSCRIBE", "news")
	require.Regexp(t, `^id=1 .*\nid=2 .*\n$`, c.Do("CLIENT", "LIST").Text)
	require.Regexp(t, `^id=2 .*flags=P .* sub=1 .*cmd=subscribe .*\n$`, c.Do("CLIENT", "LIST", "TYPE", "pubsub").Text)
	require.Regexp(t, `^id=2 .*\n$`, c.Do("CLIENT", "LIST", "ID", "2", "9").Text)

	c.Expect("RESET", "+RESET")
	require.Regexp(t, ` name= .* db=0 `, c.Do("CLIENT", "INFO").Text)
}

func TestClientKill(t *testing.T) {
	n := nodetest.Start(t)
	c, byID, byAddress, subscriber := n.Dial(), n.Dial(), n.Dial(), n.Dial()
	byAddress.Do("PING")
	subscriber.Do("SUBSCRIBE", "news")
	c.Expect("CLIENT KILL ID "+byID.Do("CLIENT", "ID").Text, ":1")
	c.Expect("CLIENT KILL "+byAddress.LocalAddr().String(), "+OK")
	c.Expect("CLIENT KILL TYPE pubsub", ":1")
	for _, killed := range []*nodetest.Conn{byID, byAddress, subscriber} {
		killed.ExpectClosed()
	}
	c.Expect("CLIENT KILL nowhere", "-ERR No such client")
	c.Expect("CLIENT KILL ID 1 TYPE", "-ERR syntax error")
	c.Expect("CLIENT KILL USER default", ":0")
	c.Expect("CLIENT KILL TYPE normal SKIPME no", ":1")
	c.ExpectClosed()
}

func TestConfig(t *testing.T) {
	n := nodetest.Start(t, nodetest.WithPassword, func(o *node.Options) { o.MaxMemory = 512 << 20 })
	c := n.Dial()
	c.Expect("AUTH sesame", "+OK")
	c.Expect("CONFIG GET *-THRESHOLD databases", "[celebrity-threshold 5000 databases 16 queue-threshold 500]")
	c.Expect("CONFIG SET queue-threshold 7 celebrity-threshold 9 maxmemory 1gb", "+OK")
	c.Expect("CONFIG GET *-threshold maxmemory", "[celebrity-threshold 9 maxmemory 1073741824 queue-threshold 7]")
	require.EqualValues(t, 1<<30, nodetest.InfoNumber(t, c, "maxmemory"))

	for setting, reason := range map[string]string{
		"celebrity-threshold -1": "must be between 0 and",
		"maxmemory lots":         "not a size",
		"maxmemory 1mb":          "at least 32 MiB",
		"maxmemory 128mb":        "needs a restart",
		"dir elsewhere":          "immutable",
		"colour red":             "Unknown option",
		"queue-threshold 2":      "duplicate",
		"maxmemory":              "syntax error",
	} {
		require.Contains(t, c.Do(strings.Fields("CONFIG SET queue-threshold 1 "+setting)...).String(), reason)
	}
	queue, celebrity := n.Engine.Feeds.Thresholds()
	require.Equal(t, []int{7, 9}, []int{queue, celebrity})
	require.NotContains(t, c.Do("CONFIG", "GET", "*").String()+c.Do("INFO", "all").Text, "sesame")
}

func TestInfo(t *testing.T) {
	c := nodetest.Start(t).Dial()
	c.Do("PING")
	c.Do("SELECT", "99")
	require.EqualValues(t, 2, nodetest.InfoNumber(t, c, "total_commands_processed"))
	require.EqualValues(t, 1, nodetest.InfoNumber(t, c, "connected_clients"))
	require.Positive(t, nodetest.InfoNumber(t, c, "used_memory"))
	for _, field := range []string{"loading", "blocked_clients", "active_readers", "queue_depth", "sweep_backlog"} {
		require.Zero(t, nodetest.InfoNumber(t, c, field))
	}
	require.NotContains(t, c.Do("INFO").Text, "cmdstat_")
	require.Regexp(t, `cmdstat_select:calls=1,.*failed_calls=1\r`, c.Do("INFO", "ALL").Text)
	require.Regexp(t, `^# Replication\r\nrole:master\r\nconnected_slaves:0\r\n\r\n# Latencystats\r\n`,
		c.Do("INFO", "latencystats", "replication").Text)
	require.Empty(t, c.Do("INFO", "nothing").Text)
}

func TestTimeAndRole(t *testing.T) {
	n := nodetest.Start(t)
	n.Clock.Set(time.UnixMilli(1_800_000_000_123))
	c := n.Dial()
	c.Expect("TIME", "[1800000000 123000]")
	c.Expect("ROLE", "[master :0 []]")
	c.Expect("CLUSTER SLOTS", "-ERR This instance has cluster support disabled")
}

func TestMetricsAndHealth(t *testing.T) {
	port := nodetest.FreePort(t)
	n := nodetest.Start(t, func(o *node.Options) { o.MetricsPort = port })
	get := func(path string) string {
		response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", port, path))
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return fmt.Sprint(response.StatusCode, " ", string(body))
	}
	n.Dial().Do("PING")
	metrics := get("/metrics")
	for _, line := range []string{
		`feedline_command_duration_seconds_count{command="ping"} 1`,
		`feedline_command_duration_seconds_bucket{command="ping",le="+Inf"} 1`,
		"feedline_commands_processed_total 1", "feedline_connected_clients 1", "feedline_active_readers 0",
	} {
		require.Contains(t, metrics, "\n"+line+"\n")
	}
	require.Equal(t, "200 ok\n", get("/healthz"))
	n.Server.Abort()
	require.Equal(t, "503 shutting down\n", get("/healthz"))
}

func TestConnectionCommands(t *testing.T) {
	c := nodetest.Start(t).Dial()
	c.Expect("PING", "+PONG")
	c.Expect("pInG hi", "hi")
	c.Expect("PING a b", "-ERR wrong number of arguments for 'ping' command")
	c.Expect("ECHO", "-ERR wrong number of arguments for 'echo' command")
	c.Expect("SELECT 15", "+OK")
	c.Expect("SELECT 16", "-ERR DB index is out of range")
	c.Expect("SELECT 01", "-ERR value is not an integer or out of range")
	c.Expect("GEOADD a b", "-ERR unknown command 'GEOADD', with args beginning with: 'a' 'b' ")
	c.Expect("HELLO 4", "-NOPROTO unsupported protocol version")
	c.Expect("HELLO 3 SETNAME", "-ERR Syntax error in HELLO option 'SETNAME'")
	c.Expect("HELLO", "[server redis version 7.4.0 proto :2 id :1 mode standalone role master modules []]")
	c.Expect("HELLO 3", "%[server redis version 7.4.0 proto :3 id :1 mode standalone role master modules []]")
	c.Expect("QUIT", "+OK")
	c.ExpectClosed()
}
