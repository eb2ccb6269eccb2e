package server_test

import (
	"errors"
	"testing"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/server/command"
	"feedline/server/node"
	"feedline/server/nodetest"
)

// testCommands misbehave in ways that no real one does on demand.
var testCommands = command.Group("test", 0, []command.Command{
	{Name: "TEST WRITE", Arity: 3, Write: func(_ *command.Call, args [][]byte) (command.Write, error) {
		text := args[2]
		if len(text) == 0 {
			return command.Write{}, command.ErrSyntax
		}
		return command.Write{Op: engine.Op{Feed: &write.Boot{}}, Reply: func(c *command.Call, _ engine.Op) error { c.Bulk(text); return nil }}, nil
	}},
	{Name: "TEST READ", Arity: 2, Flags: command.ReadsData, Read: func(c *command.Call, _ [][]byte) error { c.OK(); return nil }},
	{Name: "TEST PANIC", Arity: 2, Read: func(c *command.Call, _ [][]byte) error { c.Array(2); panic("on purpose") }},
	{Name: "TEST KIBIBYTES", Syntax: "count [FAIL]", Arity: -3, Read: writeKibibytes},
})

func writeKibibytes(c *command.Call, args [][]byte) error {
	count, err := command.ParseInteger(args[2])
	if err != nil {
		return err
	}
	c.Array(int(count) + len(args[3:]))
	kibibyte := make([]byte, 1<<10)
	for ; count > 0 && c.Spill(); count-- {
		c.Bulk(kibibyte)
	}
	if len(args) > 3 {
		return errors.New("failed\r\n+on purpose")
	}
	return nil
}

// start runs a node that has testCommands.
func start(t *testing.T, options ...nodetest.Option) *nodetest.Node {
	return nodetest.Start(t, append(options, func(o *node.Options) { o.Commands = testCommands })...)
}
