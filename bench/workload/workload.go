package workload

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
)

const (
	// PageSize is how many entries a page holds: Feedline's default.
	PageSize = 20
	// ReadsPerPublish is the usual shape of feed traffic.
	ReadsPerPublish = 100
	// textBytes is far more than a compression block, so that bodies rarely repeat within one.
	textBytes = 4 << 20
)

// Spec is a workload's size, as flags. A scenario overrides a default with a set:"users=N" tag.
type Spec struct {
	Users     int     `default:"${users=50000}" help:"Users in the generated graph."`
	Follows   int     `default:"${follows=300}" help:"Mean number of feeds drawn for a user; repeats count once."`
	Skew      float64 `default:"0.7" help:"A feed's chance of being followed goes as its rank to minus this power, from 0 to below 1."`
	Posts     int     `default:"${posts=8}" help:"Posts by each user."`
	BodyBytes int     `default:"${body=200}" help:"Size of a post."`
}

// Validate refuses sizes that make no workload.
func (s Spec) Validate() error {
	if s.Users < 2 || s.Follows < 1 || s.Posts < 1 || s.BodyBytes < 16 || s.BodyBytes > 1<<20 || s.Skew < 0 || s.Skew >= 1 {
		return errors.New("a workload needs 2 users, 1 follow and 1 post each, bodies of 16 bytes to 1 MiB, and a skew from 0 to below 1")
	}
	return nil
}

// Workload is a graph and a history. Posts are numbered from 1 in order of time,
// and come in rounds in which every user posts once, in a random order.
type Workload struct {
	Spec
	Following *Graph
	authors   []int32 // by post id - 1
	ids       []int32 // by author * Posts + round
	text      []byte
}

// Generate makes the workload that the flags describe.
func (s Spec) Generate() *Workload { return s.On(Generate(s.Users, s.Follows, s.Skew)) }

// On makes a history for a given graph.
func (s Spec) On(g *Graph) *Workload {
	s.Users = g.Users()
	w := &Workload{Spec: s, Following: g, ids: make([]int32, s.Users*s.Posts), text: make([]byte, textBytes)}
	random := rand.New(rand.NewPCG(2, 2))
	for round := range s.Posts {
		for _, author := range random.Perm(s.Users) {
			w.authors = append(w.authors, int32(author))
			w.ids[author*s.Posts+round] = int32(len(w.authors))
		}
	}
	for i := range w.text {
		w.text[i] = byte(' ' + random.IntN('~'-' '+1))
	}
	return w
}

// History is how many posts there are, and so the last id.
func (w *Workload) History() int { return len(w.authors) }

// Author gives the author of a post.
func (w *Workload) Author(id int) int { return int(w.authors[id-1]) }

// PostsBy gives an author's posts, oldest first.
func (w *Workload) PostsBy(author int) []int32 { return w.ids[author*w.Posts : (author+1)*w.Posts] }

// Body gives a post's text, which is random printable ASCII. It is shared: do not change it.
func (w *Workload) Body(id int) []byte {
	const stride = 1_000_003 // a prime, so that ids cover every offset before one repeats
	return w.text[id*stride%(textBytes-w.BodyBytes):][:w.BodyBytes]
}

// Newest appends to dst the latest posts by the given feeds, newest first, up to a limit.
func (w *Workload) Newest(dst, feeds []int32, limit int) []int32 {
	start := len(dst)
	for round := w.Posts - 1; round >= 0 && len(dst)-start < limit; round-- {
		for _, feed := range feeds {
			dst = append(dst, w.PostsBy(int(feed))[round])
		}
	}
	slices.Sort(dst[start:])
	slices.Reverse(dst[start:])
	return dst[:min(len(dst), start+limit)]
}

// Name tells workloads apart in the names of kept folders.
func (w *Workload) Name() string {
	var sample []byte
	for user := range min(w.Users, 1000) {
		for _, feed := range w.Following.Of(user) {
			sample = strconv.AppendInt(sample, int64(feed), 36)
		}
	}
	return fmt.Sprintf("%du-%df-%dp-%db-%08x", w.Users, w.Following.Edges(), w.History(), w.BodyBytes, crc32.ChecksumIEEE(sample))
}

func (w *Workload) String() string {
	return fmt.Sprintf("%s users, %s follows, %s posts of %d bytes",
		humanize.Comma(int64(w.Users)), humanize.Comma(int64(w.Following.Edges())), humanize.Comma(int64(w.History())), w.BodyBytes)
}
