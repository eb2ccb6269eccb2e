package acl

import (
	"slices"
	"strings"

	"feedline/server/command"
)

// keyAccess is what a request needs of its first key, and of each of the rest.
type keyAccess struct{ first, rest access }

// unusualAccess has the commands whose needs are not read access for a read, and full access for a write.
var unusualAccess = byCommand(map[keyAccess]string{
	// These show nothing of a value.
	{anyAccess, anyAccess}: `exists type touch watch strlen hexists hlen hstrlen llen scard sismember xlen zcard
		memory|usage object|encoding object|refcount`,
	{writeAccess, writeAccess}: `set setex psetex setnx mset msetnx append setrange del unlink expire pexpire expireat pexpireat persist
		hset hmset hsetnx hdel hexpire hpexpire hexpireat hpexpireat hpersist lpush rpush lpushx rpushx linsert lrem lset ltrim
		sadd srem zadd zrem zremrangebylex zremrangebyrank zremrangebyscore pfadd xadd xack xdel xtrim xsetid
		xgroup|create xgroup|createconsumer xgroup|delconsumer xgroup|destroy xgroup|setid`,
	// These have sources and a destination.
	{writeAccess, readAccess}: "bitop sdiffstore sinterstore sunionstore zdiffstore zinterstore zunionstore zrangestore",
	{fullAccess, readAccess}:  "pfmerge",
	{readAccess, writeAccess}: "copy sort",
	{fullAccess, writeAccess}: "rename renamenx lmove blmove rpoplpush brpoplpush smove",
	// Redis counts these as reads, though XREADGROUP moves its group on.
	{readAccess, readAccess}: "eval_ro evalsha_ro xreadgroup",
})

func byCommand(lists map[keyAccess]string) map[string]keyAccess {
	byLabel := map[string]keyAccess{}
	for needed, labels := range lists {
		for label := range strings.FieldsSeq(labels) {
			byLabel[label] = needed
		}
	}
	return byLabel
}

func neededAccess(cmd *command.Command, args [][]byte) keyAccess {
	switch needed, unusual := unusualAccess[cmd.Label]; {
	case cmd.Name == "SET" && hasOption(args[3:], "GET"), cmd.Name == "ZADD" && hasOption(args[2:], "INCR"):
	case unusual:
		return needed
	case cmd.Write == nil, cmd.Name == "BITFIELD" && onlyGetsFields(args[2:]):
		return keyAccess{readAccess, readAccess}
	}
	return keyAccess{fullAccess, fullAccess}
}

func hasOption(options [][]byte, words ...string) bool {
	return slices.ContainsFunc(options, func(option []byte) bool {
		return slices.ContainsFunc(words, func(word string) bool { return command.IsWord(option, word) })
	})
}

func onlyGetsFields(options [][]byte) bool {
	for {
		switch {
		case len(options) >= 3 && command.IsWord(options[0], "GET"):
			options = options[3:]
		case len(options) >= 2 && command.IsWord(options[0], "OVERFLOW"):
			options = options[2:]
		default:
			return len(options) == 0
		}
	}
}

// readsByPattern reports whether a request reads keys that it does not name.
func readsByPattern(cmd *command.Command, args [][]byte) bool {
	return (cmd.Name == "SORT" || cmd.Name == "SORT_RO") && hasOption(args[2:], "BY", "GET")
}
