package features

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"feedline/bench/baseline"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// withoutEquivalent are the uses of a command for which Redis has no obvious design.
var withoutEquivalent = []string{"FTIMELINE AFTER", "FTIMELINE LIST of 20", "FPUBLISH TO"}

// CommandsScenario holds the flags of `bench commands`.
type CommandsScenario struct {
	workload.Spec `set:"users=1500" set:"follows=40" set:"posts=5"` //nolint:staticcheck // kong takes a repeated set tag

	Scale    int      `default:"4" help:"The larger size has this many times the users, and the follows of each."`
	Calls    int      `default:"300" help:"Most calls of a command after a restart."`
	Commands []string `placeholder:"NAME" help:"Time only these commands, with the writes that they undo or are undone by."`
}

// Validate is called by kong after parsing.
func (c *CommandsScenario) Validate() error {
	if c.Scale < 2 || c.Calls < 1 {
		return errors.New("--scale must be above 1, and --calls above 0")
	}
	return validateSociety(c.Spec)
}

func (c *CommandsScenario) Run(r *rig.Rig) error {
	large := c.Spec
	large.Users, large.Follows = c.Users*c.Scale, c.Follows*c.Scale
	err := c.runAt(r, c.Spec)
	if err == nil {
		err = c.runAt(r, large)
	}
	slices.SortStableFunc(r.Report.Rows, func(a, b report.Row) int {
		return cmp.Or(cmp.Compare(a.Ratio(), b.Ratio()), cmp.Compare(a.Value, b.Value))
	})
	return err
}

// survey is Feedline, and then its peers, at one size.
type survey struct {
	*CommandsScenario
	*rig.Rig
	people  society
	servers []*rig.Server
}

// tally is a family of commands, and how many calls of each every server has had.
type tally struct {
	members family
	reads   bool
	calls   [][]int
}

func (c *CommandsScenario) runAt(r *rig.Rig, size workload.Spec) error {
	s := survey{CommandsScenario: c, Rig: r, people: society{size.Generate()}}
	r.Note("%v; %d connections", s.people.Workload, r.Connections)
	cursors, err := s.start()
	if err != nil {
		return err
	}
	tallies := append(s.tallies(s.people.reads(cursors), true), s.tallies(s.people.writes(), false)...)
	if len(tallies) == 0 {
		return errors.New("--commands names no command that has an equivalent")
	}
	for _, t := range tallies {
		if err := s.time(t, true); err != nil {
			return err
		}
	}
	if err := r.Send(s.servers[0], rig.Activate(size.Users)); err != nil {
		return err
	}
	for _, t := range tallies {
		if err := s.time(t, false); err != nil {
			return err
		}
	}
	for _, server := range s.servers {
		err = errors.Join(err, server.Discard())
	}
	return err
}

func (s *survey) start() ([]probe.Page, error) {
	feedline, err := s.StartFeedline(s.people.dataset())
	if err != nil {
		return nil, err
	}
	data, fixtures := baseline.PushOnly(s.people.Workload), append(s.people.fixtures(), seen(s.people.regulars()))
	for i := range fixtures {
		fixtures[i].Item = baseline.Translate(fixtures[i].Item)
	}
	peers, err := data.Start(s.Rig, append(fixtures, s.people.news(data.App(baseline.Exact[0])))...)
	if err != nil {
		return nil, err
	}
	s.servers = append([]*rig.Server{feedline}, peers...)
	return s.people.prepareReads(s.Rig, feedline)
}

func (s *survey) tallies(families []family, reads bool) (tallies []tally) {
	for _, members := range chosen(families, s.Commands) {
		if slices.ContainsFunc(members, func(c command) bool {
			return !baseline.HasEquivalent(c.name()) || slices.Contains(withoutEquivalent, c.label)
		}) {
			continue
		}
		t := tally{members: members, reads: reads}
		for range s.servers {
			t.calls = append(t.calls, make([]int, len(members)))
		}
		tallies = append(tallies, t)
	}
	return tallies
}

// time gives every server one turn at each of a family's commands. Warm reads repeat the cold calls, and warm writes go on from them.
func (s *survey) time(t tally, cold bool) error {
	state, end := "warm", math.MaxInt
	if cold {
		state, end = "cold", s.Calls
	}
	for m, c := range t.members {
		var entrants []rig.Entrant
		for i, server := range s.servers {
			request := c.request()
			if i > 0 {
				request = baseline.Translate(request)
			}
			if t.reads && !cold {
				made, once := t.calls[i][m], request
				if err := s.Send(server, rig.Batch{Label: c.label, Count: made, Item: once}); err != nil {
					return err
				}
				request = func(b *resp.Buffer, call int) { once(b, call%made) }
			}
			entrants = append(entrants, enterMember(s.Rig, server.Name, server, request, t.calls[i], m, end, 1))
		}
		if err := s.prepare(cold); err != nil {
			return err
		}
		name := fmt.Sprintf("%s, %s, %d users", c.label, state, s.people.Users)
		timings, err := rig.Rotate(1, s.Round/(2*commandTurnShare), entrants...)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		s.Add(rig.RatesRow(name, report.Target{}, timings...))
		if !cold {
			if err := s.TakeProfile(name, entrants[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

// prepare restarts Feedline for a cold turn. The peers hold everything in memory, so they are never cold.
func (s *survey) prepare(cold bool) error {
	feedline := s.servers[0]
	if !cold {
		return nil
	}
	if err := errors.Join(feedline.Stop(), feedline.Start()); err != nil {
		return err
	}
	return feedline.AwaitIdle()
}
