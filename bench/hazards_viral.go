package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"feedline/bench/resp"
)

// viralFollows is how many of the reposters each subscribed timeline follows.
const viralFollows = 200

// gateway is a connection that holds several timelines' subscriptions.
type gateway struct {
	*redis.PubSub
	timelines int
}

// viralPost has one subscribed timeline for ten reposters.
func viralPost(t *trial) ([]action, error) {
	timelines, follows := max(t.size/10, 1), min(viralFollows, t.size)
	err := t.fill("follows", timelines, func(b *resp.Buffer, user int) {
		b.Begin("FFOLLOW").Name("fan", user).Str("herald")
		for i := range follows {
			b.Int((user + i*(t.size/follows)) % t.size)
		}
		b.End()
	})
	if err := errors.Join(err, t.s.Do("FPUBLISH", "author", "hello", "ID", "viral")); err != nil {
		return nil, err
	}
	var gateways []gateway
	for first := 0; first < timelines; first += gatewayTimelines {
		var channels []string
		for user := first; user < min(first+gatewayTimelines, timelines); user++ {
			channels = append(channels, fmt.Sprint("timeline:fan", user))
		}
		subscriber, err := t.subscribe(t.s, channels...)
		if err != nil {
			return nil, err
		}
		gateways = append(gateways, gateway{subscriber, len(channels)})
	}

	// A post that all timelines follow comes last, to show that the server has worked through the write's events.
	untilDelivered := func(kind string, write func() error) func() error {
		return func() error {
			var readers errgroup.Group
			for _, g := range gateways {
				readers.Go(func() error { return g.await(t, kind, "after-"+kind) })
			}
			if err := errors.Join(write(), t.s.Do("FPUBLISH", "herald", "done", "ID", "after-"+kind)); err != nil {
				return err
			}
			return readers.Wait()
		}
	}
	edit := func() error { return t.expect(1, "FEDIT", "viral", "edited") }
	t.shutdown = &action{name: "FEDIT and SIGTERM", run: func() error { return errors.Join(edit(), t.s.Stop()) }}
	return []action{
		{name: "the reposts, until delivered", run: untilDelivered("post", func() error {
			return t.fill("reposts", t.size, func(b *resp.Buffer, user int) { b.Begin("FREPOST").Int(user).Str("viral").End() })
		})},
		{name: "FEDIT, until delivered", run: untilDelivered("edit", edit)},
	}, nil
}

// await reads until each timeline has had the last post, and another event of a kind.
func (g gateway) await(t *trial, kind, lastPost string) error {
	told, finished := map[string]bool{}, map[string]bool{}
	for len(told) < g.timelines || len(finished) < g.timelines {
		switch event, err := g.ReceiveMessage(t.ctx); {
		case err != nil:
			return err
		case event.Payload == "post "+lastPost:
			finished[event.Channel] = true
		case strings.HasPrefix(event.Payload, kind+" "):
			told[event.Channel] = true
		}
	}
	return nil
}
