package contract

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model/checker"
	"feedline/server/model/generator"
	"feedline/server/model/msg"
)

// probes are the ways to try each read command. In them, $v is the viewer, $as is `AS` and
// the viewer, and $full asks for all that an entry can hold. The public skips those with $v,
// and alone tries those with $public, which name no viewer.
// A probe with $id is tried for each post, and one with $feed for each feed.
var probes = map[string][]string{
	"FGET":           {"FGET $id $public"},
	"FCOUNTS":        {"FCOUNTS $id $public"},
	"FVIEW":          {"FVIEW $v 1 $id $full"},
	"FPOSTS":         {"FPOSTS $feed $as $full COUNT 100", "FPOSTS $feed PINNED $as $full", "FPOSTS $feed WITH media $as $full"},
	"FREPLIES":       {"FREPLIES $id $as $full"},
	"FQUOTES":        {"FQUOTES $id $as $full"},
	"FTHREAD":        {"FTHREAD $id $as $full"},
	"FMENTIONS":      {"FMENTIONS $v $full", "FMENTIONS $v DIRECT $full"},
	"FREACTORS":      {"FREACTORS $id like $as"},
	"FREACTED":       {"FREACTED $v like $full", "FREACTED $v save $full", "FREACTED $feed like AS $v $full"},
	"FTIMELINE":      {"FTIMELINE $v $full", "FTIMELINE $v LIST work $full", "FTIMELINE $v LIST fun $full", "FTIMELINE $v WITH media $full"},
	"FRANK":          {"FRANK $v $full COUNT 1000", "FRANK $v NOHOME FROM $feed UNVIEWED SCORE -age PERFEED 20 $full COUNT 30", "FRANK newcomer FROM $feed $full COUNT 1000 $public"},
	"FEXPLAIN":       {"FEXPLAIN $v $id", "FEXPLAIN $v $id NOHOME FROM #go WINDOW 1"},
	"FTOP":           {"FTOP $feed $as $full SINCE 604800", "FTOP $feed $as $full SCORE -age"},
	"FTRENDS":        {"FTRENDS # $public"},
	"FSUGGEST":       {"FSUGGEST $v"},
	"FMUTUALS":       {"FMUTUALS $v $feed"},
	"FUNREAD":        {"FUNREAD $v"},
	"FNOTIFICATIONS": {"FNOTIFICATIONS $v"},
	"FACTORS":        {"FACTORS $v like a"},
	"FFILTERS":       {"FFILTERS $v"},
	"FFOLLOWING":     {"FFOLLOWING $feed"},
	"FFOLLOWERS":     {"FFOLLOWERS $feed"},
	"FREQUESTS":      {"FREQUESTS $feed"},
	"FMUTED":         {"FMUTED $v DETAILS"},
	"FBLOCKED":       {"FBLOCKED $v"},
	"FRELATION":      {"FRELATION $v $feed"},
	"FSTATS":         {"FSTATS $feed"},
	"FLISTS":         {"FLISTS $v", "FLISTS $v work"},
	"FSCAN":          {"FSCAN 0"},
}

// unprobed are the read commands that have no probe, and why.
var unprobed = map[string]string{
	"FCHANGES": "it is polled between the writes",
	"FINSPECT": "it is for moderators",
	"FEXPORT":  "it is for operators",
}

var marker = regexp.MustCompile(`marker\d+x`)

func TestEveryReadCommandIsTriedForLeaks(t *testing.T) {
	var reads []string
	for _, command := range start(t, setting{protocol: 2}).do("COMMAND").Items {
		name := strings.ToUpper(command.At(0).Text)
		if strings.HasPrefix(name, "F") && slices.Contains(command.At(2).Names(), "readonly") && unprobed[name] == "" {
			reads = append(reads, name)
		}
	}
	require.ElementsMatch(t, reads, slices.Collect(maps.Keys(probes)), "each read command needs a probe")
}

// audit is a trial in which every version of every body has a marker of its own.
type audit struct {
	*trial
	live    subscriber
	ids     []string
	cursors map[string]string          // each viewer's place in FCHANGES
	found   map[string]bool            // the commands that have given a marker to someone who may see it
	known   map[string]map[string]bool // the ids that each viewer, or the public, has at some time been allowed to see
}

func TestNoBodyReachesAnyoneOutsideItsAudience(t *testing.T) {
	const writesPerSearch = 100
	eachSeed(t, func(t *testing.T, seed uint64) {
		for _, with := range settings[:2] {
			t.Run(with.name, func(t *testing.T) {
				t.Parallel()
				a := &audit{trial: newTrial(t, with, seed), cursors: map[string]string{}, found: map[string]bool{}, known: map[string]map[string]bool{}}
				a.pipeline(line("FFOLLOW ear bell"))
				channels := []string{"timeline:ear"}
				for _, user := range generator.Users {
					channels = append(channels, "timeline:"+user)
				}
				a.live = a.subscribe(channels...)
				for i := range max(steps(t, 400), writesPerSearch) {
					a.write(i)
					if (i+1)%writesPerSearch == 0 {
						for _, viewer := range append([]string{""}, generator.Users...) {
							a.search(viewer)
						}
					}
				}
				require.Subset(t, slices.Collect(maps.Keys(a.found)), []string{"FGET", "FVIEW", "FPOSTS", "FTHREAD", "FTIMELINE", "FCHANGES", "FTOP"})
			})
		}
	})
}

// write makes one write, and checks what each viewer's event streams say of it.
func (a *audit) write(step int) {
	a.pass(a.gen.Pause())
	a.hear(a.live, fmt.Sprint("pause", step))
	write := slices.Clone(a.gen.Write())
	if write[0] == "FPUBLISH" || write[0] == "FEDIT" {
		write[2] = fmt.Sprintf("marker%dx", step)
	}
	got := a.send(write)
	a.check([]msg.Command{write}, []msg.Reply{got})
	if (write[0] == "FPUBLISH" || write[0] == "FREPOST") && got.Kind == msg.String {
		a.ids = append(a.ids, got.Text)
	}
	heard := a.hear(a.live, fmt.Sprint("bell", step))
	a.noteKnown()
	for i, viewer := range generator.Users {
		for _, message := range heard["timeline:"+viewer] {
			if word, id, _ := strings.Cut(message, " "); word == "post" || word == "edit" {
				require.True(a.t, a.model.MaySee(viewer, id), "%q heard %q after %v", viewer, message, write)
			} else if word == "delete" {
				a.checkKnown(viewer, id)
			}
		}
		if step%(1+i%3*2) == 0 { // some poll late, when more has happened to a deleted post's audience
			a.pollChanges(viewer)
		}
	}
}

func (a *audit) noteKnown() {
	for _, viewer := range append([]string{""}, generator.Users...) {
		if a.known[viewer] == nil {
			a.known[viewer] = map[string]bool{}
		}
		for _, id := range a.ids {
			a.known[viewer][id] = a.known[viewer][id] || a.model.MaySee(viewer, id)
		}
	}
}

// checkKnown passes over a post that was published past its expiry, whose audience the model never shows.
func (a *audit) checkKnown(viewer, id string) {
	lived := slices.ContainsFunc(generator.Users, func(user string) bool { return a.known[user][id] })
	require.True(a.t, !lived || a.known[viewer][id] || a.known[""][id], "%q was told that %s was deleted, and could never see it", viewer, id)
}

func (a *audit) pollChanges(viewer string) {
	if cursor := a.cursors[viewer]; cursor != "" {
		poll := msg.Command{"FCHANGES", viewer, cursor, "COUNT", "1000", "EXPAND"}
		if got := a.send(poll); got.Code() != "RELOAD" {
			a.inspect(viewer, a.model.Bodies(viewer), poll, got)
			for _, event := range got.At(1).Items {
				if event.At(0).Text == "delete" {
					a.checkKnown(viewer, event.At(1).Text)
				}
			}
			a.cursors[viewer] = got.At(0).Text
			return
		}
	}
	a.cursors[viewer] = a.send(msg.Command{"FTIMELINE", viewer, "COUNT", "1"}).At(1).Text
}

func (a *audit) inspect(viewer string, allowed []string, read msg.Command, got msg.Reply) {
	if read[0] == "FEXPLAIN" && got.At(2).Kind != msg.Nil {
		require.True(a.t, a.model.MaySee(viewer, read[2]), "%v gave a post's inputs to %q", read, viewer)
	}
	for _, body := range marker.FindAllString(a.accepted(read, got).String(), -1) {
		if !slices.Contains(allowed, body) {
			a.t.Fatalf("%v showed %s to %q", read, body, viewer)
		}
		a.found[read[0]] = true
	}
	if slices.Contains([]string{"FTRENDS", "FSUGGEST", "FMUTUALS"}, read[0]) { // what these could leak is names and numbers
		a.must(a.model.Check(read, got))
	}
}

// search tries every probe, to its last page, as one viewer.
func (a *audit) search(viewer string) {
	as := []string{"AS", viewer}
	if viewer == "" {
		as = nil
	}
	choices := map[string][][]string{"$v": nil, "$public": {nil}, "$as": {as}, "$full": {{"WITHCOUNTS", "EXPAND", "PROFILES", "user:"}}}
	if viewer != "" {
		choices["$v"], choices["$public"] = [][]string{{viewer}}, nil
	}
	choices["$id"], choices["$feed"] = slices.Collect(slices.Chunk(a.ids, 1)), slices.Collect(slices.Chunk(generator.Feeds, 1))
	var reads []msg.Command
	for _, templates := range probes {
		for _, template := range templates {
			reads = append(reads, fill(strings.Fields(template), choices)...)
		}
	}
	allowed := a.model.Bodies(viewer)
	for len(reads) > 0 {
		var later []msg.Command
		for i, got := range checker.SendAll(a.t.Context(), a.client.Pipeline(), reads) {
			a.inspect(viewer, allowed, reads[i], got)
			if next := msg.NextPage(reads[i], got); next != nil {
				later = append(later, next)
			}
		}
		reads = later
	}
}

// fill returns a command for each way to replace a template's words with their choices.
func fill(template []string, choices map[string][][]string) []msg.Command {
	commands := []msg.Command{nil}
	for _, word := range template {
		options, varies := choices[word]
		if !varies {
			options = [][]string{{word}}
		}
		var longer []msg.Command
		for _, command := range commands {
			for _, option := range options {
				longer = append(longer, command.With(option...))
			}
		}
		commands = longer
	}
	return commands
}
