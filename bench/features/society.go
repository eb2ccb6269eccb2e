package features

import (
	"errors"

	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

const (
	// Of every postKinds posts, one is a repost and one a reply.
	postKinds, repostKind, replyKind = 5, 1, 2
	mutesEach                        = 10
	// maxRegulars bounds the users who get the slower fixtures: lists, blocks, notifications and cursors.
	maxRegulars = 2000
	// threads is how many posts get a page of replies and a page of likes.
	threads = 20
)

// society is a workload whose users also repost, reply, like, mute and so on.
type society struct{ *workload.Workload }

func validateSociety(size workload.Spec) error {
	if size.Users < 100 || size.Posts < 2 {
		return errors.New("this scenario needs 100 users with 2 posts each")
	}
	return size.Validate()
}

func (s society) dataset() *rig.Dataset {
	history := []rig.Batch{rig.Follows(s.Workload), {Label: "posts, reposts and replies", Count: s.History(), Item: s.post}}
	return rig.Empty.With(s.Name()+"+society", append(history, s.fixtures()...)...)
}

// fixtures are all that is loaded after the follows and posts.
func (s society) fixtures() []rig.Batch {
	return []rig.Batch{
		{Label: "mutes and likes", Count: s.Users, Item: s.habits},
		{Label: "lists, blocks and notifications", Count: s.regulars(), Item: s.extras},
		{Label: "threads", Count: threads * workload.PageSize, Item: s.thread},
	}
}

func (s society) regulars() int { return min(s.Users, maxRegulars) }

// post loads post i+1. A repost or a reply is of something that its author saw in the round before.
func (s society) post(b *resp.Buffer, i int) {
	id := i + 1
	author := s.Author(id)
	target, found := s.seenBy(author, i/s.Users-1, id)
	switch kind := id % postKinds; {
	case found && kind == repostKind:
		b.Begin("FREPOST").Int(author).Int(target).Str("ID").Int(id).End()
	case found && kind == replyKind:
		b.Begin("FPUBLISH").Int(author).Bytes(s.Body(id)).Str("ID").Int(id).Str("REPLYTO").Int(target).End()
	default:
		s.Post(b, i)
	}
}

// seenBy finds a plain post of one round by a feed that the user follows, searching from the nth feed.
func (s society) seenBy(user, round, n int) (id int, found bool) {
	if round < 0 {
		return 0, false
	}
	for i := range s.Following.Of(user) {
		id = int(s.PostsBy(s.FeedOf(user, n+i))[round])
		if kind := id % postKinds; kind != repostKind && kind != replyKind {
			return id, true
		}
	}
	return 0, false
}

// habits mutes feeds that the user follows, so that the mutes hide something, and likes a post a round.
func (s society) habits(b *resp.Buffer, user int) {
	for i := range mutesEach {
		if feed := s.FeedOf(user, user+i); feed != user {
			b.Begin("FMUTE").Int(user).Int(feed).End()
		}
	}
	for round := range s.Posts {
		if id, found := s.seenBy(user, round, user*(round+2)); found {
			b.Begin("FREACT").Int(user).Int(id).Str("like").End()
		}
	}
}

func (s society) extras(b *resp.Buffer, user int) {
	b.Begin("FLISTADD").Int(user).Str("friends")
	for i := range workload.PageSize {
		b.Int(s.FeedOf(user, user+mutesEach+i))
	}
	b.End()
	b.Begin("FBLOCK").Int(user).Name("troll:", user).End()
	for i := range 2 * workload.PageSize {
		b.Begin("FNOTIFY").Int(user).Name("guest:", i).Str("like").Int(i / 2).End()
	}
}

// thread adds a reply and a like by a guest, whom nobody follows.
func (s society) thread(b *resp.Buffer, i int) {
	guest, parent := i/threads, s.plainPost(i%threads)
	b.Begin("FPUBLISH").Name("guest:", guest).Bytes(s.Body(i)).Str("REPLYTO").Int(parent).End()
	b.Begin("FREACT").Name("guest:", guest).Int(parent).Str("like").End()
}

// scatter turns a counter into numbers below n that look random but can be found again.
func scatter(i, n int) int { return int(uint64(i) * 0x9e3779b97f4a7c15 >> 16 % uint64(n)) }

func (s society) user(i int) int    { return scatter(i, s.Users) }
func (s society) regular(i int) int { return scatter(i, s.regulars()) }

// other is some user who is not s.user(i).
func (s society) other(i int) int { return (s.user(i) + 1 + scatter(i/3, s.Users-1)) % s.Users }

func (s society) plainPost(i int) int { return postKinds * (1 + scatter(i, s.History()/postKinds)) }
