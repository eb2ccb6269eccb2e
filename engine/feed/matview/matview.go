// Package matview has what the materialized views of discovery share: the memory that holds them, and the pace of their upkeep.
//
// A view is worked out from the store when it is first read, and is then kept up from the effects of commits. Nothing of it
// is stored or replicated. So a write pays only for a note, and only while there is a view to read it, and a node that has
// just started or joined is as right as any other.
package matview

import (
	"container/list"
	"iter"
	"sync/atomic"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
)

// idleMs is how long a view is kept up for nobody.
const idleMs = 30 * schema.MinuteMs

// Set holds views within a share of the feeds' memory, and drops the least lately read first.
// Its owner's lock guards all but Active and Bytes.
type Set[K, V comparable] struct {
	// OnDrop, if set, is told of each view that leaves.
	OnDrop func(K, V)

	memory       *hot.Cache
	shareDivisor int64
	most         int
	byKey        map[K]*list.Element
	byUse        list.List // of *held, most lately read first
	notesBytes   int64
	bytes        atomic.Int64
	active       atomic.Bool
}

type held[K, V comparable] struct {
	key         K
	view        V
	read, bytes int64
}

// heldBytes is about what a view takes before it has any contents.
const heldBytes = 512

// NewSet holds at most so many views, in the feeds' budget divided by shareDivisor.
func NewSet[K, V comparable](memory *hot.Cache, shareDivisor int64, most int) *Set[K, V] {
	return &Set[K, V]{memory: memory, shareDivisor: shareDivisor, most: most, byKey: map[K]*list.Element{}}
}

// Active reports whether there is any view. It is all that a write asks while there is none.
func (s *Set[K, V]) Active() bool { return s.active.Load() }

// Bytes is the memory that the set has borrowed.
func (s *Set[K, V]) Bytes() int64 { return s.bytes.Load() }

// Share is how much it may borrow.
func (s *Set[K, V]) Share() int64 { return s.memory.Budget.Load() / s.shareDivisor }

// Peek returns a view, or the zero value.
func (s *Set[K, V]) Peek(key K) (view V) {
	if e := s.byKey[key]; e != nil {
		return e.Value.(*held[K, V]).view
	}
	return view
}

// Read is Peek for a client, which keeps the view from being dropped.
func (s *Set[K, V]) Read(key K, now int64) (view V) {
	if e := s.byKey[key]; e != nil {
		h := e.Value.(*held[K, V])
		s.byUse.MoveToFront(e)
		h.read, view = now, h.view
	}
	return view
}

// Add takes an empty view, in the place of any with its key.
func (s *Set[K, V]) Add(key K, view V, now int64) {
	s.Drop(key, s.Peek(key))
	s.byKey[key] = s.byUse.PushFront(&held[K, V]{key, view, now, heldBytes})
	s.active.Store(true)
	s.charge(heldBytes)
	s.shrink(1)
}

// Resize says how much a view's contents take. One that is larger than the share is dropped, and pushes out no other.
func (s *Set[K, V]) Resize(key K, view V, bytes int64) {
	if s.Peek(key) != view {
		return
	}
	h := s.byKey[key].Value.(*held[K, V])
	s.charge(bytes + heldBytes - h.bytes)
	if h.bytes = bytes + heldBytes; h.bytes > s.Share() {
		s.Drop(key, view)
	}
	s.shrink(0)
}

// SetNotesBytes says how much the owner's notes of commits take. They have a limit of their own, beside the share.
func (s *Set[K, V]) SetNotesBytes(bytes int64) {
	s.charge(bytes - s.notesBytes)
	s.notesBytes = bytes
}

// Drop removes a view, if the set still has it.
func (s *Set[K, V]) Drop(key K, view V) {
	if e := s.byKey[key]; e != nil && s.Peek(key) == view {
		delete(s.byKey, key)
		s.charge(-s.byUse.Remove(e).(*held[K, V]).bytes)
		if s.active.Store(len(s.byKey) > 0); s.OnDrop != nil {
			s.OnDrop(key, view)
		}
	}
}

// Expire drops the views that nobody has read lately, and those for which the budget no longer has room.
func (s *Set[K, V]) Expire(now int64) {
	s.dropWhile(func(oldest *held[K, V]) bool { return now-oldest.read > idleMs })
	s.shrink(0)
}

// Clear drops every view.
func (s *Set[K, V]) Clear() { s.dropWhile(func(*held[K, V]) bool { return true }) }

// All yields the views, which must not be dropped meanwhile.
func (s *Set[K, V]) All() iter.Seq[V] {
	return func(yield func(V) bool) {
		for e := s.byUse.Front(); e != nil && yield(e.Value.(*held[K, V]).view); e = e.Next() {
		}
	}
}

func (s *Set[K, V]) shrink(spared int) {
	s.dropWhile(func(*held[K, V]) bool {
		return len(s.byKey) > spared && (len(s.byKey) > s.most || s.Bytes()-s.notesBytes > s.Share())
	})
}

func (s *Set[K, V]) dropWhile(goes func(oldest *held[K, V]) bool) {
	for s.byUse.Len() > 0 {
		h := s.byUse.Back().Value.(*held[K, V])
		if !goes(h) {
			return
		}
		s.Drop(h.key, h.view)
	}
}

func (s *Set[K, V]) charge(bytes int64) {
	s.bytes.Add(bytes)
	s.memory.Lent.Add(bytes)
}
