package model

import (
	"maps"
	"slices"

	"feedline/server/model/msg"
)

type spec struct {
	run       func(*Model, msg.Request) msg.Reply
	arguments int // how many come before the options
	writes    bool
}

var commands = map[string]spec{
	"FPUBLISH":  {(*Model).publish, 2, true},
	"FREPOST":   {(*Model).repost, 2, true},
	"FUNREPOST": {(*Model).unrepost, 2, true},
	"FEDIT":     {(*Model).edit, 2, true},
	"FDEL":      {(*Model).del, msg.Variadic, true},
	"FGET":      {(*Model).get, msg.Variadic, false},
	"FCOUNTS":   {(*Model).getCounts, msg.Variadic, false},
	"FPOSTS":    {(*Model).postsPage, 1, false},
	"FREPLIES":  {(*Model).repliesPage, 1, false},
	"FQUOTES":   {(*Model).quotesPage, 1, false},
	"FMENTIONS": {(*Model).mentionsPage, 1, false},
	"FTHREAD":   {(*Model).threadPage, 1, false},
	"FVIEW":     {(*Model).getAs, msg.Counted, false},
	"FRETAG":    {(*Model).retag, 1, true},
	"FPIN":      {(*Model).pin, 2, true},
	"FUNPIN":    {(*Model).unpin, 2, true},
	"SET":       {(*Model).set, 2, true},

	"FPRIVATE":   {(*Model).setPrivate, 2, true},
	"FREQUESTS":  {(*Model).requesters, 1, false},
	"FACCEPT":    {(*Model).acceptRequests, msg.Variadic, true},
	"FSUSPEND":   {(*Model).setSuspended, 1, true},
	"FUNSUSPEND": {(*Model).setSuspended, 1, true},
	"FTAKEDOWN":  {(*Model).setTakenDown, 1, true},
	"FREINSTATE": {(*Model).setTakenDown, 1, true},
	"FINSPECT":   {(*Model).inspect, 1, false},
	"FSCAN":      {(*Model).scan, 1, false},

	"FFILTER":   {(*Model).addFilter, 3, true},
	"FUNFILTER": {(*Model).removeFilter, 3, true},
	"FFILTERS":  {(*Model).listFilters, 1, false},

	"FFOLLOW":    {(*Model).follow, msg.Variadic, true},
	"FUNFOLLOW":  {(*Model).unfollow, msg.Variadic, true},
	"FFOLLOWING": {(*Model).following, 1, false},
	"FFOLLOWERS": {(*Model).followers, 1, false},
	"FMUTED":     {(*Model).mutedNames, 1, false},
	"FBLOCKED":   {(*Model).blockedNames, 1, false},
	"FRELATION":  {(*Model).relation, msg.Variadic, false},
	"FSTATS":     {(*Model).stats, 1, false},
	"FMUTE":      {(*Model).mute, 2, true},
	"FUNMUTE":    {(*Model).unmute, 2, true},
	"FBLOCK":     {(*Model).block, 2, true},
	"FUNBLOCK":   {(*Model).unblock, 2, true},
	"FLISTADD":   {(*Model).editList, msg.Variadic, true},
	"FLISTREM":   {(*Model).editList, msg.Variadic, true},
	"FLISTS":     {(*Model).lists, msg.Variadic, false},
	"FERASE":     {(*Model).erase, 1, true},

	"FTIMELINE": {(*Model).timelinePage, 1, false},
	"FSEEN":     {(*Model).seen, msg.Variadic, true},
	"FUNREAD":   {(*Model).unread, 1, false},
	"FEXPLAIN":  {(*Model).explain, 2, false},

	"FREACT":    {(*Model).react, 3, true},
	"FUNREACT":  {(*Model).unreact, 3, true},
	"FREACTORS": {(*Model).reactors, 2, false},
	"FREACTED":  {(*Model).reacted, 2, false},
	"FSCORE":    {(*Model).score, 2, true},
	"FVIEWED":   {(*Model).noteViews, msg.Variadic, true},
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

// Commands lists the names of the commands that the model knows.
func Commands() []string { return slices.Sorted(maps.Keys(commands)) }

// Writes reports whether a command can change anything.
func Writes(command msg.Command) bool { return commands[command[0]].writes }

func textOrNil(s string) msg.Reply {
	if s == "" {
		return msg.Reply{}
	}
	return msg.Text(s)
}

// repeated expects the reply to a write that would change nothing, or any error that applies to it.
func repeated(reply msg.Reply, objections []string) msg.Reply {
	if len(objections) == 0 {
		return reply
	}
	return msg.OneOf(reply, msg.Refused(objections...))
}
