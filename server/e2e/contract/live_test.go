package contract

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/server/model/checker"
	"feedline/server/model/generator"
	"feedline/server/model/msg"
)

func TestSubscribersHearWhatTheModelPredicts(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		for _, with := range settings[:4] {
			t.Run(with.name, func(t *testing.T) {
				t.Parallel()
				r, length := newTrial(t, with, seed), steps(t, 400)
				live := r.subscribeAll()
				for i := range length {
					if i == length*3/4 {
						r.gen.Burst()
					}
					r.checkMessages(live, i, r.gen.Write)
				}
			})
		}
	})
}

// subscribeAll listens to every user's channels, and for hear's bell.
func (r *trial) subscribeAll() subscriber {
	r.pipeline(line("FFOLLOW ear bell"))
	channels := []string{"timeline:ear"}
	for _, user := range generator.Users {
		channels = append(channels, "timeline:"+user, "notifications:"+user)
	}
	return r.subscribe(channels...)
}

// checkMessages makes one write, and checks all that subscribers hear of it.
func (r *trial) checkMessages(live subscriber, step int, next func() msg.Command) {
	r.pass(r.gen.Pause())
	r.hear(live, fmt.Sprint("pause", step)) // posts, mutes and filters may have run out
	if r.gen.Pending() > 2 {
		for r.gen.Pending() > 2 {
			r.pipeline(r.gen.Write())
		}
		r.hear(live, fmt.Sprint("burst", step))
	}
	before, write := r.model.Clone(), next()
	r.pipeline(write)
	after := r.model.Clone()
	heard := r.hear(live, fmt.Sprint("bell", step))
	for _, user := range generator.Users {
		messages := heard["timeline:"+user]
		for _, message := range messages {
			allowed := after.MayHear(user, message) || message == "reload" && after.MayReload(user, before.Moment())
			require.True(r.t, allowed, "%q heard %q after %v", user, message, write)
		}
		require.Empty(r.t, after.Unheard(user, before, messages), "%q heard only %q after %v", user, messages, write)
		exact := slices.Contains([]string{"FPUBLISH", "FREPOST", "FREACT", "FNOTIFY"}, write[0]) && !sweeps(write)
		if owed := after.Notified(user, before); owed || exact {
			require.Equal(r.t, owed, slices.Contains(heard["notifications:"+user], "notify"), "notify for %q after %v", user, write)
		}
	}
}

// hear returns the messages so far, by channel. To know that it has them all,
// it posts to a reader outside the model's world and waits to hear of that.
func (r *trial) hear(live subscriber, bell string) map[string][]string {
	r.awaitSweeps()
	r.pipeline(line("FPUBLISH bell ring ID %s AT 100000000000", bell))
	heard := map[string][]string{}
	for message := live.next(); message.Payload != "post "+bell; message = live.next() {
		heard[message.Channel] = append(heard[message.Channel], message.Payload)
	}
	return heard
}

// stir runs work in the background, over and over, until it is stopped.
func stir(t *testing.T, work func(round int)) (stop func()) {
	var done atomic.Bool
	var loop sync.WaitGroup
	loop.Go(func() {
		for round := 0; !done.Load() && !t.Failed(); round++ {
			work(round)
		}
	})
	return func() { done.Store(true); loop.Wait() }
}

func TestAnAcknowledgedWriteIsInTheNextReadOnAnotherConnection(t *testing.T) {
	const authors, readers = 4, 6
	rounds := steps(t, 200)
	for _, with := range settings {
		t.Run(with.name, func(t *testing.T) {
			t.Parallel()
			s := start(t, with)
			s.times(readers, "FFOLLOW r# "+strings.Join(numbered("a", authors), " "))
			churn, clock := s.connect(), s.connect()
			stopChurn := stir(t, func(round int) {
				reader := 1 + round%readers
				churn.send(line("%s r%d noise", []string{"FFOLLOW", "FUNFOLLOW"}[round/readers%2], reader))
				churn.send(line("FPUBLISH noise text TO a0"))
				churn.send(line("FTIMELINE r%d", reader))
			})
			stopClock := stir(t, func(round int) {
				s.advance([]time.Duration{time.Second, time.Second, 8 * day}[round%3]) // readers go idle
				if with.starved {
					s.node.Engine.SetMemory(starvedBudgets[round%len(starvedBudgets)])
				}
				if with.retuned {
					clock.send(line("CONFIG SET queue-threshold %d celebrity-threshold %d", round%5, round%9))
				}
				time.Sleep(3 * time.Millisecond)
			})
			var writers sync.WaitGroup
			for _, author := range numbered("a", authors) {
				writer, reader := s.connect(), s.connect()
				writers.Go(func() {
					for round := 1; round <= rounds && !t.Failed(); round++ {
						publishAndLook(t, writer, reader, author, fmt.Sprint("r", 1+round%readers), round)
					}
				})
			}
			writers.Wait()
			stopChurn()
			stopClock()
		})
	}
}

// A read that loads one version as the next is written must not leave the old one in memory.
func TestAnAcknowledgedEditIsNeverUndoneByASlowRead(t *testing.T) {
	s := startReading(t, "a")
	s.do("FPUBLISH a 0 ID p")
	for range 3 {
		w, reads := s.connect(), slices.Repeat([]msg.Command{line("FGET p")}, 20)
		defer stir(t, func(int) { checker.SendAll(t.Context(), w.client.Pipeline(), reads) })()
	}
	padding := strings.Repeat("x", 8000)
	for round := range steps(t, 600) {
		body := fmt.Sprint(round, padding)
		replies := checker.SendAll(t.Context(), s.client.Pipeline(), []msg.Command{
			{"FEDIT", "p", padding}, {"FCOUNTS", "none"}, {"FEDIT", "p", body},
		})
		require.EqualValues(t, 1, replies[2].Int)
		require.True(t, s.do("FGET p").At(0, 3).Text == body, "round %d", round)
	}
}

// publishAndLook posts, at times around a change of follows, and expects the
// reader's page to hold exactly the author's latest posts.
func publishAndLook(t *testing.T, writer, other wire, author, reader string, round int) {
	own := func() (ids string, whole bool) {
		page := other.send(line("FTIMELINE %s IDS COUNT %d", reader, []int{10, 30, 1000}[round%3]))
		assert.Equal(t, msg.Array, page.Kind, page)
		mine := slices.DeleteFunc(page.At(2).Names(), func(id string) bool { return !strings.HasPrefix(id, author+".") })
		return strings.Join(mine, " "), page.At(0).Kind == msg.Nil
	}
	unfollow := round%7 == 0
	if unfollow {
		assert.Equal(t, "1", writer.send(line("FUNFOLLOW %s %s", reader, author)).String())
		ids, _ := own()
		assert.Empty(t, ids, "%s unfollowed %s", reader, author)
	}
	id := fmt.Sprint(author, ".", round)
	assert.Equal(t, id, writer.send(line("FPUBLISH %s text ID %s", author, id)).String())
	if unfollow {
		assert.Equal(t, "1", writer.send(line("FFOLLOW %s %s", reader, author)).String())
	}
	want := countdown(author+".", round, 1)
	ids, whole := own()
	if whole {
		assert.Equal(t, want, ids, reader)
	} else if ids != "" { // others may have filled the page since
		assert.True(t, strings.HasPrefix(want+" ", ids+" "), "%s has %s after %s", reader, ids, id)
	}
}
