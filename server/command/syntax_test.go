package command

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// sketch shows an argument's structure: ? is optional, * repeats, and ** repeats with its token.
func sketch(args []argument, between string) string {
	var words []string
	for _, arg := range args {
		word := strings.TrimPrefix(arg.token+":"+arg.name, ":")
		switch arg.kind {
		case "pure-token":
			word = arg.token
		case "block":
			word = "(" + sketch(arg.parts, " ") + ")"
		case "oneof":
			word = "(" + sketch(arg.parts, "|") + ")"
		}
		flags := WordsThatHold(If("?", arg.optional), If("*", arg.multiple), If("*", arg.tokenRepeats))
		words = append(words, word+strings.Join(flags, ""))
	}
	return strings.Join(words, between)
}

func TestSyntaxBecomesArguments(t *testing.T) {
	for syntax, want := range map[string]string{
		"":                                   "",
		"user feed [feed ...]":               "user feed*",
		"key value [key value ...]":          "(key value)*",
		"[section ...]":                      "section?*",
		"author [ID id] [TO feed]... [ONLY]": "author ID:id? TO:feed?** ONLY?",
		"[BEFORE c | AFTER c] [IDS]":         "(BEFORE:c|AFTER:c)? IDS?",
		"ON|OFF [NX|XX]":                     "(ON|OFF) (NX|XX)?",
		"<A x | B> [v [AUTH user secret]]":   "(A:x|B) (v (AUTH:user secret)?)?",
	} {
		require.Equal(t, want, sketch(parseSyntax(syntax), " "), syntax)
	}
}

// UnparsedSyntax returns the words that are left after a stray bracket.
func UnparsedSyntax(syntax string) []string {
	parser := syntaxParser{words: syntaxWord.FindAllString(syntax, -1)}
	parser.choice()
	return parser.words
}
