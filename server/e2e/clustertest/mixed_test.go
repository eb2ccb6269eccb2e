package clustertest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

var rounds = flag.Int("rounds", 4, "rounds of faults for each seed; every four have one of each kind")

const (
	// tightStaleness is the lowest bound allowed, so that short faults outlast it.
	tightStaleness = time.Second
	// electionTime is the longest that a round waits for writes to resume, which some faults rule out.
	electionTime = 2 * time.Second
	// linkDelay keeps replies in flight at the moment of a fault.
	linkDelay = 5 * time.Millisecond
)

// The seed decides the faults, their order and their victims' roles. Timing decides
// what a run exercises, but a slow machine fails no check.
func TestMixedFaultsBreakNoPromise(t *testing.T) {
	t.Parallel()
	nodetest.EachSeed(t, func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		logSize := []string{"1kb", "512mb"}[random.IntN(2)] // with the first, an absent node may need a snapshot
		// Not newCluster: a parallel subtest starts after all other tests, and this is the longest.
		c := &cluster{t: t, network: newNetwork(t), flags: []string{"--max-staleness=" + tightStaleness.String(), "--cluster-log-size=" + logSize}}
		c.network.delay = linkDelay * time.Duration(seed%2)
		c.form()
		n := &nemesis{cluster: c, load: c.startLoad(seed, c.nodes[0]), random: random}
		n.note("FEEDLINE_SEEDS=%d -rounds %d: a log of %s, links of %v", seed, *rounds, logSize, c.network.delay)
		kinds := []fault{n.wakeCutOff, n.partition, n.crash, n.loseFolder}
		for round := range *rounds {
			if round%len(kinds) == 0 {
				random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
			}
			n.round(kinds[round%len(kinds)])
		}
		n.load.check()
	})
}

// nemesis brings faults on a cluster of three under load.
type nemesis struct {
	*cluster
	load    *load
	random  *rand.Rand
	emptied *member // to be added again; no second folder is lost before that
}

// fault strikes a victim, and may involve the other two nodes. It leaves second running.
type fault func(victim, second, third *member) (end func())

func (n *nemesis) note(format string, args ...any) {
	n.t.Helper()
	n.t.Logf("%v: %s", n.load.now().Round(time.Millisecond), fmt.Sprintf(format, args...))
}

func (n *nemesis) oneIn(odds int) bool { return n.random.IntN(odds) == 0 }

// linger lets the load run for up to half the staleness bound.
func (n *nemesis) linger() {
	time.Sleep(tightStaleness/10 + time.Duration(n.random.Int64N(int64(tightStaleness*4/10))))
}

// round holds a fault until a node that it hit would be too stale, at times adds
// another on a second node, ends them in any order, and waits for the cluster to recover.
func (n *nemesis) round(first fault) {
	leader, follower, other := n.roles()
	nodes := []*member{leader, follower, other}
	if n.oneIn(2) {
		n.random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	}
	n.note("%s leads", leader.name)
	ends := []func(){first(nodes[0], nodes[1], nodes[2])}
	for start, goal := time.Now(), n.load.progress.Load()+5; n.load.progress.Load() < goal && time.Since(start) < electionTime; {
		time.Sleep(pace)
	}
	time.Sleep(tightStaleness)
	if n.oneIn(2) {
		second := []fault{n.pause, n.partition, n.killOne}[n.random.IntN(3)]
		ends = append(ends, second(nodes[1], nodes[2], nodes[0]))
	}
	for _, i := range n.random.Perm(len(ends)) {
		n.linger()
		ends[i]()
	}
	if n.emptied != nil {
		n.note("add %s again", n.emptied.name)
		nodes[1].administer("add", memberList(n.emptied))
		n.emptied = nil
	}
	n.awaitLive()
	n.load.awaitProgress()
}

func (n *nemesis) pause(victim, _, _ *member) func() {
	n.note("pause %s", victim.name)
	victim.Signal(syscall.SIGSTOP)
	return func() {
		n.note("resume %s", victim.name)
		n.load.readOnce(victim) // the load's own reads have waited since the pause began, when they were not stale
		victim.Signal(syscall.SIGCONT)
	}
}

// wakeCutOff pauses the victim so that only its clock can tell it that it is stale.
func (n *nemesis) wakeCutOff(victim, _, _ *member) func() {
	resume := n.pause(victim, nil, nil)
	time.Sleep(4 * linkDelay) // the replies in flight reach its sockets
	heal := n.sever(link{from: victim.name}, link{to: victim.name})
	return func() { resume(); n.linger(); heal() }
}

func (n *nemesis) partition(victim, second, _ *member) func() {
	v, s := victim.name, second.name
	shapes := [][]link{{{from: v}, {to: v}}, {{v, s}, {s, v}}, {{from: v}}, {{to: v}}}
	return n.sever(shapes[n.random.IntN(len(shapes))]...)
}

func (n *nemesis) sever(links ...link) func() {
	n.note("cut %+v", links)
	heal := n.network.cut(links...)
	return func() { n.note("heal %+v", links); heal() }
}

func (n *nemesis) killOne(victim, _, _ *member) func() {
	n.note("kill %s", victim.name)
	n.kill(victim)
	return func() { n.note("start %s", victim.name); n.restart(victim) }
}

// crash at times kills every node, and starts all but the victim again.
func (n *nemesis) crash(victim, second, third *member) func() {
	end := n.killOne(victim, second, third)
	if n.oneIn(3) {
		for _, start := range []func(){n.killOne(second, nil, nil), n.killOne(third, nil, nil)} {
			start()
		}
	}
	return end
}

// loseFolder starts the victim on an empty folder with its usual flags. Mostly that
// is the worst case: the only other node with the latest writes is down meanwhile.
func (n *nemesis) loseFolder(victim, second, third *member) func() {
	heal, end := func() {}, func() {}
	if !n.oneIn(4) {
		heal = n.sever(link{from: second.name}, link{to: second.name})
		n.load.awaitProgress()
		end = n.killOne(third, nil, nil)
	}
	start := n.killOne(victim, nil, nil)
	n.note("empty the folder of %s", victim.name)
	require.NoError(n.t, os.RemoveAll(victim.Dir))
	n.emptied = victim
	start()
	heal()
	return end
}
