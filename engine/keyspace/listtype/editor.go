package listtype

import (
	"slices"

	"feedline/engine/keyspace"
)

// editor changes one list. Nothing may refuse the operation once it has.
type editor struct {
	List
	tx      *keyspace.Tx
	entry   *keyspace.Entry
	expires int64
	added   int
}

func edit(tx *keyspace.Tx, name keyspace.Name) (editor, error) {
	e := tx.Entry(name)
	return editValue(tx, e, tx.Live(e))
}

func editValue(tx *keyspace.Tx, e *keyspace.Entry, value keyspace.Value) (editor, error) {
	l, err := Open(e.DB, value, tx.Batch())
	if err == nil {
		l.forest.Edit(tx)
	}
	return editor{List: l, tx: tx, entry: e, expires: value.ExpiresAt()}, err
}

// Store replaces whatever a key holds by a list of at least one element.
func Store(tx *keyspace.Tx, e *keyspace.Entry, elements [][]byte, event string) {
	l, _ := editValue(tx, e, nil) // a missing value has no wrong type
	l.insert(0, elements)
	l.save(event)
}

func totalBytes(elements [][]byte) (size int) {
	for _, element := range elements {
		size += len(element)
	}
	return size
}

func (l *editor) insert(index int, elements [][]byte) {
	l.added += len(elements)
	end, at, rank := &l.head, index, 0
	switch tailAt := l.Len() - l.tail.count; {
	case index <= l.head.count && index < l.Len():
	case index >= tailAt:
		end, at, rank = &l.tail, index-tailAt, l.middle.Len()
	default:
		l.middle.Insert(index-l.head.count, elements)
		return
	}
	if size := totalBytes(elements); end.count+len(elements) <= maxEndElements && len(end.bytes)+size <= maxEndBytes {
		*end = end.with(at, elements, size)
		return
	}
	l.middle.Insert(rank, slices.Insert(slices.Collect(end.all()), at, elements...))
	*end = packed{}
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

// takeEnd moves elements out of one end of the tree. It leaves room, so that a push does not move them back.
func (l *editor) takeEnd(last bool) packed {
	const room = maxEndBytes * 3 / 4
	length := l.middle.Len()
	if length == 0 || l.middle.Bytes()/length > room {
		return packed{}
	}
	var elements [][]byte
	size := 0
	for _, element := range l.middle.Walk(0, length, last) {
		if size+len(element) > room || len(elements) == maxEndElements*3/4 {
			break
		}
		elements, size = append(elements, element), size+len(element)
	}
	if last {
		slices.Reverse(elements)
		l.middle.DeleteRanks(length-len(elements), length)
	} else {
		l.middle.DeleteRanks(0, len(elements))
	}
	return packed{}.with(0, elements, size)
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
	switch l.forest.Collect(l.added); {
	case l.Len() > 0:
		payload := make([]byte, 0, len(l.tx.Live(l.entry))+128)
		payload = l.middle.Append(l.tail.append(l.head.append(payload)))
		l.tx.Replace(l.entry, l.forest.Value(Type, l.expires, payload, l.middle.Bytes()+storedElementBytes*l.middle.Len()))
	case l.forest.HasRows():
		l.tx.Replace(l.entry, nil)
	default:
		l.tx.DeleteEmpty(l.entry)
	}
	l.tx.Notify(keyspace.ListEvent, event, l.entry)
}

// storedElementBytes is what an element in a row counts against the limit beside its length.
const storedElementBytes = 4
