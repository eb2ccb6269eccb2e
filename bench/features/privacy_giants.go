package features

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"feedline/bench/hazards"
	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

const (
	shortThread = 100
	// The last of every branchEvery replies answers the one before it, and the others answer the root.
	branchEvery = 5
	// subscribedFans is how many of the moderated account's followers take live updates.
	subscribedFans = 1000
)

// conversation publishes a post whose id is root, and replies whose ids are root and a number from 0.
func conversation(w *workload.Workload, root string, replies int) rig.Batch {
	return rig.Batch{Label: "replies to " + root, Count: replies, Item: func(b *resp.Buffer, i int) {
		if i == 0 {
			b.Begin("FPUBLISH").Str("host").Bytes(w.Body(i)).Str("ID", root).End()
		}
		b.Begin("FPUBLISH").Name("guest:", i).Bytes(w.Body(i)).Str("ID").Name(root, i).Str("REPLYTO")
		if i%branchEvery == branchEvery-1 {
			b.Name(root, i-1).End()
		} else {
			b.Str(root).End()
		}
	}}
}

// firstReplies is a conversation's first page. The top replies are those that have an answer.
func firstReplies(root, order string) (ids []string) {
	for i := 0; len(ids) < workload.PageSize; i++ {
		if order != "top" || i%branchEvery >= branchEvery-2 {
			ids = append(ids, fmt.Sprint(root, i))
		}
	}
	return ids
}

func (p *privacy) thread(order string) error {
	s, err := p.StartFeedline(rig.Empty.With(fmt.Sprintf("threads-%d-%db", p.replies, p.w.BodyBytes),
		conversation(p.w, "long", p.replies), conversation(p.w, "short", shortThread)))
	if err != nil {
		return err
	}
	defer s.Kill()
	t := &hazards.Trial{Rig: p.Rig, Context: p.Ctx, Server: s}
	var entrants []rig.Entrant
	for _, root := range []string{"long", "short"} {
		if err := t.ExpectLast(firstReplies(root, order), "FTHREAD", root, "AS", 0, "ORDER", order, "COUNT", workload.PageSize, "IDS"); err != nil {
			return err
		}
		entrants = append(entrants, p.Flat("a "+root+" thread", s, func(b *resp.Buffer) load.Op {
			b.Begin("FTHREAD").Str(root, "AS").Int(rand.IntN(p.Readers)).Str("ORDER", order, "COUNT").Int(workload.PageSize).End()
			return load.Op{}
		}, 1))
	}
	if err := s.AwaitIdle(); err != nil {
		return err
	}
	row := fmt.Sprintf("FTHREAD of %d replies against %d, %s first", p.replies, shortThread, order)
	return p.Compare(row, rig.Cost, report.AtMost(2), entrants...)
}

// moderate suspends an account, makes it private and undoes both, beside the bystanders of a hazard.
func (p *privacy) moderate() (err error) {
	star := rig.Empty.With(fmt.Sprintf("star-%d-%db", p.Crowd, p.w.BodyBytes), probe.Followers("star", p.Crowd), postsBy(p.w, "star", 1))
	s, err := p.StartActive(star, p.Readers)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(p.Ctx, hazards.TrialPatience)
	defer cancel()
	t := &hazards.Trial{Rig: p.Rig, Context: ctx, Nodes: []*rig.Server{s}, Server: s, Other: s}
	defer func() { err = errors.Join(err, t.Close()) }()
	var channels []string
	for fan := range min(p.Crowd, subscribedFans) {
		channels = append(channels, fmt.Sprint("timeline:", fan))
	}
	if _, err := t.Subscribe(s, channels...); err != nil {
		return err
	}

	var actions []hazards.Action
	change := func(name string, fanSees, publicSees []string, command ...any) {
		actions = append(actions, hazards.Action{Name: name, Run: func() error { return t.Expect(1, command...) }}, hazards.Action{Run: func() error {
			defer time.Sleep(p.Round) // the bystanders also meet any work that the command leaves behind
			return errors.Join(t.ExpectLast(fanSees, "FTIMELINE", 0, "IDS"), t.ExpectLast(publicSees, "FPOSTS", "star", "IDS"))
		}})
	}
	post := []string{"star0"}
	change("FSUSPEND", nil, nil, "FSUSPEND", "star")
	change("FUNSUSPEND", post, post, "FUNSUSPEND", "star")
	change("FPRIVATE yes", post, nil, "FPRIVATE", "star", "yes")
	change("FPRIVATE no", post, post, "FPRIVATE", "star", "no")
	if err := t.BesideOthers(actions); err != nil {
		return err
	}
	add := func(name string, ms, target float64) {
		p.Add(report.Row{Name: fmt.Sprintf("%d followers: %s", p.Crowd, name), Unit: "ms", Value: ms, Target: report.AtMost(target)})
	}
	for _, timing := range t.Timings {
		if timing.Name != "" {
			add(timing.Name, timing.Ms, 10)
		}
	}
	add("a bystander's longest write", t.WriteWaitMs, 100)
	add("a bystander's longest live update", t.UpdateWaitMs, 250)
	return nil
}
