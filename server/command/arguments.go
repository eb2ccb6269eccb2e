package command

import (
	"feedline/engine/keyspace/counter"
	"feedline/engine/refusal"
)

// maxExcerptBytes is how much of a client's text an error or a log repeats.
const maxExcerptBytes = 128

// ErrSyntax has Redis's wording, which clients match.
const ErrSyntax = refusal.Error("ERR syntax error")

// Excerpt cuts a client's text for an error or a log.
func Excerpt(text []byte) []byte { return text[:min(len(text), maxExcerptBytes)] }

// IsWord reports whether arg is the option word, in any case.
func IsWord(arg []byte, word string) bool {
	if len(arg) != len(word) {
		return false
	}
	for i, b := range arg {
		if lowerASCII(b) != lowerASCII(word[i]) {
			return false
		}
	}
	return true
}

func lowerASCII(b byte) byte {
	if b >= 'A' && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

// ParseInteger reads an argument by the rule for stored counters.
func ParseInteger(arg []byte) (int64, error) { return counter.ParseInteger(arg) }
