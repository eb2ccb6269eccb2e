package kv

import "errors"

// ErrOverBudget ends the reads of a Meter that has passed its limit.
var ErrOverBudget = errors.New("the read has passed its budget")

// What reads cost, in steps of 20 to 40 ns.
const (
	seekSteps    = 100
	moveSteps    = 10
	bytesPerStep = 32
)

// Meter counts the cost of reads by what they ask for and find, so every node counts alike.
type Meter struct {
	Steps int
	// Limit, if it is not 0, is the steps past which reads fail.
	Limit int
	// Failure is the first error of the store itself.
	Failure error
}

func (m *Meter) spend(steps int) bool {
	m.Steps += steps
	return !m.over()
}

func (m *Meter) over() bool { return m.Limit > 0 && m.Steps > m.Limit }

func (m *Meter) check(err error) error {
	if m.Failure == nil {
		m.Failure = err
	}
	if err == nil && m.over() {
		return ErrOverBudget
	}
	return err
}

// Reader returns r, metered.
func (m *Meter) Reader(r Reader) Reader { return meteredReader{r, m} }

// Batch returns b with its reads metered.
func (m *Meter) Batch(b Batch) MeteredBatch { return MeteredBatch{b, meteredReader{b, m}} }

type meteredReader struct {
	Reader
	meter *Meter
}

func (r meteredReader) Get(key, dst []byte) ([]byte, bool, error) {
	if !r.meter.spend(seekSteps) {
		return nil, false, ErrOverBudget
	}
	value, found, err := r.Reader.Get(key, dst)
	if found {
		r.meter.spend((len(value) - len(dst)) / bytesPerStep)
	}
	return value, found, r.meter.check(err)
}

func (r meteredReader) Scan(lower, upper []byte) (Iterator, error) {
	it, err := r.Reader.Scan(lower, upper)
	if err != nil {
		return nil, r.meter.check(err)
	}
	return meteredIterator{it, r.meter}, nil
}

// MeteredBatch is a Batch whose reads a Meter counts.
type MeteredBatch struct {
	Batch
	reads meteredReader
}

// Get implements Reader.
func (b MeteredBatch) Get(key, dst []byte) ([]byte, bool, error) { return b.reads.Get(key, dst) }

// Scan implements Reader.
func (b MeteredBatch) Scan(lower, upper []byte) (Iterator, error) { return b.reads.Scan(lower, upper) }

type meteredIterator struct {
	Iterator
	meter *Meter
}

func (i meteredIterator) First() bool { return i.meter.spend(seekSteps) && i.Iterator.First() }
func (i meteredIterator) Last() bool  { return i.meter.spend(seekSteps) && i.Iterator.Last() }
func (i meteredIterator) Next() bool  { return i.meter.spend(moveSteps) && i.Iterator.Next() }
func (i meteredIterator) Prev() bool  { return i.meter.spend(moveSteps) && i.Iterator.Prev() }

func (i meteredIterator) SeekGE(key []byte) bool {
	return i.meter.spend(seekSteps) && i.Iterator.SeekGE(key)
}

func (i meteredIterator) SeekLT(key []byte) bool {
	return i.meter.spend(seekSteps) && i.Iterator.SeekLT(key)
}

func (i meteredIterator) ValueAndErr() ([]byte, error) {
	value, err := i.Iterator.ValueAndErr()
	i.meter.spend(len(value) / bytesPerStep)
	return value, i.meter.check(err)
}

func (i meteredIterator) Error() error { return i.meter.check(i.Iterator.Error()) }
func (i meteredIterator) Close() error { return i.meter.check(i.Iterator.Close()) }
