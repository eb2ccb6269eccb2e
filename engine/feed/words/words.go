// Package words finds whole words and phrases in a post's body, in any script.
//
// Words are those of Unicode's text segmentation (UAX #29). Text is compared
// case-folded and in NFC. In a JSON body only the decoded string values count.
package words

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold returns text in the form in which it is compared.
func Fold(text []byte) []byte {
	if !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf }) {
		return bytes.ToLower(text)
	}
	return norm.NFC.Bytes(cases.Fold().Bytes(norm.NFC.Bytes(text)))
}

// gap stands on both sides of each word, so that finding a phrase is a search for bytes. No word can hold it.
const gap = '\n'

// appendWords adds a gap, and then each word of folded text and a gap. A word is a segment that has a letter or a digit.
func appendWords(dst, text []byte) []byte {
	dst = append(dst, gap)
	var segment []byte
	for state := -1; len(text) > 0; {
		segment, text, state = uniseg.FirstWord(text, state)
		if bytes.ContainsFunc(segment, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
			for part := range bytes.FieldsFuncSeq(segment, joins) {
				dst = append(append(dst, part...), gap)
			}
		}
	}
	return dst
}

// joins reports whether a rune is one at which Unicode does not end a word, but a reader who filters "cat" in "cat's" does.
func joins(r rune) bool { return r == '\'' || r == '’' || r == '.' || r == ':' }

// Matcher looks for some phrases. The zero value has none. Once they have been added, it is safe for concurrent use.
type Matcher struct{ phrases []phrase }

type phrase struct {
	// clue is bytes that any text that matches must hold. Looking for it is much cheaper than finding the text's words.
	clue []byte
	// words is nil for a phrase without one, such as an emoji, which matches wherever it stands.
	words []byte
}

// Add takes a folded phrase, and keeps it.
func (m *Matcher) Add(folded []byte) {
	p := phrase{clue: folded}
	if words := appendWords(nil, folded); len(words) > 1 {
		p = phrase{slices.MaxFunc(bytes.Split(words, []byte{gap}), func(a, b []byte) int { return len(a) - len(b) }), words}
	}
	m.phrases = append(m.phrases, p)
}

// Len is the number of phrases.
func (m *Matcher) Len() int { return len(m.phrases) }

// Matches reports whether a text has one of the phrases.
func (m *Matcher) Matches(t *Text) bool {
	for i := range m.phrases {
		if t.has(&m.phrases[i]) {
			return true
		}
	}
	return false
}
