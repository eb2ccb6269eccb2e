package main

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"feedline/bench/load"
	"feedline/bench/report"
	"feedline/bench/resp"
)

// subscriberPatience fails the row if an event never comes.
const subscriberPatience = 2 * time.Minute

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
		socket, err := subscribe(s.Addr, user)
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

// subscribe connects and asks for a user's timeline events. It does not read the reply.
func subscribe(addr string, user int) (net.Conn, error) {
	var b resp.Buffer
	b.Begin("SUBSCRIBE").Name("timeline:", user).End()
	return dialAndSend(addr, b.Data)
}

func dialAndSend(addr string, data []byte) (net.Conn, error) {
	socket, err := net.Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	deadlineErr := socket.SetDeadline(time.Now().Add(subscriberPatience))
	if _, err := socket.Write(data); err != nil || deadlineErr != nil {
		return nil, errors.Join(deadlineErr, err, socket.Close())
	}
	return socket, nil
}
