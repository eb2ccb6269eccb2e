package pagecache

// dirtyList is the dirty pages in the order of their first edits. It is a ring whose links are places in
// a slice, so the collector has nothing to follow. Place 0 is no page: it comes before the first and after the last.
type dirtyList struct {
	pages []dirtyPage
	free  []uint32
	bytes int64
}

type dirtyPage struct {
	key            Key
	firstEdit      logPosition
	previous, next uint32
}

func (l *dirtyList) first() uint32 { return l.pages[0].next }

func (l *dirtyList) add(key Key, firstEdit logPosition) (place uint32) {
	if last := len(l.free) - 1; last >= 0 {
		place, l.free = l.free[last], l.free[:last]
	} else {
		place, l.pages = uint32(len(l.pages)), append(l.pages, dirtyPage{})
	}
	last := l.pages[0].previous
	l.pages[place] = dirtyPage{key: key, firstEdit: firstEdit, previous: last}
	l.pages[last].next, l.pages[0].previous = place, place
	return place
}

func (l *dirtyList) remove(place uint32) {
	p := l.pages[place]
	l.pages[p.previous].next, l.pages[p.next].previous = p.next, p.previous
	l.free = append(l.free, place)
}
