package server_test

import (
	"errors"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/feed"
	"feedline/engine/refusal"
	"feedline/persist"
	"feedline/server"
	"feedline/server/admincmd"
	"feedline/server/command"
	"feedline/server/nodetest"
)

// watchedLog is a real log that records how it is used, and can be made to fail.
type watchedLog struct {
	engine.Log
	faults

	lock  sync.Mutex
	calls []string
}

type faults struct {
	applied, durable, readable error
	beforeDurable              func()
}

func (l *watchedLog) note(call string) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.calls = append(l.calls, call)
}

func (l *watchedLog) history() string {
	l.lock.Lock()
	defer l.lock.Unlock()
	return strings.Join(l.calls, " ")
}

func (l *watchedLog) Leads() bool     { return false } // so that no chore is proposed
func (l *watchedLog) Readable() error { return l.readable }

func (l *watchedLog) Propose(proposal *engine.Proposal) engine.Future {
	l.note("propose:" + strconv.Itoa(len(proposal.Ops)))
	return watchedFuture{l.Log.Propose(proposal), l}
}

type watchedFuture struct {
	engine.Future
	log *watchedLog
}

func (f watchedFuture) Applied() error {
	f.log.note("applied")
	return errors.Join(f.Future.Applied(), f.log.applied)
}

func (f watchedFuture) Durable() error {
	f.log.note("durable")
	if f.log.beforeDurable != nil {
		f.log.beforeDurable()
	}
	return errors.Join(f.Future.Durable(), f.log.applied, f.log.durable)
}

func serveWatched(t *testing.T, f faults) (*nodetest.Conn, *watchedLog, *server.Server) {
	store, err := persist.Open(persist.Options{Dir: "data", FS: vfs.NewMem(), MemoryBytes: 16 << 20})
	require.NoError(t, err)
	e, err := engine.Open(store, engine.Config{Now: time.Now, MemoryBytes: 16 << 20, Feeds: feed.Config{InboxSize: 8}})
	require.NoError(t, err)
	local, err := engine.NewLocalLog(e, engine.SyncAlways)
	require.NoError(t, err)
	log := &watchedLog{Log: local, faults: f}
	e.Start(log)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	s := server.New(listener, server.Config{Engine: e, MaxClients: 1, WriteTimeout: nodetest.Patience})
	admin := admincmd.New(admincmd.Config{Server: s, Backups: store.Backups("backups", 1)})
	table := command.NewTable(admin.Commands(), testCommands)
	require.NoError(t, s.LoadUsers(table))
	s.Start(table)
	t.Cleanup(func() {
		s.Close()
		require.NoError(t, errors.Join(e.Close(), store.Close()))
	})
	return nodetest.Dial(t, listener.Addr().String()), log, s
}

func TestWritesOfAPipelineAreOneProposal(t *testing.T) {
	c, log, _ := serveWatched(t, faults{})
	c.SendRaw("TEST WRITE a\nTEST WRITE ''\nTEST\nTEST WRITE b\nTEST READ\nTEST READ\nTEST WRITE c\n")
	nodetest.ExpectNext(t, c, "a", "-ERR syntax error", "-ERR wrong number of arguments for 'test' command", "b", "+OK", "+OK", "c")
	require.Equal(t, "propose:2 applied propose:1 durable durable", log.history())
}

func TestProposalsAreBounded(t *testing.T) {
	for writes, want := range map[int]string{
		server.MaxRunOps:     "propose:512 durable",
		server.MaxRunOps + 1: "propose:512 propose:1 durable durable",
	} {
		c, log, _ := serveWatched(t, faults{})
		c.SendRaw(strings.Repeat("TEST WRITE a\n", writes) + "TEST WRITE ''\n")
		for range writes {
			nodetest.ExpectNext(t, c, "a")
		}
		nodetest.ExpectNext(t, c, "-ERR syntax error")
		require.Equal(t, want, log.history())
	}
}

func TestLongMixedPipelineKeepsItsOrder(t *testing.T) {
	c := start(t).Dial()
	var pipeline strings.Builder
	const commands = 30_000
	for i := range commands {
		if i%1000 > 990 {
			pipeline.WriteString(nodetest.Encode("ECHO", strconv.Itoa(i)))
		} else {
			pipeline.WriteString(nodetest.Encode("TEST", "WRITE", strconv.Itoa(i)))
		}
	}
	c.SendRaw(pipeline.String())
	for i := range commands {
		nodetest.ExpectNext(t, c, strconv.Itoa(i))
	}
}

func TestFailedWriteIsNeverAcknowledged(t *testing.T) {
	broken := errors.New("disk on fire")
	t.Run("in the commit", func(t *testing.T) {
		c, _, _ := serveWatched(t, faults{applied: broken})
		c.SendRaw("TEST WRITE a\nPING\n")
		nodetest.ExpectNext(t, c, "-ERR disk on fire", "+PONG")
	})
	t.Run("in the sync", func(t *testing.T) {
		c, _, _ := serveWatched(t, faults{durable: broken})
		c.Expect("TEST WRITE a", "-ERR disk on fire")
		c.Expect("PING", "+PONG")
	})
	for name, read := range map[string]string{"after a read": "PING", "before a huge reply": "TEST KIBIBYTES 1000"} {
		t.Run(name, func(t *testing.T) {
			c, _, _ := serveWatched(t, faults{durable: broken})
			c.SendRaw("TEST WRITE a\n" + read + "\n")
			c.ExpectClosed()
		})
	}
}

func TestNodeThatIsBehindRefusesOnlyDataReads(t *testing.T) {
	c, _, _ := serveWatched(t, faults{readable: refusal.Error("LOADING catching up")})
	c.Expect("TEST READ", "-LOADING catching up")
	c.Expect("PING", "+PONG")
	require.EqualValues(t, 1, nodetest.InfoNumber(t, c, "loading"))
}

func TestShutdownAnswersWritesInFlight(t *testing.T) {
	syncing, finish := make(chan struct{}), make(chan struct{})
	c, _, s := serveWatched(t, faults{beforeDurable: func() { close(syncing); <-finish }})
	c.Send("TEST", "WRITE", "a")
	<-syncing
	var closing sync.WaitGroup
	closing.Go(s.Close)
	nodetest.Eventually(t, s.Draining)
	close(finish)
	nodetest.ExpectNext(t, c, "a")
	c.ExpectClosed()
	closing.Wait()
}
