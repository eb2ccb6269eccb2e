package transport

import (
	"sync"

	"github.com/hashicorp/raft"
)

// resyncs is the members whose data must be replaced although their logs match. Raft has no call
// for that. But it sends a snapshot to one that says its log is empty, once entry 1 is gone.
type resyncs struct {
	lock sync.Mutex
	due  map[resync]bool // false once Raft has been told, after which it keeps trying for that term
}

type resync struct {
	id   raft.ServerID
	term uint64
}

// SendSnapshot has a member sent one, at most once in a term.
func (t *Transport) SendSnapshot(id raft.ServerID, term uint64) {
	t.resyncs.lock.Lock()
	defer t.resyncs.lock.Unlock()
	if _, asked := t.resyncs.due[resync{id, term}]; !asked {
		t.resyncs.due[resync{id, term}] = true
	}
}

func (rs *resyncs) isDue(r resync) bool {
	rs.lock.Lock()
	defer rs.lock.Unlock()
	return rs.due[r]
}

// answerAsEmpty stands in for the member. It is sent no entry meanwhile, so the snapshot is as new as its log.
func (t *Transport) answerAsEmpty(r resync, reply *raft.AppendEntriesResponse) error {
	if err := t.cutBefore(2); err != nil {
		return err
	}
	*reply = raft.AppendEntriesResponse{Term: r.term, NoRetryBackoff: true}
	t.resyncs.lock.Lock()
	defer t.resyncs.lock.Unlock()
	t.resyncs.due[r] = false
	return nil
}
