//go:build differential

package differential

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"feedline/server/nodetest"
)

// Ranges of names are defined only where all scores are equal, so they have a key of their own.
// So do requests with a bad argument, where Redis would look at the key's type first.
var sortedSetTemplates = []string{
	"ZADD <zset> <zscore> <zmember>", "ZADD <zset> <zaddOption>? <zaddOption>? <zscore> <zmember>", "ZADD <zset> <zaddOption>? <zpairs>",
	"ZADD <zset> <zaddOption>? <zscore> <zmember> <zscore> <zmember>?", "ZINCRBY <zset> <zscore> <zmember>",
	"ZREM <zset> <zmember> <zmember>?", "ZREM <zset> <manyFields>", "ZCARD <zset>", "ZSCORE <zset> <zmember>", "ZMSCORE <zset> <zmember> <zmember>?",
	"ZRANK <zset> <zmember> <zrankOption>?", "ZREVRANK <zset> <zmember> <zrankOption>?", "ZCOUNT <zset> <zbound> <zbound>",
	"ZRANGE <zset> 0 -1 WITHSCORES", "ZRANGE <zset> <position> <position> <zrangeOption>? <zrangeOption>?", "ZREVRANGE <zset> <position> <position> <zrangeOption>?",
	"ZRANGE <zset> <zbound> <zbound> BYSCORE <zrangeOption>? <zrangeOption>?",
	"ZRANGEBYSCORE <zset> <zbound> <zbound> <zrangeOption>? <zrangeOption>?", "ZREVRANGEBYSCORE <zset> <zbound> <zbound> <zrangeOption>?",
	"ZRANGESTORE <zset> <zset> <position> <position> <zrangeOption>?", "ZRANGESTORE <zset> <zset> <zbound> <zbound> BYSCORE <zrangeOption>?",
	"ZREMRANGEBYRANK <zset> <position> <position>", "ZREMRANGEBYSCORE <zset> <zbound> <zbound>",
	"ZPOPMIN <zset> <zcount>?", "ZPOPMAX <zset> <zcount>?", "ZMPOP <zsets> <zend> <zpopOption>?",
	"BZPOPMIN <zset> <zset>? <ztimeout>", "BZPOPMAX <zset> <zset>? <ztimeout>", "BZMPOP <ztimeout> <zsets> <zend> <zpopOption>?",
	"ZUNION 2 <zset> <zset> <zweights>? WITHSCORES", "ZINTER 2 <zset> <zset> <zweights>? <zweights>? WITHSCORES", "ZDIFF <zsets>", "ZDIFF 2 <zset> <zset> WITHSCORES",
	"ZUNIONSTORE <zset> 2 <zset> <zset> <zweights>?", "ZINTERSTORE <zset> 2 <zset> <zset> <zweights>?", "ZDIFFSTORE <zset> <zsets>",
	"ZINTERCARD <zsets>", "ZINTERCARD 2 names names LIMIT <zcount>", "<zcombiner> <zcount> names <zbadOption>?",
	"ZSCAN <zset> <cursor> COUNT 100000 <scanOption>?", "ZRANDMEMBER <zset> <zall>", "ZRANDMEMBER missing <zcount>?",
	"ZADD names 0 <zmember> 0 <zmember>", "ZADD names <znames>", "ZLEXCOUNT names <zlex> <zlex>", "ZREMRANGEBYLEX names <zlex> <zlex>",
	"ZRANGEBYLEX names <zlex> <zlex> <zrangeOption>?", "ZREVRANGEBYLEX names <zlex> <zlex> <zrangeOption>?", "ZRANGE names <zlex> <zlex> BYLEX <zrangeOption>? <zrangeOption>?",
	"SADD plain <zmember> <zmember>", "TYPE <zset>", "RENAME <zset> <zset>", "DEL <key>", "SET <key> <value>", "EXPIRE <zset> <far>", "TTL <zset>",
}

func sortedSetChoices() map[string][]string {
	var pairs, names []string
	for step := range 4 {
		var scored, named strings.Builder
		for i := range 250 {
			fmt.Fprintf(&scored, "%d f%d ", i*(step+1)%97, i+60*step)
			fmt.Fprintf(&named, "0 f%d ", i+60*step)
		}
		pairs, names = append(pairs, scored.String()), append(names, named.String())
	}
	return map[string][]string{
		"<zset>":    {"z1", "z1", "z1", "z1", "z2", "z2", "z2", "z2", "z3", "z3", "plain", "<key>"},
		"<zsets>":   {"1 <zset>", "2 <zset> <zset>", "3 <zset> <zset> <zset>", "0 z1", "9 z1", "x z1"},
		"<zmember>": {"a", "b", "f1", "f77", "f200", "7", `""`, "\x00\xff", "<long>"},
		"<zpairs>":  pairs,
		"<znames>":  names,
		"<zscore>": {
			"0", "1", "1", "-3", "50", "2.5", "0.1", "1e-5", "1.5e-7", "1e17", "1e19", "123456789e11", "-1e300", "0x1F", "1798989475123.456",
			"inf", "-inf", "+Infinity", "nan", "1e999", "1e-999", "_1", "x", `""`,
		},
		"<zbound>":       {"-inf", "-inf", "+inf", "+inf", "(inf", "(-inf", "0", "(0", "1", "(1", "2.5", "(50", "50", "90", "1e999", "(", `""`, "x", "nan"},
		"<zlex>":         {"-", "-", "+", "+", "[a", "(a", "[f1", "(f1", "[f77", "(f200", "[", "(", "a", "+a"},
		"<zaddOption>":   {"NX", "XX", "GT", "lt", "CH", "CH", "INCR"},
		"<zrankOption>":  {"WITHSCORE", "withscore", "WITHSCORES", "WITHSCORE now"},
		"<zrangeOption>": {"WITHSCORES", "withscores", "REV", "REV", "LIMIT <zoffset> <zoffset>", "LIMIT <zoffset> <zoffset>", "LIMIT 1", "LIMIT x 1"},
		"<zoffset>":      {"0", "1", "3", "70", "-1", "1000"},
		"<zcount>":       {"0", "1", "1", "2", "70", "-1", "x"},
		"<zend>":         {"MIN", "max", "MIN", "MAX", "MID"},
		"<zpopOption>":   {"COUNT <zcount>", "COUNT 2", "COUNT", "COUNT 1 COUNT 1"},
		"<ztimeout>":     {"0.001", "0.001", "0.001", "-1", "x"},
		"<zweights>":     {"WEIGHTS 2 3", "WEIGHTS 0 0.5", "weights 1 inf", "AGGREGATE MIN", "AGGREGATE max", "AGGREGATE SUM"},
		"<zcombiner>":    {"ZUNION", "ZINTER", "ZDIFF", "ZINTERCARD", "ZUNIONSTORE z3", "ZDIFFSTORE z3"},
		"<zbadOption>":   {"WEIGHTS x", "WEIGHTS", "AGGREGATE MEAN", "WITHSCORES", "LIMIT 1"},
		"<zall>":         {"0", "100000", "100000 WITHSCORES", "1 WITHSCORE", "x", "-9223372036854775808", "-9223372036854775807 WITHSCORES"},
	}
}

// normalizeScored sorts by member. Redis's ZSCAN prints a large set's scores with more digits than its other commands.
func normalizeScored(args []string, replies ...*nodetest.Reply) {
	for _, reply := range replies {
		switch {
		case len(reply.Items) == 0:
		case args[0] == "ZSCAN":
			page := &reply.Items[1]
			for pair := range slices.Chunk(page.Items, 2) {
				score, _ := strconv.ParseFloat(pair[1].Text, 64)
				pair[1].Text = fmt.Sprint(score + 0)
			}
			sortGroups(2, page)
		case len(reply.Items[0].Items) > 0:
			slices.SortFunc(reply.Items, func(a, b nodetest.Reply) int { return strings.Compare(a.Items[0].Text, b.Items[0].Text) })
		default:
			sortGroups(len(args)-2, reply)
		}
	}
}

func TestSortedSetsMatchRedis(t *testing.T) {
	for _, protocol := range []string{"2", "3"} {
		t.Run("RESP"+protocol, func(t *testing.T) {
			compareHistories(t, protocol, slices.Concat(sortedSetTemplates, sortedSetTemplates, transactionTemplates), func(*run, []*twin) {})
		})
	}
}
