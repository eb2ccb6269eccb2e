package features

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
)

func (f *features) subscribers() error {
	pinned, err := f.plain()
	if err != nil {
		return err
	}
	free, err := f.NewFeedline()
	if err != nil {
		return err
	}
	free.UseEveryCore()
	// Every user follows the author, so that it is a celebrity however few subscribe.
	fans := probe.Followers("idol", max(f.Subscribers, f.w.Users))
	if err := errors.Join(free.Start(), f.Send(pinned, fans), f.Send(free, fans)); err != nil {
		return err
	}
	// On a server that has had no subscribers, events leave in the order in which they are read here.
	// Otherwise the reading of 10,000 connections can come after the sending, and be timed too.
	return errors.Join(f.timeEvents(pinned, "one core", 1), f.timeEvents(pinned, "one core", probe.GatewayTimelines),
		pinned.AwaitIdle(), f.timeEvents(free, "every core", 1), free.Discard())
}

// timeEvents times a celebrity's post from its sending until the last subscriber has it.
func (f *features) timeEvents(s *rig.Server, cores string, perConnection int) error {
	var all []subscriber
	for first := 0; first < f.Subscribers; first += perConnection {
		timelines := min(perConnection, f.Subscribers-first)
		socket, err := load.DialPolling(s.Addr, subscription(first, timelines))
		if err != nil {
			return err
		}
		defer socket.Close()
		all = append(all, subscriber{load.NewDrain(socket, 256*timelines), timelines})
	}
	if err := errors.Join(nextMessages(all), s.AwaitIdle()); err != nil {
		return err
	}
	var delays []float64
	for i := range f.Rounds {
		start := time.Now()
		if err := s.Do("FPUBLISH", "idol", string(f.w.Body(i))); err != nil {
			return err
		}
		if err := nextMessages(all); err != nil {
			return err
		}
		delays = append(delays, probe.MillisecondsSince(start))
	}
	name := fmt.Sprintf("a celebrity's post reaches %d timelines on %d connections, %s", f.Subscribers, len(all), cores)
	f.Add(report.Row{Name: name + ", median", Unit: "ms", Value: probe.Median(delays), Target: report.AtMost(100)})
	f.Add(report.Row{Name: name + ", worst", Unit: "ms", Value: slices.Max(delays), Target: report.AtMost(100)})
	return nil
}

type subscriber struct {
	*load.Drain
	timelines int
}

// nextMessages reads one for each timeline. Taking the connections in turn costs less than a goroutine for each.
func nextMessages(all []subscriber) error {
	for i, s := range all {
		if err := s.Skip(s.timelines); err != nil {
			return fmt.Errorf("subscriber %d: %w", i, err)
		}
	}
	return nil
}

// subscription asks for some users' timeline events.
func subscription(first, users int) []byte {
	var b resp.Buffer
	b.Begin("SUBSCRIBE")
	for user := range users {
		b.Name("timeline:", first+user)
	}
	b.End()
	return b.Data
}
