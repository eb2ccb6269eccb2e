package main

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/server/nodetest"
)

// keyTypes has, for each type, the command that adds an item to the key k and the one that reads it.
var keyTypes = map[string]struct{ add, read string }{
	"string": {"APPEND k #", "GET k"},
	"hash":   {"HSET k # v", "HGETALL k"},
	"list":   {"RPUSH k #", "LRANGE k 0 -1"},
	"set":    {"SADD k #", "SORT k ALPHA"},
	"zset":   {"ZADD k 1 #", "ZRANGE k 0 -1"},
	"stream": {"XADD k * f #", "XRANGE k - +"},
}

// fillKey makes k anew, of distinct items of that many bytes or more.
func fillKey(t *testing.T, c *nodetest.Conn, add string, items, size int) {
	t.Helper()
	c.Do("DEL", "k")
	for i := range items {
		c.Send(strings.Fields(strings.Replace(add, "#", fmt.Sprintf("%0*d", size, i), 1))...)
	}
	for range items {
		require.NotEqual(t, byte('-'), c.Receive().Kind)
	}
}

func TestADumpsKeyReplacesOneOfAnyType(t *testing.T) {
	source, target := nodetest.Start(t), nodetest.Start(t)
	from, to := source.Dial(), target.Dial()
	for name, dumped := range keyTypes {
		for _, items := range []int{2, 1200} {
			fillKey(t, from, dumped.add, items, 1)
			dump := runAgainst(t, source, "", "export", "-").stdout
			for _, add := range []string{dumped.add, keyTypes["list"].add, keyTypes["string"].add} {
				fillKey(t, to, add, 1, 9)
				to.Expect("EXPIRE k 999", ":1")
				runAgainst(t, target, dump, "import", "dump", "-").requireOK(t, "imported")
				for _, read := range []string{dumped.read, "PTTL k", "DBSIZE"} {
					require.True(t, from.Do(strings.Fields(read)...).String() == to.Do(strings.Fields(read)...).String(), "%s of %d: %s", name, items, read)
				}
			}
		}
	}
}

func TestADumpWhoseKeysRecordsAreApartIsRefused(t *testing.T) {
	source, target := nodetest.Start(t), nodetest.Start(t)
	nodetest.Script(t, source.Dial(), `
		HSET a f 1 g 2 -> :2
		HSET b f 1 g 2 -> :2`)
	lines := strings.SplitAfter(runAgainst(t, source, "", "export", "-").stdout, "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, `"field"`) })
	lines[first+1], lines[first+2] = lines[first+2], lines[first+1]
	require.Contains(t, runAgainst(t, target, strings.Join(lines, ""), "import", "dump", "-").stderr, "are not together")
	target.Dial().Expect("DBSIZE", ":0")
}

func TestAKeyThatDoesNotFitIsNamedAndLeftOutWhole(t *testing.T) {
	source := nodetest.Start(t)
	from := source.Dial()
	for name, dumped := range keyTypes {
		t.Run(name, func(t *testing.T) {
			from.Do("SELECT", "1")
			fillKey(t, from, dumped.add, 300, 30_000)
			from.Expect("EXPIRE k 1000", ":1")
			from.Do("SELECT", "2")
			from.Expect("SET later v", "+OK")
			dump := runAgainst(t, source, "", "export", "-").stdout
			for policy, cause := range map[keyspace.Policy]string{keyspace.NoEviction: "OOM", keyspace.VolatileTTL: "", keyspace.AllKeysLRU: "it was evicted"} {
				if name == "string" {
					cause = "OOM" // no policy lets one outgrow the cache
				}
				target := nodetest.Start(t, nodetest.SmallCache(policy))
				runAgainst(t, target, dump, "import", "dump", "-").
					requireFailed(t, `the key "k" in db 1 did not fit, and was left out: `+cause, "1 cache key did not fit")
				nodetest.Script(t, target.Dial(), "SELECT 1 -> +OK\nDBSIZE -> :0\nSELECT 2 -> +OK\nGET later -> v")
			}
		})
	}
}

func TestAUserWhoCannotImportAKeyWholeIsToldWhyAndChangesNothing(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	conn.Expect("SET k old", "+OK")
	for _, c := range []struct {
		rules, cause string
		elements     int
	}{{"~* -multi", "imported in transactions: NOPERM", 2}, {"~k", "built under feedline:import:*: NOPERM", 1500}} {
		conn.Expect("ACL SETUSER u reset on >p +@all "+c.rules, "+OK")
		dump := dumpOf(1, nodetest.Repeated(c.elements, `{"type":"element","key":"k","offset":#,"value":"#"}`)...)
		runAgainst(t, n, dump, "import", "dump", "-", "--username=u", "--password=p").requireFailed(t, c.cause)
		conn.Expect("GET k", "old")
	}
}

func TestAnImportTellsOfTheKeysThatItEvicts(t *testing.T) {
	dump := dumpOf(1, nodetest.Repeated(100, `{"type":"string","key":"k#","value":"`+strings.Repeat("v", 100_000)+`"}`)...)
	o := runAgainst(t, nodetest.Start(t, nodetest.SmallCache(keyspace.AllKeysLRU)), dump, "import", "dump", "-")
	o.requireOK(t, "imported")
	require.Contains(t, o.stderr, "the server evicted")
}

func TestABadRecordLeavesItsWholeKeyOut(t *testing.T) {
	n := nodetest.Start(t)
	for _, members := range []int{1, 1500} {
		records := append(nodetest.Repeated(members, `{"type":"member","db":1,"key":"k","value":"#"}`),
			`{"type":"element","db":1,"key":"k","offset":1}`, `{"type":"string","db":2,"key":"k","value":"v"}`)
		runAgainst(t, n, dumpOf(1, records...), "import", "dump", "-").
			requireFailed(t, fmt.Sprintf("line %d: WRONGTYPE", members+2), `the key "k" in db 1 was left out`, "1 bad row")
		nodetest.Script(t, n.Dial(), "SELECT 1 -> +OK\nDBSIZE -> :0\nSELECT 2 -> +OK\nGET k -> v")
	}
}

func TestWhatHasExpiredIsNotTakenForEvicted(t *testing.T) {
	n := nodetest.Start(t)
	records := nodetest.Repeated(2500, `{"type":"member","key":"set","value":"#","expires":1}`)
	records = append(records, nodetest.Repeated(2500, `{"type":"field","key":"hash","field":"#","field_expires":1}`)...)
	records = append(records, `{"type":"field","key":"hash","field":"kept","value":"v","field_expires":4000000000000}`, `{"type":"string","key":"s","expires":1}`)
	runAgainst(t, n, dumpOf(1, records...), "import", "dump", "-").requireOK(t, "imported 5,003 records")
	nodetest.Script(t, n.Dial(), "KEYS * -> [hash]\nHGETALL hash -> [kept v]\nHPEXPIRETIME hash FIELDS 1 kept -> [:4000000000000]")
}

func TestAnImportRemovesAnEarlierDraftAndWakesAWaiter(t *testing.T) {
	n := nodetest.Start(t)
	conn, waiter := n.Dial(), n.Dial()
	marker := fmt.Sprintf("feedline:import:%.16x", sha256.Sum256([]byte("k")))
	conn.Expect("SET "+marker+" :earlier", "+OK")
	conn.Expect("RPUSH "+marker+":earlier 0", ":1")
	waiter.Send("BLPOP", "k", "0")
	nodetest.AwaitWaiters(t, conn, 1)
	runAgainst(t, n, dumpOf(1, nodetest.Repeated(1500, `{"type":"element","key":"k","offset":#,"value":"#"}`)...), "import", "dump", "-").requireOK(t, "imported")
	nodetest.ExpectNext(t, waiter, "[k 0]")
	nodetest.Script(t, conn, "KEYS * -> [k]\nLLEN k -> :1499")
}
