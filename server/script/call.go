package script

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"feedline/engine/keyspace"
	"feedline/engine/kv"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/resp"
	"feedline/server/script/sandbox"
)

const (
	// commandSteps is what finding a command and handling its reply cost.
	commandSteps = 25
	// feedReadSteps is for starting a read of feeds with nothing in memory.
	feedReadSteps = 500
	// publishSteps bounds the messages that wait for the commit.
	publishSteps = stepsPerWork
)

const (
	errNoArguments = refusal.Error("ERR Please specify at least one argument for this redis lib call")
	errArgument    = refusal.Error("ERR Lua redis lib command arguments must be strings or integers")
	errUnknown     = refusal.Error("ERR Unknown Redis command called from script")
	errArity       = refusal.Error("ERR Wrong number of args calling Redis command from script")
	errNotAllowed  = refusal.Error("ERR This Redis command is not allowed from script")
	errReadOnly    = refusal.Error("ERR Write commands are not allowed from read-only scripts.")
)

// caller makes redis.call, which raises a command's error, or redis.pcall.
func (r *Runner) caller(raises bool) lua.LGFunction {
	return func(l *lua.LState) int {
		c := &r.call
		c.Out = c.Out[:0]
		cmd, args, err := r.request(l)
		if err == nil {
			err = cmp.Or(r.admit(cmd), r.permit(cmd, args))
		}
		if err == nil {
			err = r.execute(cmd, args)
		}
		if err != nil {
			c.Out = c.Out[:0]
			c.Fail(err)
		}
		r.machine.Allocate(len(c.Out))
		throws := raises && c.Out[0] == '-'
		if !throws && !sandbox.WantsResults(l) {
			return 0
		}
		reply, _ := r.decode(string(c.Out))
		if throws {
			return sandbox.Throw(l, reply)
		}
		return sandbox.Return(l, reply)
	}
}

// request copies the arguments into memory that lasts as long as the commit's cache keys, which keep pointing into them.
func (r *Runner) request(l *lua.LState) (*command.Command, [][]byte, error) {
	if l.GetTop() == 0 {
		return nil, nil, errNoArguments
	}
	r.machine.Spend(commandSteps + 2*l.GetTop())
	clear(r.args)
	r.args = r.args[:0]
	for i := range l.GetTop() {
		switch v := l.Get(i + 1).(type) {
		case lua.LString:
			r.machine.Allocate(storedCopies * len(v))
			r.args = append(r.args, append(r.tx.Buffer(len(v)+1), v...)) // so that an empty one is never nil
		case lua.LNumber:
			r.args = append(r.args, appendArgument(r.tx.Buffer(numberBytes), float64(v)))
		default:
			return nil, nil, errArgument
		}
	}
	args := slices.Clip(r.args)
	cmd, err := r.env.Table.Resolve(args)
	if cmd == nil {
		return nil, nil, errUnknown
	} else if err != nil {
		return nil, nil, errArity
	}
	if cmd.OfFeeds() || cmd.Publishes() { // their events and messages outlast that
		args = resp.CloneArgs(args)
	}
	return cmd, args, nil
}

// numberBytes is room for any number as an argument.
const numberBytes = 24

// storedCopies is how many times a commit holds an argument.
const storedCopies = 3

func (r *Runner) admit(cmd *command.Command) error {
	switch {
	case !cmd.RunsInScripts():
		return errNotAllowed
	case r.readOnly && (cmd.Write != nil || cmd.Publishes()):
		return errReadOnly
	}
	return nil
}

func (r *Runner) permit(cmd *command.Command, args [][]byte) error {
	if r.script.Rules == "" {
		return nil
	}
	denial, work := r.rules.CheckWithin(cmd, args, (sandbox.MaxSteps-r.machine.Steps+1)*keyspace.SpentBytesPerStep)
	if r.machine.Spend(work / keyspace.SpentBytesPerStep); denial != nil {
		return refusal.Errorf("ERR ACL failure in script: %s", denial.Brief())
	}
	return nil
}

func (r *Runner) execute(cmd *command.Command, args [][]byte) (err error) {
	c, m := &r.call, r.machine
	switch r.meter = (kv.Meter{}); {
	case cmd.Publishes():
		m.Spend(publishSteps)
		r.script.Local().Afterwards = append(r.script.Local().Afterwards, args)
		c.Integer(0) // each node has its own subscribers
	case cmd.Write != nil:
		err = r.write(cmd, args)
	default:
		if cmd.OfFeeds() {
			m.Spend(feedReadSteps)
			c.Feeds, c.Session = r.tx.Feeds(&r.meter), nil
		}
		r.meter.Limit = sandbox.MaxSteps - m.Steps + 1
		before := r.scripted.Spent()
		err = c.Read(cmd, args)
		r.meter.Steps += (r.scripted.Spent() - before) / keyspace.SpentBytesPerStep
	}
	if r.meter.Failure != nil {
		r.tx.Fail(r.meter.Failure)
	}
	m.Spend(r.meter.Steps)
	m.Allocate(c.Needs)
	if limit, passed := errors.AsType[refusal.TooLarge](err); passed {
		_, reason, _ := strings.Cut(limit.Error(), " ")
		sandbox.Stop(strings.TrimSuffix(reason, "; it changed nothing"))
	}
	return err
}

func (r *Runner) write(cmd *command.Command, args [][]byte) error {
	w, err := r.call.ParseWrite(cmd, args)
	if err != nil {
		return err
	}
	r.machine.Spend(stepsPerWork * r.tx.Work(w.Op))
	r.tx.Apply(w.Op, &r.meter)
	if err = r.call.ReplyTo(w); err == nil {
		r.scripted.Quota.Strict = false // a script that has written must not run out of room halfway
	}
	return err
}

// replyLimit is the call's Output. It ends a reply that would pass the budget, which then stops the script.
type replyLimit Runner

func (r *replyLimit) Overflow() bool { return r.Reserve(0) }

func (r *replyLimit) Reserve(bytes int) bool {
	// The reply is copied, and then takes at least as much again as Lua's values.
	if 4*(len(r.call.Out)+bytes) > sandbox.MaxBytes-r.machine.Bytes {
		r.call.Needs = sandbox.MaxBytes + 1
	}
	return r.call.Needs == 0
}
