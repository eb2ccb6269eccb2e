package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"feedline/bench/load"
	"feedline/bench/report"
	"feedline/bench/resp"
)

// subscribers times a celebrity's post from its sending until the last subscriber has it.
func (f *features) subscribers() error {
	s, err := f.plain()
	if err != nil {
		return err
	}
	// Every user follows the author, so that it is a celebrity however few subscribe.
	if err := f.Send(s, followers("idol", max(f.Subscribers, f.w.Users))); err != nil {
		return err
	}
	drains := make([]*load.Drain, f.Subscribers)
	for user := range drains {
		socket, err := load.DialSpinning(s.Addr, subscription(user))
		if err != nil {
			return err
		}
		defer socket.Close()
		drains[user] = load.NewDrain(socket, 256)
	}
	if err := errors.Join(nextMessage(drains), s.Settle()); err != nil {
		return err
	}
	var delays []float64
	for i := range f.Rounds {
		start := time.Now()
		if err := s.Do("FPUBLISH", "idol", string(f.w.Body(i))); err != nil {
			return err
		}
		if err := nextMessage(drains); err != nil {
			return err
		}
		delays = append(delays, millisecondsSince(start))
	}
	name := fmt.Sprintf("a celebrity's post reaches %d subscribers", f.Subscribers)
	f.Add(report.Row{Name: name + ", median", Unit: "ms", Value: median(delays), Target: report.AtMost(100)})
	f.Add(report.Row{Name: name + ", worst", Unit: "ms", Value: slices.Max(delays), Target: report.AtMost(100)})
	return nil
}

// nextMessage reads the subscribers in turn, which costs less than a goroutine for each.
func nextMessage(drains []*load.Drain) error {
	for user, drain := range drains {
		if err := drain.Skip(1); err != nil {
			return fmt.Errorf("subscriber %d: %w", user, err)
		}
	}
	return nil
}

// subscription asks for a user's timeline events.
func subscription(user int) []byte {
	var b resp.Buffer
	b.Begin("SUBSCRIBE").Name("timeline:", user).End()
	return b.Data
}
