package contract

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"feedline/engine/archive"
	"feedline/engine/object/objecttest"
	"feedline/server/model"
	"feedline/server/model/checker"
	"feedline/server/model/msg"
	"feedline/server/node"
	"feedline/server/nodetest"
)

// unreliableArchive is a bucket whose calls fail in every way, now and then.
type unreliableArchive struct {
	*objecttest.Faulty
	memory   *objecttest.Memory
	refusals atomic.Int64 // replies that were ARCHIVE
}

func newUnreliableArchive() *unreliableArchive {
	a := &unreliableArchive{memory: new(objecttest.Memory)}
	a.Faulty = objecttest.NewFaulty(a.memory)
	faults := []objecttest.Fault{{Fail: true}, {LoseReply: true}, {Truncate: true}, {Damage: true}, {Delay: time.Millisecond}}
	a.Inject(func(objecttest.Op, string) (none objecttest.Fault) {
		if n := rand.IntN(25 * len(faults)); n < len(faults) {
			return faults[n]
		}
		return none
	})
	return a
}

func (a *unreliableArchive) apply(o *node.Options) {
	o.Archive = &archive.Options{Bucket: a, After: time.Millisecond, MinBodyBytes: 1, Grace: 20 * time.Millisecond, FetchTimeout: nodetest.Patience}
	o.Logger = o.Logger.Level(zerolog.FatalLevel)
}

// A client's hook repeats each read that fails with ARCHIVE, unless a write in its pipeline has come after it.

func (a *unreliableArchive) DialHook(next redis.DialHook) redis.DialHook { return next }

func (a *unreliableArchive) refused(cmd redis.Cmder) bool {
	refused := redis.HasErrorPrefix(cmd.Err(), "ARCHIVE ")
	if refused {
		a.refusals.Add(1)
	}
	return refused
}

const maxRepeats = 200

func (a *unreliableArchive) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		cmd.SetErr(next(ctx, cmd))
		for i := 0; i < maxRepeats && a.refused(cmd); i++ {
			cmd.SetErr(nil)
			cmd.SetErr(next(ctx, cmd))
		}
		return cmd.Err()
	}
}

func (a *unreliableArchive) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		err := next(ctx, cmds)
		if slices.ContainsFunc(cmds, func(c redis.Cmder) bool {
			return c.Name() == "multi" || model.Writes(msg.Command{fmt.Sprint(c.Args()[0])})
		}) {
			return err
		}
		for _, cmd := range cmds {
			for i := 0; i < maxRepeats && a.refused(cmd); i++ {
				cmd.SetErr(nil)
				_ = next(ctx, []redis.Cmder{cmd}) // the command keeps its error
			}
		}
		return err
	}
}

func TestArchivingThroughFaultsAndCrashesGivesTheModelsAnswers(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		for _, with := range []setting{{name: "roomy"}, {name: "starved", inbox: 8, queue: 2, celebrity: 5, starved: true, watched: true}} {
			t.Run(with.name, func(t *testing.T) {
				t.Parallel()
				bucket := newUnreliableArchive()
				with.archive = bucket
				r, length := newTrial(t, with, seed), steps(t, 1000)
				if with.watched {
					defer r.watch()()
				}
				for i := range length {
					if i == length/2 {
						r.gen.Burst()
					} else if i%20 == 0 { // the background's pace is the real clock's, which a fast machine outruns
						r.pass(2 * time.Millisecond)
						_ = r.node.Archive.CatchUp(t.Context()) // it may meet a fault
					}
					r.step()
				}
				r.pollAll()
				r.reopen(false)
				r.must(checker.Compare(t.Context(), r.client, r.model))

				bucket.Inject(nil)
				for range 2 {
					r.pass(time.Second)
					r.awaitSweeps()
					require.NoError(t, r.node.Archive.CatchUp(t.Context()))
				}
				header := r.node.Engine.Feeds.Memory.State().Archive
				t.Logf("%d bytes moved, %d segments, %d reads refused", header.Moved, header.Segments, bucket.refusals.Load())
				require.Positive(t, header.Posts)
				require.Len(t, bucket.memory.Keys("segments/"), int(header.Segments+header.Retired), "there is no orphan")
			})
		}
	})
}
