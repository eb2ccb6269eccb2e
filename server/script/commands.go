// Package script has EVAL and SCRIPT, and the redis table through which Lua reaches the other commands.
//
// A script is one operation. Every node runs it inside the commit, with the proposal's time
// and seed, so it is atomic, needs no retries on a hot key, and may touch keys that it has
// not declared. Its commands go through the ordinary handlers, on a call with no connection.
package script

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"slices"
	"strings"

	"feedline/engine"
	"feedline/engine/keyspace"
	"feedline/engine/refusal"
	"feedline/server/command"
)

const digestBytes = 2 * sha1.Size

// Commands returns the package's commands.
func (r *Runner) Commands() []command.Command {
	const operands, cost = " numkeys [key ...] [arg ...]", "That of the script, within its budget"
	return command.Group("scripting", command.Scripts, []command.Command{{
		Name: "EVAL", Syntax: "script" + operands, Arity: -3, Write: r.evaluator(r.byText),
		Summary: "Runs a Lua script as one commit.", Cost: cost,
	}, {
		Name: "EVALSHA", Syntax: "sha1" + operands, Arity: -3, Write: r.evaluator(byDigest),
		Summary: "Runs a stored script.", Cost: cost,
	}, {
		Name: "EVAL_RO", Syntax: "script" + operands, Arity: -3, Flags: command.ReadsKeys, Write: r.evaluator(r.byText),
		Summary: "Runs a Lua script that may not write.", Cost: cost,
	}, {
		Name: "EVALSHA_RO", Syntax: "sha1" + operands, Arity: -3, Flags: command.ReadsKeys, Write: r.evaluator(byDigest),
		Summary: "Runs a stored script that may not write.", Cost: cost,
	}, {
		Name: "SCRIPT LOAD", Syntax: "script", Arity: 3, Write: r.load,
		Summary: "Stores a script on every node, and replies with its SHA-1.", Cost: "O(bytes)",
	}, {
		Name: "SCRIPT EXISTS", Syntax: "sha1 [sha1 ...]", Arity: -3, Read: exists,
		Summary: "Replies 1 or 0 for each script.", Cost: "O(scripts)",
	}, {
		Name: "SCRIPT FLUSH", Syntax: "[ASYNC | SYNC]", Arity: -2, Write: flush,
		Summary: "Drops every stored script.", Cost: "O(1)",
	}, {
		Name: "SCRIPT KILL", Arity: 2, Read: kill,
		Summary: "Replies NOTBUSY, since a script's budget stops it first.", Cost: "O(1)",
	}})
}

func digest(source []byte) string {
	sum := sha1.Sum(source)
	return hex.EncodeToString(sum[:])
}

// byText compiles on the client's goroutine, so that a script that is wrong never reaches the log.
func (r *Runner) byText(s *engine.Script, text []byte) error {
	s.SHA, s.Source = digest(text), new(string(text))
	_, err := r.programs.get(s.SHA, *s.Source)
	return err
}

func byDigest(s *engine.Script, sha []byte) error {
	if len(sha) != digestBytes {
		return engine.ErrNoScript
	}
	s.SHA = strings.ToLower(string(sha))
	return nil
}

func (r *Runner) evaluator(identify func(*engine.Script, []byte) error) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (w command.Write, err error) {
		keys, err := command.ParseInteger(args[2])
		switch {
		case err != nil:
			return w, err
		case keys > int64(len(args)-3):
			return w, refusal.Error("ERR Number of keys can't be greater than number of args")
		case keys < 0:
			return w, refusal.Error("ERR Number of keys can't be negative")
		}
		operands := slices.Clone(args[3:])
		s := &engine.Script{
			Keys: operands[:keys], Args: operands[keys:], Seed: c.Seed(),
			DB: c.DB, RESP3: c.RESP3, ReadOnly: c.Command.Has(command.ReadsKeys),
		}
		if c.User != nil {
			s.Rules = c.User.Restrictions()
		}
		if err = identify(s, args[1]); err == nil && !s.ReadOnly {
			s.Quota, err = c.MakeRoom()
		}
		if c.Client != nil {
			c.Client.TrackRead(c.Command, args)
		}
		work, replyBytes := r.programs.expected(s.SHA)
		*s.Local() = engine.ScriptOutcome{Client: c.ID, ExpectedWork: work}
		return command.Write{Op: engine.Op{Script: s}, Reply: answer, ReplyBytes: replyBytes}, err
	}
}

func answer(c *command.Call, op engine.Op) error {
	outcome := op.Script.Local()
	for start := len(c.Out); len(outcome.Afterwards) > 0 && c.Client != nil; outcome.Afterwards = outcome.Afterwards[1:] {
		cmd, err := c.Table.Resolve(outcome.Afterwards[0])
		if err == nil {
			err = c.Read(cmd, outcome.Afterwards[0])
		}
		if c.Out = c.Out[:start]; err != nil { // the script has been applied, and its reply must say so
			c.Logger.Warn().Err(err).Msg("a script's message was not published")
		}
	}
	c.Out = append(c.Out, outcome.Reply...)
	return outcome.Err
}

func (r *Runner) load(_ *command.Call, args [][]byte) (command.Write, error) {
	s := &engine.Script{Action: engine.LoadScript}
	return command.Write{Op: engine.Op{Script: s}, Reply: func(c *command.Call, _ engine.Op) error {
		c.BulkString(s.SHA)
		return s.Local().Err
	}}, r.byText(s, args[2])
}

func flush(_ *command.Call, args [][]byte) (command.Write, error) {
	if len(args) > 3 || len(args) == 3 && !command.IsWord(args[2], "SYNC") && !command.IsWord(args[2], "ASYNC") {
		return command.Write{}, refusal.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	s := &engine.Script{Action: engine.FlushScripts}
	s.Local().ExpectedWork = keyspace.FlushWork
	return command.Write{Op: engine.Op{Script: s}, Reply: func(c *command.Call, _ engine.Op) error {
		c.OK()
		return nil
	}}, nil
}

func exists(c *command.Call, args [][]byte) error {
	err := c.Engine.BeginRead()
	c.Array(len(args) - 2)
	for i := 2; i < len(args) && err == nil; i++ {
		var found bool
		found, err = c.Engine.HasScript(string(bytes.ToLower(command.Excerpt(args[i]))))
		c.Boolean(found)
	}
	return err
}

func kill(*command.Call, [][]byte) error {
	return refusal.Error("NOTBUSY No scripts in execution right now.")
}
