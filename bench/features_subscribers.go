package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"feedline/bench/load"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
)

// gatewayTimelines is how many timelines a connection takes when they are shared, as by a WebSocket gateway.
const gatewayTimelines = 100

func (f *features) subscribers() error {
	s, err := f.plain()
	if err != nil {
		return err
	}
	// Every user follows the author, so that it is a celebrity however few subscribe.
	if err := f.Send(s, followers("idol", max(f.Subscribers, f.w.Users))); err != nil {
		return err
	}
	return errors.Join(f.timeEvents(s, gatewayTimelines), f.timeEvents(s, 1))
}

// timeEvents times a celebrity's post from its sending until the last subscriber has it.
func (f *features) timeEvents(s *rig.Server, perConnection int) error {
	var all []subscriber
	for first := 0; first < f.Subscribers; first += perConnection {
		timelines := min(perConnection, f.Subscribers-first)
		socket, err := load.DialSpinning(s.Addr, subscription(first, timelines))
		if err != nil {
			return err
		}
		defer socket.Close()
		all = append(all, subscriber{load.NewDrain(socket, 256*timelines), timelines})
	}
	if err := errors.Join(nextMessages(all), s.Settle()); err != nil {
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
		delays = append(delays, millisecondsSince(start))
	}
	name := fmt.Sprintf("a celebrity's post reaches %d timelines on %d connections", f.Subscribers, len(all))
	f.Add(report.Row{Name: name + ", median", Unit: "ms", Value: median(delays), Target: report.AtMost(100)})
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
