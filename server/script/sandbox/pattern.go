package sandbox

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxCaptures = 32
	// maxPatternDepth bounds the matcher's recursion, as in later releases of Lua.
	maxPatternDepth = 200

	noMatch = -1
	// A capture's end is one of these until it is closed, or if it captures a position.
	stillOpen    = -1
	positionOnly = -2
)

// matcher matches Lua's patterns by backtracking, at a step for each byte that it tries.
type matcher struct {
	*Machine
	l             *lua.LState
	text, pattern string
	anchored      bool
	captures      []capture
	depth         int
}

type capture struct{ start, end int }

// search returns the first match that starts at from or later.
func (x *matcher) search(from int) (start, end int) {
	for start = from; start <= len(x.text); start++ {
		x.captures = x.captures[:0]
		if end = x.match(start, x.pattern); end != noMatch {
			return start, end
		}
		if x.anchored {
			break
		}
	}
	return noMatch, noMatch
}

// match returns where a match of p that starts at i ends.
func (x *matcher) match(i int, p string) int {
	if x.depth++; x.depth > maxPatternDepth {
		Raise(x.l, "pattern too complex")
	}
	end := x.matchItems(i, p)
	x.depth--
	return end
}

func (x *matcher) matchItems(i int, p string) int {
	for p != "" && i != noMatch {
		switch x.Spend(1); {
		case p[0] == '(':
			return x.open(i, p[1:])
		case p[0] == ')':
			return x.close(i, p[1:])
		case p == "$":
			if i < len(x.text) {
				return noMatch
			}
			return i
		case strings.HasPrefix(p, "%b"):
			if len(p) < 4 {
				Raise(x.l, "unbalanced pattern")
			}
			i, p = x.balanced(i, p[2], p[3]), p[4:]
		case strings.HasPrefix(p, "%f"):
			i, p = x.frontier(i, p[2:])
		case len(p) > 1 && p[0] == '%' && p[1]-'0' < 10:
			i, p = x.repeatCapture(i, int(p[1])-'1'), p[2:]
		default:
			class := x.class(p)
			if p = p[len(class):]; p != "" && strings.IndexByte("?*+-", p[0]) >= 0 {
				return x.repeated(i, class, p[0], p[1:])
			}
			if !x.accepts(i, class) {
				return noMatch
			}
			i++
		}
	}
	return i
}

func (x *matcher) repeated(i int, class string, how byte, rest string) int {
	if how == '-' {
		for ; ; i++ {
			if end := x.match(i, rest); end != noMatch || !x.accepts(i, class) {
				return end
			}
		}
	}
	most := i
	for (how != '?' || most == i) && x.accepts(most, class) {
		most++
	}
	if how == '+' {
		i++
	}
	for ; most >= i; most-- {
		if end := x.match(most, rest); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (x *matcher) open(i int, p string) int {
	if len(x.captures) == maxCaptures {
		Raise(x.l, "too many captures")
	}
	c := capture{i, stillOpen}
	if strings.HasPrefix(p, ")") {
		c.end, p = positionOnly, p[1:]
	}
	x.captures = append(x.captures, c)
	end := x.match(i, p)
	if end == noMatch {
		x.captures = x.captures[:len(x.captures)-1]
	}
	return end
}

func (x *matcher) close(i int, p string) int {
	for n := len(x.captures) - 1; n >= 0; n-- {
		if x.captures[n].end == stillOpen {
			x.captures[n].end = i
			end := x.match(i, p)
			if end == noMatch {
				x.captures[n].end = stillOpen
			}
			return end
		}
	}
	return Raise(x.l, "invalid pattern capture")
}

func (x *matcher) balanced(i int, opening, closing byte) int {
	if i == len(x.text) || x.text[i] != opening {
		return noMatch
	}
	for open := 1; i+1 < len(x.text); x.Spend(1) {
		switch i++; x.text[i] {
		case closing:
			if open--; open == 0 {
				return i + 1
			}
		case opening:
			open++
		}
	}
	return noMatch
}

func (x *matcher) frontier(i int, p string) (int, string) {
	if !strings.HasPrefix(p, "[") {
		Raise(x.l, "missing '[' after '%%f' in pattern")
	}
	var before, after byte
	if i > 0 {
		before = x.text[i-1]
	}
	if i < len(x.text) {
		after = x.text[i]
	}
	set := x.class(p)
	if inSet(before, set) || !inSet(after, set) {
		i = noMatch
	}
	return i, p[len(set):]
}

func (x *matcher) repeatCapture(i, n int) int {
	if n < 0 || n >= len(x.captures) || x.captures[n].end == stillOpen {
		Raise(x.l, "invalid capture index")
	}
	c := x.captures[n]
	if x.Scan(max(0, c.end-c.start)); c.end == positionOnly || !strings.HasPrefix(x.text[i:], x.text[c.start:c.end]) {
		return noMatch
	}
	return i + c.end - c.start
}

// class returns the start of p that stands for one byte.
func (x *matcher) class(p string) string {
	switch p[0] {
	case '%':
		if len(p) == 1 {
			Raise(x.l, "malformed pattern (ends with '%%')")
		}
		return p[:2]
	case '[':
		first := len(p) - len(strings.TrimPrefix(p[1:], "^"))
		for i := first; i < len(p); i++ {
			if p[i] == '%' {
				i++
			} else if p[i] == ']' && i > first {
				x.Spend(i / 2)
				return p[:i+1]
			}
		}
		Raise(x.l, "malformed pattern (missing ']')")
	}
	return p[:1]
}

func (x *matcher) accepts(i int, class string) bool {
	switch x.Spend(1 + len(class)/scannedPerStep); {
	case i >= len(x.text):
		return false
	case class[0] == '%':
		return inClass(x.text[i], class[1])
	case class[0] == '[':
		return inSet(x.text[i], class)
	}
	return class[0] == '.' || class[0] == x.text[i]
}

func inSet(b byte, set string) bool {
	set, negated := strings.CutPrefix(set[1:len(set)-1], "^")
	for set != "" {
		var found bool
		switch {
		case set[0] == '%' && len(set) > 1:
			found, set = inClass(b, set[1]), set[2:]
		case len(set) > 2 && set[1] == '-':
			found, set = set[0] <= b && b <= set[2], set[3:]
		default:
			found, set = set[0] == b, set[1:]
		}
		if found {
			return !negated
		}
	}
	return negated
}

func inClass(b, class byte) (in bool) {
	const lower = 'a' - 'A'
	letter, digit := (b|lower)-'a' < 26, b-'0' < 10
	switch class | lower {
	case 'a':
		in = letter
	case 'c':
		in = b < ' ' || b == 0x7f
	case 'd':
		in = digit
	case 'l':
		in = b-'a' < 26
	case 'p':
		in = b > ' ' && b < 0x7f && !letter && !digit
	case 's':
		in = b == ' ' || b-'\t' < 5
	case 'u':
		in = b-'A' < 26
	case 'w':
		in = letter || digit
	case 'x':
		in = digit || (b|lower)-'a' < 6
	case 'z':
		in = b == 0
	default:
		return b == class
	}
	return in == (class&lower != 0)
}
