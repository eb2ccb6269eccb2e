package query

import (
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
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
		mute, muted := schema.Mutes.Get(r, &a, b.ID)
		for _, relation := range [...]struct {
			word  string
			holds bool
		}{
			{"following", schema.Follows.Has(r, &a, b.ID)},
			{"follower", schema.Follows.Has(r, &b, a.ID)},
			{"muted", muted && mute.Holds(s.Now)},
			{"blocking", schema.Blocks.Has(r, &a, &b)},
			{"blocked", schema.Blocks.Has(r, &b, &a)},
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
	Active   bool
	Delivery hot.Delivery
}

// Account describes a user or feed.
func Account(s *timeline.Session, user []byte) (_ AccountStats, err error) {
	defer s.End(&err)
	a := schema.Accounts.Named(&s.Reader, user)
	lastRead, way := s.Source.Memory.Activity(a.ID)
	return AccountStats{a, lastRead != 0 && lastRead >= s.Now-s.Source.ActiveWindowMs, way}, nil
}
