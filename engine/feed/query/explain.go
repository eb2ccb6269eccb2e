package query

import (
	"fmt"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/timeline"
)

// Explanation is why a post is or is not in a timeline.
type Explanation struct{ Word, Sentence string }

var (
	explainUnknown = Explanation{"unknown", "No post has had this id."}
	explainBlocked = Explanation{"blocked", "There is a block between the reader and the post's author, origin or addressee, or someone it mentions."}
	explanationOf  = [...]Explanation{
		timeline.Deleted:      {"deleted", "The post was deleted or has expired, or it is a repost of such a post."},
		timeline.Removed:      {"removed", "The post or its original is taken down, or the author of either is suspended."},
		timeline.Hidden:       {"muted", "The reader has muted the post's author, origin, addressee or feed, or someone it mentions."},
		timeline.RepostsMuted: {"muted", "The reader has muted this account's reposts."},
		timeline.Filtered:     {"filtered", "One of the reader's filters matches the post."},
		timeline.Unfollowed:   {"unfollowed", "The reader follows no feed that holds the post."},
		timeline.Private:      {"private", "The reader is outside the audience of the post or its original."},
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
		return explanationOf[timeline.Deleted], nil
	}
	verdict, blocked := s.Explain(&p.Item)
	if blocked {
		return explainBlocked, nil
	} else if verdict == timeline.Duplicate {
		shown := s.IDOf(s.ShownCopy(&p.Item))
		return Explanation{"duplicate", fmt.Sprintf("The reader is shown one copy of a post a day, and this day's is %q.", shown)}, nil
	}
	return explanationOf[verdict], nil
}
