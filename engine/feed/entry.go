package feed

import (
	"fmt"
	"slices"
	"strconv"
	"unsafe"

	"github.com/tidwall/redcon"
)

// entry is a live post as one read has it.
type entry struct {
	item
	// own is the post's content, and shown is that of its subject: the same, or a repost's original.
	own, shown    content
	subjectHandle handle
	counts        tally
	mine          []byte
	score         float64
}

// open fills e and reports whether the post is live. A repost dies with its original.
func (s *Session) open(seq uint64, hint handle, e *entry) bool {
	if e.own = s.load(seq, hint, &e.item); e.own == nil || s.state.killed(&e.item) {
		return false
	}
	e.shown, e.subjectHandle = e.own, e.handle
	if e.is(isRepost) {
		if r := s.memory().posts.at(e.handle); r != nil {
			hint = r.original
		}
		var original item
		e.shown = s.load(e.target, hint, &original)
		e.subjectHandle = original.handle
	}
	return e.shown != nil && (!e.shown.lacksBody() || s.pinBody(e))
}

// pinBody makes sure that the reply can still read a large body, and reports false if it has just been deleted.
func (s *Session) pinBody(e *entry) bool {
	if s.page.session == nil || s.page.style.IDs {
		return true
	}
	s.freeze()
	use, used := s.idUse(e.shown.bareID())
	return used && !use.deleted
}

// openListed is open for a post that a timeline lists. That is proof of life,
// so a read that only counts or scores need not read the post itself.
func (s *Session) openListed(it *item, e *entry) bool {
	if s.sendsEntries || it.is(isRepost) {
		return s.open(it.seq, it.handle, e)
	}
	if r := s.memory().posts.find(it.seq, it.handle); r != nil {
		return s.openRow(r, e)
	}
	e.item = *it
	e.handle = 0
	s.cache(stampPost, it.seq, func(m *memory) {
		if r := m.intern(it); r != nil {
			e.handle = r.handle
		}
	})
	e.subjectHandle = e.handle
	return true
}

// openRow is open for a post whose row is at hand, under the memory lock. A row is
// proof of life, so a read that only counts or scores gets no contents.
func (s *Session) openRow(r *row, e *entry) bool {
	subject := r
	if r.is(isRepost) {
		if subject = s.m.posts.find(r.target, r.original); subject == nil {
			return s.open(r.seq, r.handle, e)
		}
	}
	if (r.flags|subject.flags)&isDeleted != 0 || s.state.killed(&r.item) {
		return false
	}
	if e.item, e.subjectHandle = r.item, subject.handle; !s.sendsEntries {
		return true
	}
	e.own, e.shown = s.m.bodies.get(r.content), s.m.bodies.get(subject.content)
	return e.own != nil && e.shown != nil && !e.shown.lacksBody() || s.open(r.seq, r.handle, e)
}

// Style is what the entries of a reply include.
type Style struct {
	IDs        bool
	WithCounts bool
}

// Page is the result of a read: entries, and the cursors that the read has. A nil cursor is the end.
type Page struct {
	Older, Newer []byte
	Next         []byte

	session     *Session
	style       Style
	scored      bool
	entries     []entry
	loadedBytes int // of contents that the read has loaded from the store
	cursors     [2][maxCursorBytes]byte
}

func (s *Session) newPage(style Style) *Page {
	p := &s.page
	p.Older, p.Newer, p.Next, p.session, p.style, p.scored = nil, nil, nil, s, style, false
	p.loadedBytes = 0
	return p
}

// entry is where the read opens its next post: just past the page's last, so that adding it copies nothing.
func (s *Session) entry() *entry {
	n := len(s.page.entries)
	if n == cap(s.page.entries) {
		s.page.entries = slices.Grow(s.page.entries, 1)
	}
	return &s.page.entries[:n+1][n]
}

// add puts the session's open entry on the page.
func (p *Page) add() *entry {
	s := p.session
	p.entries = p.entries[:len(p.entries)+1]
	e := &p.entries[len(p.entries)-1]
	if p.style.WithCounts && !p.style.IDs {
		e.counts = s.tally(e.subject(), e.subjectHandle)
		if s.viewer.asked {
			e.mine = s.mine(e)
		}
	}
	return e
}

// Len is the number of entries.
func (p *Page) Len() int { return len(p.entries) }

// Missing reports whether an entry that was asked for by id is not a live post.
func (p *Page) Missing(i int) bool { return p.entries[i].own == nil }

// AppendCounts appends an entry's counts as a RESP array.
func (p *Page) AppendCounts(dst []byte, i int) []byte {
	return append(dst, p.entries[i].counts.array()...)
}

// Size is about how many bytes Append adds for an entry.
func (p *Page) Size(i int) int {
	e := &p.entries[i]
	if p.style.IDs {
		return len(e.own.id())
	}
	return e.shown.bytes() + len(e.counts) + len(e.mine)
}

// IsLarge reports whether an entry's body is one that memory never holds. Append can be repeated for it.
func (p *Page) IsLarge(i int) bool {
	return !p.style.IDs && p.entries[i].shown.lacksBody() && p.Size(i) > maxInlineBodyBytes
}

// HeldBytes is about how much memory the page keeps in use until it is released.
func (p *Page) HeldBytes() int {
	bytes := cap(p.entries) * int(unsafe.Sizeof(entry{}))
	for i := range p.entries {
		bytes += len(p.entries[i].shown) + len(p.entries[i].counts)
	}
	return bytes
}

// Append appends an entry in RESP. It fails only if a large body cannot be read.
func (p *Page) Append(dst []byte, i int) ([]byte, error) {
	e := &p.entries[i]
	switch {
	case p.style.IDs:
		return append(dst, e.own.id()...), nil
	case e.shown.lacksBody():
		return p.appendLarge(dst, *e)
	case !e.is(isRepost) && e.counts == nil && !p.scored:
		return append(dst, e.own.whole()...), nil
	}
	return p.appendDetails(append(append(dst, e.own.head()...), e.shown.body()...), e), nil
}

func (p *Page) appendLarge(dst []byte, e entry) ([]byte, error) {
	subject := p.session.storedPost(e.subject())
	if subject == nil {
		return dst, fmt.Errorf("read the body of post %d: %w", e.subject(), p.session.err)
	}
	e.shown = appendContentOf(nil, subject, false) // an edit may have come before the snapshot
	return p.appendDetails(redcon.AppendBulk(append(dst, e.own.head()...), subject.body), &e), nil
}

func (p *Page) appendDetails(dst []byte, e *entry) []byte {
	edited := e.shown.edited()
	details := ownDetails(&e.item)
	for _, present := range [...]bool{len(edited) > 0, e.counts != nil, e.mine != nil, p.scored} {
		if present {
			details++
		}
	}
	dst = append(append(redcon.AppendArray(dst, 2*details), e.own.details()...), edited...)
	if e.counts != nil {
		dst = append(append(dst, "$6\r\ncounts\r\n"...), e.counts.array()...)
	}
	if e.mine != nil {
		dst = append(append(dst, "$4\r\nmine\r\n"...), e.mine...)
	}
	if p.scored {
		var digits [32]byte
		dst = redcon.AppendBulk(append(dst, "$5\r\nscore\r\n"...), strconv.AppendFloat(digits[:0], e.score, 'f', -1, 64))
	}
	return dst
}
