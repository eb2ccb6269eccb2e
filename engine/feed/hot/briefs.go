package hot

import (
	"runtime"

	"feedline/engine/bytemap"
	"feedline/engine/feed/encoded"
	"feedline/engine/feed/schema"
)

// Brief is what ranking needs of a live post, in a third of the size of a Post.
type Brief struct {
	schema.Position
	Subject               uint64
	Author                uint32
	Handle, SubjectHandle schema.Handle
	Engagement            uint32 // as in Post
	Digest                Digest
	Flags                 schema.Flags
}

// Brief returns that of an open post.
func (p *Post) Brief() Brief {
	return Brief{p.Position, p.Subject(), p.Author, p.Handle, p.SubjectHandle, p.Engagement, p.Digest, p.Flags}
}

// MaxBriefs bounds one hold of the lock.
const MaxBriefs = 256

// fetch finds the rows of some handles, and reports false if one has gone. It then reads them in a
// loop so short that the processor waits for many of them at once, as in PrefetchReaders.
func (t *postTable) fetch(handles []schema.Handle, rows *[MaxBriefs]*row) bool {
	for i, h := range handles {
		if rows[i] = t.at(h); rows[i] == nil {
			return false
		}
	}
	var sum uint32
	for _, r := range rows[:len(handles)] {
		sum += r.Author
	}
	runtime.KeepAlive(sum)
	return true
}

// PrefetchRanking touches what a ranking will read of a held reader, and changes nothing.
func (v View) PrefetchRanking(r *Reader) {
	const handlesPerLine, viewsPerLine, newestViews = 16, 8, 256
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	sum := uint32(r.follows.Touch())
	for i := 0; i < min(len(r.Home.Kept), MaxBriefs*2); i += handlesPerLine {
		sum += uint32(r.Home.Kept[i])
	}
	if a := r.Affinities; a != nil && len(a.Authors) > 0 {
		sum += a.Authors[0] + a.Counts[0]
	}
	if r.viewed != nil {
		posts := r.viewed.posts()
		for i := len(posts) - 1; i >= max(len(posts)-newestViews, 0); i -= viewsPerLine {
			sum += uint32(posts[i])
		}
	}
	runtime.KeepAlive(sum)
}

// PrefetchContents touches what the entries of some posts will send, and changes nothing.
func (v View) PrefetchContents(handles []schema.Handle) {
	const maxBytes = 512
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	touch := func(r *row) {
		if r != nil {
			c := v.m.bodies.get(r.content)
			bytemap.Touch(c[:min(len(c), maxBytes)])
		}
	}
	for _, h := range handles {
		r := v.m.posts.at(h)
		if touch(r); r != nil && r.Is(schema.IsRepost) {
			touch(v.m.posts.at(r.original()))
		}
	}
}

// Briefs fills dst with the posts of up to MaxBriefs handles, and returns all their flags together.
// It reports false if one of them, or its original, is deleted or not in memory.
func (v View) Briefs(handles []schema.Handle, dst []Brief) (all schema.Flags, whole bool) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	t := &v.m.posts
	var rows, originals [MaxBriefs]*row
	if !t.fetch(handles, &rows) {
		return 0, false
	}
	var hints [MaxBriefs]schema.Handle
	var places [MaxBriefs]uint8
	reposts := 0
	for i, r := range rows[:len(handles)] {
		b := &dst[i]
		b.Position, b.Subject, b.Author, b.Handle, b.SubjectHandle, b.Engagement, b.Flags = r.Position, r.Seq, r.Author, r.Handle, r.Handle, r.engagement, r.Flags
		b.Digest, places[reposts], hints[reposts] = r.digest(), uint8(i), r.original()
		reposts, all = reposts+int(r.Flags&schema.IsRepost/schema.IsRepost), all|r.Flags
	}
	hinted := t.fetch(hints[:reposts], &originals)
	for n, i := range places[:reposts] {
		b, original := &dst[i], originals[n]
		if !hinted || original.Seq != rows[i].Target {
			if original = t.find(rows[i].Target, hints[n]); original == nil {
				return 0, false
			}
		}
		b.Subject, b.SubjectHandle, b.Engagement, b.Digest = original.Seq, original.Handle, original.engagement, original.digest()
		b.Flags |= original.Flags & (SubjectFlags | isDeleted)
		all |= b.Flags
	}
	return all, all&isDeleted == 0
}

// Tallies copies the counts of each handle's post into dst, or nil where memory does not hold them.
func (v View) Tallies(handles []schema.Handle, dst []encoded.Tally) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	for i, h := range handles {
		if r := v.m.posts.at(h); r != nil {
			dst[i] = v.m.tallyOf(r)
		} else {
			dst[i] = nil
		}
	}
}
