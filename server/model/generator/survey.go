package generator

import (
	"maps"
	"regexp"
	"slices"

	"feedline/server/model"
	"feedline/server/model/msg"
)

// Survey returns reads that between them show the whole state.
func Survey(m *model.Model) []msg.Command {
	var reads []msg.Command
	for _, name := range surveyedNames(m) {
		reads = append(reads, surveyName(m, name)...)
	}
	ids := slices.Collect(maps.Keys(m.Deleted))
	for _, p := range m.Posts {
		ids = append(ids, p.ID)
	}
	slices.Sort(ids)
	for some := range slices.Chunk(slices.Compact(ids), 100) {
		reads = append(reads, msg.Command{"FGET"}.With(some...), msg.Command{"FCOUNTS"}.With(some...))
		for _, user := range Users {
			reads = append(reads, msg.View(user, some...))
		}
	}
	var sparse []msg.Command // one for each row of the state, so with repeats
	for _, id := range slices.Sorted(maps.Keys(m.Deleted)) {
		sparse = append(sparse, msg.Command{"FEXPLAIN", Users[0], id})
	}
	for _, p := range m.Posts {
		if p.Parent != "" {
			sparse = append(sparse, msg.Command{"FREPLIES", p.Parent, "IDS", "AS", p.Author})
		}
		if p.Parent != "" && p.Parent == p.Root {
			sparse = append(sparse, msg.Command{"FTHREAD", p.Root, "AS", p.Author, "COUNT", "200"})
		}
		if p.Quote != "" {
			sparse = append(sparse, msg.Command{"FQUOTES", p.Quote, "IDS", "AS", p.Author})
		}
		if p.Audience != model.Public || p.Replies != "everyone" || p.TakenDown || p.Retagged {
			sparse = append(sparse, msg.Command{"FINSPECT", p.ID})
		}
		if p.Original != "" {
			sparse = append(sparse, msg.Command{"FREACTORS", p.Original, "reposts"})
		}
	}
	for _, x := range m.Reactions {
		sparse = append(sparse, msg.Command{"FREACTORS", x.ID, x.Kind}, msg.Command{"FREACTED", x.User, x.Kind, "IDS"})
	}
	for _, x := range m.Pins {
		sparse = append(sparse, msg.Command{"FPOSTS", x.Feed, "PINNED", "IDS", "AS", m.Find(x.ID).Author})
	}
	for key := range m.Marks {
		if key.Other != "" {
			sparse = append(sparse, msg.Command{"FUNREAD", key.User, "LIST", key.Other})
		}
	}
	for entry := range m.Members {
		sparse = append(sparse, msg.Command{"FLISTS", entry.User, entry.List},
			msg.Command{"FTIMELINE", entry.User, "LIST", entry.List, "IDS", "COUNT", "100"})
	}
	slices.SortFunc(sparse, slices.Compare)
	return append(reads, slices.CompactFunc(sparse, slices.Equal)...)
}

func surveyName(m *model.Model, name string) []msg.Command {
	reads := []msg.Command{
		{"FTIMELINE", name, "WITHCOUNTS", "COUNT", "50"}, {"FPOSTS", name, "COUNT", "50"}, {"FSTATS", name},
		{"FFOLLOWING", name}, {"FFOLLOWERS", name}, {"FMUTED", name, "DETAILS"}, {"FBLOCKED", name}, {"FLISTS", name},
		{"FUNREAD", name}, {"FUNREAD", name, "NOTIFICATIONS"}, {"FNOTIFICATIONS", name},
		{"FREQUESTS", name}, {"FFILTERS", name}, {"FMENTIONS", name, "IDS"},
		{"FSUGGEST", name}, {"FMUTUALS", Users[0], name},
		msg.Command{"FRELATION", name}.With(Feeds...),
	}
	if !m.Sweeping {
		reads = append(reads, msg.Command{"FRANK", name, "COUNT", "1000"})
	}
	if slices.ContainsFunc(m.Views, func(x model.Viewed) bool { return x.User == name }) {
		unviewed := msg.Command{"FRANK", name, "UNVIEWED", "SCORE", "w", "PARAM", "w", "1", "WINDOW", "5000", "COUNT", "1000", "IDS"}
		for _, feed := range Feeds {
			unviewed = unviewed.With("FROM", feed)
		}
		reads = append(reads, unviewed)
	}
	return reads
}

// surveyedNames lists the generator's world and everyone else who has a post, follow
// or notification. Of a burst's crowd, who are all alike, it takes a few.
func surveyedNames(m *model.Model) []string {
	names := slices.Clone(Feeds)
	for _, p := range m.Posts {
		names = append(append(names, p.Author), p.To...)
	}
	for p := range m.Follows {
		names = append(names, p.User, p.Other)
	}
	for _, n := range m.Notices {
		names = append(names, n.User)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), skippedFan.MatchString)
}

var skippedFan = regexp.MustCompile(`^fan\d*[1-9]$`)
