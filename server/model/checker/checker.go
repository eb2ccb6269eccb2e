// Package checker is test support: it holds a running server to a model, through
// go-redis. The model judges every reply, and Compare and Mirror only read.
//
// To check a server that runs on the real clock:
//
//	m := model.New()
//	for _, write := range generator.History(seed, 500) {
//		err := m.Check(write, checker.Send(ctx, client, write))
//		...
//	}
//	err := checker.Compare(ctx, client, m)
package checker

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/redis/go-redis/v9"

	"feedline/server/model"
	"feedline/server/model/generator"
	"feedline/server/model/msg"
)

const (
	// sweepLimit is far above what any history's sweeps take on a loaded machine.
	sweepLimit = 2 * time.Minute
	sweepPoll  = 2 * time.Millisecond
)

var backlogField = regexp.MustCompile(`(?m)sweep_backlog:(\d+)`)

// Send runs one command.
func Send(ctx context.Context, client redis.UniversalClient, command msg.Command) msg.Reply {
	return ReplyOf(client.Do(ctx, command.Args()...).Result())
}

// SendAll runs commands in a pipeline or a transaction.
func SendAll(ctx context.Context, pipe redis.Pipeliner, commands []msg.Command) []msg.Reply {
	sent := make([]*redis.Cmd, len(commands))
	for i, command := range commands {
		sent[i] = pipe.Do(ctx, command.Args()...)
	}
	_, _ = pipe.Exec(ctx) // each command keeps its own error
	return msg.ListOf(sent, func(c *redis.Cmd) msg.Reply { return ReplyOf(c.Result()) }).Items
}

// Sweeping asks a server whether it has background work left.
func Sweeping(ctx context.Context, client redis.UniversalClient) (bool, error) {
	info, err := client.Info(ctx, "feeds").Result()
	if err != nil {
		return false, err
	}
	field := backlogField.FindStringSubmatch(info)
	if field == nil {
		return false, fmt.Errorf("INFO has no sweep backlog:\n%s", info)
	}
	return field[1] != "0", nil
}

// AwaitSweeps waits until a server has no background work left.
func AwaitSweeps(ctx context.Context, client redis.UniversalClient) error {
	for start := time.Now(); time.Since(start) < sweepLimit; time.Sleep(sweepPoll) {
		if sweeping, err := Sweeping(ctx, client); err != nil || !sweeping {
			return err
		}
	}
	return fmt.Errorf("the sweep backlog is not empty after %v", sweepLimit)
}

// Compare waits for the server's sweeps, then reads back all that the model
// holds or once held, and returns the first difference. It writes nothing.
func Compare(ctx context.Context, client redis.UniversalClient, m *model.Model) error {
	if err := AwaitSweeps(ctx, client); err != nil {
		return err
	}
	m.Sweeping = false
	return CheckReads(ctx, client, m, generator.Survey(m))
}

// CheckReads checks reads, and all their later pages, against a server.
func CheckReads(ctx context.Context, client redis.UniversalClient, m *model.Model, reads []msg.Command) error {
	for len(reads) > 0 {
		var later []msg.Command
		for i, got := range SendAll(ctx, client.Pipeline(), reads) {
			if err := m.Check(reads[i], got); err != nil {
				return err
			}
			if next := msg.NextPage(reads[i], got); next != nil {
				later = append(later, next)
			}
		}
		reads = later
	}
	return nil
}

// ReplyOf converts the result of a go-redis command.
func ReplyOf(value any, err error) msg.Reply {
	if err != nil {
		value = err
	}
	switch v := value.(type) {
	case nil:
		return msg.Reply{}
	case int64:
		return msg.Int(v)
	case string:
		return msg.Text(v)
	case []any:
		return msg.ListOf(v, func(item any) msg.Reply { return ReplyOf(item, nil) })
	case map[any]any:
		pairs := msg.List()
		for name, item := range v {
			pairs.Items = append(pairs.Items, ReplyOf(name, nil), ReplyOf(item, nil))
		}
		return pairs
	case redis.Error:
		if errors.Is(v, redis.Nil) {
			return msg.Reply{}
		}
		return msg.Reply{Kind: msg.Refusal, Text: v.Error()}
	default:
		return msg.Reply{Kind: msg.Lost, Text: fmt.Sprint(v)}
	}
}
