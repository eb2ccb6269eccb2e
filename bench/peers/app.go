// Package peers has the scenarios that race Feedline against Redis, Valkey, Kvrocks or another build of itself.
package peers

import (
	"errors"
	"fmt"
	"sync"

	"feedline/bench/baseline"
	"feedline/bench/load"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// checkedUsers is how many users' pages and notifications are checked, before timing and after it.
const checkedUsers = 500

// AppScenario holds the flags of `bench app`.
type AppScenario struct {
	workload.Spec `set:"users=20000" set:"follows=200" set:"posts=10" set:"body=1000"` //nolint:staticcheck // kong takes a repeated set tag

	Likes        int      `default:"600000" help:"Likes in the history."`
	NotifyOption bool     `help:"Send a like as FREACT with NOTIFY, and not as FREACT and FNOTIFY in one round trip."`
	Other        string   `placeholder:"PROGRAM" help:"Compare with this other build of Feedline, in place of the peers."`
	MaxmemoryMB  int      `default:"96" help:"The server's --maxmemory in the cold row."`
	ColdPosts    int      `default:"55" help:"Posts by each user in the cold row, to make the data ten times that."`
	Rate         float64  `default:"1000" help:"Warm likes a second in the cold row, and cold ones too."`
	Rows         []string `default:"${rows}" enum:"${rows}" set:"rows=page,notifications,restarted,mix,memory,like,publish,lock,cores,cold" help:"Which rows to run."`
}

// Validate is called by kong after parsing.
func (c *AppScenario) Validate() error {
	if c.BodyBytes < workload.MinJSONBytes || c.Likes < 1 || c.ColdPosts < 1 || c.Rate <= 0 {
		return fmt.Errorf("this scenario needs bodies of %d bytes, and --likes, --cold-posts and --rate above 0", workload.MinJSONBytes)
	}
	return c.Spec.Validate()
}

// app starts its servers when a row first needs them.
type app struct {
	*AppScenario
	*rig.Rig
	w        *workload.Workload
	feedline func() (*appServer, error)
	peers    func() ([]*appServer, error)
	started  []*appServer
}

// appServer is a server, the writes that it has been sent, and the ways to talk to it.
type appServer struct {
	*rig.Server
	ledger  *workload.Ledger
	methods []appMethod
}

type appMethod struct {
	name string
	workload.SocialApp
}

// An appJob is some work, for any kind of server.
type appJob func(*workload.Ledger, workload.SocialApp) load.Source

func (s *appServer) source(work appJob) load.Source { return work(s.ledger, s.methods[0]) }

func (c *AppScenario) Run(r *rig.Rig) error {
	a := &app{AppScenario: c, Rig: r, w: c.Generate()}
	r.Note("%v; %d likes; %d connections", a.w, c.Likes, r.Connections)
	a.feedline = sync.OnceValues(func() (*appServer, error) { return a.startWarm(false) })
	a.peers = sync.OnceValues(a.startPeers)
	speed := func(step, row string, work appJob, readsPages bool, target float64) rig.Step {
		return rig.Step{Name: step, Run: func() error {
			entrants, err := a.entrants(work, readsPages)
			if err != nil {
				return err
			}
			return r.CompareRates(row, report.AtLeast(target), entrants...)
		}}
	}
	// Floods of one kind of write come late, because they leave the faster server with more data.
	err := rig.Steps(c.Rows,
		speed("page", "page with counts", (*workload.Ledger).Pages, true, 2),
		speed("notifications", "notifications page", (*workload.Ledger).Notifications, false, 2),
		speed("restarted", "the app mix, just after a restart", (*workload.Ledger).Mix, true, 1),
		rig.Step{Name: "mix", Run: func() error {
			s, err := a.feedline()
			if err == nil {
				err = a.repeatHistory(s)
			}
			if err != nil {
				return err
			}
			return speed("", "the app mix", (*workload.Ledger).Mix, true, 2.5).Run()
		}},
		rig.Step{Name: "memory", Run: a.memory},
		speed("like", "like with its notification", (*workload.Ledger).RecentLikes, false, 1),
		speed("publish", "publish with a UUID", (*workload.Ledger).Publishes, false, 10),
		rig.Step{Name: "lock", Run: a.lock},
		rig.Step{Name: "cores", Run: a.cores},
		rig.Step{Name: "cold", Run: a.cold},
	)
	if err != nil {
		return err
	}
	return a.checkAfterTiming()
}

// startFeedline runs a Feedline on the history, with nothing in memory.
func (a *app) startFeedline(w *workload.Workload, flags ...string) (*appServer, error) {
	l, client := w.NewLedger(a.Likes), workload.SocialFeedline{NotifyOption: a.NotifyOption}
	name := fmt.Sprintf("%d-likes", a.Likes)
	if a.NotifyOption {
		name += "-notify"
	}
	s, err := a.StartFeedline(rig.Empty.With(w.Name()+"+app-"+name, rig.Follows(w), postsOf(l, client), likesOf(l, client)), flags...)
	if err != nil {
		return nil, err
	}
	server := &appServer{s, l, []appMethod{{s.Name, client}}}
	a.started = append(a.started, server)
	return server, nil
}

// startWarm runs a Feedline on which every user has opened the app twice.
func (a *app) startWarm(everyCore bool) (*appServer, error) {
	s, err := a.startFeedline(a.w)
	if err != nil {
		return nil, err
	}
	if everyCore {
		s.UseEveryCore()
		if err := s.Crash(); err != nil {
			return nil, err
		}
	}
	visits := rig.Batch{Label: "first visits", Count: 2 * a.Users, Item: func(b *resp.Buffer, i int) {
		s.methods[0].Page(b, i/2, nil)
		s.methods[0].Notifications(b, i/2, nil)
	}}
	return s, errors.Join(a.Send(s.Server, visits), a.check(s), s.AwaitIdle())
}

// repeatHistory sends Feedline the history's posts and likes again, which changes nothing stored. It has been
// restarted since it took them, and its memory then holds what it would if it had not been.
func (a *app) repeatHistory(s *appServer) error {
	l := a.w.NewLedger(a.Likes)
	return errors.Join(a.Send(s.Server, postsOf(l, s.methods[0])), a.Send(s.Server, likesOf(l, s.methods[0])), s.AwaitIdle())
}

func postsOf(l *workload.Ledger, client workload.SocialApp) rig.Batch {
	return rig.Batch{Label: "posts", Count: l.History(), Item: func(b *resp.Buffer, i int) {
		client.Publish(b, l.Author(i+1), workload.UUID(i+1), l.JSONBody(i+1, l.Author(i+1)))
	}}
}

func likesOf(l *workload.Ledger, client workload.SocialApp) rig.Batch {
	return rig.Batch{Label: "likes", Count: len(l.Likes), Item: func(b *resp.Buffer, i int) {
		client.Like(b, l.Likes[i], l.Author(l.Likes[i].Post))
	}}
}

func (a *app) startPeers() (peers []*appServer, err error) {
	if a.NoPeer {
		return nil, nil
	} else if a.Other != "" {
		defer func(own string) { a.Feedline = own }(a.Feedline)
		a.Feedline = a.Other
		other, err := a.startWarm(false)
		if err != nil {
			return nil, err
		}
		other.Name, other.methods[0].name = "the other build", "the other build"
		return []*appServer{other}, a.repeatHistory(other)
	}
	servers, err := baseline.StartSocial(a.Rig, a.w.NewLedger(a.Likes))
	if err != nil {
		return nil, err
	}
	for _, s := range servers {
		peer := &appServer{Server: s, ledger: a.w.NewLedger(a.Likes)}
		for _, method := range baseline.SocialMethods {
			peer.methods = append(peer.methods, appMethod{s.Name + " (" + method.Name + ")", method})
		}
		if err := a.check(peer); err != nil {
			return nil, err
		}
		peers, a.started = append(peers, peer), append(a.started, peer)
	}
	return peers, nil
}

// entrants gives Feedline and then each peer, with its best method if the work reads pages.
func (a *app) entrants(work appJob, readsPages bool) (entrants []rig.Entrant, err error) {
	feedline, err := a.feedline()
	if err != nil {
		return nil, err
	}
	peers, err := a.peers()
	if err != nil {
		return nil, err
	}
	for _, s := range append([]*appServer{feedline}, peers...) {
		best := a.Flat(s.Name, s.Server, s.source(work), 1)
		if readsPages {
			var candidates []rig.Entrant
			for _, method := range s.methods {
				candidates = append(candidates, a.Flat(method.name, s.Server, work(s.ledger, method), 1))
			}
			if best, err = a.Trial(rig.Speed, candidates...); err != nil {
				return nil, err
			}
		}
		entrants = append(entrants, best)
	}
	return entrants, nil
}

func (a *app) memory() error {
	entrants, err := a.entrants((*workload.Ledger).Mix, false)
	if err != nil {
		return err
	}
	return compareMemory(a.Rig, "resident memory", report.AtMost(0.5), entrants)
}

// check reads a sample of users' pages and notifications by every method, and judges them by the server's ledger.
func (a *app) check(s *appServer) error {
	checker, sample := s.ledger.Checker(), min(a.Users, checkedUsers)
	user := func(i int) int { return i * a.Users / sample }
	for _, method := range s.methods {
		pages, groups, next := make([][]workload.Entry, sample), make([][]workload.Group, sample), 0
		_, err := a.Flat("", s.Server, func(b *resp.Buffer) load.Op {
			i := next / 2
			if next++; i >= sample {
				return load.Op{}
			}
			if next%2 == 0 {
				return method.Notifications(b, user(i), &groups[i])
			}
			return method.Page(b, user(i), &pages[i])
		}, 1).Work(rig.ToTheEnd)
		if err != nil {
			return err
		}
		for i := range sample {
			if err := checker.Page(user(i), pages[i]); err != nil {
				return fmt.Errorf("%s: user %d's page: %w", method.name, user(i), err)
			}
			if err := checker.Notifications(user(i), groups[i]); err != nil {
				return fmt.Errorf("%s: user %d's notifications: %w", method.name, user(i), err)
			}
		}
	}
	return nil
}

func (a *app) checkAfterTiming() error {
	var answered, changed int
	for _, s := range a.started {
		if err := a.check(s); err != nil {
			return fmt.Errorf("after timing: %w", err)
		}
		answered, changed = answered+s.ledger.Answered, changed+s.ledger.Changed
	}
	a.Note("Every server gave %d users the right pages, counts, own likes and notification groups", min(a.Users, checkedUsers))
	if answered > 0 {
		a.Add(report.Row{Name: "timed likes that were new, on all servers", Unit: "%",
			Value: 100 * float64(changed) / float64(answered), Target: report.AtLeast(99)})
	}
	return nil
}
