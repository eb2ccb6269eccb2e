package pagecache_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/keyspace/pagecache"
	"feedline/engine/kv"
)

const pagesPerOwner = 40

// history makes random commits, and keeps what every page should hold.
type history struct {
	t       *testing.T
	random  *rand.Rand
	store   kv.Store
	cache   *pagecache.Cache
	budget  int64
	version uint64
	owners  [3]uint64
	want    map[pagecache.Key][]byte
}

func newHistory(t *testing.T, budget int64) *history {
	h := &history{t: t, random: rand.New(rand.NewPCG(1, uint64(budget))), store: keyspacetest.NewStore(t), budget: budget}
	h.version, h.owners, h.want = 3, [3]uint64{1, 2, 3}, map[pagecache.Key][]byte{}
	h.reopen()
	return h
}

func (h *history) reopen() {
	var err error
	h.cache, err = pagecache.Open(h.store)
	require.NoError(h.t, err)
	h.cache.SetBudget(h.budget)
}

func (h *history) text(most int) []byte {
	return bytes.Repeat([]byte{byte(h.random.Int())}, 1+h.random.IntN(most))
}

func (h *history) change(b *pagecache.Batch) {
	db := h.random.IntN(len(h.owners))
	key := pagecache.KeyOf(byte(db), h.owners[db], h.random.Uint64N(pagesPerOwner))
	d, err := b.Open(key)
	require.NoError(h.t, err)
	old := h.want[key]
	require.True(h.t, bytes.Equal(old, d.Bytes()))
	switch choice := h.random.IntN(1000); {
	case choice < 2:
		h.drop(b, db, choice == 0)
	case choice < 20:
		b.Write(key, nil)
		delete(h.want, key)
	case choice < 40 || len(old) < 30:
		h.want[key] = h.text([]int{1000, 1000, 1000, 40_000}[h.random.IntN(4)])
		b.Write(key, h.want[key])
	case choice < 500:
		at, patch := h.random.IntN(len(old)-10), h.text(10)
		d.Patch(at, patch)
		h.want[key] = slices.Concat(old[:at], patch, old[at+len(patch):])
	default:
		from := []int{0, len(old) - 20, h.random.IntN(len(old) - 20)}[h.random.IntN(3)]
		var insert []byte
		if h.random.IntN(2) == 0 {
			insert = h.text(80)
		}
		d.Splice(from, from+20, insert)
		h.want[key] = slices.Concat(old[:from], insert, old[from+20:])
	}
}

func (h *history) drop(b *pagecache.Batch, db int, whole bool) {
	prefix := pagecache.AppendPrefix(nil, byte(db), h.owners[db])
	if b.DeleteRange(prefix, kv.End(prefix)); whole {
		b.DropDatabase(byte(db), h.version)
	} else {
		b.DropOwner(h.owners[db])
	}
	for number := range uint64(pagesPerOwner) {
		delete(h.want, pagecache.KeyOf(byte(db), h.owners[db], number))
	}
	h.version++
	h.owners[db] = h.version
}

func (h *history) commit(changes int) (views []func()) {
	batch := h.store.NewBatch()
	defer batch.Close()
	b, installed, viewed := h.cache.Begin(batch), h.version, h.random.IntN(50) == 0
	for range changes {
		h.version++
		if h.change(b); viewed && h.random.IntN(2) == 0 {
			views = append(views, h.viewInside(b, batch.Journal(), installed))
		}
	}
	b.Seal()
	require.NoError(h.t, batch.Commit())
	b.Install(h.version)
	return views
}

// abandon makes a commit that fails.
func (h *history) abandon() {
	batch, before := h.store.NewBatch(), *h
	defer batch.Close()
	h.want = maps.Clone(h.want)
	b := h.cache.Begin(batch)
	for range 10 {
		h.change(b)
	}
	b.Seal()
	*h = before
}

// viewInside returns what checks and releases a view from the middle of a commit.
func (h *history) viewInside(b *pagecache.Batch, journal kv.Journal, installed uint64) func() {
	v, want := b.NewView(installed), maps.Clone(h.want)
	b.Seal()
	mark := journal.Mark()
	return func() {
		journal.Seek(mark)
		h.check(v.Over(journal), want)
		v.Release()
		require.NoError(h.t, journal.Close())
	}
}

func (h *history) check(stored kv.Reader, want map[pagecache.Key][]byte) {
	for key, data := range want {
		got, _, err := stored.Get(key.Append(nil), nil)
		if err != nil || !bytes.Equal(data, got) {
			require.FailNow(h.t, "a wrong page", "version %d: %v", h.version, err)
		}
	}
}

// view returns what checks and releases one.
func (h *history) view() func() {
	v, snapshot, want := h.cache.NewView(), h.store.Snapshot(), maps.Clone(h.want)
	v.Show(snapshot, h.version)
	early := map[pagecache.Key][]byte{}
	for key := range want {
		if h.random.IntN(4) == 0 {
			early[key], _, _ = v.Get(key.Append(nil), nil)
		}
	}
	return func() {
		h.check(v, want)
		h.check(v, early)
		v.Release()
		require.NoError(h.t, snapshot.Close())
	}
}

func (h *history) stored(space byte) (rows, size int) {
	it, err := h.store.Scan([]byte{space}, []byte{space + 1})
	require.NoError(h.t, err)
	for ok := it.First(); ok; ok = it.Next() {
		value, _ := it.ValueAndErr()
		rows, size = rows+1, size+len(value)
	}
	require.NoError(h.t, it.Close())
	return rows, size
}

func TestViewsAndReplaysShowEachCommitWithinTheLimits(t *testing.T) {
	for _, budget := range []int64{0, 20 << 10, 100 << 10, 4 << 20} {
		h, views := newHistory(t, budget), []func(){}
		for step := range 800 {
			views = append(views, h.commit(min(h.random.IntN(200), 1+h.random.IntN(12)))...)
			switch choice := h.random.IntN(200); {
			case choice < 10:
				views = append(views, h.view())
			case (choice < 24 || choice > 180) && len(views) > 0:
				at := h.random.IntN(len(views))
				views[at]()
				views = slices.Delete(views, at, at+1)
			case choice == 24:
				h.reopen()
			case choice > 170:
				h.abandon()
			case choice < 28:
				replayed, err := pagecache.Replayed(h.store)
				require.NoError(t, err)
				h.check(replayed, h.want)
			}
			require.LessOrEqual(t, h.cache.PageBytes(), budget+budget/4)
			require.LessOrEqual(t, h.cache.Bytes(), budget+budget/4+1<<20) // and the segments being filled
			if step%50 == 0 {
				pages, _ := h.stored(kv.SpaceCache)
				require.Len(t, h.want, pages)
				_, logged := h.stored(kv.SpaceRedo)
				require.LessOrEqual(t, int64(logged), budget+4096)
			}
		}
		for _, finish := range views {
			finish()
		}
		h.cache.SetBudget(0) // so that every edit is too old
		for range 100 {
			h.commit(0)
		}
		rows, _ := h.stored(kv.SpaceRedo)
		require.Zero(t, rows)
		h.check(h.store, h.want)
	}
}

func TestALoweredBudgetIsReachedInShortCommits(t *testing.T) {
	const pages, lowered = 3000, 100 << 10
	h := newHistory(t, 64<<20)
	commit := func(change func(*pagecache.Draft, pagecache.Key)) {
		batch := h.store.NewBatch()
		defer batch.Close()
		b := h.cache.Begin(batch)
		for number := uint64(0); change != nil && number < pages; number++ {
			d, err := b.Open(pagecache.KeyOf(0, 1, number))
			require.NoError(t, err)
			change(d, pagecache.KeyOf(0, 1, number))
		}
		b.Seal()
		require.NoError(t, batch.Commit())
		h.version++
		b.Install(h.version)
	}
	commit(func(d *pagecache.Draft, _ pagecache.Key) { d.Set(make([]byte, 500)) })
	commit(func(d *pagecache.Draft, key pagecache.Key) {
		d.Patch(7, h.text(10))
		h.want[key] = bytes.Clone(d.Bytes())
	})
	h.budget = lowered
	commits := 0
	for h.reopen(); h.cache.Overfull(); commits++ {
		commit(nil)
		if h.view()(); commits == 2 {
			h.reopen()
		}
	}
	require.InDelta(t, 6, commits, 1)
	require.LessOrEqual(t, h.cache.PageBytes(), int64(lowered))
}

func TestAnEditStoresOnlyItself(t *testing.T) {
	h, key := newHistory(t, 1<<20), pagecache.KeyOf(0, 1, 1)
	for i := range 100 {
		batch := h.store.NewBatch()
		b := h.cache.Begin(batch)
		if d, _ := b.Open(key); i == 0 {
			d.Set(make([]byte, 1000))
		} else {
			d.Patch(i, []byte{1})
		}
		b.Seal()
		require.NoError(t, batch.Commit())
		b.Install(uint64(2 + i))
		batch.Close()
	}
	h.check(h.store, map[pagecache.Key][]byte{key: make([]byte, 1000)})
	_, logged := h.stored(kv.SpaceRedo)
	require.Less(t, logged, 1000)
}

func TestAMalformedLogIsRefused(t *testing.T) {
	for _, row := range [][]byte{{1}, {1, 16, 1, 0, 9, 'x'}, {1, 16, 1, 0, 1, 'x'}, {1, 32, 3, 5, 0}} {
		store := keyspacetest.NewStore(t)
		batch := store.NewBatch()
		batch.Set(pagecache.KeyOf(0, 1, 2).Append(nil), []byte("page"))
		batch.Set([]byte{kv.SpaceRedo, 0, 0, 0, 0, 0, 0, 0, 0}, row)
		require.NoError(t, batch.Commit())
		batch.Close()
		_, err := pagecache.Open(store)
		require.Error(t, err)
	}
}
