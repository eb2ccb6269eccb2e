package listtype

import (
	"iter"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
)

// editor changes one list. Nothing may refuse the operation once it has.
type editor struct {
	List
	*ranktree.Editor
}

func edit(tx *keyspace.Tx, name keyspace.Name) (editor, error) {
	e, err := ranktree.Edit(tx, Type, name)
	return editor{decode(&e.Forest), e}, err
}

// Store replaces whatever a key holds by a list of at least one element.
func Store(tx *keyspace.Tx, e *keyspace.Entry, elements [][]byte, event string) {
	fresh := ranktree.Overwrite(tx, Type, e)
	l := editor{decode(&fresh.Forest), fresh}
	l.insert(0, elements)
	l.save(event)
}

func totalBytes(elements [][]byte) (size int) {
	for _, element := range elements {
		size += len(element)
	}
	return size
}

func leafBytes(elements [][]byte) (size int) {
	for _, element := range elements {
		size += ranktree.EntryBytes(0, len(element))
	}
	return size
}

func (l *editor) insert(index int, elements [][]byte) {
	l.Changes += len(elements)
	size := leafBytes(elements)
	fits := func(end packed) bool {
		return end.count+len(elements) <= maxEndElements && end.leafBytes()+size <= maxEndBytes
	}
	switch tailAt := l.Len() - l.tail.count; {
	case index <= l.head.count && index < l.Len():
		if !fits(l.head) {
			l.spill(&l.head, 0)
		}
		if index <= l.head.count && fits(l.head) {
			l.head = l.head.with(l.Tx.Buffer(len(l.head.bytes)+size), index, elements)
			return
		}
	case index >= tailAt:
		if !fits(l.tail) {
			tailAt += l.tail.count
			l.spill(&l.tail, l.middle.Len())
		}
		if index >= tailAt && fits(l.tail) {
			l.tail = l.tail.with(l.Tx.Buffer(len(l.tail.bytes)+size), index-tailAt, elements)
			return
		}
	}
	l.insertInMiddle(index-l.head.count, size, slices.Values(elements))
}

// spill moves an end to its rank in the tree.
func (l *editor) spill(end *packed, rank int) {
	l.insertInMiddle(rank, end.leafBytes(), end.all())
	*end = packed{}
}

func (l *editor) insertInMiddle(rank, size int, elements iter.Seq[[]byte]) {
	run := ranktree.NewRun(l.Tx, size)
	for element := range elements {
		run.Add(nil, element)
	}
	l.middle.Insert(rank, run)
}

// remove takes out the elements in [from, to).
func (l *editor) remove(from, to int) {
	tailAt, atEnd := l.Len()-l.tail.count, to == l.Len()
	l.middle.DeleteRanks(l.inMiddle(from, to))
	l.head, l.tail = l.head.without(from, to), l.tail.without(from-tailAt, to-tailAt)
	if from == 0 && to > 0 && l.head.count == 0 {
		l.head = l.takeEnd(false)
	}
	if atEnd && from < to && l.tail.count == 0 {
		l.tail = l.takeEnd(true)
	}
}

// takeEnd moves elements out of one end of the tree: as a rule, the leaf that an end once made.
func (l *editor) takeEnd(last bool) packed {
	length := l.middle.Len()
	if length == 0 || l.middle.Bytes()/length > maxEndBytes/2 {
		return packed{}
	}
	elements, size := make([][]byte, 0, maxEndElements), 0
	for _, element := range l.middle.Walk(0, length, last) {
		if size += ranktree.EntryBytes(0, len(element)); size > maxEndBytes || len(elements) == maxEndElements {
			break
		}
		elements = append(elements, element)
	}
	if last {
		slices.Reverse(elements)
		l.middle.DeleteRanks(length-len(elements), length)
	} else {
		l.middle.DeleteRanks(0, len(elements))
	}
	return packed{}.with(l.Tx.Buffer(maxEndBytes), 0, elements)
}

// push adds elements to one end, one after the other.
func (l *editor) push(end End, elements [][]byte) {
	if end == Right {
		l.insert(l.Len(), elements)
		return
	}
	if len(elements) > 1 {
		elements = slices.Clone(elements)
		slices.Reverse(elements)
	}
	l.insert(0, elements)
}

// span is the range of so many elements at one end.
func (l *editor) span(end End, count int) (from, to int) {
	if end == Right {
		return l.Len() - count, l.Len()
	}
	return 0, count
}

// save gives the key its new value, and notes the event.
func (l *editor) save(event string) {
	l.Collect()
	value := l.NewValue(l.head.leafBytes()+l.tail.leafBytes()+l.middle.RootBytes(), l.middle.Bytes()+storedElementBytes*l.middle.Len())
	l.Save(l.middle.Append(l.tail.append(l.head.append(value))), l.Len() == 0)
	l.Tx.Notify(keyspace.ListEvent, event, l.Entry)
}

// storedElementBytes is what an element in a row counts against the limit beside its length.
const storedElementBytes = 4
