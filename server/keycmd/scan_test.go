package keycmd_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestMatchingCountsAgainstAScriptsBudget(t *testing.T) {
	c := nodetest.Start(t).Dial()
	name := strings.Repeat("x", 10_000)
	c.Do("SADD", "s", name)
	c.Do("HSET", "h", name, "v")
	c.Do("ZADD", "z", "1", name)
	c.Do("SET", name, "v")
	c.Do("FPUBLISH", name[:255], "hello")
	costly := "*" + name[:5000] + "b*"
	for command, pattern := range map[string]string{
		"'SSCAN', 's', 0, 'MATCH'": costly, "'HSCAN', 'h', 0, 'MATCH'": costly, "'ZSCAN', 'z', 0, 'MATCH'": costly,
		"'SCAN', 0, 'MATCH'": costly, "'KEYS'": costly, "'FSCAN', 0, 'MATCH'": "*[" + strings.Repeat("y", 100_000) + "]*",
	} {
		script := "return redis.pcall(" + command + ", ARGV[1])"
		require.Contains(t, c.Do("EVAL", script, "0", pattern).Text, "it passed its budget", command)
		require.Contains(t, c.Do("EVAL", script, "0", "*xx").String(), "xx", command)
	}
	c.Expect("KEYS "+costly, "[]") // it keeps nobody waiting
}
