// Package generator is test support: it makes commands that suit the state of a
// model, either at random or to survey all of it.
//
// A seed fixes the commands, so no choice may depend on the order of a map. A
// Generator only reads its model: the caller applies each command that it sends.
package generator

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"feedline/server/model"
	"feedline/server/model/msg"
)

// The world is small, so that commands often meet each other's effects.
var (
	// Users read, write and are followed. One name is a prefix of another, and one is not text.
	Users = []string{"ann", "anna", "bob", "cat", "dan", "eve", "\x00f\xff\r\n"}

	// Feeds are the users and the other names that are followed.
	Feeds = append([]string{"#go", "#art", "friends:ann"}, Users...)

	listNames = []string{"work", "fun"}
	kinds     = []string{"like", "save", "\u2764"}
	verbs     = []string{"like", "follow"}
	objects   = []string{"a", "b", "c"}
	labels    = []string{"lang:en", "lang:ja", "media"}
	// Filters look for phrases, and endings are what bodies have that is like one or nearly.
	phrases = []string{"spoiler", "Big Game", "caf\u00e9"}
	endings = []string{"SPOILER!", "spoilers", "big, game", "big old game", "CAFE\u0301", "cafe"}
)

// profilePrefix begins the cache keys of profiles.
const profilePrefix = "user:"

const dayMs int64 = 24 * 60 * 60 * 1000

// crowdSize is more than one step of a sweep takes.
const crowdSize = 130

// Generator makes random commands that suit the state of a model. The same
// seed gives the same commands as long as the model takes each in turn.
type Generator struct {
	// Explicit gives every post an ID and an AT, and leaves out what depends on
	// the clock, so that the outcome of a write is known without its reply.
	Explicit bool
	// expiring has many Explicit posts expire, some as they are published.
	expiring bool

	model   *model.Model
	random  *rand.Rand
	serial  int
	recent  []msg.Command // posts and reposts, to retry
	pending []msg.Command // the rest of a burst
	saved   []savedCursor
}

// New returns a generator of commands for m.
func New(seed uint64, m *model.Model) *Generator {
	return &Generator{model: m, random: rand.New(rand.NewPCG(seed, 0))}
}

// History returns writes of every kind, some of which are refused, for an empty
// server with any clock. Sending a write twice in a row is the same as sending it once.
func History(seed uint64, length int) []msg.Command { return history(seed, length, false) }

// ExpiringHistory is a History in which many posts expire. Some have by the time that they are published, and the rest have at AfterExpiries.
func ExpiringHistory(seed uint64, length int) []msg.Command { return history(seed, length, true) }

func history(seed uint64, length int, expiring bool) []msg.Command {
	m := model.New()
	g := New(seed, m)
	g.Explicit, g.expiring = true, expiring
	now := time.Date(2024, time.March, 1, 0, 0, 0, 0, time.UTC)
	history := make([]msg.Command, length)
	for i := range history {
		now = now.Add(g.Pause())
		m.SetClock(now)
		history[i] = g.Write()
		m.Apply(history[i])
	}
	return history
}

func pick[T any](g *Generator, items ...T) T { return items[g.random.IntN(len(items))] }

func (g *Generator) chance(percent int) bool { return g.random.IntN(100) < percent }

// maybe returns the words of an option, or none.
func (g *Generator) maybe(percent int, words ...string) []string {
	if g.chance(percent) {
		return words
	}
	return nil
}

// withOptions appends options in random order, some in lower case.
func (g *Generator) withOptions(command msg.Command, options ...[]string) msg.Command {
	g.random.Shuffle(len(options), func(i, j int) { options[i], options[j] = options[j], options[i] })
	for _, option := range options {
		command = command.With(option...)
		if len(option) > 0 && g.chance(10) {
			command[len(command)-len(option)] = strings.ToLower(option[0])
		}
	}
	return command
}

func (g *Generator) user() string { return pick(g, Users...) }
func (g *Generator) feed() string { return pick(g, Feeds...) }

func (g *Generator) label() string { return pick(g, labels...) }

// repeat returns an option several times over, or not at all.
func (g *Generator) repeat(percent int, option string, value func() string) []string {
	var words []string
	if g.chance(percent) {
		for _, v := range g.several(value) {
			words = append(words, option, v)
		}
	}
	return words
}

// expiry is an EX option, or none.
func (g *Generator) expiry(percent int) []string {
	if g.Explicit {
		return nil
	}
	return g.maybe(percent, "EX", pick(g, "1", "60", "300", "3600", "86400"))
}

func (g *Generator) several(one func() string) []string {
	words := []string{one()}
	for g.chance(35) {
		words = append(words, one())
	}
	return words
}

// id is mostly a recent post's, sometimes any post's, and rarely one that is yet to come.
func (g *Generator) id() string {
	posts := g.model.Posts
	switch {
	case len(posts) == 0 || g.chance(3):
		return "p" + strconv.Itoa(g.serial+1+g.random.IntN(3))
	case g.chance(70):
		posts = posts[max(0, len(posts)-12):]
	}
	return pick(g, posts...).ID
}

// Pause is how long to let pass before the next command: often no time, so
// that times tie, and now and then exactly as long as one of the rules' limits.
func (g *Generator) Pause() time.Duration {
	switch {
	case g.chance(45):
		return 0
	case g.chance(90):
		return time.Duration(g.random.IntN(20_000)) * time.Millisecond
	}
	return pick(g, time.Millisecond, time.Minute, 5*time.Minute, time.Hour, 6*time.Hour, 24*time.Hour)
}

// at is an AT option: now, a little late, long ago, or at a limit's distance from another post.
func (g *Generator) at() []string {
	at := g.model.Now
	switch {
	case g.chance(70) && !g.Explicit:
		return nil
	case g.chance(70) && g.Explicit:
	case g.chance(35):
		at -= g.random.Int64N(2 * model.GraceMs)
	case g.chance(30):
		at -= g.random.Int64N(pick(g, dayMs, 3*dayMs, 1000*dayMs))
	case g.chance(30) && !g.Explicit:
		at += pick(g, 1, model.GraceMs, model.GraceMs+1)
	default:
		if p := g.model.Find(g.id()); p != nil {
			at = p.Time + pick(g, 0, 0, -1, -model.GraceMs, -model.GraceMs-1, -dayMs, -dayMs-1, dayMs, dayMs+1)
		}
		at = min(at, g.model.Now)
	}
	return []string{"AT", strconv.FormatInt(at, 10)}
}

// newID is an ID option: mostly a fresh one, sometimes a used one, sometimes none.
func (g *Generator) newID() []string {
	switch {
	case g.chance(15) && !g.Explicit:
		return nil
	case g.chance(3):
		return []string{"ID", g.id()}
	}
	g.serial++
	return []string{"ID", "p" + strconv.Itoa(g.serial)}
}

func (g *Generator) body() string {
	body := "text " + strconv.Itoa(g.random.IntN(1000))
	switch {
	case g.chance(10):
		return pick(g, "", "\x00\xff\r\n$-1\r\n", strings.Repeat(body, 300))
	case g.chance(20):
		return body + " " + pick(g, endings...)
	case g.chance(8):
		return pick(g, `{"spoiler":"none","n":1}`, `{"a":["big","game"]}`, `{"text":"a\nspoiler"}`, `[{"text":"Caf\u00e9"}]`)
	}
	return body
}

// weighted is a way to make a command, and how often it is taken.
type weighted struct {
	weight int
	make   func() msg.Command
}

func (g *Generator) choose(choices []weighted) msg.Command {
	total := 0
	for _, c := range choices {
		total += c.weight
	}
	n := g.random.IntN(total)
	return choices[slices.IndexFunc(choices, func(c weighted) bool { n -= c.weight; return n < 0 })].make()
}
