package timeline

import (
	"slices"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

// Style is what the entries of a reply include.
type Style struct {
	IDs        bool
	WithCounts bool
	Expand     bool
	Profiles   []byte // the prefix of their keys, or nil
	// CountsOnly is for a reply that has nothing else of its entries.
	CountsOnly bool
}

// SendsBodies reports whether the reply has them.
func (s *Style) SendsBodies() bool { return !s.IDs && !s.CountsOnly }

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
	plain       bool // the style adds nothing
	nested      []Entry
	own         ownReactions
	loadedBytes int // of contents that the read has loaded from the store
}

// NewPage starts the read's page. From here on, posts are opened with all that it sends of them.
func (s *Session) NewPage(style Style) *Page {
	p := &s.page
	p.Older, p.Newer, p.Next, p.Scored, p.session, p.style, p.loadedBytes = nil, nil, nil, false, s, style, 0
	p.own.opened, p.plain = false, !style.IDs && !style.WithCounts && !style.Expand && style.Profiles == nil
	if s.want = hot.WantContents; style.WithCounts && !style.IDs {
		s.want |= hot.WantCounts
	}
	return p
}

// Cursors lends that memory to a read that has no such page.
func (s *Session) Cursors() *[2][cursor.MaxBytes]byte { return &s.page.Cursors }

// Release ends the use of a page.
func (p *Page) Release() {
	if p.session != nil {
		p.session.unfreeze()
	}
	p.Entries, p.nested = record.Recycle(p.Entries), record.Recycle(p.nested)
}

// Add puts an open post on the page.
func (p *Page) Add(post *hot.Post) *Entry {
	p.Entries = slices.Grow(p.Entries, 1)[:len(p.Entries)+1]
	e := &p.Entries[len(p.Entries)-1]
	if e.Post = *post; p.plain {
		return e
	}
	if p.enrich(e); p.style.Expand && !p.style.IDs && e.Is(schema.IsReply|schema.IsQuote) {
		p.expand(e)
	}
	return e
}

// AddPlaceholder stands in for a post that is not shown.
func (p *Page) AddPlaceholder(stub *schema.Post) { p.Entries = append(p.Entries, Entry{stub: stub}) }

func (p *Page) enrich(e *Entry) {
	if s := p.session; s.want&hot.WantCounts != 0 {
		if e.Counts = s.Tally(&e.Post); s.Viewer.Named {
			e.mine = s.mine(e.Subject())
		}
	}
}

// expand opens an entry's parent and its quoted post. The labels that narrow the page do not apply to them.
func (p *Page) expand(e *Entry) {
	s, labels := p.session, p.session.Viewer.Labels
	var linked [2]uint64
	if e.Shown.Tags(&s.tags); e.Is(schema.IsReply) {
		linked[0] = e.Target
	}
	linked[1], e.nested, s.Viewer.Labels = s.tags.Quote, len(p.nested), nil
	for _, seq := range linked {
		p.nested = append(p.nested, Entry{})
		if nested := &p.nested[len(p.nested)-1]; seq != 0 && s.Open(seq, 0, &nested.Post) && s.Lists(&nested.Item) {
			p.enrich(nested)
		} else {
			*nested = Entry{}
		}
	}
	s.Viewer.Labels = labels
}

// Len is the number of entries.
func (p *Page) Len() int { return len(p.Entries) }

// Missing reports whether an entry that was asked for by id is nil.
func (p *Page) Missing(i int) bool { return p.Entries[i].Own == nil && p.Entries[i].stub == nil }

// AppendCounts appends an entry's counts as a RESP array.
func (p *Page) AppendCounts(dst []byte, i int) []byte {
	return append(dst, p.Entries[i].Counts.Array()...)
}

// Size is about how many bytes Append adds for an entry.
func (p *Page) Size(i int) int {
	e := &p.Entries[i]
	if e.Own != nil && p.style.IDs {
		return len(e.Own.ID())
	} else if p.style.Expand && e.Is(schema.IsReply|schema.IsQuote) {
		return e.size() + p.nested[e.nested].size() + p.nested[e.nested+1].size()
	}
	return e.size()
}

func (e *Entry) size() int {
	if e.Own == nil {
		return entryBytes
	}
	return e.Shown.Size() + len(e.Counts) + len(e.mine)
}

// IsLarge reports whether an entry is larger than any body that memory holds. Append can be repeated for it, unless it has a profile.
func (p *Page) IsLarge(i int) bool { return p.Size(i) > hot.MaxBodyBytes && p.style.Profiles == nil }

// HeldBytes is about how much memory the page keeps in use until it is released.
func (p *Page) HeldBytes() int {
	bytes := (cap(p.Entries) + cap(p.nested)) * entryBytes
	for i := range p.Entries {
		bytes += len(p.Entries[i].Shown) + len(p.Entries[i].Counts)
	}
	return bytes
}
