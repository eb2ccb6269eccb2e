package scale

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"

	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

const (
	// The history row's graph is small, so that a long history loads quickly.
	historyShare = 25
	// deepReaders is how many readers' cursors the history row walks down.
	deepReaders = 200
	// celebrityChoice is how many celebrities there are for each that a fan follows, so that fans' pages differ.
	celebrityChoice = 4
	// maxCount is the largest page that Feedline gives.
	maxCount = 1000
)

// WideScenario holds the flags of `bench wide`.
type WideScenario struct {
	workload.Spec
	Rows         []string `default:"${rows}" enum:"${rows}" set:"rows=celebrities,history,scale" help:"Which rows to run."`
	Celebrities  int      `default:"1000" help:"Celebrities that each fan follows."`
	Fans         int      `default:"5000" help:"Readers who follow that many. A fifth of them is the server's --celebrity-threshold."`
	Depth        int      `default:"10000" help:"Entries above the deep page."`
	History      int      `default:"50" help:"Posts by each user in the shorter history; the longer has ten times as many."`
	LargeUsers   int      `default:"1000000" help:"Users in the large graph."`
	LargeFollows int      `default:"101" help:"Mean follows in the large graph."`
	LargePosts   int      `default:"2" help:"Posts by each user in the large graph."`
}

// Validate is called by kong after parsing.
func (c *WideScenario) Validate() error {
	if c.Celebrities < 1 || c.Fans < 1 || c.Depth < 1 || c.History < 1 {
		return errors.New("--celebrities, --fans, --depth and --history must be above 0")
	}
	return errors.Join(c.Spec.Validate(), c.large().Validate())
}

func (c *WideScenario) large() workload.Spec {
	spec := c.Spec
	spec.Users, spec.Follows, spec.Posts = c.LargeUsers, c.LargeFollows, c.LargePosts
	return spec
}

func (c *WideScenario) Run(r *rig.Rig) error {
	return rig.Steps(c.Rows,
		rig.Step{Name: "celebrities", Run: func() error { return c.celebrities(r) }},
		rig.Step{Name: "history", Run: func() error { return c.history(r) }},
		rig.Step{Name: "scale", Run: func() error { return c.scale(r) }},
	)
}

// celebrities adds fans and celebrities to the workload, numbered after its users, and sets
// the fans against as many ordinary readers: at rest, and while their sources publish.
func (c *WideScenario) celebrities(r *rig.Rig) error {
	w, app := c.Generate(), workload.Feedline{}
	pool := celebrityChoice * c.Celebrities
	r.Note("%v; %d more readers each follow %d of %d celebrities", w, c.Fans, c.Celebrities, pool)
	firstFan, firstCelebrity := w.Users, w.Users+c.Fans
	fanPage := func(b *resp.Buffer) load.Op { return app.Page(b, firstFan+rand.IntN(c.Fans)) }
	// Celebrities post as often as anyone else.
	anyPost := func(b *resp.Buffer) load.Op {
		author := rand.IntN(w.Users + pool)
		if author >= w.Users {
			author += c.Fans
		}
		app.Publish(b, author, w.Body(author))
		return load.Op{Write: true}
	}
	data := rig.Loaded(w).With(fmt.Sprintf("fans-%d-%d-of-%d", c.Fans, c.Celebrities, pool),
		rig.Batch{Label: "fans", Count: c.Fans, Item: func(b *resp.Buffer, i int) {
			b.Begin("FFOLLOW").Int(firstFan + i)
			for _, n := range rand.New(rand.NewPCG(uint64(i), 0)).Perm(pool)[:c.Celebrities] {
				b.Int(firstCelebrity + n)
			}
			b.End()
		}})
	s, err := r.StartActive(data, w.Users+c.Fans, "--celebrity-threshold", strconv.Itoa(c.Fans/(celebrityChoice+1)))
	if err != nil {
		return err
	}
	// These come after the fans are active, so that no inbox was built with them.
	if err := errors.Join(r.Send(s, rig.Repeat("recent posts", w.Users+pool, anyPost), rig.Activate(w.Users+c.Fans)), s.AwaitIdle()); err != nil {
		return err
	}
	name, ordinary := fmt.Sprintf("page of %d celebrities", c.Celebrities), workload.Pages(app, min(c.Fans, w.Users))
	against := func(row string, pipeline int, fans, others load.Source) error {
		return r.Compare(probe.Piped(row, pipeline), rig.Cost, report.AtMost(2), r.Flat("fans", s, fans, pipeline), r.Flat("ordinary readers", s, others, pipeline))
	}
	return errors.Join(against(name, 1, fanPage, ordinary), against(name, 16, fanPage, ordinary),
		against(name+", with publishes", 16, workload.Mix(fanPage, anyPost), workload.Mix(ordinary, anyPost)), s.Discard())
}

// history gives one graph a short and a ten times longer history, on two servers.
func (c *WideScenario) history(r *rig.Rig) error {
	var cold []rig.Entrant
	spec := c.Spec
	spec.Users = max(c.Users/historyShare, 2)
	for _, spec.Posts = range []int{10 * c.History, c.History} {
		w := spec.Generate()
		r.Note("%v", w)
		s, err := r.StartFeedline(rig.Loaded(w))
		if err != nil {
			return err
		}
		defer s.Kill()
		cold = append(cold, coldReaders(r, fmt.Sprintf("%d posts a user", spec.Posts), s, w.Users))
	}
	if err := r.Compare("cold first page, tenfold history", rig.Cost, report.AtMost(1), cold...); err != nil {
		return err
	}
	readers := min(spec.Users, deepReaders)
	long, longErr := c.cursorsAtDepth(r, cold[0].Server, readers)
	short, err := c.cursorsAtDepth(r, cold[1].Server, readers)
	if err := errors.Join(longErr, err); err != nil {
		return err
	}
	var deepEnough []int // both servers are asked for the same readers
	for reader, cursor := range short {
		if cursor != "" {
			deepEnough = append(deepEnough, reader)
		}
	}
	if len(deepEnough) == 0 {
		return fmt.Errorf("no timeline is %d entries deep: raise --history", c.Depth)
	}
	deep := func(on rig.Entrant, cursors []string) rig.Entrant {
		return r.Flat(on.Name, on.Server, func(b *resp.Buffer) load.Op {
			reader := deepEnough[rand.IntN(len(deepEnough))]
			b.Begin("FTIMELINE").Int(reader).Str("BEFORE", cursors[reader]).End()
			return load.Op{}
		}, 1)
	}
	return r.Compare(fmt.Sprintf("page %d deep, tenfold history", c.Depth), rig.Cost, report.AtMost(1), deep(cold[0], long), deep(cold[1], short))
}

// cursorsAtDepth pages down each reader's timeline. One that ends too soon gets no cursor.
func (c *WideScenario) cursorsAtDepth(r *rig.Rig, s *rig.Server, readers int) ([]string, error) {
	cursors := make([]string, readers)
	for depth := 0; depth < c.Depth; depth += maxCount {
		pages, err := probe.ReadPages(r, s, readers, func(reader int) []string {
			options := []string{"COUNT", strconv.Itoa(min(maxCount, c.Depth-depth))}
			if cursors[reader] != "" {
				options = append(options, "BEFORE", cursors[reader])
			}
			return options
		})
		if err != nil {
			return nil, err
		}
		for reader, p := range pages {
			if depth == 0 || cursors[reader] != "" {
				cursors[reader] = p.Older
			}
		}
	}
	return cursors, nil
}

func (c *WideScenario) scale(r *rig.Rig) error {
	var pages, traffic []rig.Entrant
	for _, spec := range []workload.Spec{c.large(), c.Spec} {
		w := spec.Generate()
		r.Note("%v", w)
		s, err := r.StartActive(rig.Loaded(w), w.Users)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%d users", w.Users)
		pages = append(pages, r.Flat(name, s, workload.Pages(workload.Feedline{}, w.Users), 16))
		traffic = append(traffic, r.Flat(name, s, w.Traffic(workload.Feedline{}, w.Users), 16))
	}
	large := pages[0].Server
	collectorBefore, collectorErr := large.CollectorTime()
	cpuBefore, cpuErr := large.CPU()
	err := errors.Join(collectorErr, cpuErr,
		r.Compare(probe.Piped("page at "+pages[0].Name, 16), rig.Speed, report.AtLeast(0.7), pages...),
		r.Compare(probe.Piped("100 pages to 1 publish at "+pages[0].Name, 16), rig.Speed, report.Target{}, traffic...))
	collector, collectorErr := large.CollectorTime()
	cpu, cpuErr := large.CPU()
	resident, _, residentErr := large.Resident()
	if err := errors.Join(err, collectorErr, cpuErr, residentErr); err != nil {
		return err
	}
	r.Add(report.Row{Name: "collector's share of CPU in those rows", Unit: "%", Target: report.AtMost(5),
		Value: 100 * float64(collector-collectorBefore) / float64(cpu-cpuBefore)})
	r.Add(report.Row{Name: "collector's share of CPU since the start", Unit: "%", Value: 100 * float64(collector) / float64(cpu)})
	r.Add(report.Row{Name: "resident memory at " + pages[0].Name, Unit: "MiB", Value: resident})
	return nil
}
