package hazards

import (
	"errors"
	"fmt"
	"slices"

	"feedline/bench/probe"
	"feedline/bench/resp"
)

// manyBlocks has one user who blocks a crowd, and one whom the crowd blocks.
func manyBlocks(t *Trial) (actions []Action, err error) {
	err = t.Server.Do("FPUBLISH", "friend", "hello", "ID", "greeting")
	for _, user := range []string{"blocker", "blocked"} {
		err = errors.Join(err, t.Server.Do("FNOTIFY", user, "friend", "like", "post"), t.Server.Do("FNOTIFY", user, "0", "follow", user))
		notifications := func() error {
			page, err := t.Server.Client.Do(t.Context, "FNOTIFICATIONS", user).Slice()
			if err != nil {
				return err
			}
			return probe.CheckReply(heads(page[len(page)-1], 4), nil, "[[like post 1 [friend]]]")
		}
		profile := func() error { return t.ExpectLast("[greeting]", "FPOSTS", "friend", "AS", user, "IDS") }
		actions = slices.Concat(actions, firstAndRepeat("FNOTIFICATIONS of the "+user, notifications), firstAndRepeat("FPOSTS AS the "+user, profile))
	}
	return actions, errors.Join(err, t.fill("blocks", t.size, func(b *resp.Buffer, i int) {
		b.Begin("FBLOCK").Str("blocker").Int(i).End()
		b.Begin("FBLOCK").Int(i).Str("blocked").End()
	}))
}

// heads cuts each array in an array to its first n parts.
func heads(reply any, n int) (cut [][]any) {
	arrays, _ := reply.([]any)
	for _, array := range arrays {
		parts, _ := array.([]any)
		cut = append(cut, parts[:min(n, len(parts))])
	}
	return cut
}

// listOfReposts lists the last reposter, whose reposts have all the others below them, among many
// members who posted nothing. Neither the reposts nor the members are then quick to search for a duplicate.
func listOfReposts(t *Trial) ([]Action, error) {
	page := func() error {
		return t.ExpectLast(newestIDs(pageSize*t.size, pageSize), "FTIMELINE", "reader", "LIST", "list", "IDS")
	}
	return firstAndRepeat("a LIST page", page), errors.Join(
		t.fill("posts", pageSize, func(b *resp.Buffer, i int) { b.Begin("FPUBLISH").Str("author", "hello", "ID").Name("post", i).End() }),
		t.fill("reposts", pageSize*t.size, func(b *resp.Buffer, i int) {
			b.Begin("FREPOST").Int(i/pageSize).Name("post", i%pageSize).Str("ID").Int(i).End()
		}),
		t.fill("members", t.size/10, func(b *resp.Buffer, i int) { b.Begin("FLISTADD").Str("reader", "list").Name("quiet", i).End() }),
		t.Expect(1, "FLISTADD", "reader", "list", t.size-1),
	)
}

// idsOfLargePosts restarts the server, so that the first reads find nothing in memory.
func idsOfLargePosts(t *Trial) ([]Action, error) {
	unread := func() error { return t.Expect(t.size, "FUNREAD", "reader") }
	page := func() error {
		return t.ExpectLast(newestIDs(t.size, t.size), "FPOSTS", "author", "IDS", "COUNT", t.size)
	}
	return slices.Concat(firstAndRepeat("FUNREAD", unread), firstAndRepeat("a page of IDS", page)),
		errors.Join(t.Server.Do("FFOLLOW", "reader", "author"), t.Server.Do("FSEEN", "reader"), t.fillPosts(t.size, largeBodyBytes), t.Server.Crash())
}

// mutedFlood puts a friend's post on each side of the flood. Each command has a reader of its own, to have a first read.
func mutedFlood(t *Trial) ([]Action, error) {
	var err error
	for _, user := range []string{"counter", "ranker", "poller"} {
		err = errors.Join(err, t.Server.Do("FFOLLOW", user, "friend", "#tag"), t.Server.Do("FMUTE", user, "spam"), t.Server.Do("FSEEN", user))
	}
	first, pageErr := t.Server.Client.Do(t.Context, "FTIMELINE", "poller").Slice()
	if err := errors.Join(err, pageErr); err != nil {
		return nil, err
	}
	unread := func() error { return t.Expect(2, "FUNREAD", "counter") }
	rank := func() error { return t.ExpectLast("[after before]", "FRANK", "ranker", "IDS") }
	changes := func() error {
		ids, err := t.changedPosts("poller", first[1])
		return probe.CheckReply(ids, err, "[before after]")
	}
	return slices.Concat(firstAndRepeat("FUNREAD", unread), firstAndRepeat("FRANK", rank), firstAndRepeat("FCHANGES", changes)), errors.Join(
		t.Server.Do("FPUBLISH", "friend", "hello", "ID", "before"),
		t.fill("muted posts", t.size, func(b *resp.Buffer, _ int) { b.Begin("FPUBLISH").Str("spam", "buy", "TO", "#tag").End() }),
		t.Server.Do("FPUBLISH", "friend", "hello", "ID", "after"),
	)
}

// changedPosts polls FCHANGES until it says that the client has caught up.
func (t *Trial) changedPosts(user string, cursor any) (ids []any, _ error) {
	for {
		reply, err := t.Server.Client.Do(t.Context, "FCHANGES", user, cursor).Slice()
		if err != nil {
			return nil, err
		}
		events := heads(reply[1], 2)
		if len(events) == 0 {
			return ids, nil
		}
		for _, event := range events {
			entry, isEntry := event[1].([]any)
			if !isEntry {
				return nil, fmt.Errorf("the event %v is not of a post", event)
			}
			ids = append(ids, entry[0])
		}
		cursor = reply[0]
	}
}
