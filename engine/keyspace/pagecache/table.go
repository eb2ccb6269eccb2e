package pagecache

import "github.com/cockroachdb/swiss"

// table holds pages side by side in slabs, under an index that has no pointer. So the collector
// reads them in order, and follows one pointer for each. A page never moves.
type table struct {
	places *swiss.Map[Key, uint32]
	slabs  [][]page
	free   []uint32
	hand   uint32 // where eviction looks next
}

const pagesPerSlab = 256

func (t *table) at(place uint32) *page { return &t.slabs[place/pagesPerSlab][place%pagesPerSlab] }

// size counts free places too.
func (t *table) size() uint32 { return uint32(t.places.Len() + len(t.free)) }

// get returns nil if the table has no such page.
func (t *table) get(key Key) *page {
	if place, found := t.places.Get(key); found {
		return t.at(place)
	}
	return nil
}

// add returns an empty page for a key that has none.
func (t *table) add(key Key) *page {
	place := t.size()
	if last := len(t.free) - 1; last >= 0 {
		place, t.free = t.free[last], t.free[:last]
	} else if place%pagesPerSlab == 0 {
		t.slabs = append(t.slabs, make([]page, pagesPerSlab))
	}
	t.places.Put(key, place)
	p := t.at(place)
	p.key = key
	return p
}

func (t *table) remove(p *page) {
	place, _ := t.places.Get(p.key)
	t.free = append(t.free, place)
	t.places.Delete(p.key)
	*p = page{}
}

// turn moves the hand on, and returns the page there. A free place has no data.
func (t *table) turn() *page {
	t.hand = (t.hand + 1) % t.size()
	return t.at(t.hand)
}
