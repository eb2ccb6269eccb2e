package server

import (
	"strconv"

	"feedline/engine/refusal"
)

// maxExcerptBytes is how much of a client's text an error or a log repeats.
const maxExcerptBytes = 128

// Redis's wording, which clients match.
const (
	errSyntax     = refusal.Error("ERR syntax error")
	errNotInteger = refusal.Error("ERR value is not an integer or out of range")
)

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

// parseInteger reads a 64-bit decimal as strictly as Redis: no plus sign and no leading zero.
func parseInteger(arg []byte) (int64, error) {
	var canonical [len("-9223372036854775808")]byte
	if len(arg) > len(canonical) {
		return 0, errNotInteger
	}
	n, err := strconv.ParseInt(string(arg), 10, 64)
	if err != nil || string(strconv.AppendInt(canonical[:0], n, 10)) != string(arg) {
		return 0, errNotInteger
	}
	return n, nil
}
