package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model"
	"feedline/server/model/checker"
	"feedline/server/model/generator"
	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

// playOn sends random writes, with time passing, and checks each against the model.
func playOn(t *testing.T, n *nodetest.Node, m *model.Model, g *generator.Generator, writes int) {
	t.Helper()
	client := goredis.Client(n)
	for i := 0; i < writes || g.Pending() > 0; i++ {
		n.Clock.Advance(max(g.Pause(), 0))
		m.SetClock(n.Clock.Now())
		write := g.Write()
		require.NoError(t, m.Check(write, checker.Send(t.Context(), client, write)))
	}
}

func TestDumpRoundTripsRandomHistories(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			source, target, m := nodetest.Start(t), nodetest.Start(t), model.New()
			playOn(t, source, m, generator.New(seed, m), 500)
			file := filepath.Join(t.TempDir(), "dump.jsonl.gz")
			runAgainst(t, source, "", "export", file).requireOK(t, "exported")

			target.Clock.Set(source.Clock.Now())
			for range 2 {
				runAgainst(t, target, "", "import", "dump", file).requireOK(t, "imported")
				require.NoError(t, checker.Compare(t.Context(), goredis.Client(target), m.Clone()))
				target.PowerLoss()
			}
			require.Equal(t, sortedRecords(t, source), sortedRecords(t, target))
		})
	}
}

// sortedRecords returns a server's records in an order that does not depend on how far its sweeps have come.
func sortedRecords(t *testing.T, n *nodetest.Node) []string {
	t.Helper()
	got := runAgainst(t, n, "", "export", "-")
	got.requireOK(t, `{"type":"end"`)
	lines := strings.Split(got.stdout, "\n")
	lines = slices.DeleteFunc(lines[1:len(lines)-2], func(line string) bool { return strings.HasPrefix(line, `{"type":"account"`) })
	for i, line := range lines { // the order of names within a record is each server's own
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("[],", r) })
		slices.Sort(words)
		lines[i] = strings.Join(words, " ")
	}
	slices.Sort(lines)
	return lines
}

func TestDumpRoundTripsCacheKeysAndBinaryBodies(t *testing.T) {
	const binary = "\x00\xff\r\n\"\\"
	source, target := nodetest.Start(t), nodetest.Start(t)
	from, to := source.Dial(), target.Dial()
	largest := strings.Repeat("\x01", 1<<20)
	for _, command := range [][]string{
		{"FPUBLISH", binary, binary, "ID", binary}, {"FPUBLISH", "ann", largest, "ID", "largest"},
		{"SET", "", ""}, {"SET", binary, largest + largest, "EX", "100"},
		{"SELECT", "3"}, {"HSET", "hash", "é", binary, binary, ""}, {"EXPIRE", "hash", "50"},
	} {
		require.NotEqual(t, byte('-'), from.Do(command...).Kind)
	}
	source.Restart() // which moves generated ids far ahead
	from = source.Dial()
	generated := from.Do("FPUBLISH", "ann", "héllo <b>").Int()

	dump := runAgainst(t, source, "", "export", "-").stdout
	require.True(t, strings.Contains(dump, `"body":"héllo <b>"`))
	runAgainst(t, target, dump, "import", "dump", "-").requireOK(t, "imported")
	for _, read := range [][]string{
		{"FGET", binary, "largest"}, {"GET", ""}, {"GET", binary}, {"PTTL", binary}, {"DBSIZE"},
		{"SELECT", "3"}, {"HMGET", "hash", "é", binary}, {"PTTL", "hash"}, {"DBSIZE"},
	} {
		require.True(t, from.Do(read...).String() == to.Do(read...).String(), "%q", read)
	}
	require.Greater(t, to.Do("FPUBLISH", "ann", "next").Int(), generated)
}

func TestExportIsOfOneMoment(t *testing.T) {
	n := nodetest.Start(t)
	writer, reader := n.Dial(), n.Dial()
	for i := range 8 {
		writer.Do("FPUBLISH", "ann", strings.Repeat("x", 200<<10), "ID", strconv.Itoa(i))
	}
	writer.Expect("SET key before", "+OK")
	dump := reader.Do("FEXPORT", "0").Text
	writer.Expect("FDEL 7", ":1")
	writer.Expect("FFOLLOW after ann", ":1")
	writer.Expect("SET key after", "+OK")
	require.Contains(t, reader.Do("FEXPORT", "1").Text, "start again from 0")
	for {
		chunk := reader.Do("FEXPORT", strconv.Itoa(len(dump)))
		if dump += chunk.Text; chunk.Kind != '$' || chunk.Null {
			break
		}
	}
	require.Equal(t, 8, strings.Count(dump, `"type":"post"`))
	require.True(t, strings.Contains(dump, "before") && !strings.Contains(dump, "after"))

	// Exports that are left halfway end with their connections.
	for range 4 {
		require.Equal(t, byte('$'), n.Dial().Do("FEXPORT", "0").Kind)
	}
	require.Contains(t, reader.Do("FEXPORT", "0").Text, "which is the limit")
	n.Restart()
}

func TestDamagedDumpsAreRefusedByLine(t *testing.T) {
	n := nodetest.Start(t)
	n.Dial().Expect("FPUBLISH ann hello ID 1", "1")
	dump := runAgainst(t, n, "", "export", "-").stdout
	lines := strings.SplitAfter(dump, "\n")
	for damaged, want := range map[string]string{
		strings.Join(lines[:3], ""):      "line 4: the dump is truncated",
		dump[:len(dump)-len(lines[3])-5]: "line 3: the file is truncated",
		lines[0] + lines[2] + lines[3]:   "line 3: the dump has 2 records, but was written with 3",
		dump + lines[1]:                  "line 5: more follows the end",
		lines[2]:                         "line 1: this is not a dump",
		strings.Replace(dump, `"version":2`, `"version":9`, 1): "line 1: dump version 9 is unknown",
		strings.Replace(dump, `"id":"1",`, "", 1):              "line 3: ERR the post record lacks",
		strings.Replace(dump, "hello", "other", 1):             "line 3: EXISTS",
	} {
		runAgainst(t, n, damaged, "import", "dump", "-").requireFailed(t, want)
	}
}

func TestFailedExportKeepsTheEarlierFile(t *testing.T) {
	n := nodetest.Start(t)
	n.Dial().Do("FPUBLISH", "ann", strings.Repeat("x", 1<<20))
	for range 4 {
		n.Dial().Do("FEXPORT", "0")
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "dump.jsonl")
	require.NoError(t, os.WriteFile(file, []byte("earlier"), 0o600))
	link := filepath.Join(t.TempDir(), "latest.jsonl")
	require.NoError(t, os.Symlink(file, link))
	for _, name := range []string{file, link} {
		runAgainst(t, n, "", "export", name).requireFailed(t, "which is the limit")
	}
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, left, 1)
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, "earlier", string(content))
}

func TestExportKeepsALinkAndAddsNothingToStandardOutput(t *testing.T) {
	n := nodetest.Start(t)
	file, link := filepath.Join(t.TempDir(), "dump.jsonl"), filepath.Join(t.TempDir(), "latest.jsonl")
	require.NoError(t, os.WriteFile(file, []byte("earlier"), 0o600))
	require.NoError(t, os.Symlink(file, link))
	runAgainst(t, n, "", "export", link).requireOK(t, "exported")
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Contains(t, string(content), `{"type":"end"`)
	require.Equal(t, string(content), runAgainst(t, n, "", "export", "/dev/stdout").stdout)
}

func TestADumpIsNotReadAsAPostFile(t *testing.T) {
	source, target := nodetest.Start(t), nodetest.Start(t)
	source.Dial().Expect("FPUBLISH ann secret ID 1 TO friends ONLY", "1")
	runAgainst(t, target, runAgainst(t, source, "", "export", "-").stdout, "import", "posts", "-").requireFailed(t, "`import dump`")
	target.Dial().Expect("FGET 1", "[nil]")
}
