package command_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestCommandIntrospection(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	c.Expect("COMMAND INFO echo nothing client|id", "[[echo :2 [+fast] :0 :0 :0 [+@connection +@fast] [] [] []] nil [client|id :2 [] :0 :0 :0 [+@connection +@slow] [] [] []]]")
	c.Expect("COMMAND LIST FILTERBY PATTERN config*", "[config config|get config|help config|set]")
	c.Expect("COMMAND GETKEYS MSET a 1 b 2", "[a b]")
	c.Expect("COMMAND GETKEYS GET a b", "-ERR Invalid number of arguments specified for command")
	c.Expect("COMMAND GETKEYS nothing a", "-ERR Invalid command specified")
	c.Expect("COMMAND GETKEYS ECHO a", "-ERR The command has no key arguments")
	c.Expect("COMMAND DOCS echo nothing",
		"[echo [summary Replies with the message. group connection complexity O(1) arguments [[name message type string flags []]]]]")

	count := int(c.Do("COMMAND", "COUNT").Int())
	for _, protocol := range []string{"2", "3"} {
		c.Do("HELLO", protocol)
		require.Len(t, c.Do("COMMAND", "DOCS").Items, 2*count)
		c.Expect("PING", "+PONG")
	}
}
