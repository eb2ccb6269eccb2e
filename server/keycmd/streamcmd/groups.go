package streamcmd

import (
	"feedline/engine/keyspace/streamtype"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

// subcommandKey is where XGROUP and XINFO have their key.
var subcommandKey = command.KeyRange{First: 2, Last: 2, Step: 1}

func streamGroupCommands() []command.Command {
	const cost = "O(log N)"
	return []command.Command{{
		Name: "XGROUP CREATE", Syntax: "key group <id | $> [MKSTREAM] [ENTRIESREAD count]", Arity: -5, Flags: command.Grows, Keys: subcommandKey, Write: groupPlacer(streamtype.CreateGroup),
		Summary: "Makes a consumer group that starts above an id.", Cost: cost,
	}, {
		Name: "XGROUP SETID", Syntax: "key group <id | $> [ENTRIESREAD count]", Arity: -5, Keys: subcommandKey, Write: groupPlacer(streamtype.MoveGroup),
		Summary: "Sets the id above which a group goes on.", Cost: cost,
	}, {
		Name: "XGROUP DESTROY", Syntax: "key group", Arity: 4, Keys: subcommandKey, Write: groupManager(streamtype.DestroyGroup),
		Summary: "Removes a group with its consumers and pending entries.", Cost: cost,
	}, {
		Name: "XGROUP CREATECONSUMER", Syntax: "key group consumer", Arity: 5, Flags: command.Grows, Keys: subcommandKey, Write: groupManager(streamtype.CreateConsumer),
		Summary: "Adds a consumer to a group.", Cost: cost,
	}, {
		Name: "XGROUP DELCONSUMER", Syntax: "key group consumer", Arity: 5, Keys: subcommandKey, Write: groupManager(streamtype.DeleteConsumer),
		Summary: "Removes a consumer, and replies with how many entries were pending for it.", Cost: "O(log N) for each pending entry",
	}}
}

func badSubcommand(args [][]byte, name string) error {
	return refusal.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", command.Excerpt(args[1]), name)
}

func groupPlacer(action streamtype.GroupAction) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (_ command.Write, err error) {
		op := &streamtype.ManageGroup{Name: keycall.KeyName(c, args[2]), Action: action, Group: streamtype.Group{Name: args[3], Read: streamtype.Unknown}}
		creates := action == streamtype.CreateGroup
		for rest := args[5:]; len(rest) > 0 && err == nil; rest = rest[1:] {
			switch {
			case creates && command.IsWord(rest[0], "MKSTREAM"):
				op.MakeStream = true
			case len(rest) > 1 && command.IsWord(rest[0], "ENTRIESREAD"):
				if op.Group.Read, err = command.ParseInteger(rest[1]); op.Group.Read < streamtype.Unknown {
					err = refusal.Error("ERR value for ENTRIESREAD must be positive or -1")
				}
				rest = rest[1:]
			default:
				err = badSubcommand(args, "XGROUP")
			}
		}
		switch op.AtEnd = string(args[4]) == "$"; {
		case err != nil, op.AtEnd:
		case creates:
			op.Group.LastID, err = streamtype.ParseID(args[4], 0)
		default:
			op.Group.LastID, err = parseLooseID(args[4], 0)
		}
		if err != nil {
			return command.Write{}, err
		}
		return manageGroup(c, op, keycall.ResultAsOK)
	}
}

func groupManager(action streamtype.GroupAction) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		op := &streamtype.ManageGroup{Name: keycall.KeyName(c, args[2]), Action: action, Group: streamtype.Group{Name: args[3]}}
		if len(args) > 4 {
			op.Consumer = args[4]
		}
		return manageGroup(c, op, keycall.ResultAsCount)
	}
}

func manageGroup(c *command.Call, op *streamtype.ManageGroup, reply command.Replier) (command.Write, error) {
	if c.Command.Has(command.Grows) {
		return keycall.GrowingWrite(c, op, &op.Quota, reply)
	}
	return keycall.Write(c, op, reply)
}
