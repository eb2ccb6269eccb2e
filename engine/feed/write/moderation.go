package write

import (
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/schema/posting"
	"feedline/engine/refusal"
)

// SetPrivate keeps a feed's public posts to its followers, or ends that. Its result is 1 if it changed.
type SetPrivate struct {
	outcome `op:"126"`
	Feed    []byte `cbor:"1,keyasint,omitzero"`
	On      bool   `cbor:"2,keyasint,omitzero"`
}

func (op *SetPrivate) decide(tx *schema.Tx) error {
	return op.changed(setMark(tx, op.Feed, schema.MarkPrivate, op.On), nil)
}

// Suspend hides a user and all that they have made, or brings it back. Its result is 1 or 0.
type Suspend struct {
	outcome `op:"127"`
	User    []byte `cbor:"1,keyasint,omitzero"`
	On      bool   `cbor:"2,keyasint,omitzero"`
}

func (op *Suspend) decide(tx *schema.Tx) error {
	return op.changed(setMark(tx, op.User, schema.MarkSuspended, op.On), nil)
}

func setMark(tx *schema.Tx, name []byte, mark schema.Mark, on bool) bool {
	return (on || schema.Accounts.Find(tx, name) != nil) && posting.SetMark(tx, schema.Accounts.Ensure(tx, name), mark, on)
}

// TakeDown hides a post from everyone, or brings it back. Its result is 1 or 0.
type TakeDown struct {
	outcome `op:"128"`
	ID      []byte `cbor:"1,keyasint,omitzero"`
	On      bool   `cbor:"2,keyasint,omitzero"`
}

func (op *TakeDown) decide(tx *schema.Tx) error {
	p, _ := schema.Posts.Find(&tx.Reader, op.ID)
	return op.changed(p != nil && posting.TakeDown(tx, p, op.On), nil)
}

// Accept turns users' requests to follow a feed into follows. Its result is how many.
type Accept struct {
	outcome `op:"129"`
	Feed    []byte   `cbor:"1,keyasint,omitzero"`
	Users   [][]byte `cbor:"2,keyasint,omitzero"`
}

func (op *Accept) decide(tx *schema.Tx) error {
	feed, err := adding(tx, op.Feed)
	if err != nil || feed.account == nil {
		return err
	}
	var accepted []*schema.Draft
	ids, _ := schema.Accounts.FindAll(tx, op.Users)
	for _, id := range ids {
		if user := schema.Accounts.Draft(tx, id); graph.Requests.Has(&tx.Reader, &user.Account, &feed.account.Account) {
			if accepted = append(accepted, user); user.Following >= schema.MaxSetSize {
				return refusal.Errorf("ERR %q follows %d feeds, which is the limit", user.Name, schema.MaxSetSize)
			}
		}
	}
	for _, user := range accepted {
		added, _ := graph.Follows.Add(tx, user, []uint32{feed.ID}, func(uint32) uint64 { return tx.State.Seq }) // a block would have ended the request
		op.result.N += added
	}
	return nil
}

// Filter hides from a user the posts with a word or a label, or those of a thread, or ends that. Its result is 1 if anything changed.
type Filter struct {
	outcome `op:"130"`
	User    []byte `cbor:"1,keyasint,omitzero"`
	Kind    int64  `cbor:"2,keyasint,omitzero"` // a graph.KeywordKind
	Value   []byte `cbor:"3,keyasint,omitzero"`
	ForMs   int64  `cbor:"4,keyasint,omitzero"` // 0 is for good
	On      bool   `cbor:"5,keyasint,omitzero"`
}

func (op *Filter) decide(tx *schema.Tx) error {
	user, k := actorOf(tx, op.User), graph.Keyword{Kind: graph.KeywordKind(op.Kind), Value: op.Value, Until: until(tx, op.ForMs)}
	if k.Kind == graph.ByThread {
		p, err := user.original(tx, op.Value)
		if err != nil && op.On {
			return schema.ErrNoPost(op.Value)
		} else if p != nil {
			k.Value = p.Thread(p.ID)
		}
	}
	if !op.On {
		return op.changed(user.account != nil && graph.Keywords.Remove(tx, user.account, k), nil)
	}
	return op.changed(graph.Keywords.Put(tx, schema.Accounts.Ensure(tx, op.User), k))
}

func until(tx *schema.Tx, forMs int64) graph.Until {
	if forMs == 0 {
		return graph.UntilOf(0)
	}
	return graph.UntilOf(tx.Now + forMs)
}
