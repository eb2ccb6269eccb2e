//go:build differential

package differential

import (
	"slices"
	"strings"
	"testing"

	"feedline/server/nodetest"
)

// No id comes from the clock, and an idle time is either 0 or more than a run takes.
// A request with a bad argument names a stream and a group that exist, since Redis may look for those first.
var streamTemplates = []string{
	"XADD <stream> <xnewID> <field> <value>", "XADD <stream> <xnewID> <field> <value>", "XADD <stream> <xnewID> f v g <value>?",
	"XADD <stream> 5-* <manyPairs>", "XADD <stream> <xaddOption> <xaddOption>? <xnewID> f v", "XTRIM <stream> <xtrimming> <xaddOption>?",
	"XDEL <stream> <xid> <xid>?", "XLEN <stream>", "XSETID <stream> <xid> <xsetOption>? <xsetOption>?",
	"XRANGE <stream> <xbound> <xbound> <xcount>?", "XREVRANGE <stream> <xbound> <xbound> <xcount>?", "XRANGE <stream> - +",
	"XREAD <xreadOption>? <xreadOption>? STREAMS <stream> <xafter>", "XREAD <xreadOption>? STREAMS <stream> <stream> <xafter> <xafter>?",
	"XGROUP CREATE <stream> <xgroup> <xstart> MKSTREAM <xread>?", "XGROUP CREATE <stream> <xgroup> <xstart>", "XGROUP SETID <stream> <xgroup> <xstart> <xread>?",
	"XGROUP CREATECONSUMER <stream> <xgroup> <xconsumer>", "<xrare>",
	"XREADGROUP GROUP <xgroup> <xconsumer> <xgroupOption>? <xgroupOption>? STREAMS <stream> >",
	"XREADGROUP GROUP <xgroup> <xconsumer> COUNT 2 STREAMS <stream> >",
	"XREADGROUP GROUP <xgroup> <xconsumer> <xgroupOption>? STREAMS <stream> <stream> <xnext> <xnext>",
	"XACK <stream> <xgroup> <xid> <xid>?", "XPENDING <stream> <xgroup>", "XPENDING <stream> <xgroup> <xidle>? <xbound> <xbound> <xnumber> <xconsumer>?",
	"XCLAIM <stream> <xgroup> <xconsumer> <xminIdle> <xid> <xid>? <xclaimOption>? <xclaimOption>?",
	"XAUTOCLAIM <stream> <xgroup> <xconsumer> <xminIdle> <xbound> <xautoOption>? <xautoOption>?",
	"XINFO STREAM <stream>", "XINFO STREAM <stream> FULL <xcount>?", "XINFO GROUPS <stream>", "XINFO CONSUMERS <stream> <xgroup>",
	"TYPE <stream>", "MULTI", "EXEC", "EXEC", "EXEC",
}

// badStreamTemplates each have one fault.
var badStreamTemplates = []string{
	"XDEL fixed <xbadID>", "XACK fixed g <xbadID>", "XSETID fixed <xbadID>", "XGROUP CREATE fixed h <xbadID>", "XADD fixed <xbadID> f v",
	"XGROUP CREATE fixed h 0 ENTRIESREAD -2", "XGROUP SETID fixed g 0 MKSTREAM", "XINFO STREAM fixed FULL COUNT", "XINFO STREAM fixed PART",
	"XREADGROUP GROUP g c STREAMS fixed $", "XREADGROUP GROUP g c STREAMS fixed +", "XREADGROUP GROUP g c STREAMS fixed fixed >",
	"XREADGROUP COUNT 1 NOACK STREAMS fixed >", "XREAD GROUP g c STREAMS fixed 0", "XREAD NOACK STREAMS fixed 0", "XREAD COUNT 1 STREAMS",
	"XREAD BLOCK x STREAMS fixed 0", "XREAD BLOCK -1 STREAMS fixed 0", "XREAD BLOCK 9223372036854775807 STREAMS fixed 0",
	"XCLAIM fixed g c x 1", "XCLAIM fixed g c 0 1 IDLE x", "XCLAIM fixed g c 0 1 TIME x", "XCLAIM fixed g c 0 1 RETRYCOUNT x", "XCLAIM fixed g c 0 1 LASTID",
	"XAUTOCLAIM fixed g c x 0", "XAUTOCLAIM fixed g c 0 0 COUNT 0", "XPENDING fixed g - +", "XPENDING fixed g IDLE 1 - +",
}

var streamChoices = map[string][]string{
	"<stream>":       {"x1", "x1", "x1", "x1", "x1", "x1", "x2", "x2", "x2", "text"},
	"<xgroup>":       {"g", "g", "g", "h"},
	"<xconsumer>":    {"ann", "bo", "bo", `""`},
	"<xnewID>":       {"5-*", "5-*", "5-*", "5-*", "5-*", "5-*", "0-*", "<xid>", "0-0"},
	"<xid>":          {"5-0", "5-1", "5-2", "5-3", "5-4", "5-6", "5-9", "5-14", "5", "0-1", "3-7"},
	"<xbadID>":       {"x", "-", "+", "1-", "-1", "1-2-3", "1-2-*", "18446744073709551616", `""`},
	"<xbound>":       {"-", "-", "+", "+", "<xid>", "<xid>", "(5-1", "(5", "(0-0", "(-", "(18446744073709551615-18446744073709551615", "x"},
	"<xafter>":       {"0", "0", "<xid>", "<xid>", "$", "+", ">", "-"},
	"<xnext>":        {">", ">", "0", "<xid>"},
	"<xstart>":       {"0", "0", "$", "<xid>"},
	"<xread>":        {"ENTRIESREAD 0", "ENTRIESREAD -1"},
	"<xnumber>":      {"0", "1", "2", "100", "100", "-1", "x"},
	"<xcount>":       {"COUNT <xnumber>"},
	"<xtrimming>":    {"MAXLEN 12", "MAXLEN = 5", "maxlen 30", "MAXLEN 0", "MINID <xid>", "MINID = <xid>", "MAXLEN ~ 100000", "MAXLEN -1", "MINID x"},
	"<xaddOption>":   {"NOMKSTREAM", "<xtrimming>", "<xtrimming>", "LIMIT 0", "LIMIT 5", "LIMIT -1"},
	"<xsetOption>":   {"ENTRIESADDED <xnumber>", "MAXDELETEDID <xid>", "ENTRIESADDED"},
	"<xreadOption>":  {"<xcount>", "COUNT 2", "BLOCK 1"},
	"<xgroupOption>": {"<xcount>", "COUNT 1", "NOACK", "BLOCK 1"},
	"<xminIdle>":     {"0", "0", "-1", "100000000"},
	"<xidle>":        {"IDLE <xminIdle>"},
	"<xclaimOption>": {"FORCE", "FORCE", "JUSTID", "IDLE 200000000", "TIME 5", "TIME -5", "RETRYCOUNT 7", "LASTID <xid>"},
	"<xautoOption>":  {"COUNT 1", "COUNT 2", "JUSTID", "FORCE"},
	"<xrare>": {
		"DEL x1", "DEL x2", "RENAME x2 x1", "SET text x", "XGROUP DESTROY <stream> <xgroup>",
		"XGROUP DELCONSUMER <stream> <xgroup> <xconsumer>", "XGROUP DELCONSUMER <stream> <xgroup> <xconsumer>",
	},
}

// normalizeStreamInfo blanks the times, but not the lack of one, and the figures of Redis's own layout.
func normalizeStreamInfo(args []string, replies ...*nodetest.Reply) {
	for _, reply := range replies {
		if args[0] == "XINFO" {
			blankStreamFields(reply)
		} else if len(args) > 3 {
			blankDeliveryTimes(reply)
		}
	}
}

func blankDeliveryTimes(list *nodetest.Reply) {
	for _, pending := range list.Items {
		pending.Items[len(pending.Items)-2].Text = ""
	}
}

func blankStreamFields(reply *nodetest.Reply) {
	for i := range reply.Items {
		if blankStreamFields(&reply.Items[i]); i%2 == 0 {
			continue
		}
		switch name, value := reply.Items[i-1].Text, &reply.Items[i]; {
		case name == "pending":
			blankDeliveryTimes(value)
		case value.Text != "-1" && (strings.HasPrefix(name, "radix-") || slices.Contains([]string{"idle", "inactive", "seen-time", "active-time"}, name)):
			value.Text = ""
		}
	}
}

func TestStreamsMatchRedis(t *testing.T) {
	for _, protocol := range []string{"2", "3"} {
		t.Run("RESP"+protocol, func(t *testing.T) {
			compareHistories(t, protocol, streamTemplates, func(*run, []*twin) {})
		})
	}
}

func TestStreamErrorsMatchRedis(t *testing.T) {
	c := &twin{redis: nodetest.Dial(t, startRedis(t)), feedline: nodetest.Start(t).Dial()}
	r := &run{t: t}
	r.compare(c, strings.Fields("XGROUP CREATE fixed g $ MKSTREAM"))
	for _, template := range badStreamTemplates {
		for _, id := range choices["<xbadID>"] {
			args := strings.Fields(template)
			if at := slices.Index(args, "<xbadID>"); at >= 0 {
				args[at] = strings.Trim(id, `"`)
			}
			r.compare(c, args)
		}
	}
}
