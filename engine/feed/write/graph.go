package write

import (
	"slices"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
)

// Follow adds feeds to a user's sources, and asks those that are private. Its result is how many follows are new.
type Follow struct {
	outcome `op:"106"`
	User    []byte   `cbor:"1,keyasint,omitzero"`
	Feeds   [][]byte `cbor:"2,keyasint,omitzero"`
}

func (op *Follow) decide(tx *schema.Tx) (err error) {
	user := schema.Accounts.Ensure(tx, op.User)
	if err := checkActive(tx, user.ID, op.User); err != nil {
		return err
	}
	var asked []uint32
	feeds := slices.DeleteFunc(schema.Accounts.EnsureAll(tx, op.Feeds), func(feed uint32) bool {
		mustAsk := tx.State.Private().Has(feed) && feed != user.ID && !graph.Follows.Has(&tx.Reader, &user.Account, feed)
		if mustAsk {
			asked = append(asked, feed)
		}
		return mustAsk
	})
	if err := graph.Requests.Check(tx, user, asked); err != nil {
		return err
	}
	op.result.N, err = graph.Follows.Add(tx, user, feeds, func(uint32) uint64 { return graph.FollowSeq(tx) })
	for i := 0; i < len(asked) && err == nil; i++ {
		graph.Requests.Add(tx, user, schema.Accounts.Draft(tx, asked[i]), tx.State.Seq)
	}
	return err
}

// Unfollow removes feeds from a user's sources, and ends requests. Its result is how many were there.
type Unfollow struct {
	outcome `op:"107"`
	User    []byte   `cbor:"1,keyasint,omitzero"`
	Feeds   [][]byte `cbor:"2,keyasint,omitzero"`
}

func (op *Unfollow) decide(tx *schema.Tx) error {
	if user := schema.Accounts.Find(tx, op.User); user != nil {
		feeds, _ := schema.Accounts.FindAll(tx, op.Feeds)
		op.result.N = graph.Follows.Remove(tx, user, feeds) + graph.Requests.Remove(tx, user, feeds)
	}
	return nil
}

// EditList adds feeds to a user's list, or removes them. Its result is how many changed.
type EditList struct {
	outcome `op:"112"`
	User    []byte   `cbor:"1,keyasint,omitzero"`
	List    []byte   `cbor:"2,keyasint,omitzero"`
	Feeds   [][]byte `cbor:"3,keyasint,omitzero"`
	Add     bool     `cbor:"4,keyasint,omitzero"`
}

func (op *EditList) decide(tx *schema.Tx) (err error) {
	if op.Add {
		if _, err := adding(tx, op.User); err != nil {
			return err
		}
		op.result.N, err = graph.Lists.Edit(tx, schema.Accounts.Ensure(tx, op.User), op.List, schema.Accounts.EnsureAll(tx, op.Feeds), true)
	} else if user := schema.Accounts.Find(tx, op.User); user != nil {
		feeds, _ := schema.Accounts.FindAll(tx, op.Feeds)
		op.result.N, err = graph.Lists.Edit(tx, user, op.List, feeds, false)
	}
	return err
}

// Mute hides another's posts, or only their reposts, from a user. Its result is 1 if anything changed.
type Mute struct {
	outcome     `op:"108"`
	User        []byte `cbor:"1,keyasint,omitzero"`
	Other       []byte `cbor:"2,keyasint,omitzero"`
	RepostsOnly bool   `cbor:"3,keyasint,omitzero"`
	ForMs       int64  `cbor:"4,keyasint,omitzero"` // 0 is for good
}

func (op *Mute) decide(tx *schema.Tx) error {
	return op.changed(graph.Mutes.Put(tx, op.User, op.Other, op.RepostsOnly, until(tx, op.ForMs)))
}

// Unmute ends a mute. Its result is 1 or 0.
type Unmute struct {
	outcome `op:"109"`
	User    []byte `cbor:"1,keyasint,omitzero"`
	Other   []byte `cbor:"2,keyasint,omitzero"`
}

func (op *Unmute) decide(tx *schema.Tx) error {
	user, other := schema.Accounts.Find(tx, op.User), schema.Accounts.Find(tx, op.Other)
	return op.changed(user != nil && other != nil && graph.Mutes.Remove(tx, user, other), nil)
}

// Block hides two accounts from each other and removes their follows, requests and places in lists. Its result is 1 or 0.
type Block struct {
	outcome `op:"110"`
	User    []byte `cbor:"1,keyasint,omitzero"`
	Other   []byte `cbor:"2,keyasint,omitzero"`
}

func (op *Block) decide(tx *schema.Tx) error {
	added, err := graph.Blocks.Add(tx, op.User, op.Other)
	if added && !tx.Released {
		graph.Lists.Part(tx, schema.Accounts.Find(tx, op.User), schema.Accounts.Find(tx, op.Other))
	}
	return op.changed(added, err)
}

// Unblock ends a block. Its result is 1 or 0.
type Unblock struct {
	outcome `op:"111"`
	User    []byte `cbor:"1,keyasint,omitzero"`
	Other   []byte `cbor:"2,keyasint,omitzero"`
}

func (op *Unblock) decide(tx *schema.Tx) error {
	user, other := schema.Accounts.Find(tx, op.User), schema.Accounts.Find(tx, op.Other)
	return op.changed(user != nil && other != nil && graph.Blocks.Remove(tx, user, other), nil)
}
