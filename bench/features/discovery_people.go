package features

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
)

const (
	// The readers of these rows, named "asker:" and a number, follow askerFollows users each.
	askers, askerFollows = 200, 300
	// coldAskers is how many are timed on a server that has just started.
	coldAskers = 5
	// One edge in hiddenShare is held out, and suggested is how many guesses each user gets.
	hiddenShare, suggested = 10, 10
)

// askedOf draws whom an asker follows, as the generated users do.
func (d *discovery) askedOf(asker int) []int32 {
	var feeds []int32
	for user := asker; len(feeds) < min(askerFollows, d.w.Users/4); user += askers + 1 {
		for _, feed := range d.w.Following.Of(user % d.w.Users) {
			if len(feeds) < askerFollows && !slices.Contains(feeds, feed) {
				feeds = append(feeds, feed)
			}
		}
		if user > askers*d.w.Users {
			break
		}
	}
	return feeds
}

func (d *discovery) withAskers() *rig.Dataset {
	return d.graph.With("askers", rig.Batch{Label: "askers", Count: askers, Item: func(b *resp.Buffer, asker int) {
		b.Begin("FFOLLOW").Name("asker:", asker)
		for _, feed := range d.askedOf(asker) {
			b.Int(int(feed))
		}
		b.End()
	}})
}

func (d *discovery) mutuals() error {
	s, err := d.StartFeedline(d.withAskers().With(fmt.Sprint("star-", d.sizes.Followers), probe.Followers("star", d.sizes.Followers)))
	if err != nil {
		return err
	}
	defer s.Kill()
	check := func() error {
		reply, err := s.Client.Do(d.Ctx, "FMUTUALS", "asker:0", "star").Slice()
		want := slices.DeleteFunc(d.askedOf(0), func(feed int32) bool { return int(feed) >= d.sizes.Followers })
		return probe.CheckReply(reply[:min(1, len(reply))], err, []int{len(want)})
	}
	row := fmt.Sprintf("FMUTUALS against %d followers", d.sizes.Followers)
	request := func(b *resp.Buffer) { b.Begin("FMUTUALS").Name("asker:", rand.IntN(askers)).Str("star").End() }
	if err := errors.Join(check(), s.AwaitIdle()); err != nil {
		return err
	}
	took, err := d.timeEach(s, "FMUTUALS", "star")
	if err != nil {
		return err
	}
	d.Add(report.Row{Name: row + ", before they are in memory", Unit: "ms", Value: probe.Median(took)})
	err = s.Await("the followers are in memory", time.Millisecond, func() (bool, error) {
		err := d.Send(s, rig.Batch{Label: "first FMUTUALS", Count: askers, Item: func(b *resp.Buffer, _ int) { request(b) }})
		held, infoErr := s.Info("discovery_bytes")
		return held > 0, errors.Join(err, infoErr)
	})
	if err := errors.Join(err, s.AwaitIdle(), check()); err != nil {
		return err
	}
	return d.againstPages(row, s, 10, request)
}

// timeEach has every asker send a command twice, and times the second.
func (d *discovery) timeEach(s *rig.Server, command string, rest ...string) (ms []float64, err error) {
	for i := 0; i < 2*askers && err == nil; i++ {
		start := time.Now()
		err = s.Do(append([]string{command, fmt.Sprint("asker:", i%askers)}, rest...)...)
		ms = append(ms, probe.MillisecondsSince(start))
	}
	return ms[len(ms)/2:], err
}

func (d *discovery) suggest() error {
	s, err := d.StartFeedline(d.withAskers())
	if err != nil {
		return err
	}
	defer s.Kill()
	var cold, fromDisk, warm []float64
	first := func(asker int, ms *[]float64, whileStopped func() error) error {
		if err := errors.Join(s.Stop(), whileStopped(), s.Start(), s.AwaitIdle(), s.Do("PING")); err != nil {
			return err
		}
		start := time.Now()
		err := s.Do("FSUGGEST", fmt.Sprint("asker:", asker))
		*ms = append(*ms, probe.MillisecondsSince(start))
		return err
	}
	for asker := range coldAskers {
		if err := errors.Join(first(asker, &fromDisk, s.DropFileCache), first(asker, &cold, func() error { return nil })); err != nil {
			return err
		}
	}
	row := fmt.Sprintf("FSUGGEST for a reader of %d", len(d.askedOf(0)))
	err = d.Profiled(row, s, func() (err error) {
		warm, err = d.timeEach(s, "FSUGGEST")
		return err
	})
	if err != nil {
		return err
	}
	d.Add(report.Row{Name: row + ", cold, with the file cache dropped", Unit: "ms", Value: probe.Median(fromDisk), Target: report.AtMost(20)})
	d.Add(report.Row{Name: row + ", cold", Unit: "ms", Value: probe.Median(cold), Target: report.AtMost(20)})
	d.Add(report.Row{Name: row + ", warm", Unit: "ms", Value: probe.Median(warm), Target: report.AtMost(2)})
	return nil
}

// quality hides some of a graph's edges, and counts those that FSUGGEST finds, and that suggesting the most followed does.
func (d *discovery) quality() (err error) {
	graph := d.w.Following
	if d.sizes.Edges != "" {
		if graph, err = probe.ReadGraph(d.sizes.Edges); err != nil {
			return err
		}
	}
	random, total := rand.New(rand.NewPCG(1, 2)), 0
	kept, hidden, followed := make([][]int32, graph.Users()), make([][]int32, graph.Users()), make([]int, graph.Users())
	for user := range kept {
		for _, feed := range graph.Of(user) {
			switch {
			case int(feed) == user:
			case random.IntN(hiddenShare) == 0:
				hidden[user], total = append(hidden[user], feed), total+1
			default:
				kept[user], followed[feed] = append(kept[user], feed), followed[feed]+1
			}
		}
	}
	byFriends, err := d.foundBySuggest(kept, hidden)
	percent := func(found int) float64 { return 100 * float64(found) / float64(max(total, 1)) }
	byFame := foundByFame(kept, hidden, followed)
	d.Note("Of %d hidden edges, FSUGGEST found %d and the most followed %d", total, byFriends, byFame)
	d.Add(report.Row{
		Name: fmt.Sprintf("hidden edges in FSUGGEST's top %d", suggested), Unit: "%", Value: percent(byFriends), Against: "the most followed", Base: percent(byFame),
	})
	return err
}

func (d *discovery) foundBySuggest(kept, hidden [][]int32) (found int, err error) {
	s, err := d.StartFeedline(rig.Empty)
	if err != nil {
		return 0, err
	}
	defer s.Kill()
	// Ties go to the older account, so names are first used in an order that says nothing of the graph.
	order := rand.New(rand.NewPCG(1, 3)).Perm(len(kept))
	err = d.Send(s,
		rig.Batch{Label: "names", Count: len(kept), Item: func(b *resp.Buffer, i int) { b.Begin("FFOLLOW").Int(order[i]).Int(order[i]).End() }},
		rig.Batch{Label: "follows", Count: len(kept), Item: func(b *resp.Buffer, user int) {
			b.Begin("FFOLLOW").Int(user).Int(user)
			for _, feed := range kept[user] {
				b.Int(int(feed))
			}
			b.End()
		}})
	for users := range slices.Chunk(order, 1000) {
		pipe, replies := s.Client.Pipeline(), map[int]*redis.Cmd{}
		for _, user := range users {
			if len(hidden[user]) > 0 {
				replies[user] = pipe.Do(d.Ctx, "FSUGGEST", user, "COUNT", suggested)
			}
		}
		if _, execErr := pipe.Exec(d.Ctx); err != nil || execErr != nil {
			return 0, cmp.Or(err, execErr)
		}
		for user, reply := range replies {
			for _, pair := range reply.Val().([]any) {
				if feed, _ := strconv.Atoi(pair.([]any)[0].(string)); slices.Contains(hidden[user], int32(feed)) {
					found++
				}
			}
		}
	}
	return found, nil
}

func foundByFame(kept, hidden [][]int32, followers []int) (found int) {
	famous := make([]int32, len(kept))
	for i := range famous {
		famous[i] = int32(i)
	}
	slices.SortStableFunc(famous, func(a, b int32) int { return followers[b] - followers[a] })
	for user := range kept {
		for i, guesses := 0, 0; i < len(famous) && guesses < suggested; i++ {
			if feed := famous[i]; int(feed) != user && !slices.Contains(kept[user], feed) {
				if guesses++; slices.Contains(hidden[user], feed) {
					found++
				}
			}
		}
	}
	return found
}
