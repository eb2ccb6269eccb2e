package engagement

import (
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

const sectionViews = 'v'

const (
	// MaxViews is how many viewed posts a user keeps.
	MaxViews = 10_000
	// viewsPerChunk keeps the chunk that every write changes to a few hundred bytes.
	viewsPerChunk = 128
)

// Views holds the posts that each user has viewed, in order of their latest view. Places count from the user's
// first view, and those before the last MaxViews are dead. Full chunks lie under their numbers, and the rest in a head.
//
//	key:   | prefix | number, or headBound |
//	value: | place of its first post | highest post in any chunk before | count | posts, as zigzag differences |
//
// Apps report recent posts, which are above most that came before. So a write looks at the head
// and seldom more than a few chunks, and changes only the head unless it fills or a post is viewed again.
var Views viewTable

type viewTable struct{}

var _ = schema.Define(schema.Table{
	Sections: []byte{sectionViews}, Cached: schema.Always, Dump: dumpViews,
	Restore: map[string]schema.Restorer{dump.TypeViewed: {Names: schema.UserName, Apply: restoreViews}},
})

type viewChunk struct {
	first         int
	highestBefore uint64
	posts         []uint64
}

func (c *viewChunk) end() int { return c.first + len(c.posts) }

// viewFloor is the place of the oldest live view, of so many.
func viewFloor(end int) int { return max(end-MaxViews, 0) }

func viewKey(user schema.Incarnation, number uint64) record.Bytes {
	return user.Key(sectionViews).U64(number)
}

func decodeViews(d *record.Decoder) viewChunk {
	c := viewChunk{first: int(d.Int()), highestBefore: d.Uint(), posts: make([]uint64, d.Length())}
	var post uint64
	for i := range c.posts {
		zigzag := d.Uint()
		post += zigzag>>1 ^ -(zigzag & 1)
		c.posts[i] = post
	}
	return c
}

func (c *viewChunk) append(r record.Bytes) record.Bytes {
	r = r.Int(int64(c.first)).Uint(c.highestBefore).Uint(uint64(len(c.posts)))
	var previous uint64
	for _, post := range c.posts {
		step := int64(post - previous)
		r, previous = r.Uint(uint64(step<<1^step>>63)), post
	}
	return r
}

func readViews(r *schema.Reader, user schema.Incarnation, number uint64) (c viewChunk) {
	r.Read(viewKey(user, number), func(d *record.Decoder) { c = decodeViews(d) })
	return c
}

// Of returns a user's viewed posts as of one moment, oldest view first. Some may have been deleted.
func (viewTable) Of(r *schema.Reader, user schema.Incarnation) (posts []uint64) {
	r.Under(user.Key(sectionViews), nil, func(rest, d *record.Decoder) bool {
		rest.U64()
		posts = append(posts, decodeViews(d).posts...)
		return true
	})
	return posts[viewFloor(len(posts)):]
}

// latestViews returns the head, joined with the chunks before it as far back as the oldest that has one of some posts.
// It also returns those of the posts, which are sorted, that are not among the live views.
func latestViews(r *schema.Reader, user schema.Incarnation, sorted []uint64) (latest viewChunk, absent []uint64) {
	chunks, needed, found := []viewChunk{readViews(r, user, headBound)}, 1, make([]bool, len(sorted))
	for floor := viewFloor(chunks[0].end()); ; {
		c := &chunks[len(chunks)-1]
		for i, post := range c.posts {
			if post < sorted[0] || post > sorted[len(sorted)-1] || c.first+i < floor {
				continue
			} else if at, has := slices.BinarySearch(sorted, post); has {
				found[at], needed = true, len(chunks)
			}
		}
		if lowest := slices.Index(found, false); lowest < 0 || sorted[lowest] > c.highestBefore || c.first <= floor {
			break
		}
		chunks = append(chunks, readViews(r, user, uint64(c.first/viewsPerChunk-1)))
	}
	latest = chunks[needed-1]
	for _, c := range slices.Backward(chunks[:needed-1]) {
		latest.posts = append(latest.posts, c.posts...)
	}
	for i, post := range sorted {
		if !found[i] {
			absent = append(absent, post)
		}
	}
	return latest, absent
}

// Prefetch brings into the row cache what Add will read.
func (viewTable) Prefetch(r *schema.Reader, user schema.Incarnation, posts []uint64) {
	latestViews(r, user, slices.Sorted(slices.Values(posts)))
}

// Add makes some posts, of which there is at least one, the user's latest views. It returns how many were not among their views.
func (viewTable) Add(tx *schema.Tx, user *schema.Draft, posts []uint64) int64 {
	sorted := slices.Compact(slices.Sorted(slices.Values(posts)))
	latest, added := latestViews(&tx.Reader, user.Incarnation, sorted)
	oldEnd := latest.end()
	oldFloor := viewFloor(oldEnd)
	dead := max(oldFloor-latest.first, 0)
	kept := slices.DeleteFunc(latest.posts[dead:], func(post uint64) bool { _, again := slices.BinarySearch(sorted, post); return again })
	latest.posts = append(latest.posts[:dead+len(kept)], lastOfEach(posts, sorted)...)

	floor := viewFloor(latest.end())
	effect := schema.ViewEffect{User: user.ID, Added: added}
	for number := oldFloor / viewsPerChunk; oldFloor < floor && number*viewsPerChunk < floor; number++ {
		c := latest
		if number*viewsPerChunk < latest.first {
			c = readViews(&tx.Reader, user.Incarnation, uint64(number))
		}
		for place := max(oldFloor, c.first, number*viewsPerChunk); place < min(floor, c.end(), (number+1)*viewsPerChunk); place++ {
			effect.Dropped = append(effect.Dropped, c.posts[place-c.first])
		}
		if number < min(floor, oldEnd)/viewsPerChunk {
			tx.Delete(viewKey(user.Incarnation, uint64(number)))
		}
	}
	saveViews(tx, user.Incarnation, latest)
	if len(added) > 0 {
		tx.Effects().Views = append(tx.Effects().Views, effect)
	}
	return int64(len(added))
}

// lastOfEach leaves out of posts each that comes again later. sorted has them once each.
func lastOfEach(posts, sorted []uint64) []uint64 {
	if len(posts) == len(sorted) {
		return posts
	}
	distinct, taken := make([]uint64, 0, len(sorted)), make([]bool, len(sorted))
	for _, post := range slices.Backward(posts) {
		if at, _ := slices.BinarySearch(sorted, post); !taken[at] {
			distinct, taken[at] = append(distinct, post), true
		}
	}
	slices.Reverse(distinct)
	return distinct
}

// saveViews writes the latest views as full chunks and a head.
func saveViews(tx *schema.Tx, user schema.Incarnation, rest viewChunk) {
	for floor := viewFloor(rest.end()); len(rest.posts) >= viewsPerChunk; {
		c := viewChunk{rest.first, rest.highestBefore, rest.posts[:viewsPerChunk]}
		if c.end() > floor {
			tx.Set(viewKey(user, uint64(c.first/viewsPerChunk)), c.append(tx.Value()))
		}
		rest = viewChunk{c.end(), max(c.highestBefore, slices.Max(c.posts)), rest.posts[viewsPerChunk:]}
	}
	tx.Set(viewKey(user, headBound), rest.append(tx.Value()))
}

func dumpViews(x *schema.Exporter, a *schema.Account) {
	if !x.Has(viewKey(a.Incarnation, headBound)) {
		return
	}
	for posts := range slices.Chunk(Views.Of(x.Reader, a.Incarnation), schema.MaxDumpItems) {
		r := dump.Record{Type: dump.TypeViewed, User: a.Name}
		for _, seq := range posts {
			if p := schema.Posts.Head(x.Reader, seq); schema.Posts.Live(x.Reader, p) {
				r.IDs = append(r.IDs, p.ID)
			}
		}
		if len(r.IDs) > 0 && !x.Write(r) {
			return
		}
	}
}

func restoreViews(tx *schema.Tx, r *dump.Record) error {
	var posts []uint64
	for _, id := range r.IDs {
		if p := new(schema.Post); schema.Posts.Subject(&tx.Reader, id, p) == nil {
			posts = append(posts, p.Seq)
		}
	}
	if len(posts) > 0 {
		Views.Add(tx, schema.Accounts.Ensure(tx, r.User), posts)
	}
	return nil
}
