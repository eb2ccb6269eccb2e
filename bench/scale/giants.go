package scale

import (
	"fmt"
	"time"

	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// giantPause spaces a giant's commands: it is one busy account, not a second load test.
const giantPause = 10 * time.Millisecond

// GiantsScenario holds the flags of `bench giants`.
type GiantsScenario struct {
	workload.Spec
	Followers int      `default:"10000000" help:"Followers of the giant author."`
	Feeds     int      `default:"100000" help:"Feeds that the giant reader follows, each with a post."`
	Rate      float64  `default:"10000" help:"Other clients' operations a second."`
	Rows      []string `default:"${rows}" enum:"${rows}" set:"rows=reader,author,publish" help:"Which rows to run."`
}

type giants struct {
	*GiantsScenario
	*rig.Rig
	w *workload.Workload
	s *rig.Server
}

func (c *GiantsScenario) Run(r *rig.Rig) (err error) {
	g := giants{GiantsScenario: c, Rig: r, w: c.Generate()}
	r.Note("%v; an author with %d followers; a reader of %d feeds", g.w, c.Followers, c.Feeds)
	feeds := rig.Batch{Label: "the giant reader's feeds", Count: c.Feeds, Item: func(b *resp.Buffer, i int) {
		b.Begin("FPUBLISH").Int(i).Bytes(g.w.Body(i)).End()
		b.Begin("FFOLLOW").Str("bookworm").Int(i).End()
	}}
	data := rig.Loaded(g.w).With(fmt.Sprintf("giants-%d-%d", c.Followers, c.Feeds), probe.Followers("star", c.Followers), feeds)
	if g.s, err = r.StartActive(data, g.w.Users); err != nil {
		return err
	}
	return rig.Steps(c.Rows,
		rig.Step{Name: "reader", Run: func() error { return g.act("the giant reader", []string{"FTIMELINE", "bookworm"}) }},
		rig.Step{Name: "author", Run: func() error {
			return g.act("the giant author", []string{"FPUBLISH", "star", string(g.w.Body(0))}, []string{"FSTATS", "star"}, []string{"FFOLLOWERS", "star"})
		}},
		rig.Step{Name: "publish", Run: g.publish},
	)
}

// act repeats a giant's commands beside other clients' traffic.
func (g giants) act(who string, commands ...[]string) error {
	others := g.Paced(g.s, g.w.Traffic(workload.Feedline{}, g.w.Users), g.Rate)
	return g.Disturb("others beside "+who, report.AtMost(3), g.s, others, func() error {
		took := make([][]float64, len(commands))
		for begun := time.Now(); len(took[0]) < 2 || time.Since(begun) < time.Duration(g.Rounds)*g.Round; {
			for i, words := range commands {
				start := time.Now()
				if err := g.s.Do(words...); err != nil {
					return err
				}
				took[i] = append(took[i], probe.MillisecondsSince(start))
				time.Sleep(giantPause)
			}
		}
		for i, words := range commands {
			g.Add(report.Row{Name: words[0] + " of " + who + ", first", Unit: "ms", Value: took[i][0]})
			g.Add(report.Row{Name: words[0] + " of " + who + ", median", Unit: "ms", Value: probe.Median(took[i])})
		}
		return nil
	})
}

func (g giants) publish() error {
	star := func(b *resp.Buffer) load.Op {
		b.Begin("FPUBLISH").Str("star").Bytes(g.w.Body(0)).End()
		return load.Op{Write: true}
	}
	alone := func(name string, source load.Source) rig.Entrant {
		return g.Enter(name, g.s, load.Stream{Addr: g.s.Addr, Source: source, Connections: 1})
	}
	return g.Compare("publish by the giant author", rig.P50, report.AtMost(1),
		alone("the giant author", star), alone("anyone's publish", g.w.Publishes(workload.Feedline{})))
}
