//go:build differential

package differential

import (
	"slices"
	"testing"
)

// Lists and sets mostly have keys of their own, so that they live long enough to grow.
var (
	listTemplates = []string{
		"LPUSH <list> <element> <element>?", "RPUSH <list> <element> <element>?", "RPUSH <list> <manyPairs>", "LPUSH <list> <manyFields>",
		"LPUSHX <list> <element> <element>?", "RPUSHX <list> <element>", "LPOP <list> <amount>?", "RPOP <list> <amount>?", "LPOP <list> 1 <amount>?",
		"LLEN <list>", "LINDEX <list> <position>", "LRANGE <list> <position> <position>", "LRANGE <list> 0 -1",
		"LSET <list> <index> <element>", "LINSERT <list> <side> <element> <element>", "LREM <list> <index> <element>",
		"LTRIM <list> <position> <position>", "LPOS <list> <element> <searchOption>? <searchOption>? <searchOption>?",
		"LMOVE <list> <list> <end> <end>", "RPOPLPUSH <list> <list>", "LMPOP <someLists> <end> <popOption>? <popOption>?",
		"BLPOP <list> <list>? <timeout>", "BRPOP <list> <list>? <timeout>", "BLMPOP <timeout> <someLists> <end> <popOption>?",
		"BLMOVE <list> <list> <end> <end> <timeout>", "BRPOPLPUSH <list> <list> <timeout>", "CLIENT UNBLOCK <client> <reason>?",
	}
	setTemplates = []string{
		"SADD <set> <element> <element>?", "SADD <set> <manyPairs>", "SREM <set> <element> <element>?", "SREM <set> <manyFields>",
		"SCARD <set>", "SISMEMBER <set> <element>", "SMISMEMBER <set> <element> <element>?", "SMEMBERS <set>", "SMOVE <set> <set> <element>",
		"SUNION <set> <set>? <set>?", "SINTER <set> <set>? <set>?", "SDIFF <set> <set>? <set>?", "SINTERCARD <someSets> <limitOption>?",
		"SUNIONSTORE <set> <set> <set>?", "SINTERSTORE <set> <set> <set>?", "SDIFFSTORE <set> <set> <set>?",
		"SSCAN <set> <cursor> COUNT 100000 <scanOption>?",
		// Only these draws leave nothing to chance.
		"SPOP <set> <allOrNone>", "SRANDMEMBER <set> <allOrNone>", "SADD single x", "SPOP single", "SRANDMEMBER single <index>?",
	}
	sortTemplates = []string{
		"RPUSH numbers <number> <number> <number>", "SADD integers <digit> <digit>", "ZADD scored <digit> <digit>", "DEL numbers sorted",
		"SET <weight> <number>", "HSET <object> f <number>", "LRANGE sorted 0 -1",
		"SORT <sortable> <sortOption>? <sortOption>? <sortOption>?", "SORT_RO <sortable> <sortOption>? <sortOption>?",
		"SORT <sortable> <sortOption>? <sortOption>? STORE sorted", "SORT integers BY nosort <sortOption>? STORE sorted",
		"SORT <ordered> BY nosort <sortOption>? <sortOption>?", "SORT <sortable> BY <weights> <sortOption>?",
		"SORT <list> ALPHA <sortOption>? STORE sorted", "SORT <set> ALPHA <sortOption>? STORE sorted", "SORT_RO <list> STORE sorted",
	}
	// collectionKeyTemplates are the commands on any key.
	collectionKeyTemplates = []string{
		"TYPE <list>", "TYPE <set>", "RENAME <list> <list>", "RENAME <set> <set>", "DEL <key>", "SET <key> <value>", "GET <list>",
		"EXPIRE <list> <far>", "EXPIRE <set> <far>", "TTL <list>", "TTL <set>", "DBSIZE",
	}
)

var collectionChoices = map[string][]string{
	"<list>":    {"l1", "l1", "l1", "l2", "l2", "l2", "l3", "l3", "<key>"},
	"<set>":     {"s1", "s1", "s1", "s2", "s2", "s2", "s3", "s3", "<key>"},
	"<element>": {"x", "y", "f1", "f77", "7", "42", `""`, "<value>"},
	"<index>":   {"0", "0", "1", "2", "-1", "-2", "70", "-70", "300", "-1000"},
	"<amount>":  {"0", "1", "2", "70", "<integer>"},
	"<side>":    {"BEFORE", "after", "AFTER", "beside"},
	"<end>":     {"LEFT", "left", "RIGHT", "RIGHT", "LEFT", "RIGHT", "UP"},
	"<timeout>": {"0.001", "0.001", "1e-3", ".002", "-1", "x", "1e100", `""`},
	"<client>":  {"987654", "-1", "x"},
	"<reason>":  {"TIMEOUT", "error", "because", "ERROR now"},

	"<searchOption>": {"RANK <index>", "RANK <integer>", "COUNT <amount>", "count <amount>", "MAXLEN <amount>", "RANK"},
	"<popOption>":    {"COUNT <amount>", "COUNT 3", "COUNT"},
	"<limitOption>":  {"LIMIT <amount>", "limit 3", "LIMIT"},
	"<someLists>":    {"1 <list>", "2 <list> <list>", "2 <list> <list>", "<integer> <list>"},
	"<someSets>":     {"1 <set>", "2 <set> <set>", "2 <set> <set>", "<integer> <set>"},
	"<allOrNone>":    {"0", "100000", "x", "1 2", "-9223372036854775808"},

	"<digit>":    {"0", "1", "2", "3", "4", "5"},
	"<number>":   {"<digit>", "<digit>", "<digit>", "-1.5", "1e3", "0x10", "inf", "_7", `""`, "<rareText>"},
	"<weight>":   {"weight:0", "weight:1", "weight:2", "weight:3"},
	"<object>":   {"object:2", "object:3", "object:4"},
	"<rareText>": {"10", "2.5", "x", "7_"},
	"<sortable>": {"numbers", "numbers", "integers", "scored", "missing"},
	"<ordered>":  {"numbers", "scored", "l1"},
	"<weights>":  {"weight:*", "object:*->f", "object:*->g", "object:*->", "missing:*"},
	"<sortOption>": {
		"DESC", "desc", "ASC", "LIMIT <index> <index>", "LIMIT 1 2", "LIMIT 1 x", "GET #", "GET <weights>", "GET <weights>", "GET fixed", "sideways",
	},
}

func TestListsSetsAndSortMatchRedis(t *testing.T) {
	for name, templates := range map[string][]string{
		"lists": listTemplates, "sets": setTemplates, "sort": slices.Concat(sortTemplates, sortTemplates, listTemplates[:3], setTemplates[:2]),
	} {
		for _, protocol := range []string{"2", "3"} {
			t.Run(name+"/RESP"+protocol, func(t *testing.T) {
				all := slices.Concat(templates, templates, templates, collectionKeyTemplates, transactionTemplates)
				compareHistories(t, protocol, all, func(*run, []*twin) {})
			})
		}
	}
}
