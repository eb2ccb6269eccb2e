package server

import (
	"feedline/engine/keyspace/counter"
	"feedline/engine/refusal"
)

// maxExcerptBytes is how much of a client's text an error or a log repeats.
const maxExcerptBytes = 128

// Redis's wording, which clients match.
const errSyntax = refusal.Error("ERR syntax error")

func wrongArity(label string) error {
	return refusal.Errorf("ERR wrong number of arguments for '%s' command", label)
}

func excerpt(text []byte) []byte { return text[:min(len(text), maxExcerptBytes)] }

// isWord reports whether arg is the option word, in any case.
func isWord(arg []byte, word string) bool {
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

// parseInteger reads an argument by the rule for stored counters.
func parseInteger(arg []byte) (int64, error) { return counter.ParseInteger(arg) }
