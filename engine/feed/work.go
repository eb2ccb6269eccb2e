package feed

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
	// storedBytesPerWork charges for reading a large post.
	storedBytesPerWork = 8 << 10
)

// Work is what an operation costs by its arguments.
func Work(op Op) int {
	switch op := op.(type) {
	case *Publish:
		return OpWork + FeedWork*len(op.To)
	case *Follow:
		return max(OpWork, FeedWork*len(op.Feeds))
	case *Unfollow:
		return max(OpWork, FeedWork*len(op.Feeds))
	case *EditList:
		return max(OpWork, FeedWork*len(op.Feeds))
	case *Restore:
		return max(OpWork, FeedWork*(len(op.Record.Feeds)+len(op.Record.To)))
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
// counting past limit. An operation that only looks at a post is counted if looks is set.
// A storage failure is left for the operation itself to meet.
func (sv *Service) StoredWork(op Op, looks bool, limit int) (work int) {
	var ids [][]byte
	switch op := op.(type) {
	case *Erase:
		f := facts{reader: sv.store}
		a := f.storedAccount(f.storedID(op.User))
		swept := min(a.posts+a.followers+a.blocks+a.groups, inlineWork)
		return int(sweptKeyWork*swept + FeedWork*min(a.following, inlineWork+maxChunkIDs))
	case *Delete:
		ids = op.IDs
	case *Edit:
		ids = [][]byte{op.ID}
	default:
		if !looks {
			return 0
		}
		return sv.lookWork(op)
	}
	f, engaged := facts{reader: sv.store}, int64(0)
	for i := 0; i < len(ids) && work <= limit; i++ {
		if p := f.storedPostWithID(ids[i]); p != nil {
			work += OpWork + FeedWork*len(p.to) + len(p.body)/storedBytesPerWork
			for _, k := range f.storedCounts(p.seq).kinds {
				engaged += k.n
			}
		}
	}
	return work + sweptKeyWork*int(min(engaged, inlineWork))
}

// lookWork is the cost of reading the post that an operation names.
func (sv *Service) lookWork(op Op) int {
	var id []byte
	switch op := op.(type) {
	case *Publish:
		id = op.ReplyTo
	case *Repost:
		id = op.Post
	case *Unrepost:
		id = op.Post
	case *React:
		id = op.Post
	case *Unreact:
		id = op.Post
	case *Score:
		id = op.Post
	}
	if len(id) > 0 {
		if p := (&facts{reader: sv.store}).storedPostWithID(id); p != nil {
			return len(p.body) / storedBytesPerWork
		}
	}
	return 0
}

func (f *facts) storedPostWithID(id []byte) *post {
	if use, used := f.idUse(id); used && !use.deleted {
		return f.storedPost(use.seq)
	}
	return nil
}
