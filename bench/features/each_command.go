package features

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// commandTurnShare shortens a turn when dozens of commands take turns.
const commandTurnShare = 6

// command is one way to call a command. Its label starts with the command's name,
// and arguments adds the rest of call number i.
type command struct {
	label     string
	arguments func(b *resp.Buffer, i int)
}

func (c command) name() string { return strings.Fields(c.label)[0] }

// request gives the writer of whole calls.
func (c command) request() func(b *resp.Buffer, i int) {
	name := c.name()
	return func(b *resp.Buffer, i int) {
		c.arguments(b.Begin(name), i)
		b.End()
	}
}

// A family's first command runs for a turn, and each of the others is then called
// with the same numbers. So a command that undoes something always has something to undo.
type family []command

func (s society) reads(cursors []probe.Page) []family {
	user := func(options ...string) func(*resp.Buffer, int) {
		return func(b *resp.Buffer, i int) { b.Int(s.user(i)).Str(options...) }
	}
	regular := func(options ...string) func(*resp.Buffer, int) {
		return func(b *resp.Buffer, i int) { b.Int(s.regular(i)).Str(options...) }
	}
	posts := func(count int) func(*resp.Buffer, int) {
		return func(b *resp.Buffer, i int) {
			for n := range count {
				b.Int(s.plainPost(i*count + n))
			}
		}
	}
	from := func(option string, cursor func(probe.Page) string) func(*resp.Buffer, int) {
		return func(b *resp.Buffer, i int) { b.Int(s.regular(i)).Str(option, cursor(cursors[s.regular(i)])) }
	}
	return []family{
		{{"FTIMELINE", user()}},
		{{"FTIMELINE IDS", user("IDS")}},
		{{"FTIMELINE COUNT 200", user("COUNT", "200")}},
		{{"FTIMELINE BEFORE", from("BEFORE", func(p probe.Page) string { return cmp.Or(p.Older, p.Newer) })}},
		{{"FTIMELINE AFTER", from("AFTER", func(p probe.Page) string { return p.Newer })}},
		{{"FTIMELINE LIST of 20", regular("LIST", "friends")}},
		{{"FCHANGES", func(b *resp.Buffer, i int) { b.Int(s.regular(i)).Str(cursors[s.regular(i)].Newer) }}},
		{{"FUNREAD", regular()}},
		{{"FRANK", user()}},
		{{"FEXPLAIN", func(b *resp.Buffer, i int) { b.Int(s.user(i)).Int(s.plainPost(i)) }}},
		{{"FGET", posts(1)}},
		{{"FGET of 20", posts(20)}},
		{{"FCOUNTS of 20", posts(20)}},
		{{"FPOSTS", user()}},
		{{"FREPLIES", func(b *resp.Buffer, i int) { b.Int(s.plainPost(i % threads)) }}},
		{{"FREACTORS", func(b *resp.Buffer, i int) { b.Int(s.plainPost(i % threads)).Str("like") }}},
		{{"FREACTED", user("like")}},
		{{"FFOLLOWING", user()}},
		{{"FFOLLOWERS", user()}},
		{{"FMUTED", user()}},
		{{"FBLOCKED", regular()}},
		{{"FLISTS", regular("friends")}},
		{{"FRELATION", func(b *resp.Buffer, i int) { b.Int(s.user(i)).Int(s.other(i)) }}},
		{{"FSTATS", user()}},
		{{"FNOTIFICATIONS", regular()}},
		{{"FUNREAD NOTIFICATIONS", regular("NOTIFICATIONS")}},
	}
}

func (s society) writes() []family {
	pair := func(b *resp.Buffer, i int) { b.Int(s.user(i)).Int(s.other(i)) }
	member := func(b *resp.Buffer, i int) { b.Int(s.user(i)).Str("work").Int(s.other(i)) }
	repost := func(b *resp.Buffer, i int) { b.Int(s.other(i)).Int(s.plainPost(i)) }
	reaction := func(b *resp.Buffer, i int) { b.Int(s.other(i)).Int(s.plainPost(i)).Str("boost") }
	notice := func(b *resp.Buffer, i int) { b.Int(s.user(i)).Int(s.other(i)).Str("mention").Int(i) }
	id := func(prefix string) func(*resp.Buffer, int) { return func(b *resp.Buffer, i int) { b.Name(prefix, i) } }
	publish := func(b *resp.Buffer, i int, prefix string) *resp.Buffer {
		return b.Int(s.user(i)).Bytes(s.Body(i)).Str("ID").Name(prefix, i)
	}
	return []family{
		{{"FSEEN", func(b *resp.Buffer, i int) { b.Int(s.user(i)) }}},
		{{"FSCORE", func(b *resp.Buffer, i int) { b.Int(s.plainPost(i)).Int(i + 2) }}},
		{{"FFOLLOW", pair}, {"FUNFOLLOW", pair}},
		{{"FMUTE", pair}, {"FUNMUTE", pair}},
		{{"FBLOCK", pair}, {"FUNBLOCK", pair}},
		{{"FLISTADD", member}, {"FLISTREM", member}},
		{{"FREACT", reaction}, {"FUNREACT", reaction}},
		{{"FREPOST", repost}, {"FUNREPOST", repost}},
		{
			{"FNOTIFY", notice},
			{"FMARKREAD", func(b *resp.Buffer, i int) { b.Int(s.user(i)).Str("mention").Int(i) }},
			{"FUNNOTIFY", notice},
		},
		{
			{"FPUBLISH", func(b *resp.Buffer, i int) { publish(b, i, "post:") }},
			{"FEDIT", func(b *resp.Buffer, i int) { b.Name("post:", i).Bytes(s.Body(i + 1)) }},
			{"FDEL", id("post:")},
		},
		{
			{"FPUBLISH REPLYTO", func(b *resp.Buffer, i int) { publish(b, i, "reply:").Str("REPLYTO").Int(s.plainPost(i)) }},
			{"FDEL of a reply", id("reply:")},
		},
		{{"FPUBLISH TO", func(b *resp.Buffer, i int) { publish(b, i, "sent:").Str("TO").Int(s.other(i)) }}},
		{
			{"FFOLLOW of 20 by a new user", func(b *resp.Buffer, i int) {
				b.Name("new:", i)
				for n := range 20 {
					b.Int(s.user(20*i + n))
				}
			}},
			{"FERASE of that user", id("new:")},
		},
	}
}

// prepareReads takes cursors and seen marks, and publishes a few posts a reader above them.
func (s society) prepareReads(r *rig.Rig, server *rig.Server) ([]probe.Page, error) {
	cursors, err := probe.ReadPages(r, server, s.regulars(), probe.NoOptions)
	if err != nil {
		return nil, err
	}
	return cursors, errors.Join(r.Send(server, seen(s.regulars()), s.news(workload.Feedline{})), server.AwaitIdle())
}

func (s society) news(app workload.App) rig.Batch {
	return rig.Repeat("new posts", s.Users/100, s.Publishes(app))
}

func (f *features) reads() error {
	s, err := f.social()
	if err != nil {
		return err
	}
	people := society{f.w}
	cursors, err := people.prepareReads(f.Rig, s)
	if err != nil {
		return err
	}
	return f.timeFamilies(people.reads(cursors))
}

// chosen keeps the families that have one of the named commands, or all if none is named.
func chosen(families []family, names []string) []family {
	return slices.DeleteFunc(families, func(members family) bool {
		return len(names) > 0 && !slices.ContainsFunc(members, func(c command) bool { return slices.Contains(names, c.name()) })
	})
}

func (f *features) timeFamilies(families []family) error {
	s, err := f.social()
	if err != nil {
		return err
	}
	families = chosen(families, f.Commands)
	calls := make([][]int, len(families)) // outlive a pipeline depth, since an id is used once
	for _, pipeline := range probe.Pipelines {
		var entrants []rig.Entrant
		for i, members := range families {
			if calls[i] == nil {
				calls[i] = make([]int, len(members))
			}
			for m, c := range members {
				entrants = append(entrants, enterMember(f.Rig, c.label, s, c.request(), calls[i], m, math.MaxInt, pipeline))
			}
		}
		if err := f.timeCommands(entrants, pipeline); err != nil {
			return err
		}
	}
	return nil
}

// enterMember makes an entrant of a family's command, and counts its calls in calls[member].
// The first command stops at call number end if its turn lasts that long. The others catch up with it.
func enterMember(r *rig.Rig, name string, s *rig.Server, request func(*resp.Buffer, int), calls []int, member, end, pipeline int) rig.Entrant {
	entrant := r.Flat(name, s, func(b *resp.Buffer) load.Op {
		if member == 0 && calls[0] < end || calls[member] < calls[0] {
			request(b, calls[member])
			calls[member]++
		}
		return load.Op{}
	}, pipeline)
	if work := entrant.Work; member > 0 {
		entrant.Work = func(time.Duration) (load.Result, error) { return work(rig.ToTheEnd) }
	}
	return entrant
}

func (f *features) timeCommands(entrants []rig.Entrant, pipeline int) error {
	base, err := f.plainPages(f.w.Users, pipeline)
	if err != nil || len(entrants) == 0 {
		return err
	}
	timings, err := rig.Rotate(f.Rounds, f.Round/commandTurnShare, append(entrants, base)...)
	if err != nil {
		return err
	}
	for i, entrant := range entrants {
		name := probe.Piped(entrant.Name, pipeline)
		row := rig.Cost.Row(name, report.Target{}, timings[i], timings[len(entrants)])
		row.Timings = row.Timings[:1]
		f.Add(row)
		err = errors.Join(err, f.TakeProfile(name, entrant))
	}
	return err
}
