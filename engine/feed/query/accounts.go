package query

import (
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/timeline"
)

// Relation returns, for each of the others, the words that hold between the user and them.
func Relation(s *timeline.Session, user []byte, others [][]byte) (words [][]string, err error) {
	defer s.End(&err)
	r := &s.Reader
	a := schema.Accounts.Named(r, user)
	words = make([][]string, len(others))
	for i, name := range others {
		b := schema.Accounts.Named(r, name)
		for _, relation := range [...]struct {
			word  string
			holds bool
		}{
			{"following", graph.Follows.Has(r, &a, b.ID)},
			{"follower", graph.Follows.Has(r, &b, a.ID)},
			{"muted", graph.Mutes.Get(r, &a, b.ID).Ends().Holds(s.Now)},
			{"blocking", graph.Blocks.Has(r, &a, &b)},
			{"blocked", graph.Blocks.Has(r, &b, &a)},
			{"requested", graph.Requests.Has(r, &a, &b)},
			{"requester", graph.Requests.Has(r, &b, &a)},
		} {
			if relation.holds {
				words[i] = append(words[i], relation.word)
			}
		}
	}
	return words, nil
}

// AccountStats describes a user or feed. Active and Delivery are this node's.
type AccountStats struct {
	schema.Account
	Private, Suspended bool
	Active             bool
	Delivery           hot.Delivery
}

// Account describes a user or feed.
func Account(s *timeline.Session, user []byte) (_ AccountStats, err error) {
	defer s.End(&err)
	a := schema.Accounts.Named(&s.Reader, user)
	lastRead, way := s.Source.Memory.Activity(a.ID)
	return AccountStats{a, s.State.Private().Has(a.ID), s.State.Suspended().Has(a.ID), lastRead != 0 && lastRead >= s.Now-s.Source.ActiveWindowMs, way}, nil
}

// Keywords returns a user's filters, sorted.
func Keywords(s *timeline.Session, user []byte) (_ []graph.Keyword, err error) {
	defer s.End(&err)
	all := graph.Keywords.Of(&s.Reader, new(schema.Accounts.Named(&s.Reader, user)))
	return slices.DeleteFunc(all, func(k graph.Keyword) bool { return !k.Until.Holds(s.Now) }), nil
}

// Scan looks at up to count accounts from one on, and returns the next, or 0 at the end, and the names of those in use.
func Scan(s *timeline.Session, from uint32, count int) (next uint32, names []string, err error) {
	defer s.End(&err)
	schema.Accounts.Each(&s.Reader, from, func(a *schema.Account) bool {
		if count--; count < 0 {
			next = a.ID
		} else if a.InUse(s.State) {
			names = append(names, string(a.Name))
		}
		return next == 0
	})
	return next, names, nil
}
