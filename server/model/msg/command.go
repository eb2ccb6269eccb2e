// Package msg is test support: feed commands and their replies as plain values.
//
// A Reply is either what a server sent or a pattern of what it may send, and Diff
// compares the two. No pattern matches a lost reply. The package holds no state and
// does no I/O. Test data holds gobs of Command, so that must stay a []string.
package msg

import (
	"strconv"
	"strings"
)

// Command is a command's name, in upper case, and its arguments.
type Command []string

// String quotes what redis-cli would need quoted.
func (c Command) String() string {
	words := make([]string, len(c))
	for i, word := range c {
		words[i] = strconv.Quote(word)
		if word != "" && words[i] == `"`+word+`"` && !strings.Contains(word, " ") {
			words[i] = word
		}
	}
	return strings.Join(words, " ")
}

// Args is the command as go-redis takes it.
func (c Command) Args() []any {
	args := make([]any, len(c))
	for i, word := range c {
		args[i] = word
	}
	return args
}

// With returns a copy that has more arguments.
func (c Command) With(words ...string) Command { return append(c[:len(c):len(c)], words...) }

// View is the FVIEW of some ids.
func View(user string, ids ...string) Command {
	return Command{"FVIEW", user, strconv.Itoa(len(ids))}.With(ids...)
}
