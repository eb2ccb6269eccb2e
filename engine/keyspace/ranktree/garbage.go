package ranktree

// Collecting is counted in the units of engine.MaxWork: a node, a released key or a KiB is 1.
const (
	// maxPromptWork is what a write collects of the garbage that it has made itself.
	maxPromptWork = 512
	// maxLaterWork is what each later write collects. It is more than a write of one entry adds, so garbage cannot pile up.
	maxLaterWork = 16

	bytesPerWork = 1 << 10
)

func (f *Forest) discard(l link) { f.discarded = append(f.discarded, l) }

// release puts off telling of keys until Collect, when the trees are whole again.
func (f *Forest) release(entries []entry) {
	for i := 0; f.Released != nil && i < len(entries); i++ {
		f.released = append(f.released, entries[i].key)
	}
}

// HasGarbage reports whether keys may have left a tree that Released has not been told of.
func (f *Forest) HasGarbage() bool { return f.garbage != 0 || len(f.discarded) > 0 }

// Collect deletes some garbage, and stores what is left of it. A write of many entries passes
// their number, and collects that much more. It comes once, after the last change to the trees.
func (f *Forest) Collect(entries int) {
	work, stack := maxLaterWork+2*entries, f.discarded
	if len(stack) > 0 {
		work += maxPromptWork
	}
	if f.garbage != 0 {
		stack = append([]link{{id: f.garbage}}, stack...)
	}
	for ; len(stack) > 0 && work > 0; work-- {
		l := stack[len(stack)-1]
		n, before := f.peek(&l), len(f.released)
		f.deleteNode(l.id)
		f.release(n.entries)
		stack = append(stack[:len(stack)-1], n.links...)
		work -= len(f.released) - before + n.size()/bytesPerWork
	}
	for _, key := range f.released {
		f.Released(key)
	}
	f.garbage, f.discarded, f.released = 0, nil, nil
	// A chain of small nodes, with the top of the stack first, so that the next write rewrites little.
	for len(stack) > 0 {
		part := link{child: &node{}}
		if f.garbage != 0 {
			part.child.links = []link{{id: f.garbage}}
		}
		for count := 0; len(stack) > 0 && count < maxNodeBytes/linkBytes; count, stack = count+1, stack[1:] {
			part.child.links = append(part.child.links, link{id: stack[0].id, child: stack[0].child})
		}
		f.write(&part)
		f.garbage = part.id
	}
}
