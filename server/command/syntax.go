package command

import (
	"regexp"
	"slices"
	"strings"
)

// argument is a part of a command's syntax, in the terms of COMMAND DOCS.
type argument struct {
	name, kind, token string
	optional          bool
	multiple          bool
	tokenRepeats      bool
	parts             []argument
}

var syntaxWord = regexp.MustCompile(`\.\.\.|[][<>]|[^][<>\s]+`)

// parseSyntax reads the notation of Redis's reference: WORD is typed as it is,
// [a] is optional, <a | b> or A|B is a choice, and ... repeats what is before it.
func parseSyntax(syntax string) []argument {
	p := syntaxParser{words: syntaxWord.FindAllString(syntax, -1)}
	return p.choice()
}

type syntaxParser struct{ words []string }

func (p *syntaxParser) peek() string {
	if len(p.words) == 0 {
		return ""
	}
	return p.words[0]
}

func (p *syntaxParser) take() string {
	word := p.peek()
	p.words = p.words[min(1, len(p.words)):]
	return word
}

func (p *syntaxParser) choice() []argument {
	first := p.sequence()
	if p.peek() != "|" {
		return first
	}
	options := []argument{block(first)}
	for p.peek() == "|" {
		p.take()
		options = append(options, block(p.sequence()))
	}
	return []argument{{name: joinNames(options), kind: "oneof", parts: options}}
}

func (p *syntaxParser) sequence() (args []argument) {
	for !slices.Contains([]string{"", "|", "]", ">"}, p.peek()) {
		switch word := p.take(); word {
		case "...":
			repeated := block(args)
			repeated.multiple, repeated.tokenRepeats = true, repeated.token != ""
			args = []argument{repeated}
		case "[", "<":
			args = p.bracket(args, word == "[")
		default:
			args = append(args, p.word(word))
		}
	}
	return args
}

// bracket appends what is between brackets to args.
func (p *syntaxParser) bracket(args []argument, optional bool) []argument {
	inner := block(p.choice())
	p.take()
	if p.peek() == "..." {
		p.take()
		inner.multiple, inner.tokenRepeats = true, inner.token != ""
	}
	// "a b [a b ...]" is one repeated argument.
	if start := len(args) - max(len(inner.parts), 1); inner.multiple && start >= 0 && joinNames(args[start:]) == inner.name {
		repeated := block(args[start:])
		repeated.multiple = true
		return append(args[:start], repeated)
	}
	inner.optional = inner.optional || optional
	return append(args, inner)
}

func (p *syntaxParser) word(word string) argument {
	switch {
	case strings.Contains(word, "|"):
		return block(parseSyntax(strings.ReplaceAll(word, "|", " | ")))
	case isValueName(word) && strings.HasSuffix(word, "key"):
		return argument{name: word, kind: "key"}
	case isValueName(word):
		return argument{name: word, kind: "string"}
	case isValueName(p.peek()):
		value := p.word(p.take())
		value.token = word
		return value
	}
	return argument{name: strings.ToLower(word), kind: "pure-token", token: word}
}

func isValueName(word string) bool { return word != "" && word[0] >= 'a' && word[0] <= 'z' }

func block(args []argument) argument {
	if len(args) == 1 {
		return args[0]
	}
	return argument{name: joinNames(args), kind: "block", parts: slices.Clone(args)}
}

func joinNames(args []argument) string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.name
	}
	return strings.Join(names, "-")
}
