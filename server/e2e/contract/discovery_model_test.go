package contract

import (
	"testing"

	"feedline/server/model/msg"
)

// The other histories seldom repeat a read of one span soon enough to find it kept up, and not made anew.
func TestViewsThatAreReadAfterEveryWriteGiveTheModelsAnswers(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		r := newTrial(t, setting{}, seed)
		for range steps(t, 600) {
			r.pass(r.gen.Pause())
			r.pipeline(r.gen.Write())
			r.pipeline(msg.Command{"FTRENDS", ""}, line("FTRENDS # SINCE 60"), r.gen.Discovery())
			if r.model.Sweeping {
				r.awaitSweeps()
			}
			r.pipeline(line("FTOP #go IDS"), line("FTOP #art AS ann SINCE 600 IDS"), line("FTOP bob AS bob IDS"))
		}
	})
}
