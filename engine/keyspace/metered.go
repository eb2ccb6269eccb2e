package keyspace

import "feedline/engine/kv"

const (
	// lookupSteps is what a meter is charged for a key, whether or not this node has it in memory.
	lookupSteps = 25
	// A read may decode all of a small value, and go through a long string by words.
	smallValueBytes, decodedPerStep, sweptPerStep = 16 << 10, 16, 256
)

// SpentBytesPerStep makes MaxBudgetBytes about a script's whole budget.
const SpentBytesPerStep = 10

// meteredTx is the commit as a script reads it.
type meteredTx struct {
	*Tx
	meter *kv.Meter
}

// MeteredView is View, with every read counted.
func (tx *Tx) MeteredView(meter *kv.Meter) Reader {
	view := tx.View()
	view.moment = meteredTx{tx, meter}
	return view
}

func (m meteredTx) lookup(db int, key []byte, touch bool) (Value, error) {
	if m.meter.Steps += lookupSteps; m.meter.Limit > 0 && m.meter.Steps > m.meter.Limit {
		return nil, kv.ErrOverBudget
	}
	value, err := m.Tx.lookup(db, key, touch)
	m.meter.Steps += min(len(value), smallValueBytes)/decodedPerStep + len(value)/sweptPerStep
	return value, err
}

func (m meteredTx) stored() kv.Reader { return m.meter.Reader(m.Tx.stored()) }
func (m meteredTx) direct() kv.Reader { return m.meter.Reader(m.Tx.direct()) }

// ApplyMetered is Apply, with the reads of rows and what it spends counted by a meter that has no limit.
func (tx *Tx) ApplyMetered(op Op, now int64, meter *kv.Meter) {
	spent := tx.spent
	tx.metered = meter.Batch(tx.batch)
	tx.batch, tx.meter = &tx.metered, meter
	tx.Apply(op, now)
	tx.meter = nil
	tx.batch = tx.totals.Places.Batch(tx.unplaced) // the operation may have swapped databases
	meter.Steps += int(tx.spent-spent) / SpentBytesPerStep
}

// RewriteWork is what an operation costs by the value that it copies.
func (tx *Tx) RewriteWork(op Op) int {
	name := op.Cost().Rewrites
	if name == nil {
		return 0
	}
	value, _ := tx.View().Inspect(name.DB, name.Key) // a failure is kept, and fails the commit
	return len(value) / rewrittenBytesPerWork
}

// Abort is Fail for a caller that is not an operation.
func (tx *Tx) Abort(err error) {
	tx.activate()
	tx.Fail(err)
}
