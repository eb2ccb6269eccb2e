package peers

import (
	"errors"
	"fmt"
	"slices"

	"feedline/bench/baseline"
	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

const (
	// checkedPosts is small because followed feeds are popular ones: many posts by
	// them would crowd the pages that are then timed.
	checkedPosts = 3
	// celebrityFollowers is where the baseline stops pushing, and Feedline's default too.
	celebrityFollowers = 5000
)

// field is Feedline and its peers, holding the same data.
type field struct {
	*rig.Rig
	w        *workload.Workload
	readers  int // the first this many users are active
	feedline *rig.Server
	data     *baseline.Data
	peers    []*rig.Server
}

// newField loads every server, and fails unless they give the same pages.
func newField(r *rig.Rig, w *workload.Workload, readers, celebrity int) (f *field, err error) {
	f = &field{Rig: r, w: w, readers: readers}
	r.Note("%v; %d active readers; %d connections", w, readers, r.Connections)
	if !r.NoPeer {
		f.data = baseline.New(w, celebrity)
		r.Note("The peers merge %d celebrities on read", f.data.Celebrities)
		if f.peers, err = f.data.Start(r); err != nil {
			return nil, err
		}
	}
	if f.feedline, err = r.StartActive(rig.Loaded(w), readers); err != nil || r.NoPeer {
		return f, err
	}
	return f, f.check()
}

// check compares pages as loaded, and again after each kind of write.
func (f *field) check() error {
	sample := min(f.readers, probe.CheckedReaders)
	if err := f.samePages(sample); err != nil {
		return err
	}
	err := f.Send(f.feedline, f.changes(workload.Feedline{}, sample))
	for _, peer := range f.peers {
		err = errors.Join(err, f.Send(peer, f.changes(f.data.App(baseline.Exact[0]), sample)))
	}
	if err != nil {
		return err
	}
	if err := f.samePages(sample); err != nil {
		return fmt.Errorf("after publishes, follows and unfollows: %w", err)
	}
	f.Note("All servers gave %d readers the same pages, before and after publishes, follows and unfollows", sample)
	// One read by each reader teaches the baseline how much of the celebrities' log to ask for.
	_, err = f.Flat("", f.peers[0], workload.FirstPages(f.data.App(baseline.Exact[1]), 0, f.readers), 16).Work(rig.ToTheEnd)
	return err
}

// changes makes readers follow one feed and drop another. For the first few, those feeds have
// just posted, and so has the reader, who in a generated graph is a celebrity.
func (f *field) changes(app workload.App, sample int) rig.Batch {
	return rig.Batch{Label: "writes to check", Count: sample / 4, Item: func(b *resp.Buffer, reader int) {
		followed, dropped := f.w.FeedOf(reader+1, reader), f.w.FeedOf(reader, reader)
		if reader < checkedPosts {
			for i, author := range []int{followed, dropped, reader} {
				app.Publish(b, author, f.w.Body(f.w.History()+1+3*reader+i))
			}
		}
		app.Follow(b, reader, followed)
		app.Unfollow(b, reader, dropped)
	}}
}

func (f *field) samePages(sample int) error {
	want, err := probe.ReadPages(f.Rig, f.feedline, sample, probe.NoOptions)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(want, func(p probe.Page) bool { return len(p.Bodies) > 0 }) {
		return errors.New("every page is empty")
	}
	for _, peer := range f.peers {
		for _, method := range baseline.Exact {
			got, app := make([][]string, sample), f.data.App(method)
			app.Check = func(reader int, bodies []string) { got[reader] = bodies }
			if _, err := f.Flat("", peer, workload.FirstPages(app, 0, sample), 16).Work(rig.ToTheEnd); err != nil {
				return err
			}
			for reader := range want {
				if !slices.Equal(want[reader].Bodies, got[reader]) {
					return fmt.Errorf("user %d's page differs:\nFeedline: %.8q\n%s (%s): %.8q", reader, want[reader].Bodies, peer.Name, method.Name, got[reader])
				}
			}
		}
	}
	return nil
}

// A job is some work, for any kind of server.
type job func(workload.App) load.Source

func (f *field) pages(app workload.App) load.Source   { return workload.Pages(app, f.readers) }
func (f *field) traffic(app workload.App) load.Source { return f.w.Traffic(app, f.readers) }

// entrants gives Feedline, and then each peer with the method that a trial finds best for it.
func (f *field) entrants(work job, methods []baseline.Method, figure rig.Figure, stream func(*rig.Server, load.Source) load.Stream) ([]rig.Entrant, error) {
	entrants := []rig.Entrant{f.Enter("Feedline", f.feedline, stream(f.feedline, work(workload.Feedline{})))}
	for _, peer := range f.peers {
		var candidates []rig.Entrant
		for _, method := range methods {
			name := peer.Name
			if len(methods) > 1 {
				name += " (" + method.Name + ")"
			}
			candidates = append(candidates, f.Enter(name, peer, stream(peer, work(f.data.App(method)))))
		}
		best, err := f.Trial(figure, candidates...)
		if err != nil {
			return nil, err
		}
		entrants = append(entrants, best)
	}
	return entrants, nil
}

func (f *field) flatOut(pipeline int) func(*rig.Server, load.Source) load.Stream {
	return func(s *rig.Server, source load.Source) load.Stream { return f.Stream(s, source, pipeline) }
}

// catchUp has every reader read once. Feedline leaves part of a post's delivery to
// the next read, so after a flood of posts that work is counted here.
func (f *field) catchUp() error {
	name, app := "each reader's first page after those publishes", workload.Feedline{}
	entrants := []rig.Entrant{f.Flat("Feedline", f.feedline, workload.FirstPages(app, 0, f.readers), 16)}
	for _, peer := range f.peers {
		entrants = append(entrants, f.Flat(peer.Name, peer, workload.FirstPages(f.data.App(baseline.Exact[1]), 0, f.readers), 16))
	}
	timings, err := rig.Rotate(1, rig.ToTheEnd, entrants...)
	if err == nil {
		f.Add(rig.RatesRow(probe.Piped(name, 16), report.AtLeast(1), timings...))
	}
	return err
}

// memory compares resident memory once every server has been serving.
func (f *field) memory(name string, target report.Target) error {
	entrants, err := f.entrants(f.traffic, baseline.Exact[:1], rig.Speed, f.flatOut(16))
	if err != nil {
		return err
	}
	return compareMemory(f.Rig, name, target, entrants)
}

// compareMemory gives the entrants two turns, and sets the first one's resident memory against the least of the others'.
func compareMemory(r *rig.Rig, name string, target report.Target, entrants []rig.Entrant) (err error) {
	if _, err := rig.Rotate(2, r.Round, entrants...); err != nil {
		return err
	}
	row := report.Row{Name: name, Unit: "MiB"}
	if row.Value, _, err = entrants[0].Server.Resident(); err != nil {
		return err
	}
	for _, entrant := range entrants[1:] {
		peer := entrant.Server
		// Loading leaves freed pages that a peer would give back in time.
		if err := peer.Do("MEMORY", "PURGE"); err != nil {
			return err
		}
		resident, _, err := peer.Resident()
		if err != nil {
			return err
		}
		if row.Base == 0 || resident < row.Base {
			row.Against, row.Base, row.Target = peer.Name, resident, target
		}
	}
	r.Add(row)
	return nil
}
