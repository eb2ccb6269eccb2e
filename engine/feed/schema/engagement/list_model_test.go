package engagement

import (
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/kv"
)

// listTrial makes each change to a stored list and to a plain slice.
type listTrial struct {
	*testing.T
	shape  *shape
	store  kv.Store
	rows   []row
	header string
}

var listOwner = schema.Incarnation{ID: 7}

const listID = 9

func (m *listTrial) commit(change func(*schema.Tx)) {
	batch, tx := m.store.NewBatch(), new(schema.Tx)
	defer batch.Close()
	tx.Begin(batch, &schema.State{})
	tx.StartOp(1)
	change(tx)
	require.NoError(m, tx.Err)
	require.NoError(m, batch.Commit())
}

func (m *listTrial) edit(tx *schema.Tx, change func(*list)) {
	l := m.shape.open(&tx.Reader, listOwner, listID)
	change(&l)
	l.save(tx, []byte(m.header))
}

func (m *listTrial) insert(tx *schema.Tx, rows ...row) {
	m.edit(tx, func(l *list) { l.insert(tx, rows...) })
	for _, r := range rows {
		m.rows = slices.Insert(m.rows, sort.Search(len(m.rows), func(i int) bool { return m.rows[i].key > r.key }), r)
	}
}

func (m *listTrial) remove(tx *schema.Tx, key uint64, matches func(row) bool) {
	var want row
	for i, r := range slices.Backward(m.rows) {
		if r.key == key && matches(r) {
			want, m.rows = r, slices.Delete(m.rows, i, i+1)
			break
		}
	}
	m.edit(tx, func(l *list) {
		removed, found := l.remove(tx, key, matches)
		require.Equal(m, want, removed)
		require.Equal(m, want.key != 0, found)
	})
}

func (m *listTrial) check(lowest, highest uint64) {
	r := schema.NewReader(m.store)
	l := m.shape.open(r, listOwner, listID)
	require.Equal(m, m.header, string(l.head.header))
	var want, down, up []row
	for _, next := range m.rows {
		if lowest <= next.key && next.key <= highest {
			want = append(want, next)
		}
	}
	l.each(r, lowest, highest, func(next row) bool { down = slices.Insert(down, 0, next); return true })
	l.eachAscending(r, lowest, func(next row) bool {
		if next.key <= highest {
			up = append(up, next)
		}
		return next.key <= highest
	})
	require.NoError(m, r.Err)
	require.Equal(m, want, down)
	require.Equal(m, want, up)
}

// chunks checks the links and sizes of the stored chunks, and counts them.
func (m *listTrial) chunks() (n int) {
	r, before := schema.NewReader(m.store), uint64(0)
	l := m.shape.open(r, listOwner, listID)
	r.Under(l.prefix(nil), nil, func(rest, value *record.Decoder) bool {
		c := l.decode(rest.U64(), value)
		require.Equal(m, before, c.floor)
		size := l.len(&c)
		require.True(m, size > 0 || n == 0, "only the first chunk may be empty")
		if c.bound == headBound && size > l.maxRows {
			require.Equal(m, l.keyAt(&c, l.spill-1), l.keyAt(&c, size-1), "only rows with one key may overfill it")
		}
		before, n = c.bound, n+1
		return true
	})
	require.NoError(m, r.Err)
	return n
}

// ListSeeds pairs each shape with each number of keys.
const ListSeeds = 9

// CompareListWithSlice is given its store by an external test, since package persist imports this one.
func CompareListWithSlice(t *testing.T, store kv.Store, seed uint64) {
	shapes := []*shape{
		{space: 'z', rowBytes: 20, maxRows: 4, spill: 4},
		{section: 'z', rowBytes: 24, maxRows: 6, spill: 2, hops: 2},
		{section: 'z', hasID: true, rowBytes: 24, maxRows: 3, spill: 2, hops: 100},
	}
	m := &listTrial{T: t, shape: shapes[seed%3], store: store}
	random, keys := rand.New(rand.NewPCG(seed, 0)), []uint64{8, 60, 1000}[seed/3]
	anyKey := func() uint64 { return 1 + random.Uint64N(keys) }
	change := func(tx *schema.Tx, growing bool) {
		m.header = []string{"", "header"}[random.IntN(2)]
		if !growing || random.IntN(3) == 0 {
			key, parity := anyKey(), random.Uint64N(3)
			if len(m.rows) > 0 && random.IntN(4) > 0 {
				key = m.rows[random.IntN(len(m.rows))].key
			}
			m.remove(tx, key, func(r row) bool { return r.ref%2 != parity })
			return
		}
		rows := make([]row, 1+random.IntN(2)*random.IntN(8))
		for i := range rows {
			if rows[i] = (row{key: anyKey(), ref: random.Uint64(), aux: random.Uint32()}); m.shape.rowBytes > 20 {
				rows[i].id = random.Uint32()
			}
		}
		sort.Slice(rows, func(i, j int) bool { return rows[i].key < rows[j].key })
		m.insert(tx, rows...)
	}
	for step := range 150 {
		m.commit(func(tx *schema.Tx) {
			for range 1 + random.IntN(3) {
				change(tx, step%50 < 15)
			}
		})
		m.check(0, headBound)
		m.check(anyKey(), anyKey())
		m.chunks()
	}

	m.header = ""
	m.commit(func(tx *schema.Tx) {
		m.insert(tx, row{key: 1}, row{key: 2})
		removeLast := func(last row) {
			require.Equal(t, m.rows[len(m.rows)-1], last)
			m.remove(tx, last.key, func(row) bool { return true })
		}
		tx.Work = len(m.rows) - 1
		require.False(t, m.shape.drain(tx, listOwner, listID, removeLast))
		tx.Work = 1
		require.True(t, m.shape.drain(tx, listOwner, listID, removeLast))
	})
	require.Zero(t, m.chunks(), "an emptied list leaves no key")
}
