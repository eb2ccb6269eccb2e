package load

import (
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/redcon"

	"feedline/bench/resp"
)

const stall = 100 * time.Millisecond

// echoServer echoes a command's argument. It refuses FAIL and pauses on STALL.
func echoServer(t *testing.T) (addr string, commands *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	commands = new(atomic.Int64)
	go func() {
		_ = redcon.Serve(listener, func(c redcon.Conn, cmd redcon.Command) {
			commands.Add(1)
			switch string(cmd.Args[0]) {
			case "FAIL":
				c.WriteError("ERR as asked")
				return
			case "STALL":
				time.Sleep(stall)
			}
			c.WriteBulk(cmd.Args[1])
		}, nil, nil)
	}()
	return listener.Addr().String(), commands
}

func TestRunFollowsUpAndCountsWholeOperations(t *testing.T) {
	addr, commands := echoServer(t)
	issued, sum := 0, 0
	source := func(b *resp.Buffer) Op {
		if issued == 100 {
			return Op{}
		}
		issued++
		b.Begin("ECHO").Bytes(make([]byte, 100_000)).End()
		b.Begin("ECHO").Int(issued).End()
		return Op{Write: issued%4 == 0, Ignore: 1, Then: func(b *resp.Buffer, replies resp.Replies) Op {
			sum += replies.Number()
			b.Begin("ECHO").Str("again").End()
			return Op{}
		}}
	}
	results, err := Run(t.Context(), time.Hour, nil, Stream{Addr: addr, Source: source, Connections: 3, Pipeline: 16})
	require.NoError(t, err)
	require.Equal(t, 100, results[0].Ops)
	require.EqualValues(t, 75, results[0].Reads.TotalCount())
	require.EqualValues(t, 300, commands.Load())
	require.Equal(t, 5050, sum)
}

func TestFixedRateChargesAStallToAllThatItDelayed(t *testing.T) {
	addr, _ := echoServer(t)
	name := "STALL"
	source := func(b *resp.Buffer) Op {
		b.Begin(name).Int(0).End()
		name = "ECHO"
		return Op{}
	}
	results, err := Run(t.Context(), stall/2, nil, Stream{Addr: addr, Source: source, Connections: 1, Rate: 1000})
	require.NoError(t, err)
	require.Equal(t, 50, results[0].Ops)
	require.Greater(t, results[0].All.Min(), int64(stall/2))
}

func TestErrorRepliesFailTheRun(t *testing.T) {
	addr, _ := echoServer(t)
	fail := func(b *resp.Buffer, _ int) { b.Begin("FAIL").End() }
	source := func(b *resp.Buffer) Op { fail(b, 0); return Op{} }
	_, err := Run(t.Context(), time.Hour, nil, Stream{Addr: addr, Source: source, Connections: 1})
	require.ErrorContains(t, err, "ERR as asked")
	err = Bulk(t.Context(), addr, 1_000_000, fail, func(int) {})
	require.ErrorContains(t, err, "ERR as asked")
}

func TestBulkWaitsForEveryReply(t *testing.T) {
	addr, commands := echoServer(t)
	acknowledged := 0
	err := Bulk(t.Context(), addr, 30_000, func(b *resp.Buffer, i int) {
		for range i % 3 {
			b.Begin("ECHO").Int(i).End()
		}
	}, func(items int) { acknowledged += items })
	require.NoError(t, err)
	require.Equal(t, 30_000, acknowledged)
	require.EqualValues(t, 30_000, commands.Load())
}
