package clustertest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestGoRedisSplitsReadersAndCarriesOnThroughAFailover(t *testing.T) {
	const readers = 300
	c := startCluster(t)
	leader, _, _ := c.roles()
	ctx := t.Context()
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{leader.Addr()}, ReadTimeout: nodetest.Patience})
	defer client.Close()
	everyReader := func(args ...any) ([]redis.Cmder, error) {
		pipe := client.Pipeline()
		for i := range readers {
			pipe.Do(ctx, append([]any{args[0], fmt.Sprint("reader", i)}, args[1:]...)...)
		}
		return pipe.Exec(ctx)
	}
	publishAndRead := func(id string) {
		// go-redis reloads the slots in the background, and fails commands for a dead node until it has.
		eventually(t, "the post is taken", func() bool { return client.Do(ctx, "FPUBLISH", "ann", "hello", "ID", id).Err() == nil })
		eventually(t, "every reader sees "+id, func() bool {
			pages, err := everyReader("FTIMELINE", "IDS", "COUNT", 1)
			return err == nil && !slices.ContainsFunc(pages, func(page redis.Cmder) bool {
				return !strings.HasSuffix(fmt.Sprint(page.(*redis.Cmd).Val()), " ["+id+"]]")
			})
		})
	}

	eventually(t, "every reader follows", func() bool {
		_, err := everyReader("FFOLLOW", "ann")
		return err == nil
	})
	publishAndRead("before")
	for _, m := range c.nodes {
		require.Regexp(t, `active_readers:(9|10)\d\r`, m.do("INFO", "feeds").Text, "a third of the inboxes, on node %s", m.name)
	}
	c.kill(leader)
	publishAndRead("after")
}

func TestTheSlotMapIsTheSameInEveryForm(t *testing.T) {
	c := startCluster(t)
	c.kill(c.nodes[1])
	c.awaitLive()
	a, z, ctx := c.nodes[0], c.nodes[2], t.Context()

	// An election moves the slots for a moment, and a loaded machine can cause one at any time.
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		slots, err := z.client.ClusterSlots(ctx).Result() //nolint:staticcheck // clients still route by it
		require.NoError(t, err)
		var owners []string
		for _, s := range slots {
			owners = append(owners, fmt.Sprint(s.Start, s.End, " ", s.Nodes[0].Addr))
		}
		require.Equal(t, []string{"0 5460 " + a.Addr(), "5461 8190 " + a.Addr(), "8191 10921 " + z.Addr(), "10922 16383 " + z.Addr()}, owners)

		shards, err := z.client.ClusterShards(ctx).Result()
		require.NoError(t, err)
		require.Len(t, shards, 2)
		require.Equal(t, []redis.SlotRange{{Start: 0, End: 5460}, {Start: 5461, End: 8190}}, shards[0].Slots)
		require.Equal(t, a.Addr(), fmt.Sprint(shards[0].Nodes[0].Endpoint, ":", shards[0].Nodes[0].Port))

		id := a.client.ClusterMyID(ctx).Val()
		require.Equal(t, id, slots[0].Nodes[0].ID)
		require.Regexp(t, "^"+id+" "+a.Addr()+`@\d+ myself,master - 0 0 \d+ connected 0-5460 5461-8190\n`+
			`\w{40} \S+ master,fail - 0 0 \d+ disconnected\n\w{40} \S+ master - 0 0 \d+ connected 8191-10921 10922-16383\n$`, a.client.ClusterNodes(ctx).Val())
		require.Regexp(t, `(?s)^cluster_state:ok.*cluster_known_nodes:3\r\ncluster_size:2\r`, a.client.ClusterInfo(ctx).Val())
		require.Regexp(t, `(?s)redis_mode:cluster.*cluster_enabled:1.*cluster_members_live:2`, a.client.Info(ctx).Val())
	}, nodetest.Patience, pace)
	require.Contains(t, a.do("HELLO").String(), "mode cluster role master")
	conn := a.Dial()
	conn.Expect("CLUSTER KEYSLOT foo", ":12182")
	conn.Expect("READONLY", "+OK")
}
