package contract

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model/checker"
	"feedline/server/model/msg"
)

const prompt = "> "

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	quotedWord   = regexp.MustCompile(`"[^"]*"|\S+`)
	placeholder  = regexp.MustCompile(`<[a-z-]+>`)
)

// printed is a reply as redis-cli shows it on a terminal.
func printed(r msg.Reply) string {
	switch {
	case r.Kind == msg.Nil:
		return "(nil)"
	case r.Kind == msg.Integer:
		return fmt.Sprint("(integer) ", r.Int)
	case r.Kind == msg.Refusal:
		return "(error) " + r.Text
	case r.Text == "OK" || r.Text == "QUEUED":
		return r.Text
	case r.Kind != msg.Array:
		return fmt.Sprintf("%q", r.Text)
	case len(r.Items) == 0:
		return "(empty array)"
	}
	lines := make([]string, len(r.Items))
	for i, item := range r.Items {
		label := fmt.Sprintf("%*d) ", len(fmt.Sprint(len(r.Items))), i+1)
		lines[i] = label + strings.ReplaceAll(printed(item), "\n", "\n"+strings.Repeat(" ", len(label)))
	}
	return strings.Join(lines, "\n")
}

func TestTheGuideShowsWhatTheServerAnswers(t *testing.T) { runTranscripts(t, "guide.md") }

func TestTheRankingRecipesWork(t *testing.T) { runTranscripts(t, "ranking.md") }

func TestTheDiscoveryRecipeWorks(t *testing.T) { runTranscripts(t, "discovery.md") }

// In a page, a <name> in a reply stands for any value, and in a later command for that value.
func runTranscripts(t *testing.T, page string) {
	guide, err := os.ReadFile("../../../docs/" + page)
	require.NoError(t, err)
	conn := start(t, setting{protocol: 2}).client.Conn()
	values, exchanges := map[string]string{}, 0
	for _, block := range consoleBlock.FindAllStringSubmatch(string(guide), -1) {
		for _, exchange := range strings.Split("\n"+block[1], "\n"+prompt)[1:] {
			typed, shown, _ := strings.Cut(strings.TrimSpace(exchange), "\n")
			var command msg.Command
			for _, word := range quotedWord.FindAllString(typed, -1) {
				command = append(command, placeholder.ReplaceAllStringFunc(strings.Trim(word, `"`), func(name string) string { return values[name] }))
			}
			got := printed(checker.ReplyOf(conn.Do(t.Context(), command.Args()...).Result()))
			match := regexp.MustCompile("^" + placeholder.ReplaceAllString(regexp.QuoteMeta(shown), `([^\s"]+)`) + "$").FindStringSubmatch(got)
			require.NotNil(t, match, "%s\nthe page shows:\n%s\nthe server answers:\n%s", typed, shown, got)
			for i, name := range placeholder.FindAllString(shown, -1) {
				values[name] = match[i+1]
			}
			exchanges++
		}
	}
	require.Equal(t, strings.Count(string(guide), "\n"+prompt), exchanges, "every transcript is a console block")
	require.Positive(t, exchanges)
}
