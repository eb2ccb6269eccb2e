// Package blocking keeps the clients that wait for a key's elements in order of arrival.
//
// Waiting is no part of the replicated state. A waiter is woken when a key changes, from
// whatever source, and then proposes an ordinary write, so the log alone decides who gets
// an element. It proposes only after those ahead of it have, and only if an element is
// left over for it. It does not wait for their commits, so a line shares commits too.
package blocking

import (
	"container/list"
	"sync"
	"sync/atomic"

	"feedline/engine/keyspace"
)

// Lines is every waiter of one node. Its zero value has none.
type Lines struct {
	count atomic.Int64 // of waiters, so that a write pays nothing while there are none

	lock  sync.Mutex // guards all lines and waiters
	byKey map[string]map[lineID]*line
}

type lineID struct {
	db   int
	name string
}

type line struct {
	key     string
	id      lineID
	waiters list.List // of *Waiter, oldest first
}

// Waiter is one client's place in the line of each of its keys.
type Waiter struct {
	lines  *Lines
	wake   func()
	places []place // by key
	taking *line   // where it has proposed a write
	aside  bool    // it cannot act now, so others pass it
}

type place struct {
	line    *line
	element *list.Element
}

// Prospect is what a waiter can expect of a key.
type Prospect int

const (
	// Nothing is left for it.
	Nothing Prospect = iota
	// Soon there is an element for it, once those ahead have proposed their writes.
	Soon
	// Now it may propose its own.
	Now
)

// Count is how many clients wait.
func (ls *Lines) Count() int64 { return ls.count.Load() }

// Join puts a waiter last in the named line of each key. wake tells it to look at its keys again, and must not block.
func (ls *Lines) Join(db int, name string, keys [][]byte, wake func()) *Waiter {
	ls.lock.Lock()
	defer ls.lock.Unlock()
	w := &Waiter{lines: ls, wake: wake, places: make([]place, len(keys))}
	for i, key := range keys {
		l := ls.lineLocked(string(key), lineID{db, name})
		if last := l.waiters.Back(); last == nil || last.Value != w { // a key may be given twice
			l.waiters.PushBack(w)
		}
		w.places[i] = place{l, l.waiters.Back()}
	}
	ls.count.Add(1)
	return w
}

func (ls *Lines) lineLocked(key string, id lineID) *line {
	if ls.byKey == nil {
		ls.byKey = map[string]map[lineID]*line{}
	}
	if ls.byKey[key] == nil {
		ls.byKey[key] = map[lineID]*line{}
	}
	if ls.byKey[key][id] == nil {
		ls.byKey[key][id] = &line{key: key, id: id}
	}
	return ls.byKey[key][id]
}

// Changed is an observer of the keyspace.
func (ls *Lines) Changed(change keyspace.Change) {
	if ls.count.Load() == 0 {
		return
	}
	ls.lock.Lock()
	defer ls.lock.Unlock()
	if !change.Flushed {
		wakeEachLocked(ls.byKey[string(change.Key)])
		return
	}
	for _, lines := range ls.byKey {
		wakeEachLocked(lines)
	}
}

func wakeEachLocked(lines map[lineID]*line) {
	for _, l := range lines {
		l.wakeNextLocked()
	}
}

// nextLocked returns the waiter whose turn it is, or nil.
func (l *line) nextLocked() *Waiter {
	for e := l.waiters.Front(); e != nil; e = e.Next() {
		if w := e.Value.(*Waiter); !w.aside && w.taking != l {
			return w
		}
	}
	return nil
}

func (l *line) wakeNextLocked() {
	if w := l.nextLocked(); w != nil {
		w.wake()
	}
}

// Prospect judges the waiter's key of this index, which has so many elements.
func (w *Waiter) Prospect(key, available int) Prospect {
	w.lines.lock.Lock()
	defer w.lines.lock.Unlock()
	w.aside = false
	own := w.places[key]
	if available < own.line.waiters.Len() {
		for e := own.line.waiters.Front(); e != own.element && available > 0; e = e.Next() {
			if !e.Value.(*Waiter).aside {
				available--
			}
		}
	}
	switch {
	case available == 0:
		return Nothing
	case own.line.nextLocked() != w:
		return Soon
	}
	return Now
}

// Proposed passes the turn at a key on. Missed or Leave must follow.
func (w *Waiter) Proposed(key int) {
	w.lines.lock.Lock()
	defer w.lines.lock.Unlock()
	w.taking = w.places[key].line
	w.taking.wakeNextLocked()
}

// Missed keeps the place of a waiter whose write found nothing. It must look at its keys again.
func (w *Waiter) Missed() {
	w.lines.lock.Lock()
	defer w.lines.lock.Unlock()
	w.taking = nil
}

// LetOthersPass holds until the waiter next asks for its prospect, which it is woken to do.
func (w *Waiter) LetOthersPass() {
	w.lines.lock.Lock()
	defer w.lines.lock.Unlock()
	if w.aside {
		return
	}
	w.aside = true
	for _, p := range w.places {
		p.line.wakeNextLocked()
	}
	w.wake()
}

// Leave ends the wait.
func (w *Waiter) Leave() {
	ls := w.lines
	ls.lock.Lock()
	defer ls.lock.Unlock()
	for _, p := range w.places {
		l := p.line
		if l.waiters.Remove(p.element); l.waiters.Len() > 0 {
			l.wakeNextLocked()
		} else if delete(ls.byKey[l.key], l.id); len(ls.byKey[l.key]) == 0 {
			delete(ls.byKey, l.key)
		}
	}
	ls.count.Add(-1)
}
