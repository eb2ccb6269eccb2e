package words

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		phrase, body string
		matches      bool
	}{
		{"cat", "My CAT.", true},
		{"cat", "concatenate cats", false},
		{"cat", "the cat’s bowl", true},
		{"don't", "Don’t go", true},
		{"cat", "Done.Cat next", true},
		{"#cat", "a #Cat", true},
		{"red wine", "Red,\n wine!", true},
		{"red wine", "red old wine", false},
		{"red wine", "wine red", false},
		{"café", "CAFE\u0301 noir", true},
		{"straße", "STRASSE", true},
		{"ネタバレ", "これはネタバレです", true},
		{"東京", "今日は東京へ", true},
		{"東京", "京東", false},
		{"🍆", "a🍆b", true},
		{"text", `{"text": "hello"}`, false},
		{"hello", `{"a": [{"b": "say \"hello\""}]}`, true},
		{"café", `{"a": "caf\u00e9"}`, true},
		{"spoiler", `{"a": "x\nspoiler"}`, true},
		{"red wine", `["red", "wine"]`, false},
		{"true", `{"a": true}`, false},
		{"text", `{"text": broken`, true},
		{"deep", strings.Repeat("[", 1000) + `"deep"` + strings.Repeat("]", 1000), true},
	} {
		for _, others := range []int{0, maxScans - 1, maxScans} {
			var m Matcher
			for i := range others {
				m.Add(fmt.Appendf(nil, "other%d", i))
			}
			m.Add(Fold([]byte(c.phrase)))
			for _, body := range []string{c.body, c.body + strings.Repeat(" ", minIndexedBytes)} {
				assert.Equal(t, c.matches, m.Matches(new(NewText([]byte(body)))), "%q in %.40q among %d", c.phrase, body, others)
			}
		}
	}
}

func TestALongTextIsSplitAndIndexedOnceForAllItsReaders(t *testing.T) {
	text := NewText([]byte(strings.Repeat("cats and dogs ", minIndexedBytes)))
	var misses, hits Matcher
	misses.Add([]byte("cat"))
	hits.Add([]byte("dogs cats"))
	for range maxScans + 1 {
		assert.False(t, misses.Matches(&text))
	}
	assert.NotNil(t, text.words.index)
	assert.True(t, hits.Matches(&text))
	assert.LessOrEqual(t, testing.AllocsPerRun(1, func() { misses.Matches(&text) }), 1.0, "only a look-up's result")
}
