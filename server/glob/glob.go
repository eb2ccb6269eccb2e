// Package glob matches names against Redis's patterns, as in KEYS and PSUBSCRIBE, without allocating.
package glob

import "strings"

// LiteralPrefix returns bytes that every match of a pattern starts with.
func LiteralPrefix(pattern string) string {
	if i := strings.IndexAny(pattern, `*?[\`); i >= 0 {
		return pattern[:i]
	}
	return pattern
}

// Match matches bytes by Redis's rules: *, ?, [a-z], [^abc], and \ before a
// byte that means itself. Only the latest * is ever retried, so no pattern takes exponential time.
func Match[Text string | []byte](pattern, name Text) bool {
	p, n := 0, 0
	retryP, retryN := -1, 0
	for n < len(name) {
		if p < len(pattern) && pattern[p] == '*' {
			if p++; p == len(pattern) {
				return true
			}
			retryP, retryN = p, n
		} else if width, ok := matchByte(pattern[p:], name[n]); ok {
			p, n = p+width, n+1
		} else if retryP >= 0 {
			retryN++
			p, n = retryP, retryN
		} else {
			return false
		}
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

// matchByte tries b against the first element of pattern, and returns that element's width.
func matchByte[Text string | []byte](pattern Text, b byte) (width int, ok bool) {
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
func matchClass[Text string | []byte](pattern Text, b byte) (width int, ok bool) {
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
