package feed

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/tidwall/redcon"
)

// content is a post encoded as the entry that a client gets, which is the same
// in RESP2 and RESP3, so that serving a plain post is one copy.
//
//	| ends of: id, time (2 bytes each); body, own details, entry (4 each) |
//	| *5 id author time | body | *n own details | edited | TO ids | left-out bytes |
//
// A large body is left out, so that memory can hold the rest. Only a reply
// that sends it reads it, from the store.
type content []byte

const (
	contentHeaderBytes = 16
	arrayHeaderBytes   = len("*5\r\n")
)

// maxInlineBodyBytes leaves the arena room for a post's names, details and TO feeds.
const maxInlineBodyBytes = maxCachedBytes - 2<<10

func appendContent(dst []byte, p *post) []byte {
	return appendContentOf(dst, p, len(p.body) <= maxInlineBodyBytes)
}

func appendContentOf(dst []byte, p *post, withBody bool) []byte {
	start, leftOut := len(dst), 0
	var header [contentHeaderBytes]byte
	dst = append(dst, header[:]...)
	dst = redcon.AppendBulk(redcon.AppendArray(dst, 5), p.id)
	binary.LittleEndian.PutUint16(header[0:], uint16(len(dst)-start))
	dst = redcon.AppendInt(redcon.AppendBulk(dst, p.authorName), p.time)
	binary.LittleEndian.PutUint16(header[2:], uint16(len(dst)-start))
	if withBody {
		dst = redcon.AppendBulk(dst, p.body)
	} else {
		leftOut = len(p.body)
	}
	binary.LittleEndian.PutUint32(header[4:], uint32(len(dst)-start))

	details := ownDetails(&p.item)
	if p.edited != 0 {
		details++
	}
	dst = redcon.AppendArray(dst, 2*details)
	if p.is(isReply) {
		dst = redcon.AppendBulk(redcon.AppendBulkString(dst, "replyto"), p.targetID)
	} else if p.is(isRepost) {
		dst = redcon.AppendBulk(redcon.AppendBulkString(dst, "repostof"), p.targetID)
		dst = redcon.AppendBulk(redcon.AppendBulkString(dst, "origin"), p.detail)
	}
	binary.LittleEndian.PutUint32(header[8:], uint32(len(dst)-start))
	if p.edited != 0 {
		dst = redcon.AppendInt(redcon.AppendBulkString(dst, "edited"), p.edited)
	}
	binary.LittleEndian.PutUint32(header[12:], uint32(len(dst)-start))
	copy(dst[start:], header[:])
	return record(dst).ids(p.to).int(int64(leftOut))
}

// ownDetails is how many of an entry's details never change.
func ownDetails(it *item) int {
	switch {
	case it.is(isRepost):
		return 2
	case it.is(isReply):
		return 1
	}
	return 0
}

func (c content) end16(at int) int { return int(binary.LittleEndian.Uint16(c[at:])) }
func (c content) end32(at int) int { return int(binary.LittleEndian.Uint32(c[at:])) }

func (c content) whole() []byte   { return c[contentHeaderBytes:c.end32(12)] }
func (c content) id() []byte      { return c[contentHeaderBytes+arrayHeaderBytes : c.end16(0)] }
func (c content) head() []byte    { return c[contentHeaderBytes:c.end16(2)] }
func (c content) body() []byte    { return c[c.end16(2):c.end32(4)] }
func (c content) details() []byte { return c[c.end32(4)+arrayHeaderBytes : c.end32(8)] }
func (c content) edited() []byte  { return c[c.end32(8):c.end32(12)] }

func (c content) lacksBody() bool { return c.end16(2) == c.end32(4) }

// bareID is the id without its RESP framing.
func (c content) bareID() []byte {
	_, line, _ := bytes.Cut(c.id(), []byte("\n"))
	return line[:len(line)-len("\r\n")]
}

func (c content) to(dst []uint32) []uint32 { return decode(c[c.end32(12):]).ids(dst) }

// bytes is about the size of the whole entry.
func (c content) bytes() int {
	if !c.lacksBody() {
		return len(c)
	}
	d := decode(c[c.end32(12):])
	d.ids(nil)
	return len(c) + int(d.int())
}

// tally is a post's counts, ready for ranking and for the wire.
//
//	| sum of the counts (8 bytes) | log2 of the prediction (8) | *n kind count ... |
type tally []byte

// noCounts stands in a row for the tally of a post that has none.
const noCounts arenaRef = 1

var emptyTally = tally(appendTally(nil, &counts{}))

func appendTally(dst []byte, c *counts) []byte {
	var sum int64
	for _, k := range c.kinds {
		sum += k.n
	}
	logPrediction := 0.0
	if c.prediction > 0 {
		logPrediction = math.Log2(c.prediction)
	}
	dst = redcon.AppendArray(record(dst).u64(uint64(sum)).u64(math.Float64bits(logPrediction)), 2*len(c.kinds))
	for _, k := range c.kinds {
		dst = redcon.AppendInt(redcon.AppendBulk(dst, k.kind), k.n)
	}
	return dst
}

func (t tally) sum() uint64            { return binary.BigEndian.Uint64(t) }
func (t tally) logPrediction() float64 { return math.Float64frombits(binary.BigEndian.Uint64(t[8:])) }
func (t tally) array() []byte          { return t[16:] }

// load returns a stored post's content and fills in its item, or returns nil.
func (s *Session) load(seq uint64, hint handle, it *item) content {
	m := s.memory()
	if r := m.posts.find(seq, hint); r != nil {
		if r.is(isDeleted) {
			return nil
		}
		if c := m.bodies.get(r.content); c != nil {
			*it = r.item
			return c
		}
	}
	return s.loadStored(seq, it)
}

func (s *Session) loadStored(seq uint64, it *item) content {
	p := s.storedPost(seq)
	if p == nil {
		return nil
	}
	*it = p.item
	c := contentOf(p)
	if seq <= s.state.seq { // a later one is for its install to add
		s.cache(stampPost, seq, func(m *memory) {
			if r := m.intern(it); r != nil {
				it.handle, r.content = r.handle, m.keep(c)
			}
		})
	}
	if s.page.loadedBytes += len(c); s.page.loadedBytes > maxLoadedBytes && len(c.body()) > minLeftOutBytes {
		return appendContentOf(nil, p, false)
	}
	return c
}

const (
	// maxLoadedBytes is how much a page loads from the store before it leaves bodies out, as it does large ones.
	maxLoadedBytes = 256 << 10
	// minLeftOutBytes is about the size of an entry without its body, below which leaving one out gains little.
	minLeftOutBytes = 256
)

// contentOverhead is about what encoding adds to a post's names and body.
const contentOverhead = 128

func contentOf(p *post) content {
	size := len(p.id) + len(p.authorName) + contentOverhead
	if len(p.body) <= maxInlineBodyBytes {
		size += len(p.body)
	}
	return appendContent(make([]byte, 0, size), p)
}

// tally returns the counts of a post.
func (s *Session) tally(seq uint64, hint handle) tally {
	m := s.memory()
	if r := m.posts.find(seq, hint); r != nil {
		if r.counts == noCounts {
			return emptyTally
		}
		if t := m.bodies.get(r.counts); t != nil {
			return t
		}
	}
	c := s.storedCounts(seq)
	t := tally(appendTally(nil, &c))
	s.cache(stampCounts, seq, func(m *memory) {
		if r := m.posts.find(seq, hint); r != nil {
			m.keepTally(r, t)
		}
	})
	return t
}

func (m *memory) keepTally(r *row, t tally) {
	r.counts, r.engagement = noCounts, 0
	if !bytes.Equal(t, emptyTally) {
		r.counts = m.keep(t)
	}
	if t.logPrediction() == 0 && t.sum() < math.MaxUint32 {
		r.engagement = uint32(1 + t.sum())
	}
}

// merit returns the sum of an entry's counts and the base-2 logarithm of its prediction.
func (s *Session) merit(e *entry) (sum uint64, logPrediction float64) {
	if r := s.memory().posts.at(e.subjectHandle); r != nil && r.engagement != 0 {
		return uint64(r.engagement - 1), 0
	}
	t := s.tally(e.subject(), e.subjectHandle)
	return t.sum(), t.logPrediction()
}
