// Package glob matches names against Redis's patterns, as in KEYS and PSUBSCRIBE, without allocating.
package glob

import (
	"bytes"
	"math"
	"strings"
)

// The work of a match: for each byte of the pattern that is tried, for moving on after a star, and for the bytes passed over then.
const elementWork, retryWork, skippedPerWork = 2, 4, 16

type text interface{ string | []byte }

// LiteralPrefix returns bytes that every match of a pattern starts with.
func LiteralPrefix(pattern string) string {
	if i := strings.IndexAny(pattern, `*?[\`); i >= 0 {
		return pattern[:i]
	}
	return pattern
}

// Match matches bytes by Redis's rules: *, ?, [a-z], [^abc], and \ before a byte that means itself. It can take the
// name's length times that of the longest part between two stars, so a caller that others wait for uses MatchWithin.
func Match[Pattern, Name text](pattern Pattern, name Name) bool {
	matched, _ := MatchWithin(pattern, name, math.MaxInt)
	return matched
}

// MatchWithin counts its work, in units of 1 to 2 ns, and gives up with false once that has passed the limit.
// The count depends only on the arguments.
func MatchWithin[Pattern, Name text](pattern Pattern, name Name, limit int) (matched bool, work int) {
	p, n := 0, 0
	retryP, retryN := -1, 0 // only the latest * is ever retried
	for work <= limit {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			width, length := measurePart(pattern[p:])
			switch work += elementWork + elementWork*width; {
			case length > len(name)-n:
				return false, work
			case p+width == len(pattern): // the last part can match only at the end
				retryP, n = -1, len(name)-length
			default:
				retryP, retryN = p, n
			}
			continue
		}
		if n == len(name) {
			return p == len(pattern), work
		}
		width, ok := matchByte(pattern[p:], name[n])
		switch work += elementWork * width; {
		case ok:
			p, n = p+width, n+1
		case retryP < 0:
			return false, work
		default:
			skipped := skipTo(pattern[retryP], name[retryN+1:])
			work += retryWork + skipped/skippedPerWork
			retryN += 1 + skipped
			p, n = retryP, retryN
		}
	}
	return false, work
}

// measurePart returns the width of a pattern up to its first star, and how many bytes that part matches.
func measurePart[Text text](pattern Text) (width, length int) {
	for ; width < len(pattern) && pattern[width] != '*'; length++ {
		element, _ := matchByte(pattern[width:], 0)
		width += element
	}
	return width, length
}

// skipTo returns how many of a name's first bytes cannot match an element that starts with first.
func skipTo[Text text](first byte, name Text) int {
	if first == '?' || first == '[' || first == '\\' {
		return 0
	}
	var i int
	switch name := any(name).(type) {
	case string:
		i = strings.IndexByte(name, first)
	case []byte:
		i = bytes.IndexByte(name, first)
	}
	if i < 0 {
		return len(name)
	}
	return i
}

// matchByte tries b against the first element of pattern, and returns that element's width.
func matchByte[Text text](pattern Text, b byte) (width int, ok bool) {
	switch {
	case len(pattern) == 0:
		return 0, false
	case pattern[0] == '[':
		return matchClass(pattern, b)
	case pattern[0] == '\\' && len(pattern) > 1:
		return 2, pattern[1] == b
	}
	return 1, pattern[0] == '?' || pattern[0] == b
}

// matchClass takes a class that is never closed to run to the pattern's end.
func matchClass[Text text](pattern Text, b byte) (width int, ok bool) {
	i := 1
	negated := i < len(pattern) && pattern[i] == '^'
	if negated {
		i++
	}
	for ; i < len(pattern) && pattern[i] != ']'; i++ {
		low, high := pattern[i], pattern[i]
		if low == '\\' && i+1 < len(pattern) {
			i++
			low, high = pattern[i], pattern[i]
		} else if i+2 < len(pattern) && pattern[i+1] == '-' {
			i += 2
			high = pattern[i]
		}
		ok = ok || min(low, high) <= b && b <= max(low, high)
	}
	return min(i+1, len(pattern)), ok != negated
}
