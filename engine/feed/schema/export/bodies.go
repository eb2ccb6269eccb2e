package export

import (
	"iter"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
)

// Fetching is how an export reaches archived bodies.
type Fetching struct {
	// New is nil on a node without an archive.
	New func() bodies.Fetcher
	// WindowBytes is how many bytes of posts are fetched for at once. Posts that are
	// written together were archived together, so a large window reads each block about once.
	WindowBytes int
}

// postBytes is about the memory of a Post without its body.
const postBytes = 512

// writePosts writes posts in their order, each with its body.
func (x *exportation) writePosts(posts iter.Seq[*schema.Post], from Fetching) {
	var window []*schema.Post
	var wanted []bodies.Location
	bytes := 0
	for p := range posts {
		if p.IsArchived() && schema.Posts.Live(x.Reader, p) {
			wanted = append(wanted, bodies.Segments.Locate(x.Reader, p))
		}
		if window, bytes = append(window, p), bytes+postBytes+p.BodyBytes; len(wanted) == 0 || bytes >= from.WindowBytes {
			x.writeWindow(window, wanted, from)
			window, wanted, bytes = window[:0], wanted[:0], 0
		}
		if x.Err != nil {
			return
		}
	}
	x.writeWindow(window, wanted, from)
}

func (x *exportation) writeWindow(window []*schema.Post, wanted []bodies.Location, from Fetching) {
	var fetcher bodies.Fetcher
	if len(wanted) > 0 && from.New == nil {
		x.Fail(bodies.ErrNoArchive)
	} else if len(wanted) > 0 && x.Err == nil {
		fetcher = from.New()
		defer fetcher.Close()
		x.Fail(fetcher.Fetch(wanted))
	}
	for i := 0; i < len(window) && x.Err == nil; i++ {
		if fetcher != nil && fetcher.Has(window[i]) {
			x.Fail(fetcher.Fill(window[i]))
		}
		x.writePost(window[i])
		window[i] = nil
	}
}
