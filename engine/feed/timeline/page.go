package timeline

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/redcon"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

// Style is what the entries of a reply include.
type Style struct {
	IDs        bool
	WithCounts bool
}

// Entry is a live post as one reply has it.
type Entry struct {
	hot.Post
	mine  []byte
	Score float64
}

// entryBytes is the size of an Entry.
const entryBytes = 160

// Page is the result of a read: entries, and the cursors that the read has. A nil cursor is the end.
// It is the session's memory, and the caller releases it before the next read.
type Page struct {
	Older, Newer []byte
	Next         []byte
	Entries      []Entry
	Scored       bool
	// Cursors is memory for two of them.
	Cursors [2][cursor.MaxBytes]byte

	session     *Session
	style       Style
	own         ownReactions
	loadedBytes int // of contents that the read has loaded from the store
}

// NewPage starts the read's page. From here on, posts are opened with all that it sends of them.
func (s *Session) NewPage(style Style) *Page {
	p := &s.page
	p.Older, p.Newer, p.Next, p.Scored, p.session, p.style, p.loadedBytes = nil, nil, nil, false, s, style, 0
	p.own.opened = false
	if s.want = hot.WantContents; style.WithCounts && !style.IDs {
		s.want |= hot.WantCounts
	}
	return p
}

// Release ends the use of a page.
func (p *Page) Release() {
	if p.session != nil {
		p.session.unfreeze()
	}
	p.Entries = record.Recycle(p.Entries)
}

// Add puts an open post on the page.
func (p *Page) Add(post *hot.Post) *Entry {
	p.Entries = slices.Grow(p.Entries, 1)[:len(p.Entries)+1]
	s, e := p.session, &p.Entries[len(p.Entries)-1]
	if e.Post = *post; s.want&hot.WantCounts != 0 {
		if e.Counts = s.Tally(post); s.Viewer.Named {
			e.mine = s.mine(post.Subject())
		}
	}
	return e
}

// Len is the number of entries.
func (p *Page) Len() int { return len(p.Entries) }

// Missing reports whether an entry that was asked for by id is not a live post.
func (p *Page) Missing(i int) bool { return p.Entries[i].Own == nil }

// AppendCounts appends an entry's counts as a RESP array.
func (p *Page) AppendCounts(dst []byte, i int) []byte {
	return append(dst, p.Entries[i].Counts.Array()...)
}

// Size is about how many bytes Append adds for an entry.
func (p *Page) Size(i int) int {
	e := &p.Entries[i]
	if p.style.IDs {
		return len(e.Own.ID())
	}
	return e.Shown.Size() + len(e.Counts) + len(e.mine)
}

// IsLarge reports whether an entry's body is one that memory never holds. Append can be repeated for it.
func (p *Page) IsLarge(i int) bool {
	return !p.style.IDs && p.Entries[i].Shown.LacksBody() && p.Size(i) > hot.MaxBodyBytes
}

// HeldBytes is about how much memory the page keeps in use until it is released.
func (p *Page) HeldBytes() int {
	bytes := cap(p.Entries) * entryBytes
	for i := range p.Entries {
		bytes += len(p.Entries[i].Shown) + len(p.Entries[i].Counts)
	}
	return bytes
}

// Append appends an entry in RESP. It fails only if a body that was left out cannot be read.
func (p *Page) Append(dst []byte, i int) ([]byte, error) {
	e := &p.Entries[i]
	switch {
	case p.style.IDs:
		return append(dst, e.Own.ID()...), nil
	case e.Shown.LacksBody():
		return p.appendStored(dst, *e)
	case !e.Is(schema.IsRepost) && e.Counts == nil && !p.Scored:
		return append(dst, e.Own.Whole()...), nil
	}
	return p.appendDetails(append(append(dst, e.Own.Head()...), e.Shown.Body()...), e), nil
}

func (p *Page) appendStored(dst []byte, e Entry) ([]byte, error) {
	stored := p.session.Frozen()
	subject := schema.Posts.Get(stored, e.Subject(), schema.MaxBodyBytes)
	if subject == nil {
		return dst, fmt.Errorf("read the body of post %d: %w", e.Subject(), stored.Err)
	}
	e.Shown = hot.NewContent(subject, 0) // an edit may have come before the snapshot
	return p.appendDetails(redcon.AppendBulk(append(dst, e.Own.Head()...), subject.Body), &e), nil
}

func (p *Page) appendDetails(dst []byte, e *Entry) []byte {
	edited := e.Shown.Edited()
	details := hot.OwnDetails(&e.Item)
	for _, present := range [...]bool{len(edited) > 0, e.Counts != nil, e.mine != nil, p.Scored} {
		if present {
			details++
		}
	}
	dst = append(append(redcon.AppendArray(dst, 2*details), e.Own.Details()...), edited...)
	if e.Counts != nil {
		dst = append(append(dst, "$6\r\ncounts\r\n"...), e.Counts.Array()...)
	}
	if e.mine != nil {
		dst = append(append(dst, "$4\r\nmine\r\n"...), e.mine...)
	}
	if p.Scored {
		var digits [32]byte
		dst = redcon.AppendBulk(append(dst, "$5\r\nscore\r\n"...), strconv.AppendFloat(digits[:0], e.Score, 'f', -1, 64))
	}
	return dst
}
