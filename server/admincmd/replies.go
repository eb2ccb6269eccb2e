package admincmd

import (
	"feedline/engine/refusal"
	"feedline/server"
	"feedline/server/command"
)

// replyCommands are about when a client is answered.
func (a *Admin) replyCommands() []command.Command {
	return command.Group("connection", command.NeedsClient, []command.Command{{
		Name: "CLIENT REPLY", Syntax: "<ON | OFF | SKIP>", Arity: 3, Flags: command.NoTransaction | command.KeepsCaching, Read: clientReply,
		Summary: "Turns replies on or off, or skips that of the next command.", Cost: "O(1)",
	}, {
		Name: "WAIT", Syntax: "numreplicas timeout", Arity: 3, Read: a.wait,
		Summary: "Counts the other nodes that have this connection's writes. Each write has waited for them already.", Cost: "O(nodes)",
	}})
}

func clientReply(c *command.Call, args [][]byte) error {
	switch conn := server.ConnOf(c); {
	case command.IsWord(args[2], "ON"):
		conn.Unmute()
		c.OK()
	case command.IsWord(args[2], "OFF"):
		conn.Mute()
	case command.IsWord(args[2], "SKIP"):
		conn.SkipReply()
	default:
		return command.ErrSyntax
	}
	return nil
}

func (a *Admin) wait(c *command.Call, args [][]byte) error {
	if _, err := command.ParseInteger(args[1]); err != nil {
		return err
	}
	if timeout, err := command.ParseInteger(args[2]); err != nil {
		return refusal.Error("ERR timeout is not an integer or out of range")
	} else if timeout < 0 {
		return refusal.Error("ERR timeout is negative")
	}
	var nodes int64
	if a.Cluster != nil {
		server.ConnOf(c).AwaitWrites() // which may find that a node lags
		for _, m := range a.Cluster.Members() {
			if m.Live && !m.Lagging && m.Name != a.Cluster.Name() {
				nodes++
			}
		}
	}
	c.Integer(nodes)
	return nil
}
