package peers

import (
	"slices"

	"feedline/bench/resp"
)

const (
	// random is what redis-benchmark turns into a number of 12 digits, below --keys.
	random    = "__rand_int__"
	randomKey = "key:" + random
	// longestRange is how many elements the longest LRANGE reads.
	longestRange = 600
	// rateLimit counts a caller's requests in a fixed window, and gives the count and the time left.
	rateLimit = `local used = redis.call('INCR', KEYS[1])
if used == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return {used, redis.call('PTTL', KEYS[1])}`
)

// A cacheTest is one command for redis-benchmark to repeat.
type cacheTest struct {
	row, title string
	args       []string
	// target and pipedTarget bound the ratio to the better of --peers.
	target, pipedTarget float64
	// keyless marks a test that reads and writes nothing, so that a store's disk plays no part.
	keyless bool
	// stock, for a pop, adds the ith element to the key args[1].
	stock func(b *resp.Buffer, i int)
}

// cacheTests gives the default tests of redis-benchmark, MGET and a script. Reads come before the writes that would disturb them.
func cacheTests(value, scriptHash string) []cacheTest {
	const element, level = "element:" + random, 0.9
	read := func(row, title string, args ...string) cacheTest {
		return cacheTest{row: row, title: title, args: args, target: level, pipedTarget: 1}
	}
	write := func(row string, args ...string) cacheTest {
		return cacheTest{row: row, title: args[0], args: args, target: level}
	}
	pop := func(row, command string, stock func(b *resp.Buffer, key string, i int)) cacheTest {
		test := write(row, command, row)
		test.stock = func(b *resp.Buffer, i int) { stock(b, row, i) }
		return test
	}
	push := func(b *resp.Buffer, key string, _ int) { b.Begin("RPUSH").Str(key, value).End() }
	return []cacheTest{
		{row: "inline", title: "PING, inline", args: []string{"-t", "ping_inline"}, target: level, pipedTarget: 1, keyless: true},
		{row: "ping", title: "PING", args: []string{"PING"}, target: level, pipedTarget: 1, keyless: true},
		read("get", "GET", "GET", randomKey),
		read("mget", "MGET of 10", append([]string{"MGET"}, slices.Repeat([]string{randomKey}, 10)...)...),
		read("lrange100", "LRANGE of 100", "LRANGE", "range", "0", "99"),
		read("lrange300", "LRANGE of 300", "LRANGE", "range", "0", "299"),
		read("lrange500", "LRANGE of 500", "LRANGE", "range", "0", "499"),
		read("lrange600", "LRANGE of 600", "LRANGE", "range", "0", "599"),
		{row: "set", title: "SET", args: []string{"SET", randomKey, value}, target: level, pipedTarget: level},
		write("incr", "INCR", "counter:"+random),
		write("lpush", "LPUSH", "list", value),
		write("rpush", "RPUSH", "list", value),
		pop("lpop", "LPOP", push),
		pop("rpop", "RPOP", push),
		write("sadd", "SADD", "set", element),
		write("hset", "HSET", "hash", element, value),
		pop("spop", "SPOP", func(b *resp.Buffer, key string, i int) { b.Begin("SADD").Str(key).Name("element:", i).End() }),
		write("zadd", "ZADD", "zset", random, element),
		pop("zpopmin", "ZPOPMIN", func(b *resp.Buffer, key string, i int) { b.Begin("ZADD").Str(key).Int(i).Name("element:", i).End() }),
		{row: "mset", title: "MSET of 10", args: append([]string{"MSET"}, slices.Repeat([]string{randomKey, value}, 10)...), target: level},
		write("xadd", "XADD", "stream", "*", "field", value),
		{row: "script", title: "rate-limit script", args: []string{"EVALSHA", scriptHash, "1", "limit:" + random, "60000"}, target: 0.7, pipedTarget: 0.7},
	}
}
