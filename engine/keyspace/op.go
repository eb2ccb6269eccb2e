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

	Cost() Cost

	// Decide sets tx.Result. It returns a refusal only before it has changed anything.
	// It may be called again if the commit is dropped, so it leaves its input as it is.
	Decide(tx *Tx) error
	local() *Outcome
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

// Outcome is the part of an operation that stays on its node, and gives it the usual
// answers to Op's methods. It is embedded under a private alias, which keeps it out of the log.
type Outcome struct {
	result   Result
	refusal  error
	origin   int64
	returned int
}

type outcome = Outcome

// Result implements Op.
func (o *Outcome) Result() (Result, error) {
	if o.result.withheld {
		return Result{}, errResultsTooLarge
	}
	return o.result, o.refusal
}

// SetReturned implements Op.
func (o *Outcome) SetReturned(bytes int) { o.returned = bytes }

// SetOrigin implements Op.
func (o *Outcome) SetOrigin(client int64) { o.origin = client }

// Cost is that of writing one key.
func (*Outcome) Cost() Cost { return Cost{Work: 1} }

func (o *Outcome) local() *Outcome { return o }

// MayReturn withholds the result if a text of this size would pass the limit.
func (tx *Tx) MayReturn(size int) bool {
	tx.Result.withheld = tx.returned+size > maxResultBytes
	return !tx.Result.withheld
}
