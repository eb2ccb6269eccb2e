// Package acl is the users of a node, and what each may do, in Redis's rule syntax.
//
// Rules never change once they are made: a user gets new ones. So a check takes no lock.
package acl

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"feedline/server/command"
)

// maxRules bounds a user's passwords, patterns and command rules, since each request goes through the patterns.
const maxRules = 1024

// The texts are Redis's.
var (
	errSyntax     = ruleError("Syntax error")
	errUnknown    = ruleError("Unknown command or category name in ACL")
	errNoPassword = ruleError("The password you are trying to remove from the user does not exist")
	errHash       = ruleError("The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters")
	errSelector   = errors.New("selectors are not supported; give each set of rules a user of its own")
	errTooMany    = fmt.Errorf("a user may have at most %d rules", maxRules)
)

type ruleError string

func (e ruleError) Error() string { return string(e) }

type access uint8

const (
	readAccess access = 1 << iota
	writeAccess
	fullAccess = readAccess | writeAccess
	// anyAccess is needed for what either of the two allows.
	anyAccess access = 0
)

type keyPattern struct {
	pattern string
	access  access
}

func (k keyPattern) grants(needed access) bool { return k.access&needed == needed }

// firstArgument allows a command only with this word after its name.
type firstArgument struct {
	command int // Command.Index
	word    string
}

// Rules is one user's.
type Rules struct {
	name                string
	enabled, noPassword bool
	hashes              []string
	keys                []keyPattern
	channels            []string
	commands            []string // the rules that made allowed
	allowed             []bool   // by Command.Index
	firstArguments      []firstArgument
	restrictions        string
}

func newRules(table *command.Table, name string) *Rules {
	return &Rules{name: name, commands: []string{"-@all"}, allowed: make([]bool, len(table.All))}
}

// with returns a copy that has further rules, or the first that is wrong.
func (r *Rules) with(table *command.Table, rules []string) (*Rules, error) {
	next := *r
	next.hashes, next.keys, next.channels = slices.Clone(r.hashes), slices.Clone(r.keys), slices.Clone(r.channels)
	next.commands, next.allowed, next.firstArguments = slices.Clone(r.commands), slices.Clone(r.allowed), slices.Clone(r.firstArguments)
	for _, rule := range rules {
		err := next.apply(table, rule)
		if len(next.hashes)+len(next.keys)+len(next.channels)+len(next.commands) > maxRules {
			err = errTooMany
		}
		if err != nil {
			if strings.IndexAny(rule, "<>") == 0 {
				rule = rule[:1] + "..." // no reply or log shows a password
			}
			return nil, fmt.Errorf("'%s': %w", command.Excerpt([]byte(rule)), err)
		}
	}
	next.restrictions = ""
	if slices.Contains(next.allowed, false) || !next.hasKeys(fullAccess) || !slices.Contains(next.channels, "*") {
		next.restrictions = strings.Join(slices.Concat([]string{r.name}, next.keyRules(), next.channelRules(), next.commands), " ")
	}
	return &next, nil
}

// Restrictions is command.User's.
func (r *Rules) Restrictions() string { return r.restrictions }

// ParseRestrictions reads them back.
func ParseRestrictions(table *command.Table, text string) (*Rules, error) {
	words := strings.Split(text, " ")
	return newRules(table, words[0]).with(table, words[1:])
}

var aliases = map[string]string{"allkeys": "~*", "allchannels": "&*", "allcommands": "+@all", "nocommands": "-@all"}

func (r *Rules) apply(table *command.Table, rule string) error {
	switch word := strings.ToLower(rule); word {
	case "on", "off":
		r.enabled = word == "on"
	case "nopass", "resetpass":
		r.noPassword, r.hashes = word == "nopass", nil
	case "resetkeys":
		r.keys = nil
	case "resetchannels":
		r.channels = nil
	case "reset":
		*r = *newRules(table, r.name)
	case "", "sanitize-payload", "skip-sanitize-payload", "clearselectors": // Redis writes these; there is no RESTORE and no selector
	default:
		if alias, found := aliases[word]; found {
			rule = alias
		}
		return r.applyPrefixed(table, rule[0], rule[1:])
	}
	return nil
}

func (r *Rules) applyPrefixed(table *command.Table, prefix byte, text string) error {
	switch prefix {
	case '>', '<':
		return r.setHash(hash([]byte(text)), prefix == '>')
	case '#', '!':
		if len(text) != 2*sha256.Size || strings.Trim(text, "0123456789abcdef") != "" {
			return errHash
		}
		return r.setHash(text, prefix == '#')
	case '(':
		return errSelector
	case '+', '-':
		if strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' }) {
			return errUnknown
		}
		return r.setCommands(table, prefix, strings.ToLower(text))
	}
	if hasSpace(text) {
		return errSyntax
	}
	switch prefix {
	case '~':
		r.addKeys(text, fullAccess)
	case '&':
		r.channels = appendNew(r.channels, text)
	case '%':
		letters, pattern, found := strings.Cut(text, "~")
		granted := map[string]access{"R": readAccess, "W": writeAccess, "RW": fullAccess, "WR": fullAccess}[strings.ToUpper(letters)]
		if !found || granted == 0 {
			return errSyntax
		}
		r.addKeys(pattern, granted)
	default:
		return errSyntax
	}
	return nil
}

// addKeys joins the rules of one pattern. As in Redis, those of different patterns do not add up.
func (r *Rules) addKeys(pattern string, granted access) {
	if i := slices.IndexFunc(r.keys, func(k keyPattern) bool { return k.pattern == pattern }); i >= 0 {
		r.keys[i].access |= granted
	} else {
		r.keys = append(r.keys, keyPattern{pattern, granted})
	}
}

func hasSpace(text string) bool { return strings.ContainsAny(text, " \t\n\v\f\r\x00") }

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func hash(password []byte) string {
	sum := sha256.Sum256(password)
	return hex.EncodeToString(sum[:])
}

func (r *Rules) setHash(hash string, add bool) error {
	switch i := slices.Index(r.hashes, hash); {
	case add:
		r.noPassword, r.hashes = false, appendNew(r.hashes, hash)
	case i < 0:
		return errNoPassword
	default:
		r.hashes = slices.Delete(r.hashes, i, i+1)
	}
	return nil
}

func (r *Rules) setCommands(table *command.Table, sign byte, name string) error {
	category, isCategory := strings.CutPrefix(name, "@")
	named := func(label string) bool { return label == name || isSubcommand(label, name) }
	known := name == "@all" || isCategory && slices.Contains(command.Categories(), category) || slices.ContainsFunc(absentCommands, named)
	for _, cmd := range table.All {
		if name == "@all" || isCategory && slices.Contains(cmd.Categories(), category) || named(cmd.Label) {
			r.allowed[cmd.Index], known = sign == '+', true
			r.firstArguments = slices.DeleteFunc(r.firstArguments, func(a firstArgument) bool { return a.command == cmd.Index })
		}
	}
	if !known && (sign == '-' || !r.allowFirstArgument(table, name)) {
		return errUnknown
	}
	r.commands = slices.DeleteFunc(r.commands, func(earlier string) bool { return name == "@all" || earlier[1:] == name })
	r.commands = append(r.commands, string(sign)+name)
	return nil
}

func isSubcommand(label, parent string) bool { return strings.HasPrefix(label, parent+"|") }

// allowFirstArgument reports whether a name is like select|0: a command that has no subcommands, and a word.
func (r *Rules) allowFirstArgument(table *command.Table, name string) bool {
	label, word, _ := strings.Cut(name, "|")
	if word == "" || strings.Contains(word, "|") || slices.ContainsFunc(table.All, func(cmd *command.Command) bool { return isSubcommand(cmd.Label, label) }) {
		return false
	}
	i := slices.IndexFunc(table.All, func(cmd *command.Command) bool { return cmd.Label == label })
	if i >= 0 {
		r.firstArguments = appendNew(r.firstArguments, firstArgument{i, word})
	}
	return i >= 0 || slices.Contains(absentCommands, label)
}

func prefixed(prefix string, words []string) (list []string) {
	for _, word := range words {
		list = append(list, prefix+word)
	}
	return list
}

func (r *Rules) flags() []string {
	return command.WordsThatHold(command.If("on", r.enabled), command.If("off", !r.enabled), command.If("nopass", r.noPassword))
}

func (r *Rules) keyRules() (rules []string) {
	for _, k := range r.keys {
		rules = append(rules, [...]string{readAccess: "%R~", writeAccess: "%W~", fullAccess: "~"}[k.access]+k.pattern)
	}
	return rules
}

func (r *Rules) channelRules() []string { return prefixed("&", r.channels) }

// line is the user as ACL LIST and the file have it.
func (r *Rules) line() string {
	reset := command.WordsThatHold(command.If("resetchannels", !slices.Contains(r.channels, "*")))
	return strings.Join(slices.Concat([]string{"user", r.name}, r.flags(), prefixed("#", r.hashes), r.keyRules(), reset, r.channelRules(), r.commands), " ")
}
