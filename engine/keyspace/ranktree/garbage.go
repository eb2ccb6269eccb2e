package ranktree

// Collecting is counted in the units of engine.MaxWork: a page, a released key or a KiB is 1.
const (
	// maxPromptWork is what a write collects of the garbage that it has made itself.
	maxPromptWork = 512
	// maxLaterWork is what each later write collects. It is more than a write of one entry adds, so garbage cannot pile up.
	maxLaterWork = 16

	bytesPerWork = 1 << 10
)

// garbage is the top of a subtree that has been unlinked, or a page that lists more, as pairs of uvarints.
type garbage struct {
	page   uint64
	height int
}

const listHeight = maxHeight

// release puts off telling of keys until Collect, when the trees are whole again.
func (e *Editor) release(entries node) {
	if e.Released != nil {
		e.released = append(e.released, entries)
	}
}

// HasGarbage reports whether keys may have left a tree that Released has not been told of.
func (f *Forest) HasGarbage() bool {
	return f.garbage != 0 || f.editor != nil && len(f.editor.discarded) > 0
}

// Collect deletes some garbage, and stores what is left of it. It comes once, after the last DeleteRanks.
func (e *Editor) Collect() {
	f, work, stack := &e.Forest, maxLaterWork+2*e.Changes, e.discarded
	if len(stack) > 0 {
		work += maxPromptWork
	}
	if f.garbage != 0 {
		stack = append([]garbage{{f.garbage, listHeight}}, stack...)
	}
	for len(stack) > 0 && work > 0 {
		var spent int
		stack, spent = e.collect(stack[len(stack)-1], stack[:len(stack)-1])
		work -= spent
	}
	for _, entries := range e.released {
		for at := 0; at < len(entries); {
			var key []byte
			key, _, at = entries.entry(at)
			e.Released(key)
		}
	}
	f.garbage, e.discarded, e.released = 0, nil, nil
	// A chain of small pages, with the top of the stack first, so that the next write rewrites little.
	for len(stack) > 0 {
		var list []byte
		if f.garbage != 0 {
			list = AppendNumbers(list, f.garbage, listHeight)
		}
		for ; len(stack) > 0 && len(list) < maxNodeBytes; stack = stack[1:] {
			list = AppendNumbers(list, stack[0].page, uint64(stack[0].height))
		}
		f.garbage = e.writePage(0, list)
	}
}

// collect deletes one page, and adds what it leads to.
func (e *Editor) collect(g garbage, stack []garbage) (_ []garbage, work int) {
	var n node
	if g.height > 0 || e.Released != nil {
		n = e.Forest.read(g.page, g.height)
	}
	switch e.deletePage(g.page); g.height {
	case 0:
		e.release(n)
		work = n.total(0).entries
	case listHeight:
		for d := (Decoder{Rest: n}); len(d.Rest) > 0; {
			stack = append(stack, garbage{d.Number(), int(min(d.Number(), listHeight))})
		}
	default:
		for at := 0; at < len(n); {
			var l link
			l, at = n.link(at)
			stack = append(stack, garbage{l.page, g.height - 1})
		}
	}
	return stack, 1 + work + len(n)/bytesPerWork
}
