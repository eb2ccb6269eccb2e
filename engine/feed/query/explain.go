package query

import (
	"feedline/engine/feed/hot"
	"feedline/engine/feed/timeline"
)

// Explain tells why a post is or is not in a user's timeline.
func Explain(s *timeline.Session, user, id []byte) (_ timeline.Explanation, err error) {
	defer s.End(&err)
	s.Home(user)
	why, _ := s.ExplainID(id, new(hot.Post))
	return why, nil
}
