package write

import (
	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/refusal"
)

// actor is the user whom a write is by. One who has no account yet sees what the public does.
type actor struct {
	graph.Sight
	account *schema.Draft
}

// noBlocks spares the may-see rule the blocks, which have an error of their own.
var noBlocks idset.Set

// adding returns the user of a write that adds something, which a suspension forbids.
func adding(tx *schema.Tx, name []byte) (actor, error) {
	a := actorOf(tx, name)
	return a, checkActive(tx, a.ID, name)
}

func actorOf(tx *schema.Tx, name []byte) actor {
	a := actor{graph.Sight{Blocked: &noBlocks}, schema.Accounts.Find(tx, name)}
	if a.account != nil {
		a.ID = a.account.ID
	}
	return a
}

func checkActive(tx *schema.Tx, id uint32, name []byte) error {
	if tx.State.Suspended().Has(id) {
		return refusal.Errorf("SUSPENDED %q is suspended", name)
	}
	return nil
}

// check refuses a post across a block, and one that the actor may not see as if it were not there.
func (a *actor) check(tx *schema.Tx, p *schema.Post, id []byte) error {
	if a.account != nil {
		if err := graph.Blocks.Check(tx, a.account, p.Author); err != nil {
			return err
		}
	}
	if !tx.Released && !a.MaySee(&tx.Reader, &p.Item, &p.Tags) {
		return schema.ErrNoPost(id)
	}
	return nil
}

// original returns the original of a post that the actor may see.
func (a *actor) original(tx *schema.Tx, id []byte) (*schema.Post, error) {
	p, err := schema.Posts.Original(&tx.Reader, id)
	if err != nil {
		return nil, err
	}
	return p, a.check(tx, p, id)
}

// checkShare refuses to repost or quote what the public may not see.
func (a *actor) checkShare(tx *schema.Tx, p *schema.Post, id []byte) error {
	if err := a.check(tx, p, id); err != nil {
		return err
	} else if p.Is(schema.IsOnly) {
		return refusal.Errorf("ERR post %q was published with ONLY, so it cannot be reposted or quoted", p.ID)
	} else if !new(graph.Sight).MaySee(&tx.Reader, &p.Item, &p.Tags) {
		return refusal.Errorf("ERR post %q is not public, so it cannot be reposted or quoted", p.ID)
	}
	return nil
}
