package query

import (
	"fmt"
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/idset"
	"feedline/engine/feed/timeline"
)

// Explanation is why a post is or is not in a timeline.
type Explanation struct{ Word, Sentence string }

var (
	explainUnknown    = Explanation{"unknown", "No post has had this id."}
	explainDeleted    = Explanation{"deleted", "The post was deleted, or it is a repost of one that was."}
	explainBlocked    = Explanation{"blocked", "There is a block between the reader and the post's author, origin or feed."}
	explainMuted      = Explanation{"muted", "The reader has muted the post's author, origin or feed."}
	explanationOfRule = [...]Explanation{
		timeline.RepostsMuted: {"muted", "The reader has muted this account's reposts."},
		timeline.Unfollowed:   {"unfollowed", "The reader follows no feed that holds the post."},
		timeline.Reply:        {"reply", "It is a reply to someone who is not among the reader's sources."},
		timeline.Shown:        {"shown", "The post is in the reader's timeline."},
	}
)

// Explain tells why a post is or is not in a user's timeline.
func Explain(s *timeline.Session, user, id []byte) (_ Explanation, err error) {
	defer s.End(&err)
	s.Home(user)
	var p hot.Post
	if live, used := s.OpenID(id, &p); !used {
		return explainUnknown, nil
	} else if !live {
		return explainDeleted, nil
	}
	it, v := &p.Item, &s.Viewer
	to := slices.Clone(s.ToOf(it))
	verdict := s.Judge(it, to, false)
	// A hidden feed is not a source, and naming that helps more than "unfollowed".
	behind := func(accounts *idset.Set) bool {
		return timeline.Involves(accounts, it) || verdict == timeline.Unfollowed &&
			slices.ContainsFunc(to, func(feed uint32) bool { return accounts.Has(feed) && v.Sources.Has(feed) })
	}
	switch {
	case behind(&v.Filters.Blocked):
		return explainBlocked, nil
	case behind(&v.Filters.Hidden):
		return explainMuted, nil
	case verdict == timeline.Duplicate:
		shown := s.IDOf(s.ShownCopy(it))
		return Explanation{"duplicate", fmt.Sprintf("The reader is shown one copy of a post a day, and this day's is %q.", shown)}, nil
	}
	return explanationOfRule[verdict], nil
}
