package contract

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/persist/crashfs"
	"feedline/server/model"
	"feedline/server/model/checker"
	"feedline/server/model/generator"
	"feedline/server/model/msg"
	"feedline/server/node"
	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

// survived returns how many writes of a history a server holds, which must be
// the first n for some n from acknowledged to sent.
func (w wire) survived(history []msg.Command, acknowledged, sent int) int {
	w.t.Helper()
	m := model.New()
	for _, write := range history[:acknowledged] {
		m.Apply(write)
	}
	var differences []error
	for n := acknowledged; ; n++ {
		err := checker.Compare(w.t.Context(), w.client, m)
		if err == nil {
			return n
		}
		differences = append(differences, fmt.Errorf("after %d writes: %w", n, err))
		if n == sent {
			w.t.Fatalf("the state is that of no moment around %v:\n%v", history[acknowledged:sent], errors.Join(differences...))
		}
		m.Apply(history[n])
	}
}

// sweptHistory is a history that ends just as a large sweep begins.
func sweptHistory(seed uint64, length int) []msg.Command {
	history := append(generator.ExpiringHistory(seed, length), line("FPUBLISH star text ID last AT 1700000000000"))
	for i := range 150 {
		history = append(history, line("FREPOST fan%d last ID last%d AT 1700000000000", i, i), line("FFOLLOW fan%d ann", i))
	}
	return append(history, line("FDEL last"), line("FERASE ann"))
}

// outage is what a disk held when the power went.
type outage struct {
	disk               *crashfs.FS
	acknowledged, sent int
}

// recorder copies a disk as a power cut would leave it, just before random operations on it.
type recorder struct {
	acknowledged, sent atomic.Int64
	odds               atomic.Int64 // one operation in this many; 0 for none

	lock    sync.Mutex
	random  *rand.Rand
	outages []outage
}

func (r *recorder) attach(o *node.Options) {
	disk := o.FS.(*crashfs.FS)
	o.FS = crashfs.Inject(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		r.lock.Lock()
		defer r.lock.Unlock()
		if odds := r.odds.Load(); odds > 0 && op.Kind.ReadOrWrite() == errorfs.OpIsWrite && r.random.Int64N(odds) == 0 {
			acknowledged := r.acknowledged.Load()
			clone := disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * r.random.IntN(3), RNG: r.random})
			r.outages = append(r.outages, outage{clone, int(acknowledged), int(r.sent.Load())})
		}
		return nil
	}))
}

func TestPowerLossLeavesTheModelsStateAtOrAfterTheLastAcknowledgedWrite(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		t.Parallel()
		history, random := sweptHistory(seed, steps(t, 500)), rand.New(rand.NewPCG(seed, 2))
		cuts := &recorder{random: rand.New(rand.NewPCG(seed, 3))}
		s, m := start(t, setting{inbox: 8, queue: 2, celebrity: 5}, cuts.attach), model.New()
		for done := 0; done < len(history); {
			cuts.odds.Store(int64(len(history) * slowdown / 20))
			writes := history[done:min(done+1+random.IntN(4), len(history))]
			done += len(writes)
			cuts.sent.Store(int64(done))
			for i, got := range checker.SendAll(t.Context(), s.client.Pipeline(), writes) {
				require.NoError(t, m.Check(writes[i], got))
			}
			cuts.acknowledged.Store(int64(done))
			s.send(msg.Command{"FTIMELINE", generator.Users[done%len(generator.Users)]})
			if random.IntN(len(history)/5) == 0 { // inboxes are saved, and loaded, and then go stale
				cuts.odds.Store(12 * slowdown)
				s.restart()
			}
		}
		cuts.odds.Store(4 * slowdown)
		s.awaitSweeps()
		s.node.Stop()

		require.NotEmpty(t, cuts.outages)
		for i, cut := range cuts.outages {
			t.Run(fmt.Sprint("outage", i), func(t *testing.T) {
				after := start(t, s.with, func(o *node.Options) { o.FS = cut.disk })
				after.survived(history, cut.acknowledged, cut.sent)
			})
		}
	})
}

func TestPowerLossWhilePostsExpireLeavesTheModelsState(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		t.Parallel()
		cuts := &recorder{random: rand.New(rand.NewPCG(seed, 3))}
		s, m := start(t, setting{inbox: 8, queue: 2, celebrity: 5}, cuts.attach), model.New()
		history := generator.ExpiringHistory(seed, steps(t, 1000))
		for i, got := range checker.SendAll(t.Context(), s.client.Pipeline(), history) {
			require.NoError(t, m.Check(history[i], got))
		}
		require.NoError(t, checker.Compare(t.Context(), s.client, m))
		m.PassExpiries()
		require.True(t, m.Sweeping, "no post expired")

		cuts.odds.Store(1)
		s.node.Clock.Set(model.AfterExpiries)
		s.awaitSweeps()
		s.do("SET synced yes")
		cuts.odds.Store(0)
		require.NoError(t, checker.Compare(t.Context(), s.client, m.Clone()))
		s.node.Stop()

		const tried = 3
		require.NotEmpty(t, cuts.outages)
		for i := range tried {
			cut := cuts.outages[i*len(cuts.outages)/tried]
			after := start(t, s.with, func(o *node.Options) { o.FS, o.Now = cut.disk.CrashClone(vfs.CrashCloneCfg{}), s.node.Clock.Now })
			require.NoError(t, checker.Compare(t.Context(), after.client, m.Clone()), "outage %d", i)
		}
	})
}

func TestIDsAndCursorsThatACrashUndidAreNotUsedAgain(t *testing.T) {
	s := start(t, setting{}, func(o *node.Options) { o.Sync = engine.SyncEverySecond })
	s.do("FFOLLOW r a")
	s.restart()
	var undone, cursor string
	s.eventually("a crash comes before the next sync", func() bool {
		s.times(20, "FPUBLISH a lost")
		undone, cursor = s.do("FPUBLISH a lost").Text, s.newest("r")
		s.losePower()
		return s.do("FGET %s", undone).At(0).Kind == msg.Nil
	})
	fresh := s.do("FPUBLISH a kept").Text
	require.Greater(t, number(t, fresh), number(t, undone))
	require.Equal(t, []string{fresh}, s.do("FTIMELINE r AFTER %s", cursor).At(2).Names())
	s.refuses("RELOAD", "", line("FCHANGES r %s", cursor))
	s.times(50, "FPUBLISH a kept")
	s.restart()
	s.refuses("RELOAD", "", line("FCHANGES r %s", cursor))
}

// poster publishes numbered posts, each with an id from the server, until its connection is lost.
type poster struct {
	name string
	ids  []string // of the posts known to be stored, oldest first
}

func (p *poster) post(w wire) {
	for {
		got := w.send(line("FPUBLISH %s %d", p.name, len(p.ids)))
		if got.Kind != msg.String {
			assert.Equal(w.t, msg.Lost, got.Kind, got)
			return
		}
		p.ids = append(p.ids, got.Text)
	}
}

// check expects every acknowledged post once, and at most the one that was in flight besides.
func (p *poster) check(w wire) {
	stored := w.all("FPOSTS %s IDS COUNT 1000", p.name)
	require.Equal(w.t, stored, w.all("FTIMELINE %s IDS COUNT 1000", p.name))
	slices.Reverse(stored)
	require.Contains(w.t, []int{len(p.ids), len(p.ids) + 1}, len(stored), p.name)
	require.Equal(w.t, strings.Join(p.ids, " "), strings.Join(stored[:len(p.ids)], " "))
	require.True(w.t, slices.IsSortedFunc(stored, func(a, b string) int { return number(w.t, a) - number(w.t, b) }))
	p.ids = stored
	if last := len(stored) - 1; last >= 0 {
		require.Equal(w.t, strconv.Itoa(last), w.do("FGET %s", stored[last]).At(0, 3).Text)
	}
}

func TestKillUnderConcurrentWritesLosesAndDoublesNothing(t *testing.T) {
	const rounds, writesPerRound = 4, 120
	eachSeed(t, func(t *testing.T, seed uint64) {
		process := nodetest.Spawn(t, "--inbox-size=16")
		connect := func() wire { return wire{t, goredis.Client(process)} }
		posters := []*poster{{name: "w1"}, {name: "w2"}, {name: "w3"}, {name: "w4"}}
		connect().times(len(posters), "FFOLLOW w# w#")
		history, done := generator.ExpiringHistory(seed, 100*writesPerRound), 0
		for range rounds {
			var writers sync.WaitGroup
			for _, p := range posters {
				w := connect()
				writers.Go(func() { p.post(w) })
			}
			w := connect()
			for target := done + writesPerRound; done < len(history)-1; done++ {
				if done == target {
					writers.Go(process.Kill)
				}
				if w.send(history[done]).Kind == msg.Lost {
					break
				}
			}
			writers.Wait()
			process.Restart()
			w = connect()
			done = w.survived(history, done, done+1)
			for _, p := range posters {
				p.check(w)
			}
		}
		for _, p := range posters {
			require.NotEmpty(t, p.ids)
		}
	})
}
