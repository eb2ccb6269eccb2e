//go:build differential

package differential

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/node"
	"feedline/server/nodetest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 3, "how many seeds to run")
	steps     = flag.Int("steps", 4000, "commands in each run")
)

// startRedis runs $REDIS_SERVER, or else the redis-server on PATH.
func startRedis(t *testing.T) string {
	port := strconv.Itoa(nodetest.FreePort(t))
	cmd := exec.Command(cmp.Or(os.Getenv("REDIS_SERVER"), "redis-server"),
		"--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", t.TempDir())
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have failed to start
		_ = cmd.Wait()         // reports the kill
	})
	address := net.JoinHostPort("127.0.0.1", port)
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, nodetest.Patience, 10*time.Millisecond)
	require.Contains(t, nodetest.Dial(t, address).Do("INFO", "server").Text, "redis_version:7.4.", "set REDIS_SERVER to a Redis 7.4")
	return address
}

// twin is one client, connected to both servers.
type twin struct {
	owed            []string // invalidations that Redis has sent ahead of a reply, and Feedline sends right after it
	redis, feedline *nodetest.Conn
	queued          [][]string
}

// exchange returns a command's reply, and the sorted keys of the invalidations that came before it.
func exchange(c *nodetest.Conn, args []string) (reply nodetest.Reply, invalidated []string) {
	for reply = c.Do(args...); reply.Kind == '>'; reply = c.Receive() {
		if reply.Items[1].Null {
			invalidated = append(invalidated, "everything")
		}
		for _, key := range reply.Items[1].Items {
			invalidated = append(invalidated, key.Text)
		}
	}
	slices.Sort(invalidated)
	return reply, slices.Compact(invalidated)
}

// normalize removes from both replies what may differ: the order of unordered lists, and the clocks.
func normalize(args []string, want, got *nodetest.Reply) {
	switch args[0] {
	case "SMEMBERS", "SUNION", "SINTER", "SDIFF", "SPOP", "SRANDMEMBER":
		sortGroups(1, want, got)
	case "KEYS", "HKEYS", "HVALS":
		sortGroups(1, want, got)
	case "HRANDFIELD", "RANDOMKEY", "HTTL", "HPTTL", "HEXPIRETIME", "HPEXPIRETIME":
		normalizeKeyReply(args, want, got)
	case "HGETALL":
		sortGroups(2, want, got)
	case "SCAN", "SSCAN", "HSCAN":
		if len(want.Items) == 2 && len(got.Items) == 2 {
			sortGroups(1+strings.Count(args[0], "H")-strings.Count(args[len(args)-1], "NOVALUES"), &want.Items[1], &got.Items[1])
		}
	case "ZSCAN", "ZRANDMEMBER":
		normalizeScored(args, want, got)
	case "XPENDING", "XINFO":
		normalizeStreamInfo(args, want, got)
	case "TTL", "PTTL", "EXPIRETIME", "PEXPIRETIME":
		// Times given as absolute start with a 9 and must come back exactly.
		exact := want.Int() < 0 || strings.HasSuffix(args[0], "TIME") && strings.HasPrefix(want.Text, "9")
		tolerance := int64(nodetest.Patience / time.Second)
		if args[0][0] == 'P' {
			tolerance *= 1000
		}
		if want.Kind == ':' && !exact && max(want.Int()-got.Int(), got.Int()-want.Int()) <= tolerance {
			got.Text = want.Text
		}
	}
}

func sortGroups(size int, replies ...*nodetest.Reply) {
	for _, reply := range replies {
		if len(reply.Items) > 0 {
			reply.Items = slices.Concat(slices.SortedFunc(slices.Chunk(reply.Items, size), func(a, b []nodetest.Reply) int {
				return strings.Compare(a[0].Text, b[0].Text)
			})...)
		}
	}
}

// run is one seeded history.
type run struct {
	t       *testing.T
	history []string
}

func (r *run) compare(c *twin, args []string) {
	want, wantInvalidated := exchange(c.redis, args)
	got, gotInvalidated := exchange(c.feedline, args)
	if wantInvalidated, c.owed = append(c.owed, wantInvalidated...), nil; strings.HasPrefix(args[0], "FLUSH") && gotInvalidated == nil {
		c.owed, wantInvalidated = wantInvalidated, nil // Redis 7.4 flushes in the background, and replies once that is done
	}
	r.history = append(r.history, fmt.Sprintf("%p %.150s -> %.80q", c, fmt.Sprintf("%.40q", args), want))
	switch {
	case want.String() == "+QUEUED":
		c.queued = append(c.queued, args)
	case args[0] == "MULTI" && want.String() == "+OK":
		c.queued = nil
	case args[0] == "EXEC" && len(want.Items) == len(got.Items):
		for i := range want.Items {
			normalize(c.queued[i], &want.Items[i], &got.Items[i])
		}
	default:
		normalize(args, &want, &got)
	}
	recent := r.history[max(len(r.history)-30, 0):]
	require.Equal(r.t, want, got, "after\n%s", lines(recent))
	require.Equal(r.t, wantInvalidated, gotInvalidated, "invalidations after\n%s", lines(recent))
}

// lines is joined only if a message needs it.
type lines []string

func (l lines) String() string { return strings.Join(l, "\n") }

// compareHistories sends random commands from two clients. Feedline restarts
// between thirds of a history, so that keys come from the store as well as from memory.
func compareHistories(t *testing.T, protocol string, templates []string, afterEach func(*run, []*twin)) {
	redis := startRedis(t)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			n := nodetest.Start(t, func(o *node.Options) { o.Now = time.Now })
			nodetest.Dial(t, redis).Expect("FLUSHALL", "+OK")
			g, r := generator{rand.New(rand.NewPCG(seed, uint64(protocol[0])))}, &run{t: t}
			for range 3 {
				// Redis keeps its table of readers when the last client stops tracking, and Feedline would drop it.
				n.Dial().Expect("CLIENT TRACKING ON", "+OK")
				clients := make([]*twin, 2)
				for i := range clients {
					clients[i] = &twin{redis: nodetest.Dial(t, redis), feedline: n.Dial()}
					clients[i].redis.Do("HELLO", protocol)
					clients[i].feedline.Do("HELLO", protocol)
				}
				for range *steps / 3 {
					r.compare(clients[g.IntN(len(clients))], g.expand(g.pick(templates)))
					afterEach(r, clients)
				}
				n.PowerLoss()
			}
		})
	}
}

func TestRepliesMatchRedis(t *testing.T) {
	for _, protocol := range []string{"2", "3"} {
		t.Run("RESP"+protocol, func(t *testing.T) {
			compareHistories(t, protocol, slices.Concat(dataTemplates, transactionTemplates), func(*run, []*twin) {})
		})
	}
}

func TestInvalidationsMatchRedis(t *testing.T) {
	compareHistories(t, "3", slices.Concat(dataTemplates, trackingTemplates, trackingTemplates), func(r *run, clients []*twin) {
		for _, c := range clients {
			r.compare(c, []string{"CLIENT", "GETREDIR"}) // collects the pushes, and leaves CLIENT CACHING in force
		}
	})
}
