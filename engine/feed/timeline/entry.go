package timeline

import (
	"fmt"
	"math"
	"strconv"

	"github.com/tidwall/redcon"

	"feedline/engine/feed/encoded"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
)

// Entry is a post as one reply has it. With neither content nor a stub, it is nil.
type Entry struct {
	hot.Post
	mine  []byte
	Score float64
	stub  *schema.Post // for a placeholder
	// nested is where its parent and then its quoted post lie among the page's, if EXPAND has added them.
	nested int
}

// entryBytes is the size of an Entry.
const entryBytes = 176

// Encoder writes what only the client's side of a reply knows.
type Encoder interface {
	AppendNull(dst []byte) []byte
	// AppendProfile appends the cache string at a prefix and a name, or nil.
	AppendProfile(dst, prefix, name []byte) ([]byte, error)
}

// AppendUsual appends an entry that is small and needs little work, as most are, and reports whether it was one.
func (p *Page) AppendUsual(dst []byte, i int) (_ []byte, usual bool) {
	switch e := &p.Entries[i]; {
	case e.Own == nil || p.Scored:
	case p.style.IDs:
		return append(dst, e.Own.ID()...), true
	case e.Is(schema.IsRepost) || e.Own.LacksBody():
	case p.plain:
		return append(dst, e.Own.Whole()...), true
	case e.mine != nil && !p.style.Expand && p.style.Profiles == nil && !e.Own.HasDetails():
		dst = append(append(append(dst, e.Own.Text()...), "*4\r\n$6\r\ncounts\r\n"...), e.Counts.Array()...)
		return append(append(dst, "$4\r\nmine\r\n"...), e.mine...), true
	}
	return dst, false
}

// Append appends an entry in RESP. It fails only if a body that was left out, or a profile, cannot be read.
func (p *Page) Append(dst []byte, i int, enc Encoder) ([]byte, error) {
	return p.appendEntry(dst, &p.Entries[i], enc, true)
}

func (p *Page) appendEntry(dst []byte, e *Entry, enc Encoder, outer bool) ([]byte, error) {
	switch {
	case e.stub != nil:
		return p.appendPlaceholder(dst, e.stub, enc), nil
	case e.Own == nil:
		return enc.AppendNull(dst), nil
	case p.style.IDs:
		return append(dst, e.Own.ID()...), nil
	case !e.Shown.LacksBody():
		return p.appendDetails(append(append(dst, e.Own.Head()...), e.Shown.Body()...), e, e.Shown, enc, outer)
	}
	stored := p.session.Frozen()
	subject := schema.Posts.Get(stored, e.Subject(), schema.MaxBodyBytes)
	if subject == nil {
		return dst, fmt.Errorf("read the body of post %d: %w", e.Subject(), stored.Err)
	} else if err := p.session.Bodies.fill(subject); err != nil {
		return dst, err
	}
	shown := encoded.NewContent(subject, 0) // an edit may have come before the snapshot
	return p.appendDetails(redcon.AppendBulk(append(dst, e.Own.Head()...), subject.Body), e, shown, enc, outer)
}

func (p *Page) appendPlaceholder(dst []byte, stub *schema.Post, enc Encoder) []byte {
	if p.style.IDs {
		return redcon.AppendBulk(dst, stub.ID)
	}
	dst = enc.AppendNull(redcon.AppendInt(enc.AppendNull(redcon.AppendBulk(redcon.AppendArray(dst, 5), stub.ID)), 0))
	if !stub.Is(schema.IsReply) {
		return redcon.AppendArray(dst, 0)
	}
	return redcon.AppendBulk(redcon.AppendBulkString(redcon.AppendArray(dst, 2), "replyto"), stub.TargetID)
}

func (p *Page) appendDetails(dst []byte, e *Entry, shown encoded.Content, enc Encoder, outer bool) (_ []byte, err error) {
	edited, scored, expand, profiles := shown.Edited(), outer && p.Scored, outer && p.style.Expand, p.style.Profiles != nil
	parent, quoted, origin := expand && e.Is(schema.IsReply), expand && e.Is(schema.IsQuote), profiles && e.Is(schema.IsRepost)
	tags, details := shown.TagDetails()
	for _, present := range [...]bool{len(edited) > 0, e.Counts != nil, e.mine != nil, scored, parent, quoted, profiles, origin} {
		if present {
			details++
		}
	}
	dst = append(append(redcon.AppendArray(dst, 2*(details+encoded.OwnDetails(&e.Item))), e.Own.Details()...), edited...)
	if e.Counts != nil {
		dst = append(append(dst, "$6\r\ncounts\r\n"...), e.Counts.Array()...)
	}
	if e.mine != nil {
		dst = append(append(dst, "$4\r\nmine\r\n"...), e.mine...)
	}
	if scored {
		var digits [32]byte
		dst = redcon.AppendBulk(append(dst, "$5\r\nscore\r\n"...), AppendScore(digits[:0], e.Score))
	}
	if dst = append(dst, tags...); parent {
		dst, err = p.appendEntry(append(dst, "$6\r\nparent\r\n"...), &p.nested[e.nested], enc, false)
	}
	if quoted && err == nil {
		dst, err = p.appendEntry(append(dst, "$6\r\nquoted\r\n"...), &p.nested[e.nested+1], enc, false)
	}
	if profiles && err == nil {
		dst, err = enc.AppendProfile(append(dst, "$7\r\nprofile\r\n"...), p.style.Profiles, e.Own.BareAuthor())
	}
	if origin && err == nil {
		dst, err = enc.AppendProfile(append(dst, "$13\r\noriginprofile\r\n"...), p.style.Profiles, shown.BareAuthor())
	}
	return dst, err
}

// AppendScore appends a score in decimal, or as Redis spells one that is not finite.
func AppendScore(dst []byte, score float64) []byte {
	switch {
	case math.IsNaN(score):
		return append(dst, "nan"...)
	case math.IsInf(score, 1):
		return append(dst, "inf"...)
	case math.IsInf(score, -1):
		return append(dst, "-inf"...)
	case score == 0: // or -0
		return append(dst, '0')
	}
	return strconv.AppendFloat(dst, score, 'f', -1, 64)
}
