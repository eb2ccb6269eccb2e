package clustertest

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// isHealthy reports whether every node's acknowledgements wait for all the others.
func (c *cluster) isHealthy() bool {
	for _, m := range c.up() {
		if !strings.Contains(m.do("INFO", "cluster").Text, "cluster_members_lagging:0\r") {
			return false
		}
	}
	return true
}

// readOwnWrites runs rounds that each write and then read once. Only a stall of the
// machine, which the nodes report as a lagging member, excuses one that misses its write.
func (c *cluster) readOwnWrites(rounds int, round func(id string) error) {
	c.t.Helper()
	eventually(c.t, "no member lags", c.isHealthy)
	for i := range rounds {
		if err := round(fmt.Sprint("p", i)); err != nil {
			require.False(c.t, c.isHealthy(), "round %d: %v", i, err)
			eventually(c.t, "no member lags", c.isHealthy)
		}
	}
}

func TestAWriteIsReadAtOnceOnEveryNode(t *testing.T) {
	c := startCluster(t, patient)
	c.join("r", "--replica")
	turn := 0
	c.readOwnWrites(100, func(id string) error {
		turn++
		if err := c.nodes[turn%len(c.nodes)].client.Do(t.Context(), "FPUBLISH", "ann", "hello", "ID", id).Err(); err != nil {
			return err
		}
		for _, m := range c.nodes {
			if got := m.client.Do(t.Context(), "FGET", id); !strings.Contains(fmt.Sprint(got.Val()), "hello") {
				return fmt.Errorf("node %s lacks the post: %v", m.name, got)
			}
		}
		return nil
	})
}

func TestAClusterClientReadsItsOwnWrites(t *testing.T) {
	c := startCluster(t, patient)
	ctx := t.Context()
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{c.nodes[0].Addr()}, ReadTimeout: nodetest.Patience})
	defer client.Close()
	c.readOwnWrites(50, func(id string) error {
		reader := "reader-" + id // of another slot each time
		for _, write := range [][]any{{"FFOLLOW", reader, "ann"}, {"FPUBLISH", "ann", "hello", "ID", id}} {
			if err := client.Do(ctx, write...).Err(); err != nil {
				return err
			}
		}
		if page := client.Do(ctx, "FTIMELINE", reader, "IDS", "COUNT", 1); !strings.HasSuffix(fmt.Sprint(page.Val()), " ["+id+"]]") {
			return fmt.Errorf("the page is %v", page)
		}
		return nil
	})
}

func TestASilentMemberIsLeftBehindAndThenWaitedForAgain(t *testing.T) {
	c := startCluster(t, patient)
	leader, _, silent := c.roles()
	silent.Signal(syscall.SIGSTOP)
	leader.insist("+OK", "SET", "key", "1")
	require.Contains(t, leader.do("INFO", "cluster").Text, "cluster_members_lagging:1\r")
	silent.Signal(syscall.SIGCONT)
	c.awaitLive()
	c.readOwnWrites(20, func(id string) error {
		leader.insist("+OK", "SET", "key", id)
		if got := silent.do("GET", "key").String(); got != id {
			return fmt.Errorf("it read %s", got)
		}
		return nil
	})
}

func TestARestartedNodeDeliversNothingOld(t *testing.T) {
	c := startCluster(t, patient)
	leader, _, restarted := c.roles()
	leader.insist(":1", "FFOLLOW", "bob", "ann")
	restarted.Stop()
	restarted.down = true
	leader.insist(":0", "PUBLISH", "news", "old")
	leader.insist("old", "FPUBLISH", "ann", "hello", "ID", "old")

	heal := c.network.isolate(restarted.name) // so that the subscription comes before the replay
	c.restart(restarted)
	subscriber := restarted.Dial()
	subscriber.Expect("SUBSCRIBE news", "[subscribe news :1]")
	subscriber.Expect("SUBSCRIBE timeline:bob", "[subscribe timeline:bob :2]")
	heal()
	c.awaitLive()
	require.Equal(t, "[message timeline:bob reload]", subscriber.Receive().String())
	leader.insist(":0", "PUBLISH", "news", "new")
	require.Equal(t, "[message news new]", subscriber.Receive().String())
	leader.insist("new", "FPUBLISH", "ann", "hello", "ID", "new")
	require.Equal(t, "[message timeline:bob post new]", subscriber.Receive().String())
}
