package clustertest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWaitersOnOneNodeGetMembersAndEntriesFromAnother(t *testing.T) {
	leader, follower, other := startCluster(t).roles()
	producer, worker, consumer, reader := leader.Dial(), follower.Dial(), follower.Dial(), other.Dial()
	consumer.Expect("XGROUP CREATE s g $ MKSTREAM", "+OK")
	worker.Send("BZPOPMIN", "z", "0")
	consumer.Send("XREADGROUP", "GROUP", "g", "c", "BLOCK", "0", "STREAMS", "s", ">")
	reader.Send("XREAD", "BLOCK", "0", "STREAMS", "s", "0")
	producer.Expect("ZADD z -1.5 job", ":1")
	producer.Expect("XADD s 1 f v", "1-0")
	require.Equal(t, "[z job -1.5]", worker.Receive().String())
	require.Equal(t, "[[s [[1-0 [f v]]]]]", consumer.Receive().String())
	require.Equal(t, "[[s [[1-0 [f v]]]]]", reader.Receive().String())
	producer.Expect("XACK s g 1", ":1")
}
