package features

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"feedline/bench/hazards"
	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// discoverySizes are the flags of the rows for FTOP, FTRENDS, FMUTUALS and FSUGGEST.
type discoverySizes struct {
	Span      int    `default:"1000000" help:"Posts of the last day, each sent to one large feed and to a hashtag."`
	Hashtags  int    `default:"100000" help:"Hashtags."`
	Followers int    `default:"10000000" help:"Followers of the account that FMUTUALS is asked about."`
	Edges     string `type:"existingfile" placeholder:"FILE" help:"For the quality row, this edge list, in any form that feedline import reads, in place of the generated graph."`
}

const (
	// The day before had a post for every earlierShare of the last day's.
	earlierShare = 5
	// likedShare gives the part of the posts that have likes. The nth of them has mostLikes/n, and at least one.
	likedShare, mostLikes = 5, 10_000
	// writesPerPost is likes and publishes in the proportion of the app scenario.
	writesPerPost = 10
)

// hashtag gives every tag a post, and then draws them by a power of their rank.
func (z discoverySizes) hashtag(post int) int {
	if post < z.Hashtags {
		return post
	}
	const steps = 1 << 20
	return int(math.Pow(float64(z.Hashtags), float64(scatter(post, steps))/steps)) - 1
}

func (z discoverySizes) likedPost(n int) int { return (n + 1) * 7919 % z.Span } // a prime, so that they differ

func (d *discovery) tagged(b *resp.Buffer, post int) *resp.Buffer {
	return b.Begin("FPUBLISH").Int(scatter(post/3, d.w.Users)).Bytes(d.w.Body(post)).Str("TO", "all", "TO").Name("#", d.sizes.hashtag(post))
}

// busy is two days of posts to hashtags. A kept copy is of use for a day.
func (d *discovery) busy() *rig.Dataset {
	z, earlier := d.sizes, time.Now().Add(-25*time.Hour)
	return rig.Empty.With(fmt.Sprintf("hashtags-%d-%d-%d-%db-%s", z.Span, z.Hashtags, d.w.Users, d.w.BodyBytes, earlier.Format(time.DateOnly)),
		rig.Batch{Label: "the day before", Count: z.Span / earlierShare, Item: func(b *resp.Buffer, i int) {
			d.tagged(b, z.Span+i).Str("AT").Int(int(earlier.UnixMilli())).End()
		}},
		rig.Batch{Label: "the last day", Count: z.Span, Item: func(b *resp.Buffer, i int) { d.tagged(b, i).Str("ID").Name("p", i).End() }},
		rig.Batch{Label: "likes", Count: z.Span / likedShare, Item: func(b *resp.Buffer, n int) {
			for user := range max(1, min(mostLikes, z.Span)/(n+1)) {
				b.Begin("FREACT").Int(user).Name("p", z.likedPost(n)).Str("like").End()
			}
		}})
}

// repeated times a command's first call beside others' pages, checks its reply, and sets its repeats against plain pages.
func (d *discovery) repeated(row string, check func(*hazards.Trial) error, words ...string) error {
	s, err := d.StartActive(d.busy(), 1)
	if err != nil {
		return err
	}
	defer s.Kill()
	profiles := d.Paced(s, func(b *resp.Buffer) load.Op {
		b.Begin("FPOSTS").Str("all").End()
		return load.Op{}
	}, 2000)
	first := func() error {
		start := time.Now()
		err := s.Do(words...)
		d.Add(report.Row{Name: row + ", first", Unit: "ms", Value: probe.MillisecondsSince(start)})
		return err
	}
	if err := d.Disturb("others beside the first "+words[0], report.Target{}, s, profiles, func() error { return d.Profiled(row+" first", s, first) }); err != nil {
		return err
	}
	held, err := s.Info("discovery_bytes")
	d.Add(report.Row{Name: row + ", memory", Unit: "KiB", Value: held / 1024})
	return cmp.Or(err, check(&hazards.Trial{Rig: d.Rig, Context: d.Ctx, Server: s}), d.againstPages(row, s, 5, func(b *resp.Buffer) { b.Begin(words[0]).Str(words[1:]...).End() }))
}

// againstPages sets a request against a plain page, without pipelining.
func (d *discovery) againstPages(row string, s *rig.Server, target float64, request func(*resp.Buffer)) error {
	base, err := d.plainPages(d.Readers, 1)
	if err != nil {
		return err
	}
	source := func(b *resp.Buffer) load.Op {
		request(b)
		return load.Op{}
	}
	return d.Compare(row, rig.Cost, report.AtMost(target), d.Flat("Feedline", s, source, 1), base)
}

func (d *discovery) top() error {
	var want []string
	for n := range workload.PageSize {
		want = append(want, fmt.Sprint("p", d.sizes.likedPost(n)))
	}
	return d.repeated(fmt.Sprintf("FTOP of %d posts", d.sizes.Span), func(t *hazards.Trial) error { return t.ExpectLast(want, "FTOP", "all", "IDS") }, "FTOP", "all")
}

func (d *discovery) trends() error {
	z, authors := d.sizes, map[[3]int]bool{}
	counts := make([][2]int, z.Hashtags)
	for post := range z.Span + z.Span/earlierShare {
		if key := [3]int{z.hashtag(post), post / z.Span, scatter(post/3, d.w.Users)}; !authors[key] {
			authors[key] = true
			counts[key[0]][key[1]]++
		}
	}
	rise := func(c [2]int) int { return c[0] - c[1] }
	leader := slices.MaxFunc(counts, func(a, b [2]int) int { return cmp.Or(rise(a)-rise(b), a[0]-b[0]) })
	want := [][]string{{fmt.Sprint("#", slices.Index(counts, leader)), fmt.Sprint(leader[0]), fmt.Sprint(leader[1])}}
	return d.repeated(fmt.Sprintf("FTRENDS over %d hashtags", z.Hashtags), func(t *hazards.Trial) error { return t.Expect(want, "FTRENDS", "#", "COUNT", 1) }, "FTRENDS", "#")
}

// upkeep sets likes and tagged publishes on a server that keeps both views against the same on one that keeps none.
func (d *discovery) upkeep() error {
	var entrants []rig.Entrant
	for _, name := range []string{"with views", "with none"} {
		s, err := d.StartFeedline(d.busy())
		if err != nil {
			return err
		}
		defer s.Kill()
		if len(entrants) == 0 {
			err = errors.Join(s.Do("FTOP", "all"), s.Do("FTRENDS", "#"))
		}
		if err := errors.Join(err, s.AwaitIdle()); err != nil {
			return err
		}
		call := 0
		entrants = append(entrants, d.Flat(name, s, func(b *resp.Buffer) load.Op {
			if call++; call%writesPerPost == 0 {
				d.tagged(b, 2*d.sizes.Span+call).End()
			} else {
				age := int(math.Pow(float64(d.sizes.Span), rand.Float64()))
				b.Begin("FREACT").Int(rand.IntN(d.w.Users)).Name("p", d.sizes.Span-age).Str("like").End()
			}
			return load.Op{Write: true}
		}, 1))
	}
	return d.Compare("likes and publishes while FTOP and FTRENDS are kept up", rig.Cost, report.Target{}, entrants...)
}
