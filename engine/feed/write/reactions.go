package write

import (
	"bytes"
	"cmp"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
)

// React gives a post a user's reaction of a kind. Its result is 1 or 0.
type React struct {
	outcome `op:"113"`
	User    []byte `cbor:"1,keyasint,omitzero"`
	Post    []byte `cbor:"2,keyasint,omitzero"`
	Kind    []byte `cbor:"3,keyasint,omitzero"`
	Private bool   `cbor:"4,keyasint,omitzero" since:"2"`
	Notify  bool   `cbor:"5,keyasint,omitzero" since:"2"`
}

func (op *React) decide(tx *schema.Tx) error {
	giver, err := adding(tx, op.User)
	if err = cmp.Or(err, engagement.Kinds.Check(op.Kind)); err != nil {
		return err
	} else if bytes.Equal(op.Kind, engagement.KindQuotes) && !tx.Released {
		return engagement.ErrReserved(op.Kind)
	}
	p := &tx.Subject
	if err := schema.Posts.Subject(&tx.Reader, op.Post, p); err != nil {
		return err
	} else if err := giver.check(tx, p, op.Post); err != nil {
		return err
	}
	user := giver.account
	if user == nil {
		if user, err = engagement.Reactions.Giver(tx, op.User, p, op.Kind); err != nil {
			return err
		}
	}
	added, err := engagement.Reactions.Add(tx, user, engagement.Reaction{Post: p, Kind: op.Kind, Private: op.Private, Seq: tx.State.Seq})
	if added && op.Notify && !op.Private && user.ID != p.Author {
		n := engagement.Notification{Verb: op.Kind, Object: p.ID, Post: p, Seq: tx.State.Seq, Time: tx.Now}
		engagement.Notifications.Add(tx, schema.Accounts.Draft(tx, p.Author), user, n)
	}
	return op.changed(added, err)
}

// Unreact takes a reaction back. Its result is 1 or 0.
type Unreact struct {
	outcome `op:"114"`
	User    []byte `cbor:"1,keyasint,omitzero"`
	Post    []byte `cbor:"2,keyasint,omitzero"`
	Kind    []byte `cbor:"3,keyasint,omitzero"`
}

func (op *Unreact) decide(tx *schema.Tx) error {
	if err := engagement.Kinds.Check(op.Kind); err != nil {
		return err
	}
	p, missing := schema.Posts.Original(&tx.Reader, op.Post)
	user := schema.Accounts.Find(tx, op.User)
	return op.changed(missing == nil && user != nil && engagement.Reactions.Remove(tx, user.Incarnation, p.Seq, op.Kind), nil)
}

// Score sets the app's engagement prediction for a post, which is above 0.
type Score struct {
	outcome    `op:"115"`
	Post       []byte  `cbor:"1,keyasint,omitzero"`
	Prediction float64 `cbor:"2,keyasint"`
}

func (op *Score) decide(tx *schema.Tx) error {
	p, err := schema.Posts.Original(&tx.Reader, op.Post)
	if err == nil {
		engagement.Counts.Change(tx, p.Seq, func(c *schema.PostCounts) { c.Prediction = op.Prediction })
	}
	return err
}
