package model

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// sweepLimit is far above what any history's sweeps take on a loaded machine.
	sweepLimit = 2 * time.Minute
	sweepPoll  = 2 * time.Millisecond
)

var backlogField = regexp.MustCompile(`(?m)sweep_backlog:(\d+)`)

// Send runs one command.
func Send(ctx context.Context, client redis.UniversalClient, command Command) Reply {
	return ReplyOf(client.Do(ctx, command.Args()...).Result())
}

// SendAll runs commands in a pipeline or a transaction.
func SendAll(ctx context.Context, pipe redis.Pipeliner, commands []Command) []Reply {
	sent := make([]*redis.Cmd, len(commands))
	for i, command := range commands {
		sent[i] = pipe.Do(ctx, command.Args()...)
	}
	_, _ = pipe.Exec(ctx) // each command keeps its own error
	return arrayOf(sent, func(c *redis.Cmd) Reply { return ReplyOf(c.Result()) }).Items
}

// Sweeping asks a server whether it has background work left.
func Sweeping(ctx context.Context, client redis.UniversalClient) (bool, error) {
	info, err := client.Info(ctx, "feeds").Result()
	if err != nil {
		return false, err
	}
	field := backlogField.FindStringSubmatch(info)
	if field == nil {
		return false, fmt.Errorf("INFO has no sweep backlog:\n%s", info)
	}
	return field[1] != "0", nil
}

// AwaitSweeps waits until a server has no background work left.
func AwaitSweeps(ctx context.Context, client redis.UniversalClient) error {
	for start := time.Now(); time.Since(start) < sweepLimit; time.Sleep(sweepPoll) {
		if sweeping, err := Sweeping(ctx, client); err != nil || !sweeping {
			return err
		}
	}
	return fmt.Errorf("the sweep backlog is not empty after %v", sweepLimit)
}

// Compare waits for the server's sweeps, then reads back all that the model
// holds or once held, and returns the first difference. It writes nothing.
func Compare(ctx context.Context, client redis.UniversalClient, m *Model) error {
	if err := AwaitSweeps(ctx, client); err != nil {
		return err
	}
	m.Sweeping = false
	return m.CheckReads(ctx, client, m.Survey())
}

// CheckReads checks reads, and all their later pages, against a server.
func (m *Model) CheckReads(ctx context.Context, client redis.UniversalClient, reads []Command) error {
	for len(reads) > 0 {
		var later []Command
		for i, got := range SendAll(ctx, client.Pipeline(), reads) {
			if err := m.Check(reads[i], got); err != nil {
				return err
			}
			if next := NextPage(reads[i], got); next != nil {
				later = append(later, next)
			}
		}
		reads = later
	}
	return nil
}

// Survey returns reads that between them show the whole state.
func (m *Model) Survey() []Command {
	var reads []Command
	for _, name := range m.names() {
		reads = append(reads, m.surveyName(name)...)
	}
	ids := slices.Concat(slices.Collect(maps.Keys(m.index)), slices.Collect(maps.Keys(m.deleted)))
	slices.Sort(ids)
	for some := range slices.Chunk(slices.Compact(ids), 100) {
		reads = append(reads, Command{"FGET"}.With(some...), Command{"FCOUNTS"}.With(some...))
		for _, user := range Users {
			reads = append(reads, View(user, some...))
		}
	}
	var sparse []Command // one for each row of the state, so with repeats
	for _, id := range slices.Sorted(maps.Keys(m.deleted)) {
		sparse = append(sparse, Command{"FEXPLAIN", Users[0], id})
	}
	for _, p := range m.posts {
		if p.parent != "" {
			sparse = append(sparse, Command{"FREPLIES", p.parent, "IDS", "AS", p.author})
		}
		if p.parent != "" && p.parent == p.root {
			sparse = append(sparse, Command{"FTHREAD", p.root, "AS", p.author, "COUNT", "200"})
		}
		if p.quote != "" {
			sparse = append(sparse, Command{"FQUOTES", p.quote, "IDS", "AS", p.author})
		}
		if p.audience != public || p.replies != defaults.replies || p.takenDown || p.retagged {
			sparse = append(sparse, Command{"FINSPECT", p.id})
		}
		if p.original != "" {
			sparse = append(sparse, Command{"FREACTORS", p.original, "reposts"})
		}
	}
	for _, x := range m.reactions {
		sparse = append(sparse, Command{"FREACTORS", x.id, x.kind}, Command{"FREACTED", x.user, x.kind, "IDS"})
	}
	for _, x := range m.pins {
		sparse = append(sparse, Command{"FPOSTS", x.feed, "PINNED", "IDS", "AS", m.find(x.id).author})
	}
	for key := range m.marks {
		if key.other != "" {
			sparse = append(sparse, Command{"FUNREAD", key.user, "LIST", key.other})
		}
	}
	for entry := range m.members {
		sparse = append(sparse, Command{"FLISTS", entry.user, entry.list},
			Command{"FTIMELINE", entry.user, "LIST", entry.list, "IDS", "COUNT", "100"})
	}
	slices.SortFunc(sparse, slices.Compare)
	return append(reads, slices.CompactFunc(sparse, slices.Equal)...)
}

// View is the FVIEW of some ids.
func View(user string, ids ...string) Command {
	return Command{"FVIEW", user, strconv.Itoa(len(ids))}.With(ids...)
}

func (m *Model) surveyName(name string) []Command {
	reads := []Command{
		{"FTIMELINE", name, "WITHCOUNTS", "COUNT", "50"}, {"FPOSTS", name, "COUNT", "50"}, {"FSTATS", name},
		{"FFOLLOWING", name}, {"FFOLLOWERS", name}, {"FMUTED", name, "DETAILS"}, {"FBLOCKED", name}, {"FLISTS", name},
		{"FUNREAD", name}, {"FUNREAD", name, "NOTIFICATIONS"}, {"FNOTIFICATIONS", name},
		{"FREQUESTS", name}, {"FFILTERS", name}, {"FMENTIONS", name, "IDS"},
		{"FSUGGEST", name}, {"FMUTUALS", Users[0], name},
		Command{"FRELATION", name}.With(Feeds...),
	}
	if !m.Sweeping {
		reads = append(reads, Command{"FRANK", name, "COUNT", "1000"})
	}
	if len(m.viewsOf(name)) > 0 {
		unviewed := Command{"FRANK", name, "UNVIEWED", "SCORE", "w", "PARAM", "w", "1", "WINDOW", "5000", "COUNT", "1000", "IDS"}
		for _, feed := range Feeds {
			unviewed = unviewed.With("FROM", feed)
		}
		reads = append(reads, unviewed)
	}
	return reads
}

// names lists the generator's world and everyone else who has a post, follow
// or notification. Of a burst's crowd, who are all alike, it takes a few.
func (m *Model) names() []string {
	names := slices.Clone(Feeds)
	for _, p := range m.posts {
		names = append(append(names, p.author), p.to...)
	}
	for p := range m.follows {
		names = append(names, p.user, p.other)
	}
	for _, n := range m.notices {
		names = append(names, n.user)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), skippedFan.MatchString)
}

var skippedFan = regexp.MustCompile(`^fan\d*[1-9]$`)
