// Package workload makes the follow graphs, posts and requests that the scenarios share.
// Users and posts are numbers, and the same flags always give the same data.
package workload

import (
	"math"
	"math/rand/v2"
	"slices"
)

// spread is the standard deviation of the logarithm of a user's follow count: one
// user in ten follows under a quarter of the mean, and one in ten over twice it.
const spread = 0.8

// Graph gives each user a sorted list of users.
type Graph struct {
	starts  []int // user u's list is targets[starts[u]:starts[u+1]]
	targets []int32
}

// Users is how many users there are.
func (g *Graph) Users() int { return len(g.starts) - 1 }

// Edges is the total length of the lists.
func (g *Graph) Edges() int { return len(g.targets) }

// Of gives a user's list.
func (g *Graph) Of(user int) []int32 { return g.targets[g.starts[user]:g.starts[user+1]] }

// endList closes the next user's list, made of all targets appended since the last one.
func (g *Graph) endList() {
	start := g.starts[g.Users()]
	slices.Sort(g.targets[start:])
	g.targets = g.targets[:start+len(slices.Compact(g.targets[start:]))]
	g.starts = append(g.starts, len(g.targets))
}

// Generate draws log-normal follow counts around a mean, and feeds with a chance
// in proportion to rank^-skew. User 0 is the most followed.
func Generate(users, follows int, skew float64) *Graph {
	random := rand.New(rand.NewPCG(1, 1))
	g := &Graph{starts: []int{0}, targets: make([]int32, 0, users*follows)}
	for range users {
		count := float64(follows) * math.Exp(random.NormFloat64()*spread-spread*spread/2)
		for range min(int(count)+1, users) {
			g.targets = append(g.targets, int32(popular(random, users, skew)))
		}
		g.endList()
	}
	return g
}

func popular(random *rand.Rand, users int, skew float64) int {
	return int(float64(users) * math.Exp(-random.ExpFloat64()/(1-skew)))
}

// Builder makes a graph from named edges.
type Builder struct {
	numbers map[string]int32
	lists   [][]int32
}

// Add records that user follows feed.
func (b *Builder) Add(user, feed string) {
	from, to := b.number(user), b.number(feed)
	b.lists[from] = append(b.lists[from], to)
}

func (b *Builder) number(name string) int32 {
	n, known := b.numbers[name]
	if !known {
		if b.numbers == nil {
			b.numbers = map[string]int32{}
		}
		n = int32(len(b.lists))
		b.numbers[name], b.lists = n, append(b.lists, nil)
	}
	return n
}

// Graph numbers the users in order of first appearance.
func (b *Builder) Graph() *Graph {
	g := &Graph{starts: []int{0}}
	for _, list := range b.lists {
		g.targets = append(g.targets, list...)
		g.endList()
	}
	return g
}

// Reversed turns lists of feeds followed into lists of followers.
func (g *Graph) Reversed() *Graph {
	r := &Graph{starts: make([]int, len(g.starts)), targets: make([]int32, len(g.targets))}
	for _, feed := range g.targets {
		r.starts[feed+1]++
	}
	for user := range g.Users() {
		r.starts[user+1] += r.starts[user]
	}
	next := slices.Clone(r.starts)
	for user := range g.Users() {
		for _, feed := range g.Of(user) {
			r.targets[next[feed]] = int32(user)
			next[feed]++
		}
	}
	return r
}
