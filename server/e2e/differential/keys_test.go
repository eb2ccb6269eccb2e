//go:build differential

package differential

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/node"
	"feedline/server/nodetest"
)

var (
	bitTemplates = []string{
		"SETBIT <key> <bitOffset> <bit>", "SETBIT <key> <bitOffset> <bit>", "GETBIT <key> <bitOffset>",
		"BITCOUNT <key> <bitRange>?", "BITPOS <key> <bit> <bitRange>?", "BITOP <bitOperator> <key> <key> <key>?",
		"BITFIELD <key> <bitStep> <bitStep>? <bitStep>? <bitStep>?", "BITFIELD <key> OVERFLOW <overflow> <bitStep> <bitStep>",
		"BITFIELD_RO <key> GET <bitType> <bitOffset> <bitStep>?", "SUBSTR <key> <position> <position>",
		"SET <lcsKey> <lcsText>", "LCS <lcsKey> <lcsKey> <lcsOption>? <lcsOption>? <lcsOption>?",
	}
	// Sketches have keys of their own, since their bytes may differ.
	sketchTemplates = []string{
		"PFADD <sketch> <decimal>? <field>?", "PFADD <sketch> <manyDecimals>", "PFCOUNT <sketch> <sketch>?", "PFCOUNT <sketch> <key>",
		"PFMERGE <sketch> <sketch>? <sketch>?",
	}
	objectTemplates = []string{
		"COPY <key> <key> <copyOption>? <copyOption>?", "MOVE <key> <db>", "SELECT <someDB>", "RANDOMKEY",
		"HRANDFIELD <key> <fieldCount>?", "HRANDFIELD <key> <fieldCount> <withValues>", "HSCAN <key> 0 COUNT 100000 NOVALUES",
		"OBJECT REFCOUNT nosuch", "OBJECT ENCODING nosuch", "MEMORY USAGE nosuch <samples>?",
	}
	fieldExpiryTemplates = []string{
		"HSET <key> f 1 g 2 n 3", "HEXPIRE <key> <fieldSeconds> <fieldCondition>? <fields>", "HPEXPIRE <key> <far>000 <fields>",
		"HEXPIREAT <key> 9<far> <fieldCondition>? <fields>", "HPEXPIREAT <key> <fieldTime> <fieldCondition>? <fields>", "HPERSIST <key> <fields>",
		"HTTL <key> <fields>", "HPTTL <key> <fields>", "HEXPIRETIME <key> <fields>", "HPEXPIRETIME <key> <fields>",
	}
)

var keyChoices = map[string][]string{
	"<bit>":         {"0", "1", "0", "1", "1", "2", "x"},
	"<bitOffset>":   {"0", "1", "7", "8", "13", "100", "131069", "400000", "-1", "4294967296", "x"},
	"<bitRange>":    {"<position>", "<position> <position>", "<position> <position> BIT", "<position> <position> byte", "0 1 word"},
	"<bitOperator>": {"AND", "or", "XOR", "NOT", "NAND"},
	"<bitType>":     {"u1", "i1", "u8", "i8", "i5", "u13", "u63", "i63", "i64", "i64", "u64", "x"},
	"<overflow>":    {"WRAP", "SAT", "sat", "FAIL", "fail", "x"},
	"<bitNumber>":   {"0", "1", "-1", "100", "-100", "255", "4611686018427387904", "-4611686018427387904", "x"},
	"<bitStep>": {
		"GET <bitType> <bitOffset>", "SET <bitType> <bitOffset> <bitNumber>", "INCRBY <bitType> <bitOffset> <bitNumber>",
		"INCRBY <bitType> #1 <bitNumber>", "SET <bitType> #1 <bitNumber>", "OVERFLOW <overflow>",
	},
	"<lcsKey>":       {"lcs1", "lcs2", "lcs3"},
	"<lcsText>":      {"ohmytext", "mynewtext", "<decimal>", "<decimal>", `""`},
	"<lcsOption>":    {"LEN", "IDX", "idx", "WITHMATCHLEN", "MINMATCHLEN 2", "MINMATCHLEN"},
	"<sketch>":       {"hll1", "hll2", "hll3"},
	"<manyDecimals>": {strings.Repeat("<decimal> ", 200)},
	"<someDB>":       {"0", "0", "1"},
	"<db>":           {"0", "1", "0", "1", "16", "x"},
	"<copyOption>":   {"REPLACE", "replace", "DB <db>", "DB"},
	"<fieldCount>":   {"0", "1", "3", "1000", "-1", "-5", "x", "-9223372036854775808"},
	"<withValues>":   {"WITHVALUES", "withvalues", "x"},
	"<samples>":      {"SAMPLES 0", "SAMPLES -1", "SAMPLES x", "x"},
	"<fields>": {
		"FIELDS 1 <field>", "FIELDS 1 <field>", "fields 2 <field> <field>", "FIELDS 3 f g n", "FIELDS 2 f", "FIELDS 0 f", "FIELD 1 f",
	},
	"<fieldCondition>": {"NX", "XX", "GT", "lt"},
	"<fieldSeconds>":   {"<far>", "<far>", "<far>", "0", "-1", "x", "70368744178"},
	"<fieldTime>":      {"9<far>001", "9<far>000", "1", "70368744177663", "70368744177664"},
}

// normalizeKeyReply keeps only the shape of a random pick, and allows for the clocks in fields' times.
func normalizeKeyReply(args []string, want, got *nodetest.Reply) {
	for i := range min(len(want.Items), len(got.Items)) {
		normalizeKeyReply(args, &want.Items[i], &got.Items[i])
	}
	if !strings.Contains(args[0], "RAND") {
		normalize([]string{args[0][1:]}, want, got)
	} else if want.Kind == '$' {
		got.Text = want.Text
	}
}

func TestTheRestOfStringsHashesAndKeysMatchesRedis(t *testing.T) {
	templates := slices.Concat(dataTemplates, bitTemplates, bitTemplates, sketchTemplates, objectTemplates,
		fieldExpiryTemplates, fieldExpiryTemplates, []string{"SWAPDB <db> <db>", "MULTI", "EXEC", "EXEC", "EXEC"})
	for _, protocol := range []string{"2", "3"} {
		t.Run("RESP"+protocol, func(t *testing.T) { compareHistories(t, protocol, templates, func(*run, []*twin) {}) })
	}
}

func TestShardChannelsAndReplyModesMatchRedis(t *testing.T) {
	var transcripts [2][]string
	for i, address := range []string{startRedis(t), nodetest.Start(t).Addr()} {
		listener, c := nodetest.Dial(t, address), nodetest.Dial(t, address)
		for _, line := range []string{"SUBSCRIBE a", "SSUBSCRIBE a", "SSUBSCRIBE b", "SUNSUBSCRIBE b", "GET k"} {
			transcripts[i] = append(transcripts[i], listener.Do(strings.Fields(line)...).String())
		}
		c.SendRaw("CLIENT REPLY OFF\r\nINCR n\r\nNOSUCH\r\nCLIENT REPLY SKIP\r\nINCR n\r\nGET n\r\nCLIENT REPLY ON\r\n" +
			"INCR n\r\nCLIENT REPLY SKIP\r\nINCR n\r\nINCR n\r\nCLIENT REPLY x\r\nWAIT 0 0\r\nWAIT 1 1\r\nWAIT 1 -1\r\nWAIT x 1\r\n" +
			"SPUBLISH a one\r\nPUBLISH a two\r\nSPUBLISH b three\r\nPUBSUB SHARDCHANNELS\r\nPUBSUB SHARDNUMSUB a b\r\n")
		for range 13 {
			transcripts[i] = append(transcripts[i], c.Receive().String())
		}
		transcripts[i] = append(transcripts[i], listener.Receive().String(), listener.Receive().String())
	}
	require.Equal(t, transcripts[0], transcripts[1])
}

// eventsSoFar leaves a pattern that it never had, which is confirmed only after the notifications so far.
func eventsSoFar(listener *nodetest.Conn) (events []string) {
	listener.Send("PUNSUBSCRIBE", "none")
	for reply := listener.Receive(); reply.Items[0].Text != "punsubscribe"; reply = listener.Receive() {
		events = append(events, reply.String())
	}
	return events
}

func TestKeyspaceNotificationsMatchRedis(t *testing.T) {
	addresses := []string{startRedis(t), nodetest.Start(t, func(o *node.Options) { o.Now = time.Now }).Addr()}
	var writers, listeners []*nodetest.Conn
	for _, address := range addresses {
		writer, listener := nodetest.Dial(t, address), nodetest.Dial(t, address)
		writer.Expect("CONFIG SET notify-keyspace-events AKEn", "+OK")
		listener.Do("PSUBSCRIBE", "__key*")
		writers, listeners = append(writers, writer), append(listeners, listener)
	}
	g := generator{rand.New(rand.NewPCG(*firstSeed, 0))}
	templates := slices.Concat(dataTemplates, bitTemplates, sketchTemplates, objectTemplates, fieldExpiryTemplates)
	for range *steps {
		args := g.expand(g.pick(templates))
		reply := writers[0].Do(args...)
		writers[1].Do(args...)
		require.Equal(t, eventsSoFar(listeners[0]), eventsSoFar(listeners[1]), "%.40q -> %.80q", args, reply)
	}
}
