package glob

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGlobs(t *testing.T) {
	for pattern, names := range map[string]struct{ matching, other string }{
		"*":                            {"", ""},
		"h?llo":                        {"hello", "hllo"},
		"h*l*o":                        {"hololo", "holol"},
		"h[ae]llo":                     {"hallo", "hillo"},
		"h[^e]llo":                     {"hallo", "hello"},
		"[z-x]":                        {"y", "w"},
		`a\*`:                          {"a*", "ab"},
		`[\]]`:                         {"]", `\`},
		"[ab":                          {"b", "["},
		"??":                           {"é", "e"},
		strings.Repeat("a*", 50) + "b": {strings.Repeat("a", 99) + "b", strings.Repeat("a", 100)},
	} {
		assert.True(t, Match(pattern, names.matching), pattern)
		assert.True(t, names.other == "" || !Match(pattern, names.other), pattern)
	}
}

// matchNaively tries every length for every star.
func matchNaively(pattern, name string) bool {
	if strings.HasPrefix(pattern, "*") {
		return matchNaively(pattern[1:], name) || name != "" && matchNaively(pattern, name[1:])
	}
	if name == "" {
		return pattern == ""
	}
	width, ok := matchByte(pattern, name[0])
	return ok && matchNaively(pattern[width:], name[1:])
}

func TestShortcutsChangeNoAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(alphabet string) (text string) {
		for range random.IntN(9) {
			text += string(alphabet[random.IntN(len(alphabet))])
		}
		return text
	}
	for range 200_000 {
		pattern, name := draw(`aaabb****?[]^-\`), draw(`aaaabbb*\]`)
		require.Equal(t, matchNaively(pattern, name), Match(pattern, []byte(name)), "%q %q", pattern, name)
	}
}

func TestWorkIsLinearOrStopsAtTheLimit(t *testing.T) {
	name, run := strings.Repeat("x", 60_000), strings.Repeat("x", 30_000)
	for pattern, most := range map[string]int{"x*": 10, "*.json": 20, "*:id:*": len(name) / 10, "*" + run + "b": 3 * len(name)} {
		_, work := MatchWithin(pattern, name, math.MaxInt)
		assert.LessOrEqual(t, work, most)
	}
	const limit = 200_000
	for _, pattern := range []string{"*" + run + "b*", "*[" + strings.Repeat("y", 1000) + "]*", strings.Repeat("*", 2*limit)} {
		matched, work := MatchWithin(pattern, name, limit)
		assert.False(t, matched)
		assert.InDelta(t, limit+2000, work, 1999)
	}
}
