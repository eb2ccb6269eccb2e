package features

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"feedline/bench/probe"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

const (
	// One account in guardedShare is private, and one post in guardedShare is restricted.
	guardedShare = 10
	// Each body starts with one of topics words, and each reader filters filtersEach of them.
	topics, filtersEach = 1000, 20
	// One post in rarity has rareLabel.
	rarity, rareLabel = 1000, "rare"
)

// PrivacyScenario holds the flags of `bench privacy`.
type PrivacyScenario struct {
	workload.Spec `set:"users=20000" set:"follows=200"` //nolint:staticcheck // kong reads a repeated tag
	Readers       int                                   `default:"5000" help:"Readers in the guarded, screen and label rows."`
	Replies       int                                   `default:"100000" help:"Replies in the long thread."`
	Crowd         int                                   `default:"1000000" help:"Followers of the account that is suspended and made private."`
	Rows          []string                              `default:"${rows}" enum:"${rows}" set:"rows=guarded,screen,label,thread,top,moderate" help:"Which rows to run."`
}

// Validate is called by kong after parsing.
func (c *PrivacyScenario) Validate() error {
	if c.Readers < 1 || c.Crowd < 1 || c.Replies < shortThread || c.Users*c.Posts < rarity {
		return fmt.Errorf("this scenario needs a reader, a follower, %d replies and %d posts", shortThread, rarity)
	}
	return validateSociety(c.Spec)
}

// privacy gives each row a server of its own, beside the one that serves plain pages.
type privacy struct {
	*features
	replies int
	graph   *rig.Dataset
}

func (c *PrivacyScenario) Run(r *rig.Rig) error {
	w := c.Generate()
	r.Note("%v; %d connections", w, r.Connections)
	p := &privacy{
		features: &features{Scenario: &Scenario{Readers: min(c.Readers, w.Users), Crowd: c.Crowd}, Rig: r, w: w},
		replies:  c.Replies,
		graph:    rig.Empty.With(w.Name()+"+follows", rig.Follows(w)),
	}
	p.plain = sync.OnceValues(func() (*rig.Server, error) { return r.StartActive(p.graph.With("posts", rig.Posts(w)), p.Readers) })
	return rig.Steps(c.Rows,
		rig.Step{Name: "guarded", Run: p.guarded},
		rig.Step{Name: "screen", Run: p.screen},
		rig.Step{Name: "label", Run: p.label},
		rig.Step{Name: "thread", Run: func() error { return p.thread("oldest") }},
		rig.Step{Name: "top", Run: func() error { return p.thread("top") }},
		rig.Step{Name: "moderate", Run: p.moderate},
	)
}

// pageCost sets FTIMELINE with some options against a plain page. It checks the pages before, cold, and after, warm.
func (p *privacy) pageCost(row string, d *rig.Dataset, target float64, check func(*rig.Server) error, options ...string) error {
	s, err := p.StartActive(d, p.Readers)
	if err != nil {
		return err
	}
	defer s.Kill()
	if err := check(s); err != nil {
		return err
	}
	if err := p.cost(row, func() (*rig.Server, error) { return s, nil }, target, "FTIMELINE", options...); err != nil {
		return err
	}
	return check(s)
}

// showsOnly makes a check that each page holds the newest of the reader's posts that pass a test.
func (p *privacy) showsOnly(shown func(reader, id int) bool, options ...string) func(*rig.Server) error {
	return func(s *rig.Server) error {
		pages, err := probe.ReadPages(p.Rig, s, min(p.Readers, probe.CheckedReaders), func(int) []string { return options })
		if err != nil {
			return err
		}
		for reader, page := range pages {
			var want []string
			for _, id := range p.w.Newest(nil, p.w.Following.Of(reader), p.w.History()) {
				if len(want) < workload.PageSize && shown(reader, int(id)) {
					want = append(want, fmt.Sprint(id))
				}
			}
			if err := probe.CheckReply(page.IDs(), nil, want); err != nil {
				return fmt.Errorf("reader %d: %w", reader, err)
			}
		}
		if !slices.ContainsFunc(pages, func(p probe.Page) bool { return len(p.Entries) > 0 }) {
			return errors.New("every page is empty: use more posts or follows")
		}
		return nil
	}
}

func topicWord(topic int) string { return fmt.Sprintf("topic%03d", topic%topics) }

// guarded has private accounts, posts for followers, direct messages to someone who never reads, and word filters.
func (p *privacy) guarded() error {
	isDirect := func(id int) bool { return id%(2*guardedShare) == 0 }
	posts := rig.Batch{Label: "posts, some restricted", Count: p.w.History(), Item: func(b *resp.Buffer, i int) {
		id := i + 1
		body := slices.Clone(p.w.Body(id))
		copy(body, topicWord(scatter(id, topics))+" ")
		b.Begin("FPUBLISH").Int(p.w.Author(id)).Bytes(body).Str("ID").Int(id)
		if isDirect(id) {
			b.Str("MENTION", "confidant", "AUDIENCE", "mentioned")
		} else if id%guardedShare == 0 {
			b.Str("AUDIENCE", "followers")
		}
		b.End()
	}}
	settings := rig.Batch{Label: "private accounts and filters", Count: p.w.Users, Item: func(b *resp.Buffer, user int) {
		if user%guardedShare == 0 {
			b.Begin("FPRIVATE").Int(user).Str("yes").End()
		}
		for i := range filtersEach {
			b.Begin("FFILTER").Int(user).Str("WORD", topicWord(user+i)).End()
		}
	}}
	check := p.showsOnly(func(reader, id int) bool {
		filtered := (scatter(id, topics)+topics-reader%topics)%topics < filtersEach
		return p.w.Author(id) == reader || !isDirect(id) && !filtered
	})
	return p.pageCost("page with private accounts, audiences and word filters", p.graph.With("guarded", posts, settings), 1.5, check)
}

func (p *privacy) label() error {
	isRare := func(_, id int) bool { return id%rarity == 0 }
	posts := rig.Batch{Label: "labelled posts", Count: p.w.History(), Item: func(b *resp.Buffer, i int) {
		id, label := i+1, "common"
		if isRare(0, id) {
			label = rareLabel
		}
		b.Begin("FPUBLISH").Int(p.w.Author(id)).Bytes(p.w.Body(id)).Str("ID").Int(id).Str("LABEL", label).End()
	}}
	options := []string{"WITH", rareLabel}
	return p.pageCost("repeated page WITH a rare label", p.graph.With("labelled", posts), 10, p.showsOnly(isRare, options...), options...)
}
