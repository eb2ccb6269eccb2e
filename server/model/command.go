package model

import (
	"fmt"
	"slices"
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

// Writes reports whether the command can change anything.
func (c Command) Writes() bool { return commands[c[0]].writes }

// variadic marks a command that takes any number of arguments and no options.
const variadic = -1

// counted marks a command whose second argument says how many more come before the options.
const counted = -2

// audienceList is where a request keeps the name in AUDIENCE list name.
const audienceList = "AUDIENCE LIST"

type spec struct {
	run       func(*Model, request) Reply
	arguments int // how many come before the options
	writes    bool
}

var commands = map[string]spec{
	"FPUBLISH":  {(*Model).publish, 2, true},
	"FREPOST":   {(*Model).repost, 2, true},
	"FUNREPOST": {(*Model).unrepost, 2, true},
	"FEDIT":     {(*Model).edit, 2, true},
	"FDEL":      {(*Model).del, variadic, true},
	"FGET":      {(*Model).get, variadic, false},
	"FCOUNTS":   {(*Model).getCounts, variadic, false},
	"FPOSTS":    {(*Model).postsPage, 1, false},
	"FREPLIES":  {(*Model).repliesPage, 1, false},
	"FQUOTES":   {(*Model).quotesPage, 1, false},
	"FMENTIONS": {(*Model).mentionsPage, 1, false},
	"FTHREAD":   {(*Model).threadPage, 1, false},
	"FVIEW":     {(*Model).getAs, counted, false},
	"FRETAG":    {(*Model).retag, 1, true},
	"FPIN":      {(*Model).pin, 2, true},
	"FUNPIN":    {(*Model).unpin, 2, true},
	"SET":       {(*Model).set, 2, true},

	"FPRIVATE":   {(*Model).setPrivate, 2, true},
	"FREQUESTS":  {(*Model).requesters, 1, false},
	"FACCEPT":    {(*Model).acceptRequests, variadic, true},
	"FSUSPEND":   {(*Model).setSuspended, 1, true},
	"FUNSUSPEND": {(*Model).setSuspended, 1, true},
	"FTAKEDOWN":  {(*Model).setTakenDown, 1, true},
	"FREINSTATE": {(*Model).setTakenDown, 1, true},
	"FINSPECT":   {(*Model).inspect, 1, false},
	"FSCAN":      {(*Model).scan, 1, false},

	"FFILTER":   {(*Model).addFilter, 3, true},
	"FUNFILTER": {(*Model).removeFilter, 3, true},
	"FFILTERS":  {(*Model).listFilters, 1, false},

	"FFOLLOW":    {(*Model).follow, variadic, true},
	"FUNFOLLOW":  {(*Model).unfollow, variadic, true},
	"FFOLLOWING": {(*Model).following, 1, false},
	"FFOLLOWERS": {(*Model).followers, 1, false},
	"FMUTED":     {(*Model).mutedNames, 1, false},
	"FBLOCKED":   {(*Model).blockedNames, 1, false},
	"FRELATION":  {(*Model).relation, variadic, false},
	"FSTATS":     {(*Model).stats, 1, false},
	"FMUTE":      {(*Model).mute, 2, true},
	"FUNMUTE":    {(*Model).unmute, 2, true},
	"FBLOCK":     {(*Model).block, 2, true},
	"FUNBLOCK":   {(*Model).unblock, 2, true},
	"FLISTADD":   {(*Model).editList, variadic, true},
	"FLISTREM":   {(*Model).editList, variadic, true},
	"FLISTS":     {(*Model).lists, variadic, false},
	"FERASE":     {(*Model).erase, 1, true},

	"FTIMELINE": {(*Model).timelinePage, 1, false},
	"FSEEN":     {(*Model).seen, variadic, true},
	"FUNREAD":   {(*Model).unread, 1, false},
	"FEXPLAIN":  {(*Model).explain, 2, false},

	"FREACT":    {(*Model).react, 3, true},
	"FUNREACT":  {(*Model).unreact, 3, true},
	"FREACTORS": {(*Model).reactors, 2, false},
	"FREACTED":  {(*Model).reacted, 2, false},
	"FSCORE":    {(*Model).score, 2, true},
	"FVIEWED":   {(*Model).noteViews, variadic, true},
	"FRANK":     {(*Model).rank, 1, false},

	"FTOP":     {(*Model).top, 1, false},
	"FTRENDS":  {(*Model).trends, 1, false},
	"FSUGGEST": {(*Model).suggest, 1, false},
	"FMUTUALS": {(*Model).mutuals, 2, false},

	"FNOTIFY":        {(*Model).notify, 4, true},
	"FUNNOTIFY":      {(*Model).unnotify, 4, true},
	"FNOTIFICATIONS": {(*Model).notifications, 1, false},
	"FACTORS":        {(*Model).actors, 3, false},
	"FMARKREAD":      {(*Model).markRead, 3, true},
}

// request is a parsed command, with the server's reply for the choices that are the server's.
type request struct {
	name    string
	args    []string
	options map[string][]string
	got     Reply
}

func parse(command Command, arguments int, got Reply) request {
	r := request{name: command[0], args: command[1:], options: map[string][]string{}, got: got}
	if arguments == variadic {
		return r
	}
	if arguments == counted {
		arguments = 2 + int(mustParse(command[2]))
	}
	r.args = command[1 : 1+arguments]
	for rest := command[1+arguments:]; len(rest) > 0; {
		switch word := strings.ToUpper(rest[0]); word {
		case "ONLY", "IDS", "WITHCOUNTS", "NOREPLIES", "NOREPOSTS", "REPOSTS",
			"PRIVATE", "NOTIFY", "EXPAND", "PINNED", "DIRECT", "DETAILS", "NOTIFICATIONS", "NOHOME", "UNVIEWED":
			r.options[word], rest = []string{""}, rest[1:]
		case "PARAM":
			r.options[word], rest = append(r.options[word], rest[1:3]...), rest[3:]
		case "AUDIENCE":
			r.options[word], rest = rest[1:2], rest[2:]
			if strings.EqualFold(r.option(word), string(listed)) {
				r.options[audienceList], rest = rest[:1], rest[1:]
			}
		default:
			r.options[word], rest = append(r.options[word], rest[1]), rest[2:]
		}
	}
	return r
}

func (r request) has(option string) bool { return len(r.options[option]) > 0 }

// option is an option's value, or "" if it was not given.
func (r request) option(name string) string {
	if !r.has(name) {
		return ""
	}
	return r.options[name][0]
}

func (r request) number(option string, otherwise float64) float64 {
	if !r.has(option) {
		return otherwise
	}
	return mustParse(r.option(option))
}

// set is the values of an option that can be repeated, sorted and without repeats.
func (r request) set(option string) []string {
	return slices.Compact(slices.Sorted(slices.Values(r.options[option])))
}

// expiry is when a request's EX ends, if it starts at from.
func (r request) expiry(from int64) int64 {
	if !r.has("EX") {
		return forever
	}
	return from + 1000*int64(r.number("EX", 0))
}

func (r request) count() int { return int(r.number("COUNT", 20)) }

func mustParse(number string) float64 {
	n, err := strconv.ParseFloat(number, 64)
	if err != nil {
		panic(fmt.Sprintf("the model takes well-formed commands only: %v", err))
	}
	return n
}
