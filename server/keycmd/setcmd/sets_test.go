package setcmd_test

import (
	"testing"

	"feedline/server/nodetest"
)

func TestSetCommands(t *testing.T) {
	nodetest.Script(t, nodetest.Start(t).Dial(), `
		SADD a 3 -1 20 3 -> :3
		SADD b 20 4 -> :2
		SMEMBERS a -> [-1 3 20]
		SMISMEMBER a 3 03 -> [:1 :0]
		SUNION a b nothing -> [-1 3 4 20]
		SINTER a b -> [20]
		SINTERCARD 1 a LIMIT 2 -> :2
		SDIFFSTORE a a b -> :2
		SMOVE a c 3 -> :1
		SRANDMEMBER c -3 -> [3 3 3]
		SSCAN b 0 MATCH 2* -> [0 [20]]
		SREM b 4 5 -> :1
		SPOP b -> 20
		SINTERSTORE c a b -> :0
		SCARD a -> :1
		KEYS * -> [a]`)
}
