package keyspace

// EventClass is a set of Redis's classes of keyspace notifications.
type EventClass uint32

// The classes.
const (
	GenericEvent EventClass = 1 << iota
	StringEvent
	ListEvent
	SetEvent
	HashEvent
	SortedSetEvent
	ExpiredEvent
	EvictedEvent
	StreamEvent
	NewKeyEvent
)

// Event is a keyspace notification.
type Event struct {
	Name
	What string // such as "lpush"
}

// eventFilter is who wants which events.
type eventFilter struct {
	classes EventClass
	listen  func(Event)
}

// Listen has listen called for each event of these classes, in order, once reads reflect it.
// It must not block, or keep the key.
func (s *Service) Listen(classes EventClass, listen func(Event)) {
	s.filter.Store(&eventFilter{classes, listen})
}

// Notify notes an event. An operation calls it after the change. If that has
// emptied a collection, and so deleted its key, a "del" follows by itself.
func (tx *Tx) Notify(class EventClass, what string, e *Entry) {
	if tx.filter == nil {
		return
	}
	if tx.filter.classes&class != 0 {
		tx.events = append(tx.events, Event{e.Name, what})
	}
	if e.value == nil && class&(ListEvent|SetEvent|HashEvent|SortedSetEvent) != 0 {
		tx.Notify(GenericEvent, "del", e)
	}
}

func (tx *Tx) announceEvents() {
	for _, event := range tx.events {
		tx.filter.listen(event)
	}
}
