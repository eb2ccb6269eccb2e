package datafile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// kind describes a kind of file. A new kind, or a new column, is a change to one of these.
type kind struct {
	parts    []string // what a row states, in the order of --columns
	required int      // how many of the first parts every file has
	// headers are the known headers: for each part, its names as fold leaves them.
	headers [][]*regexp.Regexp
	// freeText is set if a field may hold anything, so that spaces separate nothing and no line is a comment.
	freeText bool
	hint     string // how to name the columns
}

// header compiles the names of each part, which may all have one of some endings.
func header(endings string, names ...string) (patterns []*regexp.Regexp) {
	for _, name := range names {
		patterns = append(patterns, regexp.MustCompile("^("+name+")"+endings+"$"))
	}
	return patterns
}

// fold makes "Follower ID", "follower_id" and "followerId" the same name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// findColumn returns the index of the column that choice names or numbers, or -1.
func findColumn(header []string, choice string) int {
	if number, err := strconv.Atoi(choice); err == nil {
		return max(number, 0) - 1
	}
	return slices.IndexFunc(header, func(name string) bool { return fold(name) == fold(choice) })
}

// picks reports whether one of some choices is a column.
func picks(choices, header []string, column int) bool {
	return slices.ContainsFunc(choices, func(choice string) bool { return choice != "" && findColumn(header, choice) == column })
}

// choose returns the column that --columns gives for each part, by its place or as PART=COLUMN.
func (k *kind) choose(columns []string) ([]string, error) {
	choices := make([]string, len(k.parts))
	for part, choice := range columns {
		if name, column, named := strings.Cut(choice, "="); named {
			part, choice = findColumn(k.parts, name), column
		}
		if part < 0 || part >= len(choices) || choice != "" && slices.Contains(choices, choice) {
			return nil, fmt.Errorf("--columns takes a different column for each of %s: in that order, or as PART=COLUMN", strings.Join(k.parts, ", "))
		}
		choices[part] = strings.TrimSpace(choice)
	}
	return choices, nil
}

// mapping is what each column of a header is for.
type mapping struct {
	header  []string
	columns []int    // of each part, or -1
	missing []string // the parts that are required or were chosen, and are not there
	unclear error    // two columns fit one part
	guards  []guard
}

// match finds each part's column: the chosen one, or else the only one that has a known name.
func (t *table) match(header, choices []string) *mapping {
	m, k := &mapping{header: header}, t.kind
	free := make([]string, len(header)) // the names that no flag has spoken for
	for i, name := range header {
		if !picks(choices, header, i) && !picks(t.Ignore, header, i) {
			free[i] = fold(name)
		}
	}
	candidates := make([][]int, len(k.parts))
	for _, names := range k.headers {
		fits := true
		for part := range k.required {
			fits = fits && (choices[part] != "" || slices.ContainsFunc(free, names[part].MatchString))
		}
		for part, pattern := range names {
			for i, name := range free {
				if (fits || len(k.headers) == 1) && pattern.MatchString(name) && !slices.Contains(candidates[part], i) {
					candidates[part] = append(candidates[part], i)
				}
			}
		}
		if fits && cmp.Or(choices...) != "" { // beside a choice, a single name would fit many headers
			break
		}
	}
	for part, found := range candidates {
		column := append(found, -1)[0]
		if choices[part] != "" {
			column = findColumn(header, choices[part])
		} else if len(found) > 1 {
			m.unclear = fmt.Errorf("the %s could be the column %q or %q; say which with --columns %[1]s=COLUMN", k.parts[part], header[found[0]], header[found[1]])
		}
		if m.columns = append(m.columns, column); column < 0 && (choices[part] != "" || part < k.required) {
			m.missing = append(m.missing, cmp.Or(choices[part], k.parts[part]))
		}
	}
	return m
}
