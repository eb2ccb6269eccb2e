package msg

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Variadic marks a command that takes any number of arguments and no options.
const Variadic = -1

// Counted marks a command whose second argument says how many more come before the options.
const Counted = -2

// AudienceList is where a request keeps the name in AUDIENCE list name.
const AudienceList = "AUDIENCE LIST"

// Request is a parsed command, with the server's reply for the choices that are the server's.
type Request struct {
	Name    string
	Args    []string
	Options map[string][]string
	Got     Reply
}

// Parse splits a command into its first arguments and its options. The number may be Variadic or Counted.
func Parse(command Command, arguments int, got Reply) Request {
	r := Request{Name: command[0], Args: command[1:], Options: map[string][]string{}, Got: got}
	if arguments == Variadic {
		return r
	}
	if arguments == Counted {
		arguments = 2 + int(MustParse(command[2]))
	}
	r.Args = command[1 : 1+arguments]
	for rest := command[1+arguments:]; len(rest) > 0; {
		switch word := strings.ToUpper(rest[0]); word {
		case "ONLY", "IDS", "WITHCOUNTS", "NOREPLIES", "NOREPOSTS", "REPOSTS",
			"PRIVATE", "NOTIFY", "EXPAND", "PINNED", "DIRECT", "DETAILS", "NOTIFICATIONS", "NOHOME", "UNVIEWED":
			r.Options[word], rest = []string{""}, rest[1:]
		case "PARAM":
			r.Options[word], rest = append(r.Options[word], rest[1:3]...), rest[3:]
		case "AUDIENCE":
			r.Options[word], rest = rest[1:2], rest[2:]
			if strings.EqualFold(r.Option(word), "list") {
				r.Options[AudienceList], rest = rest[:1], rest[1:]
			}
		default:
			r.Options[word], rest = append(r.Options[word], rest[1]), rest[2:]
		}
	}
	return r
}

// Has reports whether an option was given.
func (r Request) Has(option string) bool { return len(r.Options[option]) > 0 }

// Option is an option's value, or "" if it was not given.
func (r Request) Option(name string) string {
	if !r.Has(name) {
		return ""
	}
	return r.Options[name][0]
}

// Number is an option's value as a number, or otherwise if it was not given.
func (r Request) Number(option string, otherwise float64) float64 {
	if !r.Has(option) {
		return otherwise
	}
	return MustParse(r.Option(option))
}

// Set is the values of an option that can be repeated, sorted and without repeats.
func (r Request) Set(option string) []string {
	return slices.Compact(slices.Sorted(slices.Values(r.Options[option])))
}

// Count is the size of a page.
func (r Request) Count() int { return int(r.Number("COUNT", 20)) }

// MustParse reads a number, and panics if there is none.
func MustParse(number string) float64 {
	n, err := strconv.ParseFloat(number, 64)
	if err != nil {
		panic(fmt.Sprintf("the model takes well-formed commands only: %v", err))
	}
	return n
}
