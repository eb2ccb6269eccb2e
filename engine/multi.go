package engine

import "feedline/engine/keyspace"

// Multi is a transaction: operations that apply together, in one commit, unless a watched key has changed.
type Multi struct {
	Watches []keyspace.Watch `cbor:"1,keyasint,omitzero"`
	Ops     []Op             `cbor:"-"` // none is itself a Multi

	reads   *Reads // nil except on the node that took it
	aborted bool
}

func (m *Multi) apply(tx Tx, now int64) {
	if m.aborted = !tx.Cache.Unchanged(m.Watches, now); m.aborted {
		return
	}
	m.reads.rewind()
	m.reads.reach(0, tx)
	returned, scripts := 0, new(ScriptUsage) // its scripts share one budget
	for i, op := range m.Ops {
		if op.Cache != nil {
			op.Cache.SetReturned(returned)
		}
		if op.Script != nil {
			op.Script.apply(tx, now, scripts)
		} else if tx.apply(op, now); op.Cache != nil {
			result, _ := op.Cache.Result()
			returned += len(result.Text)
		}
		if tx.engine.undoing {
			return
		}
		m.reads.reach(i+1, tx)
	}
}

// Transact runs a transaction and its reads, and reports false if a watched key had changed.
// If there are writes, commit must submit the operation that it is given and wait until that is applied.
func (e *Engine) Transact(m *Multi, reads *Reads, commit func(Op) error) (ran bool, err error) {
	if len(reads.List) > 0 || len(m.Watches) > 0 {
		if err := e.BeginRead(); err != nil {
			return false, err
		}
	}
	reads.prepare(e)
	if len(m.Ops) == 0 {
		return reads.runAlone(m.Watches)
	}
	m.reads = reads
	err = commit(Op{Multi: m})
	ran = err == nil && !m.aborted
	reads.finish(ran)
	return ran, err
}

// MakeRoom holds a writer back until cache keys are within their limit, or none
// is left to expire or evict. Background work alone could be outrun.
func (e *Engine) MakeRoom() error {
	if !e.Cache.Full() {
		return nil
	}
	e.evicting.Lock()
	defer e.evicting.Unlock()
	for e.Cache.Full() {
		op := e.Cache.NextRemoval(e.Now())
		if op == nil {
			break
		}
		if err := e.Submit(Op{Cache: op}).Applied(); err != nil {
			return err
		}
	}
	return nil
}
