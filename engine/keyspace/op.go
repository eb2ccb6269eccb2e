package keyspace

import "feedline/engine/refusal"

// maxResultBytes bounds the texts that a transaction's writes return, which are held until it is over.
const maxResultBytes = MaxStringBytes

var errResultsTooLarge = refusal.Errorf("ERR the command ran, but the writes of a transaction may return at most %d bytes", maxResultBytes)

// Op is a write to cache keys. Its exported fields are its whole input.
type Op interface {
	// Result is what the operation gave, or its refusal, once it is applied.
	Result() (Result, error)
	// SetReturned says how many bytes of text the earlier writes of its transaction
	// have returned. That can withhold the result, but never changes what is written.
	SetReturned(bytes int)
	// SetOrigin names the client that asked, for this node's observer.
	SetOrigin(client int64)

	// decide returns a refusal only before it has changed anything.
	decide(tx *Tx) error
	local() *outcome
}

// Ops returns one new value of every operation. Their tags give their codes in
// the log, from 1000 to 1999, and number their fields: see package oplog.
func Ops() []Op {
	return []Op{
		&Set{}, &SetMany{}, &Splice{}, &GetAndExpire{}, &Add{}, &AddFloat{},
		&SetFields{}, &DeleteFields{},
		&Delete{}, &Rename{}, &Flush{}, &Expire{}, &Persist{}, &Reap{}, &Evict{},
	}
}

// Name is a key and its database.
type Name struct {
	DB  int    `cbor:"1,keyasint,omitzero"`
	Key []byte `cbor:"2,keyasint,omitzero"`
}

// Result is what an operation gave. Each says which parts it sets.
type Result struct {
	Count int64
	Text  []byte // nil for a missing value

	withheld bool
}

// outcome is the part of an operation that stays on its node.
type outcome struct {
	result   Result
	refusal  error
	origin   int64
	returned int
}

func (o *outcome) Result() (Result, error) {
	if o.result.withheld {
		return Result{}, errResultsTooLarge
	}
	return o.result, o.refusal
}

func (o *outcome) SetReturned(bytes int)  { o.returned = bytes }
func (o *outcome) SetOrigin(client int64) { o.origin = client }
func (o *outcome) local() *outcome        { return o }

// mayReturn withholds the result if a text of this size would pass the limit.
func (o *outcome) mayReturn(size int) bool {
	o.result.withheld = o.returned+size > maxResultBytes
	return !o.result.withheld
}

// returnString makes the entry's string the result's text. One that is withheld is not read.
func (o *outcome) returnString(tx *Tx, e *entry) error {
	t, err := tx.openText(e)
	if err == nil && o.mayReturn(t.Len()) {
		o.result.Text, err = tx.text(e, t.Len())
	}
	return err
}
