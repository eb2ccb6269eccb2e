package script_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestMatchingAUsersPatternsCountsAgainstTheBudget(t *testing.T) {
	c, run := nodetest.Start(t).Dial(), strings.Repeat("x", 1000)
	c.Expect("ACL SETUSER u on >p +@all ~*"+run+"b* &*"+run+"b*", "+OK")
	c.Expect("AUTH u p", "+OK")
	for _, call := range []string{"pcall('GET', name)", "pcall('PUBLISH', name, '')", "acl_check_cmd('GET', name)"} {
		require.Equal(t, "nil", eval(c, "local name = string.rep('x', 2000) .. 'b' redis."+call), call)
		require.Contains(t, eval(c, "local name = string.rep('x', 60000) redis."+call), stopped, call)
	}
}
