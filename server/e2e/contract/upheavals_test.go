package contract

import (
	"fmt"
	"testing"

	"feedline/server/model/generator"
	"feedline/server/model/msg"
)

// A cache goes wrong when rare writes meet, and the next such write often mends it. So the
// histories here are many and short, are made of those writes, and are checked after most of them.

const upheavals = 40

// eachTangle runs a test on several tangled worlds, with a source of the writes that shake each.
func eachTangle(t *testing.T, worlds int, test func(r *trial, upheaval func() msg.Command)) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		for i := range steps(t, worlds) {
			with, focus := settings[i%len(settings)], generator.Users[i%len(generator.Users)]
			t.Run(fmt.Sprint(i, with.name), func(t *testing.T) {
				t.Parallel()
				r := newTrial(t, with, seed<<16+uint64(i))
				for range 2 * upheavals {
					r.pipeline(r.gen.Tangle())
				}
				test(r, func() msg.Command { return r.gen.Upheaval(focus) })
			})
		}
	})
}

func TestUpheavalsGiveTheModelsAnswers(t *testing.T) {
	reads := []msg.Command{{"FTRENDS", ""}}
	for _, user := range generator.Users {
		reads = append(reads, []msg.Command{
			{"FTIMELINE", user, "COUNT", "200", "IDS"}, {"FTIMELINE", user, "LIST", "work", "COUNT", "200", "IDS"}, {"FUNREAD", user},
			{"FNOTIFICATIONS", user}, {"FUNREAD", user, "NOTIFICATIONS"}, {"FMENTIONS", user, "IDS"},
			{"FRANK", user, "FROM", "#go", "COUNT", "200", "IDS"}, {"FTOP", "#art", "AS", user, "IDS"},
		}...)
	}
	eachTangle(t, 66, func(r *trial, upheaval func() msg.Command) {
		for range upheavals {
			r.pass(r.gen.Pause() / 100) // so that few readers fall idle
			if r.pipeline(upheaval()); r.random.IntN(4) > 0 {
				r.pollAll()
				r.pipeline(reads...)
				r.browse()
			}
		}
	})
}

func TestUpheavalsTellSubscribersWhatTheModelPredicts(t *testing.T) {
	eachTangle(t, 22, func(r *trial, upheaval func() msg.Command) {
		live := r.subscribeAll()
		for i := range upheavals {
			r.checkMessages(live, i, upheaval)
		}
	})
}
