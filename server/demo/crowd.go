package demo

import (
	"math"
	"slices"
	"strconv"
	"time"
)

// These make a community that fills in a second or two.
const (
	crowdSize        = 3000
	followsEach      = 16
	historyPosts     = 7000
	reactionsPerPost = 3
	historySpan      = 48 * time.Hour
	// recentPosts is how far back the crowd looks for something to answer.
	recentPosts = 200
)

// post is one that anyone may see, answer and repost.
type post struct {
	id        string
	about     *topic
	reposters []string
}

// member picks one of the crowd. The higher the skew, the likelier the first few, as in a real network.
func (c *Community) member(skew float64) int {
	return int(crowdSize * math.Pow(c.random.Float64(), skew))
}

func (c *Community) anyone() string { return pick(c.random, c.names) }

func isPrivate(member int) bool { return member%50 == 49 }

func (c *Community) gatherCrowd() {
	for i := range crowdSize {
		c.names = append(c.names, c.crowdName(i+1))
	}
	for _, name := range c.names {
		interest := pick(c.random, topics).tag
		follow := []string{"FFOLLOW", name, name}
		for range followsEach {
			follow = append(follow, c.names[c.member(3)])
		}
		if c.chance(20) {
			follow = append(follow, interest)
		}
		c.send(follow...)
		c.sendProfile(name, "Not a real person. Here for "+interest+".")
		if other := c.names[c.member(3)]; other != name && c.chance(10) {
			c.send("FMUTE", name, other)
		}
	}
	for i, name := range c.names {
		if isPrivate(i) {
			c.send("FPRIVATE", name, "yes")
		}
	}
}

func (c *Community) writeHistory(now time.Time) {
	for left := historyPosts; left > 0; left-- {
		c.publish("AT", millis(now.Add(-historySpan/historyPosts*time.Duration(left))))
		for range reactionsPerPost {
			c.react()
		}
	}
}

// publish has someone post, reply, quote or repost.
func (c *Community) publish(options ...string) {
	c.posts++
	member := c.member(2)
	author, p := c.names[member], &post{id: "p" + strconv.Itoa(c.posts)}
	options = append(options, "ID", p.id, "NOTIFY")
	public := !isPrivate(member)
	var body string
	switch target, kind := c.target(), c.random.IntN(100); {
	case target != nil && kind < 10 && !slices.Contains(target.reposters, author):
		target.reposters = append(target.reposters, author)
		c.send(append([]string{"FREPOST", author, target.id}, options...)...)
		return
	case target != nil && kind < 15:
		p.about, body, options = target.about, c.say(target.about, answers), append(options, "QUOTE", target.id)
	case target != nil && kind < 40:
		p.about, body, options = target.about, c.say(target.about, answers), append(options, "REPLYTO", target.id)
	default:
		p.about = &topics[int(float64(len(topics))*c.random.Float64()*c.random.Float64())]
		body, options = c.tagged(c.say(p.about, openings, closings), p.about, options)
		if c.chance(5) {
			public, options = false, append(options, "AUDIENCE", "followers")
		}
	}
	c.send(append([]string{"FPUBLISH", author, body + generated}, options...)...)
	if c.chance(10) {
		c.send("FSCORE", p.id, strconv.FormatFloat(0.5+2*c.random.Float64(), 'f', 2, 64))
	}
	if public {
		c.recent = append(c.recent[max(0, len(c.recent)+1-recentPosts):], p)
	}
}

// tagged may add a mention, a hashtag and a label, to the body and the options alike.
func (c *Community) tagged(body string, about *topic, options []string) (string, []string) {
	if c.chance(8) {
		friend := c.anyone()
		body, options = body+" Thanks, @"+friend+"!", append(options, "MENTION", friend)
	}
	if c.chance(40) {
		body, options = body+" "+about.tag, append(options, "TO", about.tag)
	}
	if c.chance(20) {
		options = append(options, "LABEL", "media")
	}
	return body, options
}

// target picks a recent post, if there is any. A few draw much of the attention.
func (c *Community) target() *post {
	if len(c.recent) == 0 {
		return nil
	}
	p := pick(c.random, c.recent)
	for range 3 {
		if rival := pick(c.random, c.recent); len(rival.reposters) > len(p.reposters) && c.chance(50) {
			p = rival
		}
	}
	return p
}

func (c *Community) react() {
	if p := c.target(); p != nil {
		c.send("FREACT", c.anyone(), p.id, pick(c.random, reactions), "NOTIFY")
	}
}
