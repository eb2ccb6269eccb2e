package main

import (
	"errors"
	"fmt"
	"slices"

	"feedline/bench/resp"
)

// manyBlocks has one user who blocks a crowd, and one whom the crowd blocks.
func manyBlocks(t *trial) (actions []action, err error) {
	err = t.s.Do("FPUBLISH", "friend", "hello", "ID", "greeting")
	for _, user := range []string{"blocker", "blocked"} {
		err = errors.Join(err, t.s.Do("FNOTIFY", user, "friend", "like", "post"), t.s.Do("FNOTIFY", user, "0", "follow", user))
		notifications := func() error {
			page, err := t.s.Client.Do(t.ctx, "FNOTIFICATIONS", user).Slice()
			if err != nil {
				return err
			}
			return checkReply(heads(page[len(page)-1], 4), nil, "[[like post 1 [friend]]]")
		}
		profile := func() error { return t.expectLast("[greeting]", "FPOSTS", "friend", "AS", user, "IDS") }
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
func listOfReposts(t *trial) ([]action, error) {
	page := func() error {
		return t.expectLast(newestIDs(pageSize*t.size, pageSize), "FTIMELINE", "reader", "LIST", "list", "IDS")
	}
	return firstAndRepeat("a LIST page", page), errors.Join(
		t.fill("posts", pageSize, func(b *resp.Buffer, i int) { b.Begin("FPUBLISH").Str("author", "hello", "ID").Name("post", i).End() }),
		t.fill("reposts", pageSize*t.size, func(b *resp.Buffer, i int) {
			b.Begin("FREPOST").Int(i/pageSize).Name("post", i%pageSize).Str("ID").Int(i).End()
		}),
		t.fill("members", t.size/10, func(b *resp.Buffer, i int) { b.Begin("FLISTADD").Str("reader", "list").Name("quiet", i).End() }),
		t.expect(1, "FLISTADD", "reader", "list", t.size-1),
	)
}

// idsOfLargePosts restarts the server, so that the first reads find nothing in memory.
func idsOfLargePosts(t *trial) ([]action, error) {
	unread := func() error { return t.expect(t.size, "FUNREAD", "reader") }
	page := func() error {
		return t.expectLast(newestIDs(t.size, t.size), "FPOSTS", "author", "IDS", "COUNT", t.size)
	}
	return slices.Concat(firstAndRepeat("FUNREAD", unread), firstAndRepeat("a page of IDS", page)),
		errors.Join(t.s.Do("FFOLLOW", "reader", "author"), t.s.Do("FSEEN", "reader"), t.fillPosts(t.size, largeBodyBytes), t.s.Crash())
}

// mutedFlood puts a friend's post on each side of the flood. Each command has a reader of its own, to have a first read.
func mutedFlood(t *trial) ([]action, error) {
	var err error
	for _, user := range []string{"counter", "ranker", "poller"} {
		err = errors.Join(err, t.s.Do("FFOLLOW", user, "friend", "#tag"), t.s.Do("FMUTE", user, "spam"), t.s.Do("FSEEN", user))
	}
	first, pageErr := t.s.Client.Do(t.ctx, "FTIMELINE", "poller").Slice()
	if err := errors.Join(err, pageErr); err != nil {
		return nil, err
	}
	unread := func() error { return t.expect(2, "FUNREAD", "counter") }
	rank := func() error { return t.expectLast("[after before]", "FRANK", "ranker", "IDS") }
	changes := func() error {
		ids, err := t.changedPosts("poller", first[1])
		return checkReply(ids, err, "[before after]")
	}
	return slices.Concat(firstAndRepeat("FUNREAD", unread), firstAndRepeat("FRANK", rank), firstAndRepeat("FCHANGES", changes)), errors.Join(
		t.s.Do("FPUBLISH", "friend", "hello", "ID", "before"),
		t.fill("muted posts", t.size, func(b *resp.Buffer, _ int) { b.Begin("FPUBLISH").Str("spam", "buy", "TO", "#tag").End() }),
		t.s.Do("FPUBLISH", "friend", "hello", "ID", "after"),
	)
}

// changedPosts polls FCHANGES until it says that the client has caught up.
func (t *trial) changedPosts(user string, cursor any) (ids []any, _ error) {
	for {
		reply, err := t.s.Client.Do(t.ctx, "FCHANGES", user, cursor).Slice()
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
