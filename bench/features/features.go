// Package features has the scenarios that time each feature of feeds, mostly against a plain page.
package features

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// plainPage names what the features scenario measures everything against.
const plainPage = "a plain page"

// Scenario holds the flags of `bench features`.
type Scenario struct {
	workload.Spec
	Readers     int           `default:"5000" help:"Readers in the social, counts, rank and unread rows."`
	Rows        []string      `default:"${rows}" enum:"${rows}" set:"rows=social,counts,rank,unread,reads,writes,subscribers,delete,erase" help:"Which rows to run."`
	Commands    []string      `placeholder:"NAME" help:"Time only these commands in the reads and writes rows, with the writes that they undo or are undone by."`
	Subscribers int           `default:"10000" help:"Subscribed timelines."`
	Crowd       int           `default:"1000000" help:"Reposts of the deleted post, and followers of the erased account."`
	Rate        float64       `default:"10000" help:"Other clients' operations a second during the delete and the erasure."`
	Watch       time.Duration `placeholder:"DURATION" help:"Time only this much of a sweep. By default all of it, up to 20 minutes."`
}

// Validate is called by kong after parsing.
func (c *Scenario) Validate() error {
	if c.Watch > 0 && slices.Contains(c.Rows, "delete") && slices.Contains(c.Rows, "erase") {
		return errors.New("--watch leaves a sweep running, so it takes only one of the rows delete and erase")
	}
	return validateSociety(c.Spec)
}

// features holds two servers with the same graph, each started when a row first needs it.
type features struct {
	*Scenario
	*rig.Rig
	w             *workload.Workload
	plain, social func() (*rig.Server, error)
}

func (c *Scenario) Run(r *rig.Rig) error {
	w := c.Generate()
	r.Note("%v; %d connections", w, r.Connections)
	f := &features{Scenario: c, Rig: r, w: w}
	f.plain = sync.OnceValues(func() (*rig.Server, error) { return r.StartActive(rig.Loaded(w), w.Users) })
	f.social = sync.OnceValues(func() (*rig.Server, error) { return r.StartActive(society{w}.dataset(), w.Users) })
	return rig.Steps(c.Rows,
		rig.Step{Name: "social", Run: func() error {
			return f.cost("page with reposts, replies and mutes", f.social, 1.5, "FTIMELINE")
		}},
		rig.Step{Name: "counts", Run: func() error {
			return f.cost("that page WITHCOUNTS", f.social, 2, "FTIMELINE", "WITHCOUNTS")
		}},
		rig.Step{Name: "rank", Run: func() error { return f.cost("FRANK of 500", f.social, 15, "FRANK", "WINDOW", "500") }},
		rig.Step{Name: "unread", Run: func() error { return f.cost("FUNREAD with nothing new", f.caughtUp, 1, "FUNREAD") }},
		rig.Step{Name: "reads", Run: f.reads},
		rig.Step{Name: "writes", Run: func() error { return f.timeFamilies(society{w}.writes()) }},
		rig.Step{Name: "subscribers", Run: f.subscribers},
		rig.Step{Name: "delete", Run: f.deleteViralPost},
		rig.Step{Name: "erase", Run: f.eraseStar},
	)
}

// cost sets the CPU time of some work against that of a plain page, pipelined and not.
// The same readers do both, and none of them for the first time.
func (f *features) cost(row string, server func() (*rig.Server, error), target float64, command string, options ...string) error {
	s, err := server()
	if err != nil {
		return err
	}
	readers := min(f.Readers, f.w.Users)
	request := func(b *resp.Buffer, user int) { b.Begin(command).Int(user).Str(options...).End() }
	if err := errors.Join(f.Send(s, rig.Batch{Label: "first " + command, Count: readers, Item: request}), s.AwaitIdle()); err != nil {
		return err
	}
	source := func(b *resp.Buffer) load.Op {
		request(b, rand.IntN(readers))
		return load.Op{}
	}
	for _, pipeline := range probe.Pipelines {
		base, err := f.plainPages(readers, pipeline)
		if err != nil {
			return err
		}
		if err := f.Compare(probe.Piped(row, pipeline), rig.Cost, report.AtMost(target), f.Flat("Feedline", s, source, pipeline), base); err != nil {
			return err
		}
	}
	return nil
}

func (f *features) plainPages(readers, pipeline int) (rig.Entrant, error) {
	s, err := f.plain()
	if err != nil {
		return rig.Entrant{}, err
	}
	return f.Flat(plainPage, s, workload.Pages(workload.Feedline{}, readers), pipeline), nil
}

// caughtUp is the plain server after every user has seen their timeline.
func (f *features) caughtUp() (*rig.Server, error) {
	s, err := f.plain()
	if err != nil {
		return nil, err
	}
	return s, errors.Join(f.Send(s, seen(f.w.Users)), s.AwaitIdle())
}

func seen(users int) rig.Batch {
	return rig.Batch{Label: "seen marks", Count: users, Item: func(b *resp.Buffer, user int) { b.Begin("FSEEN").Int(user).End() }}
}

// postsBy publishes posts whose ids are the author's name and a number from 0.
func postsBy(w *workload.Workload, author string, count int) rig.Batch {
	return rig.Batch{Label: "posts by " + author, Count: count, Item: func(b *resp.Buffer, i int) {
		b.Begin("FPUBLISH").Str(author).Bytes(w.Body(i)).Str("ID").Name(author, i).End()
	}}
}

func (f *features) deleteViralPost() error {
	reposts := rig.Batch{Label: "reposts", Count: f.Crowd, Item: func(b *resp.Buffer, i int) {
		b.Begin("FREPOST").Int(f.w.Users + i).Str("viral0").End()
	}}
	return f.sweep("FDEL", "viral0", "reposts", postsBy(f.w, "viral", 1), reposts)
}

func (f *features) eraseStar() error {
	return f.sweep("FERASE", "star", "followers", probe.Followers("star", f.Crowd), postsBy(f.w, "star", f.w.Posts))
}

// sweep times a command that leaves a long job behind it, and other clients until that job is done.
func (f *features) sweep(command, argument, crowd string, setUp ...rig.Batch) error {
	s, err := f.plain()
	if err != nil {
		return err
	}
	if err := errors.Join(f.Send(s, setUp...), s.AwaitIdle()); err != nil {
		return err
	}
	name := fmt.Sprintf("%s with %d %s", command, f.Crowd, crowd)
	others := f.Paced(s, f.w.Traffic(workload.Feedline{}, f.w.Users), f.Rate)
	return f.Disturb(name+": others", report.AtMost(3), s, others, func() error {
		start := time.Now()
		if err := s.Do(command, argument); err != nil {
			return err
		}
		f.Add(report.Row{Name: name + ": reply", Unit: "ms", Value: probe.MillisecondsSince(start)})
		// Asking takes the load's core too, so it is rare enough to stay out of a p99.
		err := s.Await("the sweep", f.Round, func() (bool, error) {
			backlog, err := s.Info("sweep_backlog")
			return backlog == 0 || f.Watch > 0 && time.Since(start) > f.Watch, err
		})
		f.Add(report.Row{Name: name + ": sweep, as far as timed", Unit: "ms", Value: probe.MillisecondsSince(start)})
		return err
	})
}
