package write

import (
	"feedline/engine/feed/cursor"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
)

// Notify adds an actor to a user's group. Its result is 1 or 0.
type Notify struct {
	outcome `op:"117"`
	User    []byte `cbor:"1,keyasint,omitzero"`
	Actor   []byte `cbor:"2,keyasint,omitzero"`
	Verb    []byte `cbor:"3,keyasint,omitzero"`
	Object  []byte `cbor:"4,keyasint,omitzero"`
	Post    []byte `cbor:"5,keyasint,omitzero"` // what the group is tied to, if anything
}

func (op *Notify) decide(tx *schema.Tx) error {
	n := engagement.Notification{Verb: op.Verb, Object: op.Object, Seq: tx.State.Seq, Time: tx.Now}
	_, err := adding(tx, op.Actor)
	if err == nil && len(op.Post) > 0 {
		n.Post, err = schema.Posts.Original(&tx.Reader, op.Post)
	}
	if err != nil {
		return err
	}
	user, actor := schema.Accounts.Ensure(tx, op.User), schema.Accounts.Ensure(tx, op.Actor)
	return op.changed(engagement.Notifications.Add(tx, user, actor, n), nil)
}

// Unnotify takes an actor out of a user's group. Its result is 1 or 0.
type Unnotify struct {
	outcome `op:"118"`
	User    []byte `cbor:"1,keyasint,omitzero"`
	Actor   []byte `cbor:"2,keyasint,omitzero"`
	Verb    []byte `cbor:"3,keyasint,omitzero"`
	Object  []byte `cbor:"4,keyasint,omitzero"`
}

func (op *Unnotify) decide(tx *schema.Tx) error {
	user, actor := schema.Accounts.Find(tx, op.User), schema.Accounts.Find(tx, op.Actor)
	return op.changed(user != nil && actor != nil && engagement.Notifications.Remove(tx, user, actor, op.Verb, op.Object), nil)
}

// MarkRead marks a group as read until it has a new actor. Its result is 1 or 0.
type MarkRead struct {
	outcome `op:"119"`
	User    []byte `cbor:"1,keyasint,omitzero"`
	Verb    []byte `cbor:"2,keyasint,omitzero"`
	Object  []byte `cbor:"3,keyasint,omitzero"`
}

func (op *MarkRead) decide(tx *schema.Tx) error {
	user := schema.Accounts.Find(tx, op.User)
	return op.changed(user != nil && engagement.Notifications.MarkRead(tx, user, op.Verb, op.Object), nil)
}

// See moves a user's seen mark up to a cursor or, without one, to now.
type See struct {
	outcome       `op:"116"`
	User          []byte `cbor:"1,keyasint,omitzero"`
	Cursor        []byte `cbor:"2,keyasint,omitzero"`
	Notifications bool   `cbor:"3,keyasint,omitzero"`
	List          []byte `cbor:"4,keyasint,omitzero"`
}

func (op *See) decide(tx *schema.Tx) error {
	if op.Notifications {
		return op.seeNotifications(tx)
	}
	var c cursor.Page
	if len(op.Cursor) == 0 {
		c.Gap = schema.Position{Time: tx.Tick(), Seq: tx.State.Seq}
	} else if err := c.Parse(op.Cursor); err != nil {
		return err
	}
	engagement.SeenMarks.RaiseTimeline(tx, schema.Accounts.Ensure(tx, op.User), op.List, c.Gap, c.Arrival.Seq)
	return nil
}

func (op *See) seeNotifications(tx *schema.Tx) error {
	below := tx.State.Seq
	if len(op.Cursor) > 0 {
		if err := cursor.Parse(op.Cursor, cursor.Groups, &below); err != nil {
			return err
		}
	}
	engagement.SeenMarks.RaiseNotifications(tx, schema.Accounts.Ensure(tx, op.User), below)
	return nil
}
