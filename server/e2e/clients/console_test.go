//go:build clients

package clients_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/cluster"
	"feedline/server/node"
	"feedline/server/nodetest"
)

// browse runs one of the scripts that drive headless Chromium.
func browse(t *testing.T, script, url string) {
	t.Helper()
	require.Equal(t, "passed\n", output(t, program(t, "node", "testdata/console/"+script, url)))
}

func TestDemoWithRedisCLIAndChromium(t *testing.T) {
	d := nodetest.SpawnDemo(t)
	c := d.Dial()
	stats, unseen := c.Do("FSTATS", "demo-reader").String(), c.Do("FUNREAD", "demo-reader", "NOTIFICATIONS").Int()
	browse(t, "demo.js", d.ConsoleURL)
	require.Equal(t, stats, c.Do("FSTATS", "demo-reader").String(), "looking made the reader active")
	require.Equal(t, unseen, c.Do("FUNREAD", "demo-reader", "NOTIFICATIONS").Int())

	for i, want := range []string{"[generated]", "filtered", "score"} {
		require.Contains(t, output(t, program(t, "sh", "-c", d.Examples[i])), want)
	}
}

func TestConsoleWithUsersAndOddData(t *testing.T) {
	dir := t.TempDir()
	n := nodetest.Start(t, nodetest.WithPassword, func(o *node.Options) {
		o.Dir, o.FS, o.Now, o.Console = dir, nil, time.Now, &node.ConsoleOptions{}
		o.Cluster = &node.ClusterOptions{Config: cluster.Config{
			Name: "alpha", Members: map[string]string{"alpha": fmt.Sprint("127.0.0.1:", nodetest.FreePort(t))},
			MaxStaleness: 5 * time.Second, LogBytes: 1 << 20,
		}}
	})
	c := n.Dial()
	c.Expect("AUTH sesame", "+OK")
	const markup, binary = `<img src=x onerror="document.title='run'">`, "a/\xff\x00%41é"
	nodetest.Eventually(t, func() bool { return c.Do("FFOLLOW", "bob", markup, binary).Kind == ':' })
	for _, write := range [][]string{
		{"FPUBLISH", markup, markup, "ID", markup, "LABEL", markup, "MENTION", "bob", "NOTIFY"},
		{"FPUBLISH", binary, "\x89PNG\r\x00 日本語 \xe2\x80\xae\xed\xa0\x80", "ID", binary},
		{"FPUBLISH", binary, strings.Repeat("long", 1<<18), "ID", "long"},
		{"FFOLLOW", "odd", " ", "a b", "a  b", "a\nb\u200dc", "\u200b"},
		{"FPUBLISH", "odd", strings.Repeat("語", 400)},
		{"FPUBLISH", "odd", strings.Repeat("line\r\n", 100)},
		{"SET", "user:odd", `{"id": 1234567890123456789}`},
		{"FREACT", "bob", markup, "__proto__"},
		{"FFILTER", "bob", "WORD", "<b>bold</b>"},
		{"SET", "user:" + markup, `{"<i>bio</i>": "<script>document.title='run'</script>"}`},
		{"ACL", "SETUSER", "support", "on", ">pässword", "~*", "+@feed", "-finspect"},
		{"ACL", "SETUSER", "jobs", "on", ">password", "~jobs:*", "+@all"},
	} {
		reply := c.Do(write...)
		require.NotEqual(t, byte('-'), reply.Kind, reply.Text)
	}
	browse(t, "guarded.js", n.ConsoleURL())
}
