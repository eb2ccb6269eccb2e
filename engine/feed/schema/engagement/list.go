package engagement

import (
	"encoding/binary"
	"math"
	"sort"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/kv"
	"feedline/engine/rowcache"
)

// A list is rows in key order, stored as an unrolled linked list: chunks of a few dozen rows, each
// under the highest key that it may hold and with the bound of the chunk before it. The last chunk,
// the head, has a fixed key and also holds its owner's record. So adding a row near the top and
// changing the record are one write, and need only look-ups that the row cache can answer.
//
//	key:   | prefix | bound: 8 bytes |
//	value: | bound of the chunk before, or 0 | header as text | rows of one width, ascending |
//
// Rows with one key stay in one chunk, and only the first chunk is ever empty.
type list struct {
	*shape
	owner schema.Incarnation
	id    uint64
	head  chunk
}

// shape is what the lists of one table have in common.
type shape struct {
	space, section byte // one of them is set
	hasID          bool // an owner has several
	rowBytes       int  // 20 or 24
	// A chunk with over maxRows gives up its oldest, spill at a time.
	maxRows, spill int
	// hops is how many chunks a look-up follows from the head before it seeks.
	hops int
}

// row is one entry of a list. Each table says what the fields mean. Keys are above 0.
type row struct {
	key, ref uint64
	aux, id  uint32
}

type chunk struct {
	bound, floor uint64
	header, rows []byte
}

// headBound is the bound of a list's head.
const headBound = math.MaxUint64

// open reads a list's head. A list that is not stored is empty.
func (s *shape) open(r *schema.Reader, owner schema.Incarnation, id uint64) list {
	l := list{shape: s, owner: owner, id: id}
	l.head, _ = l.get(r, headBound)
	return l
}

// expect notes that a list is about to be opened.
func (s *shape) expect(r *schema.Reader, owner schema.Incarnation, id uint64) {
	r.Expect((&list{shape: s, owner: owner, id: id}).prefix(make(record.Bytes, 0, 32)).U64(headBound))
}

func (l *list) prefix(dst record.Bytes) record.Bytes {
	if l.section == 0 {
		return dst.Byte(l.space).U64(l.id)
	}
	if dst = l.owner.Append(dst.Byte(schema.SpaceEngagement)).Byte(l.section); l.hasID {
		dst = dst.U64(l.id)
	}
	return dst
}

func (s *shape) decode(bound uint64, d *record.Decoder) chunk {
	c := chunk{bound, d.Uint(), d.Text(), d.Raw()}
	if len(c.rows)%s.rowBytes != 0 || c.floor >= bound {
		d.Fail()
		return chunk{bound: bound}
	}
	return c
}

func (l *list) get(r *schema.Reader, bound uint64) (c chunk, found bool) {
	c.bound = bound
	key, decode := l.prefix(make(record.Bytes, 0, 32)).U64(bound), func(d *record.Decoder) { c = l.decode(bound, d) }
	if bound == headBound && l.shape != actionIndex {
		found = r.Copy(key, decode)
	} else {
		found = r.Read(key, decode)
	}
	return c, found
}

// put writes a chunk, unless it is the head, which save writes.
func (l *list) put(tx *schema.Tx, c chunk) {
	if c.bound == headBound {
		l.head = c
	} else {
		l.write(tx, &c)
	}
}

func (l *list) write(tx *schema.Tx, c *chunk) {
	key := l.prefix(make(record.Bytes, 0, 32)).U64(c.bound)
	if c.bound == headBound && c.floor == 0 && len(c.header)+len(c.rows) == 0 {
		tx.Delete(key)
	} else {
		tx.Set(key, tx.Value().Uint(c.floor).Text(c.header).Raw(c.rows))
	}
}

// save ends a change. A head with neither header nor rows is deleted.
func (l *list) save(tx *schema.Tx, header []byte) {
	l.head.header = append(tx.Alloc(len(header)), header...)
	l.write(tx, &l.head)
}

func (l *list) len(c *chunk) int { return len(c.rows) / l.rowBytes }

func (l *list) keyAt(c *chunk, i int) uint64 {
	return binary.LittleEndian.Uint64(c.rows[i*l.rowBytes:])
}

func (l *list) refAt(c *chunk, i int) uint64 {
	return binary.LittleEndian.Uint64(c.rows[i*l.rowBytes+8:])
}

func (l *list) at(c *chunk, i int) row {
	b := c.rows[i*l.rowBytes:][:l.rowBytes]
	r := row{key: binary.LittleEndian.Uint64(b), ref: binary.LittleEndian.Uint64(b[8:]), aux: binary.LittleEndian.Uint32(b[16:])}
	if len(b) > 20 {
		r.id = binary.LittleEndian.Uint32(b[20:])
	}
	return r
}

func (l *list) appendRow(dst []byte, r row) []byte {
	le := binary.LittleEndian
	return le.AppendUint32(le.AppendUint32(le.AppendUint64(le.AppendUint64(dst, r.key), r.ref), r.aux), r.id)[:len(dst)+l.rowBytes]
}

// countUpTo is how many of a chunk's rows have at most a key.
func (l *list) countUpTo(c *chunk, key uint64) int {
	if n := l.len(c); n == 0 || l.keyAt(c, n-1) <= key {
		return n
	}
	return sort.Search(l.len(c), func(i int) bool { return l.keyAt(c, i) > key })
}

// find returns the chunk in which a key is or would be, starting from one above it.
func (l *list) find(r *schema.Reader, c chunk, key uint64) chunk {
	for hops, found := 0, true; key <= c.floor && r.Err == nil; hops++ {
		if (hops < l.hops || hops == 0 && key == c.floor) && found {
			if previous, stored := l.get(r, c.floor); stored {
				c = previous
				continue
			}
			found = false // a write has just merged it
		}
		prefix := l.prefix(nil)
		r.Each(prefix.U64(key), kv.End(prefix), record.Ascending, func(k []byte, d *record.Decoder) bool {
			c = l.decode(record.Decode(k[len(prefix):]).U64(), d)
			c.header, c.rows = append([]byte(nil), c.header...), append([]byte(nil), c.rows...)
			return false
		})
		if key <= c.floor { // the list has just gone
			return chunk{bound: c.floor}
		}
	}
	return c
}

// each visits the rows in [lowest, highest], highest first.
func (l *list) each(r *schema.Reader, lowest, highest uint64, visit func(row) bool) {
	for c := l.head; highest >= max(lowest, 1) && r.Err == nil; highest = c.floor {
		c = l.find(r, c, highest)
		for i := l.countUpTo(&c, highest) - 1; i >= 0; i-- {
			if next := l.at(&c, i); next.key < lowest || !visit(next) {
				return
			}
		}
	}
}

// eachAscending visits the rows from a key up. It reads the store alone, so the list must not be changing.
func (l *list) eachAscending(r *schema.Reader, lowest uint64, visit func(row) bool) {
	r.Under(l.prefix(nil), record.Bytes{}.U64(lowest), func(rest, d *record.Decoder) bool {
		c := l.decode(rest.U64(), d)
		for i := range l.len(&c) {
			if next := l.at(&c, i); next.key >= lowest && !visit(next) {
				return false
			}
		}
		return true
	})
}

// last returns the row with the highest key, or the zero row.
func (l *list) last(r *schema.Reader) (last row) {
	l.each(r, 0, headBound, func(next row) bool { last = next; return false })
	return last
}

// insert adds rows, which are in key order, each after those with its key. The caller saves the list.
func (l *list) insert(tx *schema.Tx, rows ...row) {
	for len(rows) > 0 && tx.Err == nil {
		c := l.find(&tx.Reader, l.head, rows[0].key)
		merged, done := tx.Alloc(len(c.rows)+(len(rows)+1)*l.rowBytes), 0
		for ; len(rows) > 0 && rows[0].key <= c.bound; rows = rows[1:] {
			upTo := l.countUpTo(&c, rows[0].key) * l.rowBytes
			merged, done = l.appendRow(append(merged, c.rows[done:upTo]...), rows[0]), upTo
		}
		for c.rows = append(merged, c.rows[done:]...); l.len(&c) > l.maxRows; {
			bound := l.keyAt(&c, l.spill-1)
			cut := l.countUpTo(&c, bound) * l.rowBytes
			if cut == len(c.rows) {
				break
			}
			l.write(tx, &chunk{bound: bound, floor: c.floor, rows: c.rows[:cut]})
			c.floor, c.rows = bound, c.rows[cut:]
		}
		l.put(tx, c)
	}
}

// remove takes out the last row with a key that matches, and reports whether there was one. The caller saves the list.
func (l *list) remove(tx *schema.Tx, key uint64, matches func(row) bool) (removed row, found bool) {
	c := l.find(&tx.Reader, l.head, key)
	for i := l.countUpTo(&c, key) - 1; i >= 0 && l.keyAt(&c, i) == key; i-- {
		if removed = l.at(&c, i); !matches(removed) {
			continue
		}
		c.rows = append(append(tx.Alloc(len(c.rows)), c.rows[:i*l.rowBytes]...), c.rows[(i+1)*l.rowBytes:]...)
		if len(c.rows) == 0 && c.floor != 0 { // it takes over the chunk before it
			previous, _ := l.get(&tx.Reader, c.floor)
			tx.Delete(l.prefix(nil).U64(c.floor))
			c.floor, c.rows = previous.floor, previous.rows
		}
		l.put(tx, c)
		return removed, true
	}
	return row{}, false
}

// drain calls remove with the last row until none is left, and reports false if the work ran out first.
func (s *shape) drain(tx *schema.Tx, owner schema.Incarnation, id uint64, remove func(last row)) (done bool) {
	for tx.Err == nil {
		l := s.open(&tx.Reader, owner, id)
		last := l.last(&tx.Reader)
		if last.key == 0 {
			break
		} else if tx.Work <= 0 {
			return false
		}
		tx.Work--
		remove(last)
	}
	return true
}

// headsAnd caches the head of each list, and its older chunks as a policy says.
func headsAnd(older rowcache.Policy) func(key []byte) rowcache.Policy {
	return func(key []byte) rowcache.Policy {
		if binary.BigEndian.Uint64(key[len(key)-8:]) == headBound {
			return rowcache.InPlace
		}
		return older
	}
}

// heads leaves the older chunks to the store.
var heads = headsAnd(rowcache.Never)
