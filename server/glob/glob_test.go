package glob

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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
