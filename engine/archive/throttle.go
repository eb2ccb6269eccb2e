package archive

import "time"

const (
	// throttleSlice is how long the archiver works between two rests.
	throttleSlice = 150 * time.Microsecond
	// maxRest is the longest rest, as a multiple of the work before it.
	maxRest = 8
)

// throttle spreads the archiver's work evenly, at the lowest pace that keeps up. Just making way for clients is not
// enough: a batch would take a third of a processor while it lasts, and writers that wait for syncs would fall behind.
type throttle struct {
	rest  time.Duration // as a multiple of the work
	since time.Time
	// full counts the batches in a row that left more waiting.
	full int
}

// resume starts a slice, after a wait that is not work.
func (t *throttle) resume() { t.since = time.Now() }

// step rests if the slice is over.
func (t *throttle) step() {
	if worked := time.Since(t.since); worked > throttleSlice {
		t.stepAfter(worked)
	}
}

func (t *throttle) stepAfter(worked time.Duration) {
	time.Sleep(t.rest * min(worked, 2*throttleSlice)) // a longer slice was mostly others' time
	t.resume()
}

// adapt follows each batch. It speeds up faster than it slows down, since a rest lasts longer than asked on a busy machine.
func (t *throttle) adapt(more bool) {
	if t.full++; !more {
		t.full, t.rest = 0, min(t.rest+1, maxRest)
	} else if t.full == 1 {
		t.rest = max(t.rest-1, 0)
	} else {
		t.rest /= 2
	}
}
