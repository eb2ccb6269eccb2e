package features

import (
	"errors"
	"fmt"

	"feedline/bench/probe"
	"feedline/bench/resp"
	"feedline/bench/rig"
)

const (
	// Of every quoteShare posts, the one numbered quoteKind is a quote. A society has no other use for it.
	quoteShare, quoteKind = 2 * postKinds, 3
	profilePrefix         = "profile:"
)

func profileOf(user string) string {
	return fmt.Sprintf(`{"name":"User %s","handle":"user%[1]s","avatar":"avatars/%[1]s/original.png","verified":false}`, user)
}

// screen times all that a client needs to draw a timeline, in a society whose users also quote.
func (p *privacy) screen() error {
	s := society{p.w}
	posts := rig.Batch{Label: "posts, reposts, replies and quotes", Count: s.History(), Item: func(b *resp.Buffer, i int) {
		id := i + 1
		if target, found := s.seenBy(s.Author(id), i/s.Users-1, id); found && id%quoteShare == quoteKind {
			b.Begin("FPUBLISH").Int(s.Author(id)).Bytes(s.Body(id)).Str("ID").Int(id).Str("QUOTE").Int(target).End()
			return
		}
		s.post(b, i)
	}}
	users := rig.Batch{Label: "mutes, likes and profiles", Count: s.Users, Item: func(b *resp.Buffer, user int) {
		s.habits(b, user)
		b.Begin("SET").Name(profilePrefix, user).Str(profileOf(fmt.Sprint(user))).End()
	}}
	options := []string{"WITHCOUNTS", "EXPAND", "PROFILES", profilePrefix}
	check := func(server *rig.Server) error { return p.checkScreens(server, options) }
	return p.pageCost("page with WITHCOUNTS, EXPAND and PROFILES", p.graph.With("screen", posts, users), 2.5, check, options...)
}

// checkScreens wants the same posts as without the options, each with all that the options add.
func (p *privacy) checkScreens(s *rig.Server, options []string) error {
	readers := min(p.Readers, probe.CheckedReaders)
	bare, bareErr := probe.ReadPages(p.Rig, s, readers, probe.NoOptions)
	full, fullErr := probe.ReadPages(p.Rig, s, readers, func(int) []string { return options })
	if err := errors.Join(bareErr, fullErr); err != nil {
		return err
	}
	expanded, counted := 0, 0
	for reader, page := range full {
		err := probe.CheckReply(page.IDs(), nil, bare[reader].IDs())
		for _, e := range page.Entries {
			err = errors.Join(err, probe.CheckReply(e.Text("profile"), nil, profileOf(e.Author)))
			if counts := e.Details["counts"]; counts != nil && counts.Array() > 0 {
				counted++
			}
			for link, expansion := range map[string]string{"replyto": "parent", "quoteof": "quoted"} {
				switch inner := e.Details[expansion]; {
				case e.Details[link] == nil:
				case inner == nil:
					err = errors.Join(err, fmt.Errorf("post %s has no %s", e.ID, expansion))
				case inner.Array() > 0: // it is nil if the reader has muted its author
					expanded++
					err = errors.Join(err, probe.CheckReply(string(inner.Bulk()), nil, e.Text(link)))
				}
			}
		}
		if err != nil {
			return fmt.Errorf("reader %d: %w", reader, err)
		}
	}
	if expanded == 0 || counted == 0 {
		return fmt.Errorf("the pages hold %d expanded posts and %d with counts", expanded, counted)
	}
	return nil
}
