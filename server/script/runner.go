package script

import (
	"errors"

	"github.com/rs/zerolog"
	lua "github.com/yuin/gopher-lua"

	"feedline/engine"
	"feedline/engine/kv"
	"feedline/engine/refusal"
	"feedline/server/acl"
	"feedline/server/command"
	"feedline/server/resp"
	"feedline/server/script/codec"
	"feedline/server/script/sandbox"
)

const (
	// stepsPerWork makes a script's budget the same as that of any other write.
	stepsPerWork = sandbox.MaxSteps / engine.MaxWork
	// keptBytes is the most that a script may have allocated, for its memory to be held until the next.
	keptBytes = 256 << 10
	// usualReplyBytes is the most room that a reply starts with.
	usualReplyBytes = 512
)

// Runner is a node's interpreter. Apart from programs, it belongs to the goroutine that holds the commit.
type Runner struct {
	programs programs

	env     command.Env
	machine *sandbox.Machine
	rules   *acl.Rules // the latest restricted user's

	// The rest is the running script's.
	script   *engine.Script
	tx       engine.ScriptTx
	call     command.Call
	scripted command.Scripted
	meter    kv.Meter
	readOnly bool
	args     [][]byte // of its latest command
}

// NewRunner returns one that can run scripts after Start.
func NewRunner(e *engine.Engine, logger zerolog.Logger) *Runner {
	r := &Runner{env: command.Env{Engine: e, Logger: logger}, machine: sandbox.New()}
	r.env.SetWriteBytes(sandbox.MaxBytes) // the node's own limit may not be the others'
	codec.Open(r.machine)
	r.openRedis()
	return r
}

// Start gives scripts their commands. It must come before the log is applied.
func (r *Runner) Start(table *command.Table) {
	r.env.Table = table
	r.env.Engine.SetInterpreter(r.run)
}

func (r *Runner) run(s *engine.Script, source string, tx engine.ScriptTx) {
	outcome, m := s.Local(), r.machine
	p, err := r.programs.get(s.SHA, source)
	if err == nil && s.Rules != "" && (r.rules == nil || r.rules.Restrictions() != s.Rules) {
		r.rules, err = acl.ParseRestrictions(r.env.Table, s.Rules)
	}
	if outcome.Err = err; err != nil {
		return
	}
	m.Reset(sandbox.Budget(*tx.Usage), s.Seed)
	r.script, r.tx, r.readOnly = s, tx, s.ReadOnly || p.noWrites
	r.scripted = command.Scripted{Quota: s.Quota, Random: m.Random}
	r.scripted.Quota.Strict = s.Quota.Strict && !p.allowOOM
	r.call = command.Call{
		Writer: resp.Writer{Out: r.call.Out}, Env: &r.env, Cache: tx.Cache(&r.meter), Output: (*replyLimit)(r),
		Now: tx.Now, DB: s.DB, ID: outcome.Client, InTransaction: true, Script: &r.scripted,
	}
	err = m.Run(func(l *lua.LState) {
		m.SetGlobal("KEYS", r.list(s.Keys))
		m.SetGlobal("ARGV", r.list(s.Args))
		result := m.Call(l, p.Program)
		if text, failed := field(result, "err").(lua.LString); failed {
			outcome.Err = refusal.Error(errorText(text))
			return
		}
		w := resp.Writer{Out: make([]byte, 0, min(p.replyBytes.Load(), usualReplyBytes)), RESP3: s.RESP3}
		r.encode(&w, result, 0)
		outcome.Reply = w.Out
	})
	if err != nil {
		outcome.Err = describe(err, s.SHA)
	}
	outcome.Work = (m.Steps - tx.Usage.Steps) / stepsPerWork
	p.noteRun(outcome.Work, len(outcome.Reply))
	*tx.Usage = engine.ScriptUsage(m.Budget)
	if _, stopped := errors.AsType[sandbox.Stopped](err); stopped {
		tx.Undo()
	}
	if clear(r.args); m.Bytes > keptBytes { // the next script replaces them in any case
		m.SetGlobal("KEYS", lua.LFalse)
		m.SetGlobal("ARGV", lua.LFalse)
		r.args = nil
	}
	r.call.EmptyOut()
	r.script, r.tx = nil, engine.ScriptTx{}
}

func (r *Runner) list(items [][]byte) *lua.LTable {
	t := r.machine.NewTable(len(items), 0)
	for i, item := range items {
		r.machine.Allocate(len(item))
		t.RawSetInt(i+1, lua.LString(item))
	}
	return t
}

// maxErrorBytes bounds a script's error, which may end up in a log.
const maxErrorBytes = 64 << 10

func errorText(text lua.LString) string { return string(text[:min(len(text), maxErrorBytes)]) }

// describe words an error as Redis does.
func describe(err error, sha string) error {
	failure, raised := errors.AsType[*sandbox.Failure](err)
	if !raised {
		return refusal.Errorf("ERR %s; it changed nothing. script: %s", err, sha)
	}
	text := "ERR unknown error"
	switch value := failure.Value.(type) {
	case lua.LString:
		text = "ERR " + errorText(value)
	case lua.LNumber:
		text = "ERR " + sandbox.FormatNumber(float64(value), 14)
	case lua.LBool, *lua.LNilType:
		text = "ERR " + value.String()
	default:
		if message, ok := field(value, "err").(lua.LString); ok {
			text = errorText(message)
		}
	}
	return refusal.Errorf("%s script: %s, on @user_script:%d.", text, sha, failure.Line)
}
