package hazards

import (
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"feedline/bench/probe"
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
func viralPost(t *Trial) ([]Action, error) {
	timelines, follows := max(t.size/10, 1), min(viralFollows, t.size)
	err := t.fill("follows", timelines, func(b *resp.Buffer, user int) {
		b.Begin("FFOLLOW").Name("fan", user).Str("herald")
		for i := range follows {
			b.Int((user + i*(t.size/follows)) % t.size)
		}
		b.End()
	})
	if err := errors.Join(err, t.Server.Do("FPUBLISH", "author", "hello", "ID", "viral")); err != nil {
		return nil, err
	}
	var gateways []gateway
	for first := 0; first < timelines; first += probe.GatewayTimelines {
		var channels []string
		for user := first; user < min(first+probe.GatewayTimelines, timelines); user++ {
			channels = append(channels, fmt.Sprint("timeline:fan", user))
		}
		subscriber, err := t.Subscribe(t.Server, channels...)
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
			if err := errors.Join(write(), t.Server.Do("FPUBLISH", "herald", "done", "ID", "after-"+kind)); err != nil {
				return err
			}
			return readers.Wait()
		}
	}
	edit := func() error { return t.Expect(1, "FEDIT", "viral", "edited") }
	t.shutdown = &Action{Name: "FEDIT and SIGTERM", Run: func() error { return errors.Join(edit(), t.Server.Stop()) }}
	return []Action{
		{Name: "the reposts, until delivered", Run: untilDelivered("post", func() error {
			return t.fill("reposts", t.size, func(b *resp.Buffer, user int) { b.Begin("FREPOST").Int(user).Str("viral").End() })
		})},
		{Name: "FEDIT, until delivered", Run: untilDelivered("edit", edit)},
	}, nil
}

// await reads until each timeline has had the last post, and another event of a kind.
func (g gateway) await(t *Trial, kind, lastPost string) error {
	told, finished := map[string]bool{}, map[string]bool{}
	for len(told) < g.timelines || len(finished) < g.timelines {
		switch event, err := g.ReceiveMessage(t.Context); {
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
