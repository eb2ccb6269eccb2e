package features

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// tenTerms reads every kind of input.
const tenTerms = `w*ln(1 + count("like")) + 2*ln(1 + count("reposts")) + 1.5*ln(1 + count("replies")) - 3*count("dislike") + ln(prediction)` +
	` + ln(1 + affinity) + 0.5*following - isreply + (has("media") ? 0.7 : 0) - (age/3600)^0.8`

var rankOptions = []string{"WINDOW", "500", "UNVIEWED", "SCORE", tenTerms, "PARAM", "w", "1.2"}

const (
	// Of every postKinds posts, the one numbered labelKind has a label, and is sent to one of topicFeeds feeds.
	labelKind, topicFeeds = 4, 10
	// A reader has viewed one in viewedShare of the posts by those whom they follow.
	viewedShare = 3
	// firstReaders is few, so that they seldom find a post that another has brought into memory.
	firstReaders, laterReaders = 20, 300
)

// ranked is a society with labels, topics and views.
func (d *discovery) ranked() *rig.Dataset {
	s := society{d.w}
	posts := rig.Batch{Label: "posts, reposts and replies", Count: s.History(), Item: func(b *resp.Buffer, i int) {
		if id := i + 1; id%postKinds == labelKind {
			b.Begin("FPUBLISH").Int(s.Author(id)).Bytes(s.Body(id)).Str("ID").Int(id).Str("LABEL", "media", "TO").Name("topic:", scatter(id, topicFeeds)).End()
		} else {
			s.post(b, i)
		}
	}}
	views := rig.Batch{Label: "views", Count: d.Readers, Item: func(b *resp.Buffer, reader int) {
		ids := d.viewedBy(reader)
		slices.Reverse(ids)
		for screen := range slices.Chunk(ids, workload.PageSize) {
			b.Begin("FVIEWED").Int(reader)
			for _, id := range screen {
				b.Int(int(id))
			}
			b.End()
		}
	}}
	return d.graph.With(fmt.Sprint("ranked", d.Readers), posts, rig.Batch{Label: "mutes and likes", Count: s.Users, Item: s.habits}, views)
}

func (d *discovery) viewedBy(reader int) []int32 {
	all := d.w.Newest(nil, d.w.Following.Of(reader), d.w.History())
	return slices.DeleteFunc(all, func(id int32) bool { return int(id)%viewedShare != reader%viewedShare })
}

func (d *discovery) score() error {
	return errors.Join(d.checkRanks(), d.cost("FRANK of 500 with ten terms and UNVIEWED", d.social, 6, "FRANK", rankOptions...))
}

func (d *discovery) forYou() error {
	return d.cost("that FRANK with 500 more FROM a topic", d.social, 0, "FRANK", append([]string{"FROM", "topic:0", "PERAUTHOR", "2", "PERFEED", "5"}, rankOptions...)...)
}

// checkRanks wants full pages in order of score, with nothing that has been viewed.
func (d *discovery) checkRanks() error {
	s, err := d.social()
	if err != nil {
		return err
	}
	pages, next, full := make([]probe.Page, min(d.Readers, probe.CheckedReaders)), 0, 0
	_, err = d.Flat("", s, func(b *resp.Buffer) load.Op {
		if next == len(pages) {
			return load.Op{}
		}
		b.Begin("FRANK").Int(next).Str(rankOptions...).End()
		next++
		return load.Op{Then: pages[next-1].Decode}
	}, 1).Work(rig.ToTheEnd)
	for reader, p := range pages {
		var scores []float64
		viewed := d.viewedBy(reader)
		for _, e := range p.Entries {
			id, idErr := strconv.Atoi(e.ID)
			score, scoreErr := strconv.ParseFloat(e.Text("score"), 64)
			if scores, err = append(scores, -score), errors.Join(err, idErr, scoreErr); slices.Contains(viewed, int32(id)) {
				return fmt.Errorf("reader %d has viewed post %d", reader, id)
			}
		}
		if !slices.IsSorted(scores) {
			return fmt.Errorf("the page of reader %d is not in order", reader)
		} else if len(scores) == workload.PageSize {
			full++
		}
	}
	if err == nil && full == 0 {
		return errors.New("no page is full: use more posts or follows")
	}
	return err
}

// viewed has readers go up through the newest posts a screen at a time. It has a server of its own, since it changes what they are shown.
func (d *discovery) viewed() error {
	s, err := d.StartActive(d.ranked(), d.Readers)
	if err != nil {
		return err
	}
	defer s.Kill()
	call := 0
	scroll := func(b *resp.Buffer) load.Op {
		b.Begin("FVIEWED").Int(call % d.Readers)
		for i := range workload.PageSize {
			b.Int(1 + (d.w.History()*9/10+call/d.Readers*workload.PageSize+i)%d.w.History())
		}
		b.End()
		call++
		return load.Op{}
	}
	base, err := d.plainPages(d.Readers, 1)
	if err != nil {
		return err
	}
	return d.Compare("FVIEWED of 20", rig.Cost, report.Target{}, d.Flat("Feedline", s, scroll, 1), base)
}

// firstRank times readers' first requests, one at a time, on a server that has just started.
func (d *discovery) firstRank() error {
	for _, c := range []struct {
		row     string
		options []string
	}{{"first FRANK", nil}, {"first FRANK with ten terms and UNVIEWED", rankOptions}} {
		s, err := d.StartFeedline(d.ranked())
		if err != nil {
			return err
		}
		next := 0
		for _, readers := range []int{min(firstReaders, d.Readers-1), min(laterReaders, d.Readers)} {
			name := fmt.Sprintf("%s, readers %d to %d after a start", c.row, next+1, readers)
			one := d.Enter("Feedline", s, load.Stream{Addr: s.Addr, Connections: 1, Source: func(b *resp.Buffer) load.Op {
				if next < readers {
					b.Begin("FRANK").Int(next).Str(c.options...).End()
					next++
				}
				return load.Op{}
			}})
			var result load.Result
			err = errors.Join(err, s.AwaitIdle(), d.Profiled(name, s, func() (err error) {
				result, err = one.Work(rig.ToTheEnd)
				return err
			}))
			d.Add(rig.P50.Row(name, report.Target{}, rig.Summarize("Feedline", result)))
		}
		if s.Kill(); err != nil {
			return err
		}
	}
	return nil
}
