package write

import (
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/feed/schema/graph"
)

// Work is what an operation costs the writer, in the units of engine.MaxWork.
const (
	// OpWork is any operation at least.
	OpWork = 4
	// FeedWork is each feed that is followed, listed or sent a post.
	FeedWork = 2
	// PostWork is each post that is deleted or edited.
	PostWork = 10
	// EraseWork is an erasure.
	EraseWork = 20

	// sweptKeyWork is each key that an operation sweeps before its reply.
	sweptKeyWork = 3
)

// Work is what an operation costs by its arguments.
func Work(op Op) int {
	switch op := op.(type) {
	case *Publish:
		work := OpWork + FeedWork*(len(op.To)+len(op.Tagging.Mentions))
		if op.Notify {
			work += OpWork * (1 + len(op.Tagging.Mentions))
		}
		return work
	case *Retag:
		return PostWork + 2*FeedWork*(len(op.To)+len(op.Tagging.Mentions))
	case *View:
		return PostWork + len(op.IDs)
	case *Accept:
		return OpWork * len(op.Users)
	case *TakeDown, *Suspend, *SetPrivate:
		return sweptKeyWork * schema.InlineWork
	case *Follow:
		return max(OpWork, FeedWork*len(op.Feeds))
	case *Unfollow:
		return max(OpWork, FeedWork*len(op.Feeds))
	case *EditList:
		return max(OpWork, FeedWork*len(op.Feeds))
	case *Restore:
		return max(OpWork, FeedWork*(len(op.Record.Feeds)+len(op.Record.To)+len(op.Record.Mentions)+len(op.Record.Between)+len(op.Record.Lapsed))+len(op.Record.IDs))
	case *Delete:
		return PostWork * len(op.IDs)
	case *Edit:
		return PostWork
	case *Erase:
		return EraseWork
	}
	return OpWork
}

// StoredWork estimates what an operation costs by what it will find in the store, and stops
// counting past limit.
// A storage failure is left for the operation itself to meet.
func StoredWork(open func() *schema.Reader, op Op, limit int) (work int) {
	var ids [][]byte
	switch op := op.(type) {
	case *Erase:
		keys, feeds := graph.SweptInline(new(schema.Accounts.Named(open(), op.User)))
		return sweptKeyWork*keys + FeedWork*feeds
	case *Delete:
		ids = op.IDs
	case *Edit:
		ids = [][]byte{op.ID}
	case *Retag:
		ids = [][]byte{op.ID}
	default:
		return 0
	}
	r, engaged := open(), int64(0)
	for i := 0; i < len(ids) && work <= limit; i++ {
		if p, _ := schema.Posts.Find(r, ids[i]); p != nil {
			work += OpWork + FeedWork*len(p.To) + OpWork*len(p.Mentions)
			for _, k := range engagement.Counts.Get(r, p.Seq).Kinds {
				engaged += k.N
			}
		}
	}
	return work + sweptKeyWork*int(min(engaged, schema.InlineWork))
}
