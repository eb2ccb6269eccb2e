package timeline

import (
	"fmt"

	"feedline/engine/feed/hot"
)

// Explanation is why a post is or is not in a timeline.
type Explanation struct{ Word, Sentence string }

var (
	explainUnknown = Explanation{"unknown", "No post has had this id."}
	explainBlocked = Explanation{"blocked", "There is a block between the reader and the post's author, origin or addressee, or someone it mentions."}
	explanationOf  = [...]Explanation{
		Deleted:      {"deleted", "The post was deleted or has expired, or it is a repost of such a post."},
		Removed:      {"removed", "The post or its original is taken down, or the author of either is suspended."},
		Hidden:       {"muted", "The reader has muted the post's author, origin, addressee or feed, or someone it mentions."},
		RepostsMuted: {"muted", "The reader has muted this account's reposts."},
		Filtered:     {"filtered", "One of the reader's filters matches the post."},
		Unfollowed:   {"unfollowed", "The reader follows no feed that holds the post."},
		Private:      {"private", "The reader is outside the audience of the post or its original."},
		Reply:        {"reply", "It is a reply to someone who is not among the reader's sources."},
		Unlabelled:   {"filtered", "WITH or WITHOUT leaves the post out."},
		Shown:        {"shown", "The post is in the reader's timeline."},
	}
)

// Explanation puts a verdict other than Duplicate in words.
func (v Verdict) Explanation() Explanation { return explanationOf[v] }

// ExplainID opens a post, and tells why it is or is not in the viewer's timeline, and whether it is live.
func (s *Session) ExplainID(id []byte, p *hot.Post) (_ Explanation, live bool) {
	if live, used := s.OpenID(id, p); !used {
		return explainUnknown, false
	} else if !live {
		return explanationOf[Deleted], false
	}
	verdict, blocked := s.Explain(&p.Item)
	if blocked {
		return explainBlocked, true
	} else if verdict == Duplicate {
		shown := s.IDOf(s.ShownCopy(&p.Item))
		return Explanation{"duplicate", fmt.Sprintf("The reader is shown one copy of a post a day, and this day's is %q.", shown)}, true
	}
	return explanationOf[verdict], true
}
