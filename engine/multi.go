package engine

import "feedline/engine/cache"

// Multi is a transaction: operations that apply together, in one commit, unless a watched key has changed.
type Multi struct {
	Watches []cache.Watch
	Ops     []Op // none is itself a Multi

	between func(applied int, tx Tx)
	aborted bool
}

// Interleave has between called, on this node only, before the first operation
// and after each. It runs inside the commit, so it may read but must not wait.
func (m *Multi) Interleave(between func(applied int, tx Tx)) { m.between = between }

// Aborted reports, once the transaction is applied, that a watched key had changed and nothing ran.
func (m *Multi) Aborted() bool { return m.aborted }

func (m *Multi) apply(tx Tx, now int64) {
	if m.aborted = !tx.Cache.Unchanged(m.Watches, now); m.aborted {
		return
	}
	m.interleave(0, tx)
	returned := 0
	for i, op := range m.Ops {
		if op.Cache != nil {
			op.Cache.SetReturned(returned)
		}
		if tx.apply(op, now); op.Cache != nil {
			result, _ := op.Cache.Result()
			returned += len(result.Text)
		}
		m.interleave(i+1, tx)
	}
}

func (m *Multi) interleave(applied int, tx Tx) {
	if m.between != nil {
		m.between(applied, tx)
	}
}

// Still calls read while no write is applied, for reads of feeds that must agree with each other. It must not wait.
func (e *Engine) Still(read func()) {
	e.writer.Lock()
	defer e.writer.Unlock()
	read()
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
		op := e.Cache.Chore(e.Now())
		if op == nil {
			break
		}
		if err := e.Submit(Op{Cache: op}).Applied(); err != nil {
			return err
		}
	}
	return nil
}
