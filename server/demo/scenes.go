package demo

import (
	"strconv"
	"time"
)

// The cast, each named for what they are to Reader.
const (
	friend    = "demo-friend"
	host      = "demo-host"
	private   = "demo-private"
	stranger  = "demo-stranger"
	muted     = "demo-muted"
	blocked   = "demo-blocked"
	suspended = "demo-suspended"
	erased    = "demo-erased"
	group     = "demo-group"
)

// introduceCast comes first, so that a list of names starts with them.
func (c *Community) introduceCast() {
	for _, member := range [][2]string{
		{Reader, "Has follows, lists, filters and notifications of every kind."},
		{friend, "Shares posts with close friends."},
		{host, "Starts threads, and pins them."},
		{private, "Accepts only some followers."},
		{stranger, "Is not followed by " + Reader + "."},
		{muted, "Is muted by " + Reader + "."},
		{blocked, "Is blocked by " + Reader + "."},
		{suspended, "Was suspended by a moderator."},
	} {
		c.send("FFOLLOW", member[0], member[0], host)
		c.sendProfile(member[0], member[1])
	}
}

// stage plays scenes, whose posts are a few minutes apart and end now.
type stage struct {
	*Community
	at time.Time
}

const (
	sceneSpan = 81 * time.Minute
	sceneStep = 3 * time.Minute
)

func (c *Community) playScenes(now time.Time) {
	s := &stage{c, now.Add(-sceneSpan)}
	s.follows()
	s.hiddenPosts()
	s.audiences()
	s.ownPosts()
	s.thread()
}

func (s *stage) post(id, author, body string, options ...string) {
	s.at = s.at.Add(sceneStep)
	s.send(append([]string{"FPUBLISH", author, body + generated, "ID", id, "AT", millis(s.at), "NOTIFY"}, options...)...)
}

func (s *stage) applaud(id string, times int) {
	for range times {
		s.send("FREACT", s.anyone(), id, pick(s.random, reactions), "NOTIFY")
	}
}

func (s *stage) follows() {
	s.send("FPRIVATE", private, "yes")
	s.send("FPRIVATE", group, "yes")
	s.send("FFOLLOW", Reader, friend, private, muted, blocked, suspended, group, "#demo")
	s.send("FFOLLOW", friend, Reader, group)
	s.send("FFOLLOW", stranger, private)
	s.send("FACCEPT", private, Reader)
	s.send("FACCEPT", group, Reader, friend)
	// The busiest accounts would soon bury the scenes.
	s.send(append([]string{"FFOLLOW", Reader}, s.names[300:330]...)...)
	s.send(append([]string{"FLISTADD", Reader, "makers"}, s.names[:5]...)...)
	s.send("FLISTADD", Reader, "friends", friend, host, private)
	for range 40 {
		follower := s.anyone()
		s.send("FFOLLOW", follower, Reader, host)
		s.send("FNOTIFY", Reader, follower, "follow", Reader)
	}
	s.send("FSEEN", Reader, "NOTIFICATIONS")
}

// hiddenPosts has one for most of the reasons that FEXPLAIN can give.
func (s *stage) hiddenPosts() {
	s.post("spoiler", friend, "Spoiler: the lighthouse keeper did it. A word filter hides this post.")
	s.post("advert", host, "A label filter hides this post.", "LABEL", "advert")
	s.post("noise", muted, "A mute hides this post.")
	s.post("rude", blocked, "A block hides this post.")
	s.post("spam", suspended, "This post went when its author was suspended.")
	s.post("taken-down", host, "A moderator took this post down.")
	s.post("deleted", friend, "This post was deleted.")
	s.post("unfollowed", stranger, "Only my followers get this in their timelines.")
	s.post("argument", host, "Tabs or spaces? A thread filter hides all of this.")
	s.post("erased", erased, "This post went when its author was erased.")
	s.send("FFILTER", Reader, "WORD", "spoiler")
	s.send("FFILTER", Reader, "LABEL", "advert", "EX", "604800")
	s.send("FFILTER", Reader, "THREAD", "argument")
	s.send("FMUTE", Reader, muted)
	s.send("FMUTE", Reader, s.names[300], "REPOSTS", "EX", "86400")
	s.send("FBLOCK", Reader, blocked)
	s.send("FSUSPEND", suspended)
	s.send("FTAKEDOWN", "taken-down")
	s.send("FDEL", "deleted")
	s.send("FERASE", erased)
}

func (s *stage) audiences() {
	s.send("FLISTADD", friend, "close-friends", Reader)
	s.post("private", private, "My account is private, so only those I have accepted see this.")
	s.post("followers", friend, "This one is for my followers.", "AUDIENCE", "followers", "REPLIES", "followers")
	s.post("group", friend, "The group meets on Thursday. Only its members see this.", "TO", group, "ONLY")
	s.post("direct", friend, "@"+Reader+" A direct message, just for you.", "MENTION", Reader, "AUDIENCE", "mentioned")
	s.post("direct-reply", Reader, "And my reply stays between us.", "REPLYTO", "direct")
	s.post("story", friend, "A story for close friends, gone in a day.", "AUDIENCE", "list", "close-friends", "EX", "86400", "LABEL", "media")
	s.send("FREACT", Reader, "story", "love", "NOTIFY")
	s.send("FREACT", Reader, "group", "bookmark", "PRIVATE")
	s.send("FVIEWED", Reader, "private", "followers", "group")
}

func (s *stage) ownPosts() {
	s.post("hello", Reader, "Helo! I am the reader to look at first.")
	s.send("FEDIT", "hello", "Hello! I am the reader to look at first. #demo"+generated)
	s.send("FRETAG", "hello", "TO", "#demo")
	s.send("FPIN", Reader, "hello")
	s.applaud("hello", 14)
	s.send("FREPOST", s.names[0], "hello", "NOTIFY")
	s.post("hello-reply", stranger, "Welcome! こんにちは! ¡Bienvenido!", "REPLYTO", "hello", "LABEL", "lang:mul")
	s.send("FMARKREAD", Reader, "repost", "hello")
}

func (s *stage) thread() {
	s.post("welcome", host, "Welcome to the demo. Nobody here is real, so tell us: what are you making this week? #demo", "TO", "#demo")
	s.send("FPIN", host, "welcome")
	s.send("FSCORE", "welcome", "3")
	s.send("FREACT", Reader, "welcome", "like", "NOTIFY")
	s.applaud("welcome", 120)
	for branch, depth := range []int{3, 1, 2} {
		parent, about := "welcome", &topics[branch]
		for level, sentences := 0, openings; level < depth; level, sentences = level+1, answers {
			id := parent + "-" + strconv.Itoa(branch+1)
			s.post(id, s.names[1+3*branch+level], s.say(about, sentences), "REPLYTO", parent)
			s.applaud(id, 9-3*level-branch)
			parent = id
		}
	}
	s.send("FREPOST", friend, "welcome", "ID", "duplicate", "NOTIFY")
	s.post("quote", friend, "A good place to start, @"+Reader+".", "QUOTE", "welcome", "MENTION", Reader)
	s.applaud("quote", 6)
}
