package server

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/commands.md")

const (
	referencePath = "../docs/commands.md"
	// Everything in the reference after this line comes from the command table.
	referenceMarker = "<!-- The rest comes from the command table. Refresh it with `make reference`. -->\n"
	// testGroup holds commands that exist only in tests.
	testGroup = "test"
)

// redisGroups come after Feedline's own, in this order.
var redisGroups = []struct{ name, title string }{
	{"string", "Strings"}, {"hash", "Hashes"}, {"generic", "Keys"}, {"transactions", "Transactions"},
	{"pubsub", "Publish and subscribe"}, {"connection", "Connection"}, {"server", "Server"}, {"cluster", "Cluster"},
}

func groupHeading(group string) (rank int, title string) {
	for i, known := range redisGroups {
		if known.name == group {
			return i + 1, known.title
		}
	}
	return 0, strings.ToUpper(group[:1]) + group[1:]
}

func documentedCommands() []*command {
	list := slices.DeleteFunc(slices.Clone(commands.all), func(cmd *command) bool {
		return cmd.read == nil && cmd.write == nil || strings.HasSuffix(cmd.label, "|help") || cmd.group == testGroup
	})
	rank := func(cmd *command) int {
		rank, _ := groupHeading(cmd.group)
		return rank*len(commands.all) + slices.IndexFunc(commands.all, func(c *command) bool { return c.group == cmd.group })
	}
	slices.SortStableFunc(list, func(a, b *command) int { return rank(a) - rank(b) })
	return list
}

func referenceTables() string {
	var text strings.Builder
	cell := strings.NewReplacer("|", `\|`).Replace
	group := ""
	for _, cmd := range documentedCommands() {
		if cmd.group != group {
			group = cmd.group
			_, title := groupHeading(group)
			fmt.Fprintf(&text, "\n## %s\n\n| Command | What it does | Cost |\n|---|---|---|\n", title)
		}
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", cell(cmd.usage()), cell(cmd.summary), cell(cmd.cost))
	}
	return text.String()
}

func TestReferenceMatchesCommandTable(t *testing.T) {
	page, err := os.ReadFile(referencePath)
	require.NoError(t, err)
	prose, tables, found := strings.Cut(string(page), referenceMarker)
	require.True(t, found, "the marker is missing")
	if *update {
		require.NoError(t, os.WriteFile(referencePath, []byte(prose+referenceMarker+referenceTables()), 0o644))
		return
	}
	require.Equal(t, referenceTables(), tables, "run `make reference`")
}

func TestEveryCommandIsDescribed(t *testing.T) {
	for _, cmd := range documentedCommands() {
		require.NotEmpty(t, cmd.summary, cmd.name)
		require.NotEmpty(t, cmd.cost, cmd.name)
		require.NotZero(t, cmd.arity, cmd.name)
		require.False(t, cmd.read != nil && cmd.write != nil, "%s has two handlers", cmd.name)
		require.Equal(t, cmd.keys.first > 0, cmd.keys.step > 0, cmd.name)
		parser := syntaxParser{words: syntaxWord.FindAllString(cmd.syntax, -1)}
		parser.choice()
		require.Empty(t, parser.words, "the syntax of %s has a stray bracket", cmd.name)
	}
}

// sketch shows an argument's structure: ? is optional, * repeats, and ** repeats with its token.
func sketch(args []argument, between string) string {
	var words []string
	for _, arg := range args {
		word := strings.TrimPrefix(arg.token+":"+arg.name, ":")
		switch arg.kind {
		case "pure-token":
			word = arg.token
		case "block":
			word = "(" + sketch(arg.parts, " ") + ")"
		case "oneof":
			word = "(" + sketch(arg.parts, "|") + ")"
		}
		flags := setNames(namedFlag{"?", arg.optional}, namedFlag{"*", arg.multiple}, namedFlag{"*", arg.tokenRepeats})
		words = append(words, word+strings.Join(flags, ""))
	}
	return strings.Join(words, between)
}

func TestSyntaxBecomesArguments(t *testing.T) {
	for syntax, want := range map[string]string{
		"":                                   "",
		"user feed [feed ...]":               "user feed*",
		"key value [key value ...]":          "(key value)*",
		"[section ...]":                      "section?*",
		"author [ID id] [TO feed]... [ONLY]": "author ID:id? TO:feed?** ONLY?",
		"[BEFORE c | AFTER c] [IDS]":         "(BEFORE:c|AFTER:c)? IDS?",
		"ON|OFF [NX|XX]":                     "(ON|OFF) (NX|XX)?",
		"<A x | B> [v [AUTH user secret]]":   "(A:x|B) (v (AUTH:user secret)?)?",
	} {
		require.Equal(t, want, sketch(parseSyntax(syntax), " "), syntax)
	}
}
