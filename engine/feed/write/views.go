package write

import (
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/feed/schema/graph"
)

// View notes that a user has viewed some posts or, for reposts, their originals. Its result is how many are new.
// A post that is gone, or that the user may not see, is passed over: one such must not cost a screen its other views.
type View struct {
	outcome `op:"131"`
	User    []byte   `cbor:"1,keyasint,omitzero"`
	IDs     [][]byte `cbor:"2,keyasint,omitzero"`
}

func (op *View) decide(tx *schema.Tx) error {
	viewer, err := adding(tx, op.User)
	if err != nil {
		return err
	}
	sight := graph.Sight{ID: viewer.ID}
	if a := viewer.account; a == nil || a.Blocks+a.Blockers == 0 {
		sight.Blocked = &noBlocks
	}
	if posts := op.subjects(&tx.Reader, &sight); len(posts) > 0 {
		op.result.N = engagement.Views.Add(tx, schema.Accounts.Ensure(tx, op.User), posts)
	}
	return nil
}

func (op *View) subjects(r *schema.Reader, sight *graph.Sight) []uint64 {
	posts, p := make([]uint64, 0, len(op.IDs)), new(schema.Post)
	for _, id := range op.IDs {
		if schema.Posts.Subject(r, id, p) != nil || !sight.MaySee(r, &p.Item, &p.Tags) {
			continue
		}
		if string(p.ID) != string(id) {
			if repost, _ := schema.Posts.Find(r, id); repost == nil || !sight.MaySee(r, &repost.Item, &repost.Tags) {
				continue
			}
		}
		posts = append(posts, p.Seq)
	}
	return posts
}

func (op *View) prefetch(r *schema.Reader) {
	user := schema.Accounts.Named(r, op.User)
	if posts := op.subjects(r, &graph.Sight{ID: user.ID, Blocked: &noBlocks}); len(posts) > 0 {
		engagement.Views.Prefetch(r, user.Incarnation, posts)
	}
}
