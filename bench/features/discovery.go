package features

import (
	"errors"
	"sync"

	"feedline/bench/rig"
	"feedline/bench/workload"
)

// DiscoveryScenario holds the flags of `bench discovery`.
type DiscoveryScenario struct {
	workload.Spec `set:"users=20000" set:"follows=200"` //nolint:staticcheck // kong reads a repeated tag
	Readers       int                                   `default:"5000" help:"Readers who rank."`
	Sizes         discoverySizes                        `embed:""`
	Rows          []string                              `default:"${rows}" enum:"${rows}" set:"rows=score,foryou,viewed,first,top,trends,upkeep,mutuals,suggest,quality" help:"Which rows to run."`
}

// Validate is called by kong after parsing.
func (c *DiscoveryScenario) Validate() error {
	if z := c.Sizes; z.Hashtags < 1 || z.Span < max(z.Hashtags, 1000) || z.Followers < 200 {
		return errors.New("this scenario needs 1,000 posts in the span, one for each hashtag, and 200 followers")
	}
	return validateSociety(c.Spec)
}

// discovery sets ranking and discovery against plain pages, which a server of their own gives.
type discovery struct {
	*features
	sizes discoverySizes
	graph *rig.Dataset
}

func (c *DiscoveryScenario) Run(r *rig.Rig) error {
	w := c.Generate()
	r.Note("%v; %d connections", w, r.Connections)
	d := &discovery{
		features: &features{Scenario: &Scenario{Readers: min(max(c.Readers, 1), w.Users)}, Rig: r, w: w},
		sizes:    c.Sizes,
		graph:    rig.Empty.With(w.Name()+"+follows", rig.Follows(w)),
	}
	d.plain = sync.OnceValues(func() (*rig.Server, error) { return r.StartActive(d.graph.With("posts", rig.Posts(w)), d.Readers) })
	d.social = sync.OnceValues(func() (*rig.Server, error) { return r.StartActive(d.ranked(), d.Readers) })
	return rig.Steps(c.Rows,
		rig.Step{Name: "score", Run: d.score},
		rig.Step{Name: "foryou", Run: d.forYou},
		rig.Step{Name: "viewed", Run: d.viewed},
		rig.Step{Name: "first", Run: d.firstRank},
		rig.Step{Name: "top", Run: d.top},
		rig.Step{Name: "trends", Run: d.trends},
		rig.Step{Name: "upkeep", Run: d.upkeep},
		rig.Step{Name: "mutuals", Run: d.mutuals},
		rig.Step{Name: "suggest", Run: d.suggest},
		rig.Step{Name: "quality", Run: d.quality},
	)
}
