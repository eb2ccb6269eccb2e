package pubsub

import (
	"fmt"
	"strings"

	"feedline/engine"
	"feedline/engine/keyspace"
)

// KeyspaceEvents is Redis's setting notify-keyspace-events. The zero value sends none.
type KeyspaceEvents struct {
	classes keyspace.EventClass
	// byKey sends on __keyspace@db__:key, and byEvent on __keyevent@db__:event.
	byKey, byEvent bool
}

const (
	// classLetters is in the order of the classes' bits.
	classLetters = "g$lshzxetn"
	// allClasses is what A stands for.
	allClasses = keyspace.NewKeyEvent - 1
)

// UnmarshalText reads Redis's letters.
func (k *KeyspaceEvents) UnmarshalText(text []byte) error {
	*k = KeyspaceEvents{}
	for _, letter := range text {
		switch i := strings.IndexByte(classLetters, letter); {
		case i >= 0:
			k.classes |= 1 << i
		case letter == 'A':
			k.classes |= allClasses
		case letter == 'K':
			k.byKey = true
		case letter == 'E':
			k.byEvent = true
		default:
			return fmt.Errorf("invalid event class character; use 'A%sKE'", classLetters)
		}
	}
	return nil
}

func (k KeyspaceEvents) String() (letters string) {
	if k.classes&allClasses == allClasses {
		letters, k.classes = "A", k.classes&^allClasses
	}
	for i, letter := range classLetters {
		if k.classes&(1<<i) != 0 {
			letters += string(letter)
		}
	}
	if k.byKey {
		letters += "K"
	}
	if k.byEvent {
		letters += "E"
	}
	return letters
}

// KeyspaceEvents is the present setting.
func (h *Hub) KeyspaceEvents() KeyspaceEvents { return *h.events.Load() }

// SetKeyspaceEvents has this node tell its subscribers of the changes that it applies, whichever node took them.
func (h *Hub) SetKeyspaceEvents(k KeyspaceEvents) {
	h.events.Store(&k)
	h.engine.Cache.Listen(k.classes, func(e keyspace.Event) {
		if k.byKey {
			h.Deliver(engine.Message{Channel: fmt.Appendf(nil, "__keyspace@%d__:%s", e.DB, e.Key), Payload: []byte(e.What)})
		}
		if k.byEvent {
			h.Deliver(engine.Message{Channel: fmt.Appendf(nil, "__keyevent@%d__:%s", e.DB, e.What), Payload: e.Key})
		}
	})
}
