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
	// vague matches the names that give way to any other, as a flag called reply does to in_reply_to_id. It may be nil, as may the next three.
	vague *regexp.Regexp
	// plain matches the columns that restrict nothing here, whatever their names suggest, and foreign those that only another kind of file has.
	plain, foreign *regexp.Regexp
	// foreignValue matches what a column such as type says of another kind's row, in a table that holds several.
	foreignValue *regexp.Regexp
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

func matches(names *regexp.Regexp, name string) bool { return names != nil && names.MatchString(name) }

// fold makes "Follower ID", "follower_id" and "followerId" the same name.
func fold(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.ToLower(strings.Join(words, ""))
}

// findColumn returns the index of the column that choice names or numbers, or -1.
func findColumn(header []string, choice string) int {
	if number, err := strconv.Atoi(choice); err == nil {
		return max(number, 0) - 1
	}
	return slices.IndexFunc(header, func(name string) bool { return fold(name) == fold(choice) })
}

// choose returns the column that --columns gives for each part, by its place or as PART=COLUMN, and those of them that are names.
func (k *kind) choose(columns []string) (choices, names []string, _ error) {
	choices, names = make([]string, len(k.parts)), make([]string, len(k.parts))
	for part, choice := range columns {
		if name, column, named := strings.Cut(choice, "="); named {
			part, choice = findColumn(k.parts, name), column
		}
		if part < 0 || part >= len(choices) || choice != "" && slices.Contains(choices, choice) {
			return nil, nil, fmt.Errorf("--columns takes a different column for each of %s: in that order, or as PART=COLUMN", strings.Join(k.parts, ", "))
		}
		if choices[part] = strings.TrimSpace(choice); !isDigits(choices[part]) {
			names[part] = choices[part]
		}
	}
	return choices, names, nil
}

// mapping is what each column of a header is for.
type mapping struct {
	header  []string
	free    []string                  // the header, folded, without the names that a flag has spoken for
	columns []int                     // of each part, or -1
	missing []string                  // the parts that are required or were chosen, and are not there
	unclear error                     // two columns fit one part
	guards  []func(value string) bool // for each column, the test for a value that restricts nothing, or nil
	wanted  map[int][]string          // by --where, for each column
	width   int                       // of a table's rows
}

// match finds each part's column: the chosen one, or else the only one that has a known name.
func (t *table) match(header, choices []string) *mapping {
	m, k := &mapping{header: header, width: len(header), free: make([]string, len(header))}, t.kind
	for i, name := range header {
		if !slices.ContainsFunc(slices.Concat(choices, t.Ignore), func(choice string) bool { return findColumn(header, choice) == i }) {
			m.free[i] = fold(name)
		}
	}
	var known [][]*regexp.Regexp // the headers that fit; beside a choice only the first, since a single name would fit many
	for _, names := range k.headers {
		fits := known == nil || cmp.Or(choices...) == ""
		for part := range k.required {
			fits = fits && (choices[part] != "" || slices.ContainsFunc(m.free, names[part].MatchString))
		}
		if fits || len(k.headers) == 1 {
			known = append(known, names)
		}
	}
	for part, choice := range choices {
		named := func(name string) bool {
			return slices.ContainsFunc(known, func(names []*regexp.Regexp) bool { return names[part].MatchString(name) })
		}
		fits := named
		if fitsWell := func(name string) bool { return named(name) && !matches(k.vague, name) }; slices.ContainsFunc(m.free, fitsWell) {
			fits = fitsWell
		}
		column := slices.IndexFunc(m.free, fits)
		if choice != "" {
			column = findColumn(header, choice)
		} else if next := slices.IndexFunc(m.free[column+1:], fits); next >= 0 {
			m.unclear = fmt.Errorf("the %s could be the column %q or %q; say which with --columns %[1]s=COLUMN", k.parts[part], header[column], header[column+1+next])
		}
		if m.columns = append(m.columns, column); column < 0 && (choice != "" || part < k.required) {
			m.missing = append(m.missing, cmp.Or(choice, k.parts[part]))
		}
	}
	return m
}
