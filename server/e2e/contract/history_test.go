package contract

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/model"
	"feedline/server/model/checker"
	"feedline/server/model/generator"
	"feedline/server/model/msg"
	"feedline/server/nodetest"
)

// settings are the ways to run a node, none of which may change an answer.
var settings = []setting{
	{name: "push", queue: unreached, celebrity: unreached},
	{name: "pull", celebrity: zero, protocol: 2},
	{name: "hybrid", inbox: 64, queue: 2, celebrity: 5},
	{name: "queued", inbox: 64, queue: zero, celebrity: unreached, protocol: 2},
	{name: "inbox1", inbox: 1},
	{name: "inbox2", inbox: 2, queue: 1, celebrity: 4, protocol: 2},
	{name: "inbox4", inbox: 4, queue: 3, celebrity: 4},
	{name: "expiring", inbox: 16, activeWindow: time.Minute},
	{name: "starved", inbox: 16, queue: 2, celebrity: 5, starved: true},
	{name: "retuned", inbox: 8, retuned: true, protocol: 2},
	{name: "watched", inbox: 8, queue: 2, celebrity: 5, activeWindow: time.Hour, starved: true, watched: true},
}

var eachSeed = nodetest.EachSeed

func steps(t *testing.T, otherwise int) int {
	return number(t, cmp.Or(os.Getenv("FEEDLINE_STEPS"), strconv.Itoa(otherwise/slowdown)))
}

func number(t *testing.T, text string) int {
	n, err := strconv.Atoi(text)
	require.NoError(t, err)
	return n
}

// trial is a node and the model, taking the same commands.
type trial struct {
	*site
	model   *model.Model
	gen     *generator.Generator
	random  *rand.Rand
	mirrors []*checker.Mirror
	trace   []string
}

func newTrial(t *testing.T, with setting, seed uint64) *trial {
	r := &trial{site: start(t, with), model: model.New(), random: rand.New(rand.NewPCG(seed, 1))}
	r.model.SetClock(r.now())
	r.gen = generator.New(seed, r.model)
	for _, reader := range generator.Users {
		r.mirrors = append(r.mirrors, &checker.Mirror{Reader: reader})
	}
	r.mirrors = append(r.mirrors,
		&checker.Mirror{Reader: "bob", Options: []string{"LIST", "work"}},
		&checker.Mirror{Reader: "cat", Options: []string{"WITH", "media", "WITH", "lang:en", "WITHOUT", "lang:ja"}})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("FEEDLINE_SEEDS=%d gave this history of writes:\n%s", seed, strings.Join(r.trace, "\n"))
		}
	})
	return r
}

func (r *trial) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *trial) note(format string, args ...any) {
	r.trace = append(r.trace, fmt.Sprintf(format, args...))
}

// check shows the model commands and their replies.
func (r *trial) check(commands []msg.Command, replies []msg.Reply) {
	r.t.Helper()
	for i, command := range commands {
		if model.Writes(command) {
			r.note("%.150v -> %v", command, replies[i])
		} else if r.with.archive != nil && replies[i].Code() == "ARCHIVE" { // it cannot be repeated after the writes behind it
			continue
		}
		r.must(r.model.Check(command, replies[i]))
		r.gen.Observe(command, replies[i])
		r.model.Sweeping = r.model.Sweeping || sweeps(command)
	}
}

// sweeps reports whether a write may leave background work. A post can be dated so that it expires at once.
func sweeps(command msg.Command) bool {
	expires := slices.ContainsFunc(command, func(word string) bool { return strings.EqualFold(word, "EX") })
	return command[0] == "FDEL" || command[0] == "FERASE" || command[0] == "FPUBLISH" && expires
}

func (r *trial) pipeline(commands ...msg.Command) {
	r.t.Helper()
	r.check(commands, checker.SendAll(r.t.Context(), r.client.Pipeline(), commands))
}

func (r *trial) pass(d time.Duration) {
	if d != 0 {
		r.advance(d)
		r.model.SetClock(r.now())
		r.note("the clock moves %v to %d", d, r.ms(0))
	}
}

func (r *trial) awaitSweeps() {
	r.site.awaitSweeps()
	r.model.Sweeping = false
}

// step does one thing that a client, an operator or the clock might.
func (r *trial) step() {
	r.pass(r.gen.Pause())
	switch n := r.random.IntN(1000); {
	case r.gen.Pending() > 0:
		r.finishBurst()
	case n < 450:
		r.pipeline(r.gen.Write())
	case n < 780:
		r.browse()
	case n < 830:
		r.pipeline(r.mixture()...)
	case n < 880:
		r.transaction(r.mixture())
	case n < 950:
		r.poll(r.mirrors[r.random.IntN(len(r.mirrors))])
	case n < 985:
		r.retune()
	case n < 989:
		r.pass(time.Duration(1+r.random.IntN(10)) * day)
	case n < 993:
		r.stepClockBack()
	default:
		r.reopen(n < 997)
	}
	if r.model.Sweeping {
		sweeping, err := checker.Sweeping(r.t.Context(), r.client)
		r.must(err)
		r.model.Sweeping = sweeping
	}
}

// browse reads, and goes on for a few pages.
func (r *trial) browse() {
	if r.random.IntN(10) == 0 {
		r.awaitSweeps()
	}
	read := r.gen.Read()
	for pages := 1 + r.random.IntN(6); pages > 0 && read != nil; pages-- {
		got := r.send(read)
		if r.with.starved && read[0] == "FRANK" && got.Code() == "RELOAD" {
			return
		}
		r.check([]msg.Command{read}, []msg.Reply{got})
		read = msg.NextPage(read, got)
	}
}

// mixture is writes with reads between them.
func (r *trial) mixture() []msg.Command {
	var commands []msg.Command
	wasSweeping := r.model.Sweeping
	for range 1 + r.random.IntN(4) {
		write := r.gen.Write()
		r.model.Sweeping = r.model.Sweeping || sweeps(write)
		commands = append(commands, write)
		for range r.random.IntN(3) {
			commands = append(commands, r.gen.Read())
		}
	}
	r.model.Sweeping = wasSweeping
	return commands
}

func (r *trial) transaction(commands []msg.Command) {
	r.note("MULTI")
	r.check(commands, checker.SendAll(r.t.Context(), r.client.TxPipeline(), commands))
	r.note("EXEC")
}

// finishBurst builds a large fan-out and removes it. The reads that share the
// removal's transaction are sure to come before its sweep, and the next ones race with it.
func (r *trial) finishBurst() {
	var writes []msg.Command
	for r.gen.Pending() > 1 {
		writes = append(writes, r.gen.Write())
	}
	r.pipeline(writes...)
	r.pollAll()
	r.model.Sweeping = true
	survey := generator.Survey(r.model)
	r.transaction(append([]msg.Command{r.gen.Write()}, survey...))
	r.must(checker.CheckReads(r.t.Context(), r.client, r.model, survey))
}

func (r *trial) poll(mirror *checker.Mirror) {
	r.awaitSweeps()
	r.must(mirror.Poll(r.t.Context(), r.client, r.model, []string{"1", "7", "1000"}[r.random.IntN(3)]))
}

func (r *trial) pollAll() {
	for _, mirror := range r.mirrors {
		r.poll(mirror)
	}
}

func (r *trial) retune() {
	queue, celebrity := r.random.IntN(6), r.random.IntN(8)
	if r.with.starved {
		r.node.Engine.SetMemory(starvedBudgets[celebrity%len(starvedBudgets)])
	}
	if r.with.retuned {
		r.note("thresholds become %d and %d", queue, celebrity)
		r.do("CONFIG SET queue-threshold %d celebrity-threshold %d", queue, celebrity)
	}
}

// stepClockBack stops short of a post, mute or filter that has run out, since nothing says whether that returns.
func (r *trial) stepClockBack() {
	back := time.Duration(r.random.Int64N([]int64{1000, 600_000, 2 * day.Milliseconds()}[r.random.IntN(3)])) * time.Millisecond
	r.pass(-min(back, r.now().Sub(r.model.LastExpiry())))
	for _, mirror := range r.mirrors { // a later change is now dated before their cursors, and may be pruned first
		mirror.Crashed = mirror.Crashed || back > time.Minute
	}
}

func (r *trial) reopen(cleanly bool) {
	r.note("restart, clean: %v", cleanly)
	if cleanly {
		r.restart()
	} else {
		r.losePower()
	}
	// A sweep's last steps are acknowledged to nobody, so a crash may undo them.
	r.model.Sweeping = true
	for _, mirror := range r.mirrors {
		mirror.Crashed = mirror.Crashed || !cleanly
	}
}

// watch reads on another connection all the while. Those reads fill the caches
// as writes land, and whatever stale thing they leave there the trial then reads.
func (r *trial) watch() (stop func()) {
	w := r.connect()
	return stir(r.t, func(round int) {
		user := generator.Users[round%len(generator.Users)]
		w.send([]msg.Command{
			{"FTIMELINE", user, "WITHCOUNTS"}, {"FPOSTS", user, "WITHCOUNTS", "COUNT", "5"},
			{"FRANK", user, "WINDOW", "10"}, {"FSTATS", user},
		}[round%4])
	})
}

func TestEverySettingGivesTheModelsAnswers(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		for _, with := range settings {
			t.Run(with.name, func(t *testing.T) {
				t.Parallel()
				r, length := newTrial(t, with, seed), steps(t, 1200)
				if with.watched {
					defer r.watch()()
					defer r.watch()()
				}
				for i := range length {
					if i == length/2 {
						r.gen.Burst()
					}
					r.step()
				}
				r.pollAll()
				r.must(checker.Compare(t.Context(), r.client, r.model))
			})
		}
	})
}
