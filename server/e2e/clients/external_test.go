//go:build clients

package clients_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

const examples = docs + "/examples/"

func TestNodeRedis(t *testing.T) {
	require.Equal(t, transcript, runExample(t, "", "node", examples+"node_redis.js"))
}

func TestIORedis(t *testing.T) {
	require.Equal(t, transcript, runExample(t, "", "node", examples+"io_redis.js"))
}

func TestRedisPy(t *testing.T) {
	for _, query := range []string{"", "?protocol=2", "?protocol=3"} {
		require.Equal(t, transcript, runExample(t, query, "python3", examples+"redis_py.py"))
	}
}

// redis-py sends all of a pipeline before it reads, and parses what the admin commands reply.
func TestRedisPyInDepth(t *testing.T) {
	for _, query := range []string{"?protocol=2", "?protocol=3"} {
		require.Equal(t, "40000 1 0 always True\n", runExample(t, query, "python3", "-c", `
import os, redis
r = redis.from_url(os.environ["REDIS_URL"], decode_responses=True)
pipeline = r.pipeline(transaction=False)
for _ in range(40000):
    pipeline.echo("x" * 1000)
count = len(pipeline.execute())
r.config_set("slowlog-log-slower-than", 0)
assert r.slowlog_get() and r.time() and r.role()
assert r.command()["ftimeline"]["first_key_pos"] == 1
print(count, len(r.client_list()), r.client_info()["db"], r.config_get("appendfsync")["appendfsync"], r.info("all")["used_memory"] > 0)
`))
	}
}

func TestDjangoCache(t *testing.T) {
	require.Equal(t, `get: {'name': 'Ann'}
add: False True
incr: 6 5
touch: True True False
many: {'a': 1, 'b': [2]}
delete: False True
clear: None ['p1']
`, runExample(t, "", "python3", examples+"django_cache.py"))
}

// tool prepares redis-cli or redis-benchmark.
func tool(t *testing.T, n *nodetest.Node, name, args string) *exec.Cmd {
	host, port, _ := strings.Cut(n.Addr(), ":")
	return program(t, name, append([]string{"-h", host, "-p", port}, strings.Fields(args)...)...)
}

// follow starts a program that never ends, and returns its lines as they come.
func follow(t *testing.T, cmd *exec.Cmd) (next func() string) {
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context kills it
	lines := bufio.NewScanner(stdout)
	return func() string {
		require.True(t, lines.Scan(), "the program ended")
		return lines.Text()
	}
}

func TestRedisCLI(t *testing.T) {
	n := nodetest.Start(t)
	cli := func(args, input string) string {
		cmd := tool(t, n, "redis-cli", args)
		cmd.Stdin = strings.NewReader(input)
		return output(t, cmd)
	}
	const keys = 5000
	load := nodetest.Encode("FFOLLOW", "bob", "ann")
	for i := range keys {
		load += nodetest.Encode("SET", fmt.Sprint("key:", i), "value")
	}
	require.Contains(t, cli("--pipe", load), "errors: 0, replies: "+strconv.Itoa(keys+1))
	require.Len(t, strings.Fields(cli("--scan", "")), keys)
	require.ElementsMatch(t, []string{"key:11", "key:12"}, strings.Fields(cli("--scan --pattern key:1[12]", "")))

	stat := follow(t, tool(t, n, "redis-cli", "--stat -i 0.001")) // into a pipe, it prints only full buffers
	_, _ = stat(), stat()                                         // the headings
	require.Regexp(t, `^5000 +[\d.]+[KMG] +\d+ +0 +\d+ \(\+0\) +\d+ *$`, stat())

	live := follow(t, tool(t, n, "redis-cli", "SUBSCRIBE timeline:bob"))
	require.Equal(t, []string{"subscribe", "timeline:bob", "1"}, []string{live(), live(), live()})
	require.Equal(t, "OK\nQUEUED\nQUEUED\np1\nvalue\n", cli("-3", "MULTI\nFPUBLISH ann hello ID p1\nGET key:1\nEXEC\n"))
	require.Equal(t, []string{"message", "timeline:bob", "post p1"}, []string{live(), live(), live()})
	require.Contains(t, cli("FTIMELINE bob", ""), "\np1\nann\n")
}

func TestRedisCLIHints(t *testing.T) {
	n := nodetest.Start(t)
	for typed, hint := range map[string]string{
		"FFOLLOW bob ": "feed [feed ...]",
		"FPUBLISH ann ": "body [ID id] [AT ms] [REPLYTO id] [QUOTE id] [TO feed [TO feed ...]] " +
			"[MENTION user [MENTION user ...]] [LABEL label [LABEL label ...]] " +
			"[ONLY|AUDIENCE public|followers|mentioned|AUDIENCE list name] " +
			"[REPLIES everyone|followers|mentioned|nobody] [EX seconds] [NOTIFY]",
	} {
		cmd := tool(t, n, "redis-cli", "--test_hint")
		cmd.Args = append(cmd.Args, typed)
		require.Equal(t, hint, strings.TrimSpace(output(t, cmd)))
	}
}

func TestRedisBenchmark(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	c.Do("FFOLLOW", "bob", "ann")
	for args, rows := range map[string]int{
		"-t ping,set,get,incr,hset,mset":                 7,
		"-P 16 -t set,get":                               2,
		"-r 100 FPUBLISH ann hello ID post:__rand_int__": 1,
		"-3 -P 16 FTIMELINE bob":                         1,
	} {
		report := output(t, tool(t, n, "redis-benchmark", "--csv -n 480 -c 10 "+args))
		require.Equal(t, 1+rows, strings.Count(report, "\n"), report)
	}
	c.Expect("GET counter:__rand_int__", "480")
	require.Contains(t, c.Do("INFO", "stats").Text, "total_commands_failed:0\r")
}

func TestRedisExporter(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	c.Expect("SET name Ann EX 100", "+OK")
	c.Expect("GET nothing", "nil")
	address, log := fmt.Sprint("127.0.0.1:", nodetest.FreePort(t)), &nodetest.Log{}
	exporter := program(t, "redis_exporter", "-redis.addr", n.Addr(), "-web.listen-address", address)
	exporter.Stderr = log
	require.NoError(t, exporter.Start())
	t.Cleanup(func() { _ = exporter.Wait() }) // the end of the test's context kills it

	var metrics []byte
	require.Eventually(t, func() bool {
		response, err := http.Get("http://" + address + "/metrics")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		metrics, err = io.ReadAll(response.Body)
		return err == nil
	}, nodetest.Patience, 10*time.Millisecond, "the exporter never answered: %s", log)
	require.Subset(t, strings.Split(string(metrics), "\n"), []string{
		`redis_up 1`, `redis_exporter_last_scrape_error{err=""} 0`, `redis_memory_max_bytes 2.68435456e+08`,
		`redis_db_keys_expiring{db="db0"} 1`, `redis_keyspace_misses_total 1`, `redis_commands_total{cmd="set"} 1`,
	})
	require.Contains(t, string(metrics), `redis_latency_percentiles_usec{cmd="get",quantile="99"}`)
	require.NotContains(t, log.String(), "level=error")
}
