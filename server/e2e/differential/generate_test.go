//go:build differential

package differential

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
)

// A template is a command in which <name> is drawn at random and word? is there half of the time.
var (
	dataTemplates = []string{
		"GET <key>", "GET <key>", "MGET <key> <key>? <key>?", "STRLEN <key>", "GETRANGE <key> <position> <position>",
		"SET <key> <value>", "SET <key> <value> <setOption>? <setOption>? <setOption>?", "SET <key> <value> <expiry>",
		"SETNX <key> <value>", "SETEX <key> <seconds> <value>", "PSETEX <key> <milliseconds> <value>",
		"GETSET <key> <value>", "GETDEL <key>", "GETEX <key> <expiry>? <getOption>?",
		"MSET <key> <value> <key> <value>?", "MSETNX <key> <value> <key> <value>?",
		"APPEND <key> <value>", "SETRANGE <key> <offset> <value>",
		"INCR <key>", "DECR <key>", "INCRBY <key> <integer>", "DECRBY <key> <integer>", "INCRBYFLOAT <key> <float>",

		"HSET <key> <field> <value>", "HSET <key> <field> <value> <field> <value>?", "HMSET <key> <field> <value> <field> <value>?",
		"HSET <key> <manyPairs>", "HSETNX <key> <field> <value>", "HDEL <key> <field> <field>?", "HDEL <key> <manyFields>",
		"HGET <key> <field>", "HMGET <key> <field> <field>?", "HEXISTS <key> <field>", "HSTRLEN <key> <field>",
		"HLEN <key>", "HGETALL <key>", "HKEYS <key>", "HVALS <key>",
		"HINCRBY <key> <field> <integer>", "HINCRBYFLOAT <key> <field> <float>",
		"HSCAN <key> <cursor> COUNT 100000 <scanOption>?",

		"DEL <key> <key>?", "UNLINK <key>", "EXISTS <key> <key>?", "TOUCH <key> <key>?", "TYPE <key>",
		"RENAME <key> <key>", "RENAMENX <key> <key>", "PERSIST <key>",
		"EXPIRE <key> <seconds> <condition>? <condition>?", "PEXPIRE <key> <milliseconds> <condition>?",
		"EXPIREAT <key> <unixSeconds> <condition>?", "PEXPIREAT <key> <unixMilliseconds> <condition>?",
		"TTL <key>", "PTTL <key>", "EXPIRETIME <key>", "PEXPIRETIME <key>",
		"KEYS <pattern>", "SCAN <cursor> COUNT 100000 <scanOption>? <scanOption>?", "DBSIZE", "<rare>",
	}
	transactionTemplates = []string{
		"MULTI", "MULTI", "EXEC", "EXEC", "EXEC", "EXEC", "DISCARD", "WATCH <key> <key>?", "WATCH <key>", "UNWATCH",
		"PING", "ECHO <value>", "PUBLISH <key> <value>",
	}
	trackingTemplates = []string{
		"CLIENT TRACKING <switch> <trackingOption>? <lastOption>?", "CLIENT CACHING <answer>", "CLIENT CACHING <answer>",
		"CLIENT GETREDIR", "CLIENT TRACKINGINFO",
	}
)

// choices may hold further names. An underscore stands for a space, and "" for the empty string.
var choices = merged(dataChoices, collectionChoices, keyChoices, streamChoices, sortedSetChoices())

func merged(tables ...map[string][]string) map[string][]string {
	all := map[string][]string{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

var dataChoices = map[string][]string{
	"<key>":   {"a", "b", "c", "ab", "user:1", "user:2", "h[1]", "\x00\xff\r\n", `""`},
	"<field>": {"f", "g", "f1", "f77", "n", `""`},
	"<value>": {"x", "hello", `""`, "\x00\r\n\xfe", "<integer>", "<integer>", "<float>", "<long>"},
	"<integer>": {
		"0", "1", "-1", "7", "100", "-42", "1", "5", "9223372036854775807", "-9223372036854775808", "9223372036854775808",
		"+1", "01", "-0", "_1", "1_", "x",
	},
	"<float>": {
		"0.1", "-0.1", "1.5", "3", "5.0e3", "1e-5", "1e-20", "-1e-18", "1E+25", ".5", "5.", "+2.25", "0x1.8p1", "0X1F", "010", "123456789.123456789",
		"inf", "-Infinity", "nan", "1e5000", "1e-5000", "1e4932", "1e", "0b1", "_1", "1_", ".", "x", `""`, "<decimal>", "<decimal>",
	},
	"<position>":         {"0", "1", "3", "-1", "-2", "-100", "100", "16384", "-20000", "<integer>"},
	"<offset>":           {"0", "1", "5", "40", "16383", "50000", "-1", "536870912", "9223372036854775807", "x"},
	"<seconds>":          {"<far>", "<far>", "<far>", "<badTime>"},
	"<milliseconds>":     {"<far>000", "<far>000", "<far>000", "0", "-5", "9223372036854775807", "x"},
	"<unixSeconds>":      {"9<far>", "9<far>", "9000000000000", "<badTime>"},
	"<unixMilliseconds>": {"9<far>499", "9<far>500", "9000000000000000", "0", "-5", "x"},
	"<badTime>":          {"0", "-1", "9223372036854775807", "-9223372036854775808", "9223372036854776", "1.5"},
	"<expiry>":           {"EX <seconds>", "px <milliseconds>", "EXAT <unixSeconds>", "PXAT <unixMilliseconds>"},
	"<setOption>":        {"NX", "XX", "GET", "get", "KEEPTTL", "<expiry>", "<expiry>", "PERSIST", "EX"},
	"<getOption>":        {"PERSIST", "persist", "<expiry>", "KEEPTTL", "NX"},
	"<condition>":        {"NX", "XX", "GT", "lt", "GT", "LT", "soon"},
	"<cursor>":           {"0", "0", "0", "0", "0", "x", "18446744073709551616"},
	"<scanOption>":       {"MATCH <pattern>", "MATCH <pattern>", "TYPE string", "type HASH", "TYPE list", "COUNT 0", "COUNT x", "MATCH"},
	"<pattern>": {
		"*", "a*", "*b", "?", "??*", "user:[12]", "user:[^1]", "[a-c]", "[c-a]*", "f[0-9]", "f*7", `h\[1\]`, `h[[]*`, `*[\]]`,
		"[ab", "[]a", "[^]", "[a-]", `a\`, "*:*", "*e*:?", `""`,
	},
	"<rare>": {
		"SELECT 0", "SELECT 0", "SELECT 1", "SELECT 16", "FLUSHDB", "FLUSHALL async", "FLUSHDB now", "GET", "HSET <key> <field>",
		"NOSUCH <field>", "EXEC now", "DBSIZE", "DBSIZE",
	},
	"<switch>":         {"ON", "on", "ON", "OFF", "maybe"},
	"<trackingOption>": {"OPTIN", "OPTOUT", "BCAST", "REDIRECT 987654", "REDIRECT"},
	// At most two prefixes: when later ones overlap, Redis replies twice.
	"<lastOption>": {"<trackingOption>", "<trackingOption>", "BCAST PREFIX user:", "BCAST PREFIX a PREFIX <key>", "PREFIX b"},
	"<answer>":     {"YES", "yes", "NO", "perhaps"},
}

type generator struct{ *rand.Rand }

func (g generator) pick(list []string) string { return list[g.IntN(len(list))] }

func (g generator) expand(template string) (args []string) {
	for word := range strings.FieldsSeq(template) {
		if strings.HasSuffix(word, ">?") {
			if word = strings.TrimSuffix(word, "?"); g.IntN(2) == 0 {
				continue
			}
		}
		args = append(args, g.expandWord(word)...)
	}
	return args
}

func (g generator) expandWord(word string) (args []string) {
	if list, ok := choices[word]; ok {
		choice := g.pick(list)
		if !strings.ContainsAny(choice, " <") {
			return []string{strings.NewReplacer("_", " ", `""`, "").Replace(choice)}
		}
		return g.expand(choice)
	}
	switch word {
	case "<long>":
		return []string{strings.Repeat("long", 1+g.IntN(5000))}
	case "<decimal>":
		return []string{strconv.FormatFloat(g.NormFloat64()*1000, 'f', g.IntN(20), 64)}
	case "<manyFields>", "<manyPairs>":
		for i := range 100 + g.IntN(60) {
			if args = append(args, "f"+strconv.Itoa(i)); word == "<manyPairs>" {
				args = append(args, strconv.Itoa(g.IntN(100)))
			}
		}
		return args
	}
	// Nine digits: no key expires during a run, and GT or LT hardly ever compares times that the two clocks could order differently.
	return []string{strings.ReplaceAll(word, "<far>", strconv.Itoa(100_000_000+g.IntN(900_000_000)))}
}
