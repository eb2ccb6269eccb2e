package hazards

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"

	"feedline/bench/probe"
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
func (t *Trial) wholeWrite(args ...any) []Action {
	for i := range t.size {
		args = append(args, strconv.Itoa(i))
	}
	return []Action{{Name: fmt.Sprint(args[0]), Run: func() error { return t.Expect(t.size, args...) }}}
}

func deletePosts(t *Trial) ([]Action, error) {
	t.untouched = func() error { return t.Expect(1, "FDEL", 0) }
	return t.wholeWrite("FDEL"), t.fill("posts", t.size, func(b *resp.Buffer, i int) {
		b.Begin("FPUBLISH").Str("author", "hello", "ID").Int(i).End()
	})
}

func deleteKeys(t *Trial) ([]Action, error) {
	t.untouched = func() error { return t.Expect(1, "DEL", 0) }
	return t.wholeWrite("DEL"), t.fillKeys()
}

func (t *Trial) fillKeys() error {
	return t.fill("keys", t.size, func(b *resp.Buffer, i int) { b.Begin("SET").Int(i).Str("value").End() })
}

func followFeeds(t *Trial) ([]Action, error) {
	t.untouched = func() error { return t.Expect(1, "FFOLLOW", "reader", 0) }
	return t.wholeWrite("FFOLLOW", "reader"), nil
}

func keysInTransaction(t *Trial) ([]Action, error) {
	return []Action{{Name: fmt.Sprintf("MULTI, SET and %d KEYS", keysCalls), Run: func() error {
		tx := t.Server.Client.TxPipeline()
		tx.Set(t.Context, "needle", "value", 0)
		var found []*redis.StringSliceCmd
		for range keysCalls {
			found = append(found, tx.Keys(t.Context, "*eedle"))
		}
		_, err := tx.Exec(t.Context)
		for i := 0; i < len(found) && err == nil; i++ {
			err = probe.CheckReply(found[i].Val(), nil, "[needle]")
		}
		return err
	}}}, t.fillKeys()
}

// unions is how many SUNIONSTOREs the pipeline holds. At full size, each takes nearly all of a write's budget.
const unions = 20

func storeUnions(t *Trial) ([]Action, error) {
	return []Action{{Name: fmt.Sprintf("%d pipelined SUNIONSTOREs", unions), Run: func() error {
		err := t.fill("unions", unions, func(b *resp.Buffer, i int) { b.Begin("SUNIONSTORE").Name("union:", i%2).Str("set:0", "set:1").End() })
		return errors.Join(err, t.Expect(t.size, "SCARD", "union:1"))
	}}}, t.fill("members", t.size, func(b *resp.Buffer, i int) { b.Begin("SADD").Name("set:", i%2).Name("member:", 1e12+i).End() })
}

func pageInTransaction(t *Trial) ([]Action, error) {
	want := newestIDs(postsPerFeed*t.size, pageSize)
	seeAndRead := func(pipeline func() redis.Pipeliner) func() error {
		return func() error {
			pipe := pipeline()
			pipe.Do(t.Context, "FSEEN", "reader")
			page := pipe.Do(t.Context, "FTIMELINE", "reader", "IDS")
			_, err := pipe.Exec(t.Context)
			return errors.Join(err, checkLast(page, want))
		}
	}
	actions := []Action{
		{Name: "FSEEN and a page", Run: seeAndRead(t.Server.Client.Pipeline), repeated: true},
		{Name: "the same in MULTI", Run: seeAndRead(t.Server.Client.TxPipeline), repeated: true},
	}
	return actions, errors.Join(
		t.fill("posts", postsPerFeed*t.size, func(b *resp.Buffer, i int) { b.Begin("FPUBLISH").Int(i%t.size).Str("hello", "ID").Int(i).End() }),
		t.fill("follows", t.size, func(b *resp.Buffer, i int) { b.Begin("FFOLLOW").Str("reader").Int(i).End() }),
	)
}

// pairs pipelines a write and its undoing, as often as the trial's size. Every reply must be 1, or the id that was given.
func (t *Trial) pairs(name string, pair func(id string) (do, undo []any), after func() error) []Action {
	return []Action{{Name: name, Run: func() error {
		pipe := t.Server.Client.Pipeline()
		for i := range t.size {
			do, undo := pair(fmt.Sprint("fickle-", i))
			pipe.Do(t.Context, do...)
			pipe.Do(t.Context, undo...)
		}
		commands, err := pipe.Exec(t.Context)
		for i := 0; i < len(commands) && err == nil; i++ {
			var want any = 1
			if args := commands[i].Args(); args[len(args)-2] == "ID" {
				want = args[len(args)-1]
			}
			err = probe.CheckReply(commands[i].(*redis.Cmd).Val(), nil, want)
		}
		return errors.Join(err, after())
	}}}
}

func notifyAndRetract(t *Trial) ([]Action, error) {
	return t.pairs("FNOTIFY and FUNNOTIFY", func(string) (do, undo []any) {
		return []any{"FNOTIFY", "reader", "fickle", "like", "post"}, []any{"FUNNOTIFY", "reader", "fickle", "like", "post"}
	}, func() error { return t.Expect(1, "FUNREAD", "reader", "NOTIFICATIONS") }), t.Server.Do("FNOTIFY", "reader", "steady", "like", "post")
}

// pairsOnPost is pairs on a post with one like, which is all that may be left.
func (t *Trial) pairsOnPost(name string, pair func(id string) (do, undo []any)) ([]Action, error) {
	return t.pairs(name, pair, func() error { return t.Expect("[[like 1]]", "FCOUNTS", "post") }),
		errors.Join(t.Server.Do("FPUBLISH", "author", "hello", "ID", "post"), t.Server.Do("FREACT", "steady", "post", "like"))
}

func repostAndUndo(t *Trial) ([]Action, error) {
	return t.pairsOnPost("FREPOST and FUNREPOST", func(id string) (do, undo []any) {
		return []any{"FREPOST", "fickle", "post", "ID", id}, []any{"FUNREPOST", "fickle", "post"}
	})
}

func reactAndUndo(t *Trial) ([]Action, error) {
	return t.pairsOnPost("FREACT and FUNREACT", func(string) (do, undo []any) {
		return []any{"FREACT", "fickle", "post", "like"}, []any{"FUNREACT", "fickle", "post", "like"}
	})
}

func replyAndDelete(t *Trial) ([]Action, error) {
	return t.pairsOnPost("a reply and FDEL", func(id string) (do, undo []any) {
		return []any{"FPUBLISH", "fickle", "hello", "REPLYTO", "post", "ID", id}, []any{"FDEL", id}
	})
}
