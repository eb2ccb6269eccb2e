package feedcmd_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestArgumentsAreCheckedAndRepliesShaped(t *testing.T) {
	call := nodetest.Start(t).Server.NewCall()
	for _, step := range [][2]string{
		{"FFOLLOW bob ann cat", ":2"},
		{"FPUBLISH ann hello ID p1", "$2 p1"},
		{"FUNREAD bob", ":1"},
		{"FFOLLOWERS ann", "*2 $-1 *1 $3 bob"},
		{"FGET nothing", "*1 $-1"},
		{"FPUBLISH ann hello ID", "-ERR ID needs a value"},
		{"FPUBLISH ann hello ONLY", "-ERR ONLY needs at least one TO feed, or nobody could see the post"},
		{"FTIMELINE bob COUNT 0", `-ERR COUNT must be an integer from 1 to 1000, not "0"`},
		{"FUNREAD bob SOON", `-ERR unknown option "SOON"; the syntax is FUNREAD user [LIST name] [WITH label]... [WITHOUT label]... [NOTIFICATIONS] [VERB verb]...`},
	} {
		call.EmptyOut()
		call.Run(bytes.Fields([]byte(step[0])))
		require.Equal(t, step[1], strings.Join(strings.Fields(string(call.Out)), " "), step[0])
	}
}
