package command_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/command"
	"feedline/server/nodetest"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/commands.md")

const (
	referencePath = "../../docs/commands.md"
	// Everything in the reference after this line comes from the command table.
	referenceMarker = "<!-- The rest comes from the command table. Refresh it with `make reference`. -->\n"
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

func documentedCommands(t *testing.T) []*command.Command {
	all := nodetest.Start(t).Server.Table.All
	list := slices.DeleteFunc(slices.Clone(all), func(cmd *command.Command) bool {
		return cmd.Read == nil && cmd.Write == nil || strings.HasSuffix(cmd.Label, "|help")
	})
	rank := func(cmd *command.Command) int {
		rank, _ := groupHeading(cmd.Group)
		return rank*len(all) + slices.IndexFunc(all, func(c *command.Command) bool { return c.Group == cmd.Group })
	}
	slices.SortStableFunc(list, func(a, b *command.Command) int { return rank(a) - rank(b) })
	return list
}

func referenceTables(t *testing.T) string {
	var text strings.Builder
	cell := strings.NewReplacer("|", `\|`).Replace
	group := ""
	for _, cmd := range documentedCommands(t) {
		if cmd.Group != group {
			group = cmd.Group
			_, title := groupHeading(group)
			fmt.Fprintf(&text, "\n## %s\n\n| Command | What it does | Cost |\n|---|---|---|\n", title)
		}
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", cell(cmd.Usage()), cell(cmd.Summary), cell(cmd.Cost))
	}
	return text.String()
}

func TestReferenceMatchesCommandTable(t *testing.T) {
	page, err := os.ReadFile(referencePath)
	require.NoError(t, err)
	prose, tables, found := strings.Cut(string(page), referenceMarker)
	require.True(t, found, "the marker is missing")
	if *update {
		require.NoError(t, os.WriteFile(referencePath, []byte(prose+referenceMarker+referenceTables(t)), 0o644))
		return
	}
	require.Equal(t, referenceTables(t), tables, "run `make reference`")
}

func TestEveryCommandIsDescribed(t *testing.T) {
	for _, cmd := range documentedCommands(t) {
		require.NotEmpty(t, cmd.Summary, cmd.Name)
		require.NotEmpty(t, cmd.Cost, cmd.Name)
		require.NotZero(t, cmd.Arity, cmd.Name)
		require.False(t, cmd.Read != nil && cmd.Write != nil, "%s has two handlers", cmd.Name)
		require.Equal(t, cmd.Keys.First > 0, cmd.Keys.Step > 0, cmd.Name)
		require.Empty(t, command.UnparsedSyntax(cmd.Syntax), "the syntax of %s has a stray bracket", cmd.Name)
	}
}
