package cache

// Op is a write to cache keys. Its exported fields are its whole input.
type Op interface {
	// Result is what the operation gave, or its refusal, once it is applied.
	Result() (Result, error)
	// Withhold lets go of the result, and has Result return reason in its place.
	Withhold(reason error)
	// SetOrigin names the client that asked, for this node's observer.
	SetOrigin(client int64)

	// decide returns a refusal only before it has changed anything.
	decide(tx *Tx) error
	local() *outcome
}

// Ops returns one new value of every operation. The index is its code in a replicated log, so new ones go last.
func Ops() []Op {
	return []Op{
		&Set{}, &SetMany{}, &Splice{}, &GetAndExpire{}, &Add{}, &AddFloat{},
		&SetFields{}, &DeleteFields{},
		&Delete{}, &Rename{}, &Flush{}, &Expire{}, &Persist{}, &Reap{}, &Evict{},
	}
}

// Name is a key and its database.
type Name struct {
	DB  int
	Key []byte
}

// Result is what an operation gave. Each says which parts it sets.
type Result struct {
	Count int64
	Text  []byte // nil for a missing value
}

// outcome is the part of an operation that stays on its node.
type outcome struct {
	result  Result
	refusal error
	origin  int64
}

func (o *outcome) Result() (Result, error) { return o.result, o.refusal }
func (o *outcome) Withhold(reason error)   { o.result, o.refusal = Result{}, reason }
func (o *outcome) SetOrigin(client int64)  { o.origin = client }
func (o *outcome) local() *outcome         { return o }
