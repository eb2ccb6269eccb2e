package feed

import (
	"fmt"
	"slices"

	"feedline/engine/feed/idset"
)

// Unread counts, up to MaxUnread, the timeline's entries that the user has not seen.
func (sv *Service) Unread(s *Session, now int64, user []byte) (n int64, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	if !s.home(user) {
		return 0, nil
	}
	a := s.standing(s.viewer.life.id)
	lowest := a.seen
	if s.state.lastBackdated > a.seenArrival { // only a backdated post can have arrived below the mark
		lowest = position{time: max(0, a.seen.time-lateWindowMs)}
	}
	s.walkHome(top, lowest, descending, func(e *entry) bool {
		if e.below(a.seen) && e.seq <= a.seenArrival {
			return s.skip(e.position)
		}
		n++
		return n < MaxUnread
	})
	return n, nil
}

// Explanation is why a post is or is not in a timeline.
type Explanation struct{ Word, Sentence string }

var (
	explainUnknown    = Explanation{"unknown", "No post has had this id."}
	explainDeleted    = Explanation{"deleted", "The post was deleted, or it is a repost of one that was."}
	explainBlocked    = Explanation{"blocked", "There is a block between the reader and the post's author, origin or feed."}
	explainMuted      = Explanation{"muted", "The reader has muted the post's author, origin or feed."}
	explanationOfRule = [...]Explanation{
		verdictRepostsMuted: {"muted", "The reader has muted this account's reposts."},
		verdictUnfollowed:   {"unfollowed", "The reader follows no feed that holds the post."},
		verdictReply:        {"reply", "It is a reply to someone who is not among the reader's sources."},
		verdictDuplicate:    {"duplicate", "The reader is shown one copy of a post a day, and this day's is %q."},
		verdictShown:        {"shown", "The post is in the reader's timeline."},
	}
)

// Explain tells why a post is or is not in a user's timeline.
func (sv *Service) Explain(s *Session, now int64, user, id []byte) (_ Explanation, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	s.home(user)
	if live, used := s.openID(id); !used {
		return explainUnknown, nil
	} else if !live {
		return explainDeleted, nil
	}
	it, v := &s.entry().item, &s.viewer
	to := slices.Clone(s.toOf(it))
	verdict := s.judge(it, to, false)
	// A hidden feed is not a source, and naming that helps more than "unfollowed".
	behind := func(accounts *idset.Set) bool {
		return involves(accounts, it) || verdict == verdictUnfollowed &&
			slices.ContainsFunc(to, func(feed uint32) bool { return accounts.Has(feed) && v.sources.Has(feed) })
	}
	switch {
	case behind(&v.filters.blocked):
		return explainBlocked, nil
	case behind(&v.filters.hidden):
		return explainMuted, nil
	case verdict == verdictDuplicate:
		var shown item
		why, id := explanationOfRule[verdict], id // if the copy has just gone, this one shows
		if c := s.load(s.shownCopy(it), 0, &shown); c != nil {
			id = c.bareID()
		}
		return Explanation{why.Word, fmt.Sprintf(why.Sentence, id)}, nil
	}
	return explanationOfRule[verdict], nil
}
