package command_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestCommandsRunWithoutAConnection(t *testing.T) {
	n := nodetest.Start(t)
	call := n.Server.NewCall()
	for _, step := range [][2]string{
		{"SELECT 2", "+OK"},
		{"INCRBY k 5", ":5"},
		{"STRLEN k", ":1"},
		{"PING", "+PONG"},
		{"GET", "-ERR wrong number of arguments for 'get' command"},
		{"HLEN k", wrongType},
		{"MULTI", "-ERR this command runs only on a connection"},
	} {
		call.EmptyOut()
		call.Run(bytes.Fields([]byte(step[0])))
		require.Equal(t, step[1]+"\r\n", string(call.Out), step[0])
	}
	n.PowerLoss()
	nodetest.Script(t, n.Dial(), "SELECT 2 -> +OK\nGET k -> 5")
}

func TestEveryCommandThatUsesItsClientSaysSo(t *testing.T) {
	n := nodetest.Start(t)
	for _, cmd := range n.Server.Table.All {
		args := bytes.Fields([]byte(cmd.Name))
		for len(args) < max(cmd.Arity, -cmd.Arity) {
			args = append(args, []byte("1"))
		}
		call := n.Server.NewCall()
		call.Run(args)
		require.False(t, call.Closing, "%s panicked", cmd.Name)
		require.NotEmpty(t, call.Out, cmd.Name)
	}
}
