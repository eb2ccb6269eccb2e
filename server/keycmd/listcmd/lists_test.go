package listcmd_test

import (
	"testing"

	"feedline/server/nodetest"
)

const wrongType = "-WRONGTYPE Operation against a key holding the wrong kind of value"

func TestListCommands(t *testing.T) {
	nodetest.Script(t, nodetest.Start(t).Dial(), `
		LPUSHX l a -> :0
		LPUSH l b a -> :2
		RPUSH l c a d -> :5
		LINSERT l AFTER c x -> :6
		LINSERT l BEFORE nothing x -> :-1
		LSET l -1 e -> +OK
		LSET l 6 e -> -ERR index out of range
		LRANGE l 0 -1 -> [a b c x a e]
		LPOS l a RANK -1 COUNT 0 -> [:4 :0]
		LPOS l x MAXLEN 3 -> nil
		LREM l -1 a -> :1
		LINDEX l -2 -> x
		RPOPLPUSH l l -> e
		LMOVE l m LEFT RIGHT -> e
		LMPOP 2 nothing l RIGHT COUNT 2 -> [l [x c]]
		LPOP l 0 -> []
		LTRIM l 1 5 -> +OK
		SADD l x -> `+wrongType+`
		RPOP l 5 -> [b]
		LLEN l -> :0
		BLPOP l -1 -> -ERR timeout is negative
		KEYS * -> [m]`)
}
