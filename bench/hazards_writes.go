package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"

	"feedline/bench/resp"
)

const (
	// pageSize is the COUNT of a page that gives none.
	pageSize = 20
	// postsPerFeed is the history of each feed that the transaction's reader follows.
	postsPerFeed = 20
	// keysCalls is how many KEYS the transaction holds.
	keysCalls = 450
)

// wholeWrite is one command that names the numbers below the trial's size, and must count them all.
// Its words are made ahead, so that making them is not timed.
func (t *trial) wholeWrite(args ...any) []action {
	for i := range t.size {
		args = append(args, strconv.Itoa(i))
	}
	return []action{{name: fmt.Sprint(args[0]), run: func() error { return t.expect(t.size, args...) }}}
}

func deletePosts(t *trial) ([]action, error) {
	t.untouched = func() error { return t.expect(1, "FDEL", 0) }
	return t.wholeWrite("FDEL"), t.fill("posts", t.size, func(b *resp.Buffer, i int) {
		b.Begin("FPUBLISH").Str("author", "hello", "ID").Int(i).End()
	})
}

func deleteKeys(t *trial) ([]action, error) {
	t.untouched = func() error { return t.expect(1, "DEL", 0) }
	return t.wholeWrite("DEL"), t.fillKeys()
}

func (t *trial) fillKeys() error {
	return t.fill("keys", t.size, func(b *resp.Buffer, i int) { b.Begin("SET").Int(i).Str("value").End() })
}

func followFeeds(t *trial) ([]action, error) {
	t.untouched = func() error { return t.expect(1, "FFOLLOW", "reader", 0) }
	return t.wholeWrite("FFOLLOW", "reader"), nil
}

func keysInTransaction(t *trial) ([]action, error) {
	return []action{{name: fmt.Sprintf("MULTI, SET and %d KEYS", keysCalls), run: func() error {
		tx := t.s.Client.TxPipeline()
		tx.Set(t.ctx, "needle", "value", 0)
		var found []*redis.StringSliceCmd
		for range keysCalls {
			found = append(found, tx.Keys(t.ctx, "*eedle"))
		}
		_, err := tx.Exec(t.ctx)
		for i := 0; i < len(found) && err == nil; i++ {
			err = checkReply(found[i].Val(), nil, "[needle]")
		}
		return err
	}}}, t.fillKeys()
}

func pageInTransaction(t *trial) ([]action, error) {
	want := newestIDs(postsPerFeed*t.size, pageSize)
	seeAndRead := func(pipeline func() redis.Pipeliner) func() error {
		return func() error {
			pipe := pipeline()
			pipe.Do(t.ctx, "FSEEN", "reader")
			page := pipe.Do(t.ctx, "FTIMELINE", "reader", "IDS")
			_, err := pipe.Exec(t.ctx)
			return errors.Join(err, checkLast(page, want))
		}
	}
	actions := []action{
		{name: "FSEEN and a page", run: seeAndRead(t.s.Client.Pipeline), repeated: true},
		{name: "the same in MULTI", run: seeAndRead(t.s.Client.TxPipeline), repeated: true},
	}
	return actions, errors.Join(
		t.fill("posts", postsPerFeed*t.size, func(b *resp.Buffer, i int) { b.Begin("FPUBLISH").Int(i%t.size).Str("hello", "ID").Int(i).End() }),
		t.fill("follows", t.size, func(b *resp.Buffer, i int) { b.Begin("FFOLLOW").Str("reader").Int(i).End() }),
	)
}

func notifyAndRetract(t *trial) ([]action, error) {
	return []action{{name: "FNOTIFY and FUNNOTIFY", run: func() error {
		pipe := t.s.Client.Pipeline()
		var replies []*redis.Cmd
		for range t.size {
			replies = append(replies,
				pipe.Do(t.ctx, "FNOTIFY", "reader", "fickle", "like", "post"), pipe.Do(t.ctx, "FUNNOTIFY", "reader", "fickle", "like", "post"))
		}
		_, err := pipe.Exec(t.ctx)
		for i := 0; i < len(replies) && err == nil; i++ {
			err = checkReply(replies[i].Val(), nil, 1)
		}
		return errors.Join(err, t.expect(1, "FUNREAD", "reader", "NOTIFICATIONS"))
	}}}, t.s.Do("FNOTIFY", "reader", "steady", "like", "post")
}
