package engine

import (
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace"
	"feedline/engine/kv"
	"feedline/engine/refusal"
	"feedline/engine/scriptstore"
)

// ErrNoScript has Redis's wording, at which clients send the text.
const ErrNoScript = refusal.Error("NOSCRIPT No matching script. Please use EVAL.")

// ScriptAction is what a Script does.
type ScriptAction uint8

// The values are in the log.
const (
	RunScript ScriptAction = iota
	LoadScript
	FlushScripts
)

// Script is a write that every node works out for itself, from the same data, time and seed.
type Script struct {
	_      struct{}     `op:"1300"`
	Action ScriptAction `cbor:"1,keyasint,omitzero"`
	SHA    string       `cbor:"2,keyasint,omitzero"`
	Source *string      `cbor:"3,keyasint,omitzero"` // nil for a script that is stored
	Keys   [][]byte     `cbor:"4,keyasint,omitzero"`
	Args   [][]byte     `cbor:"5,keyasint,omitzero"`
	Seed   uint64       `cbor:"6,keyasint,omitzero"`
	// The rest is what the client and its node bring to it.
	DB       int            `cbor:"7,keyasint,omitzero"`
	RESP3    bool           `cbor:"8,keyasint,omitzero"`
	ReadOnly bool           `cbor:"9,keyasint,omitzero"`
	Quota    keyspace.Quota `cbor:"10,keyasint,omitzero"`
	Rules    string         `cbor:"11,keyasint,omitzero"` // the user's ACL rules, or "" for no restriction

	local ScriptOutcome
	wrote bool
	// undone is what it had spent when it was stopped, or nil if it has not been.
	undone *ScriptUsage
}

// ScriptOutcome is the part of a script that stays on its node.
type ScriptOutcome struct {
	Client int64
	// ExpectedWork only decides how the script shares the writer. Its budget is the interpreter's.
	ExpectedWork int

	// Work is what it took, which is the same on every node.
	Work  int
	Err   error
	Reply []byte
	// Afterwards is the requests, such as PUBLISH, that the client's node runs once the commit is made.
	Afterwards [][][]byte
}

// Local returns that part.
func (s *Script) Local() *ScriptOutcome { return &s.local }

// Interpreter runs a script inside a commit, and sets its outcome. Calls do not overlap.
type Interpreter func(s *Script, source string, tx ScriptTx)

// SetInterpreter must come before any proposal is applied.
func (e *Engine) SetInterpreter(run Interpreter) { e.interpret = run }

// HasScript reports whether a script is stored.
func (e *Engine) HasScript(sha string) (bool, error) { return scriptstore.Has(e.store, sha) }

// ScriptUsage is what a script has spent, with those before it in its transaction.
type ScriptUsage struct{ Steps, Bytes int }

// ScriptTx is the commit as a script sees it. Nothing that it shows depends on a node's memory.
type ScriptTx struct {
	Now   int64
	Usage *ScriptUsage

	script *Script
	tx     Tx
}

func (s *Script) apply(tx Tx, now int64, usage *ScriptUsage) {
	var source string
	var err error
	store, found := &tx.engine.scripts, true
	switch {
	case s.Action == FlushScripts:
		store.Flush(tx.batch)
	case s.Source != nil:
		source = *s.Source
		found, err = store.Add(tx.batch, s.SHA, source, s.Action == LoadScript)
	default:
		source, found, err = store.Source(tx.batch, s.SHA)
	}
	switch {
	case err != nil:
		tx.Cache.Abort(err)
	case !found && s.Source != nil:
		s.local.Err = scriptstore.ErrFull
	case !found:
		s.local.Err = ErrNoScript
	case s.undone != nil:
		*usage = *s.undone
	case s.Action == RunScript:
		s.local.Afterwards = nil // a later script may have had this one run again
		tx.engine.interpret(s, source, ScriptTx{Now: now, Usage: usage, script: s, tx: tx})
	}
}

// Undo takes back all that the script has done, and leaves its error and Usage. Redis never stops a script
// that has written, so libraries remove a job from one key before they add it to the next.
//
// A commit has no savepoints, which every write would pay for. It is dropped, and decided again without the script.
func (t ScriptTx) Undo() {
	t.script.local.Afterwards, t.script.undone = nil, new(*t.Usage)
	t.tx.engine.undoing = t.script.wrote
}

// Fail keeps a storage failure, which fails the whole commit: other nodes have not met it.
func (t ScriptTx) Fail(err error) { t.tx.Cache.Abort(err) }

// Buffer is keyspace.Tx.Buffer.
func (t ScriptTx) Buffer(size int) []byte { return t.tx.Cache.Buffer(size) }

// Cache reads cache keys.
func (t ScriptTx) Cache(meter *kv.Meter) keyspace.Reader { return t.tx.Cache.MeteredView(meter) }

// Feeds reads feeds, from stored data alone.
func (t ScriptTx) Feeds(meter *kv.Meter) timeline.Source {
	return t.tx.engine.Feeds.At(t.tx.Feeds.Flush(), meter.Reader(t.tx.batch))
}

// Work is what an operation will cost, by its arguments and the values that it will find.
func (t ScriptTx) Work(op Op) int {
	if op.Cache != nil {
		return op.work() + t.tx.Cache.RewriteWork(op.Cache)
	}
	return op.work() + write.StoredWork(func() *schema.Reader {
		r := &schema.Reader{State: t.tx.Feeds.Flush()}
		r.Reset(t.tx.batch)
		return r
	}, op.Feed, MaxWork)
}

// Apply decides an operation. The meter counts the rows that it reads, and cannot stop it.
func (t ScriptTx) Apply(op Op, meter *kv.Meter) {
	if t.script.wrote = true; op.Cache != nil {
		t.tx.Cache.ApplyMetered(op.Cache, t.Now, meter)
	} else {
		t.tx.apply(op, t.Now)
	}
}

// expectedWork is that of an operation's scripts.
func (op Op) expectedWork() (work int) {
	if op.Script != nil {
		return op.Script.local.ExpectedWork
	}
	if op.Multi != nil {
		for _, op := range op.Multi.Ops {
			work += op.expectedWork()
		}
	}
	return work
}
