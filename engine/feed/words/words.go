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
	"github.com/tidwall/gjson"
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

// split returns the words of folded text: its segments that have a letter or a digit.
func split(text []byte) (words [][]byte) {
	for segment, state := []byte(nil), -1; len(text) > 0; {
		segment, text, state = uniseg.FirstWord(text, state)
		if bytes.ContainsFunc(segment, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
			words = append(words, segment)
		}
	}
	return words
}

// Matcher looks for some phrases. The zero value has none. Once they have been added, it is safe for concurrent use.
type Matcher struct {
	byFirstWord map[string][][][]byte
	// symbols are phrases without a word, such as an emoji, which match wherever they stand.
	symbols [][]byte
	// clues has, for each phrase, bytes that any text that matches it must hold.
	clues [][]byte
}

// Add takes a folded phrase, and keeps it.
func (m *Matcher) Add(phrase []byte) {
	words := split(phrase)
	if len(words) == 0 {
		m.symbols, m.clues = append(m.symbols, phrase), append(m.clues, phrase)
		return
	}
	if m.byFirstWord == nil {
		m.byFirstWord = map[string][][][]byte{}
	}
	m.byFirstWord[string(words[0])], m.clues = append(m.byFirstWord[string(words[0])], words), append(m.clues, words[0])
}

// Len is the number of phrases.
func (m *Matcher) Len() int { return len(m.clues) }

// maxClues is how many searches for bytes cost less than splitting the text into words.
const maxClues = 128

// Matches reports whether a body has one of the phrases.
func (m *Matcher) Matches(body []byte) bool {
	if bytes.IndexByte(body, '\\') < 0 && m.lacksClues(Fold(body)) { // an escape could hide one
		return false
	}
	if start := bytes.TrimLeft(body, " \t\r\n"); len(start) > 0 && bytes.ContainsAny(start[:1], `{["`) && gjson.ValidBytes(start) {
		return m.matchesStrings(start)
	}
	return m.matchesText(Fold(body))
}

func (m *Matcher) lacksClues(folded []byte) bool {
	return len(m.clues) <= maxClues && !slices.ContainsFunc(m.clues, func(clue []byte) bool { return bytes.Contains(folded, clue) })
}

// matchesStrings goes through valid JSON once, however deep it is. A string that a colon follows is a key.
func (m *Matcher) matchesStrings(json []byte) bool {
	for start := bytes.IndexByte(json, '"'); start >= 0; start = bytes.IndexByte(json, '"') {
		end := start + 1
		for ; json[end] != '"'; end++ {
			if json[end] == '\\' {
				end++
			}
		}
		value := json[start : end+1]
		json = bytes.TrimLeft(json[end+1:], " \t\r\n")
		if !bytes.HasPrefix(json, []byte(":")) && m.matchesText(Fold([]byte(gjson.ParseBytes(value).Str))) {
			return true
		}
	}
	return false
}

func (m *Matcher) matchesText(folded []byte) bool {
	if m.lacksClues(folded) {
		return false
	}
	words := split(folded)
	for i, word := range words {
		for _, phrase := range m.byFirstWord[string(word)] {
			if slices.EqualFunc(phrase, words[i:min(i+len(phrase), len(words))], bytes.Equal) {
				return true
			}
		}
	}
	return slices.ContainsFunc(m.symbols, func(symbol []byte) bool { return bytes.Contains(folded, symbol) })
}
