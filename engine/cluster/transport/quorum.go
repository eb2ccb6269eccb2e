package transport

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"feedline/engine/wait"
)

// Quorum tells since when a leader is known to have been followed. Raft's
// VerifyLeader cannot: it counts replicas, and replies to requests sent long
// before, such as those that a paused process finds waiting.
type Quorum struct {
	changed wait.Cond

	lock     sync.Mutex
	answered map[raft.ServerID]answer // the latest of each member
}

// answer is a request that a member has answered without knowing of a later term.
type answer struct {
	term uint64
	sent time.Time
}

func (q *Quorum) note(id raft.ServerID, r answer) {
	defer q.changed.Broadcast()
	q.lock.Lock()
	defer q.lock.Unlock()
	if q.answered == nil {
		q.answered = map[raft.ServerID]answer{}
	}
	if last := q.answered[id]; r.term > last.term || r.term == last.term && r.sent.After(last.sent) {
		q.answered[id] = r
	}
}

// Await waits until a majority of voters has answered requests of this term that
// were sent after a time. No later leader can have been elected before that time.
func (q *Quorum) Await(ctx context.Context, leader raft.ServerID, servers []raft.Server, term uint64, since time.Time) bool {
	return q.changed.Await(ctx, func() bool {
		q.lock.Lock()
		defer q.lock.Unlock()
		return IsMajority(servers, func(id raft.ServerID) bool {
			return id == leader || q.answered[id].term == term && q.answered[id].sent.After(since)
		})
	})
}

// IsMajority reports whether more than half of the voters count.
func IsMajority(servers []raft.Server, counts func(raft.ServerID) bool) bool {
	voters, counted := 0, 0
	for _, server := range servers {
		if server.Suffrage == raft.Voter {
			if voters++; counts(server.ID) {
				counted++
			}
		}
	}
	return counted > voters/2
}
