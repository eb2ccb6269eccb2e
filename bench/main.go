// Bench times Feedline over the wire, alone and against Redis and Valkey.
// docs/benchmarks.md describes each scenario and its method.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"feedline/bench/features"
	"feedline/bench/hazards"
	"feedline/bench/peers"
	"feedline/bench/rig"
	"feedline/bench/scale"
)

// A scenario is a subcommand with a method Run(*rig.Rig) error.
type commandLine struct {
	rig.Options `group:"Flags of every scenario"`

	App         peers.AppScenario          `cmd:"" help:"An app's traffic against Redis and Valkey: pages with counts, notifications, likes and publishes."`
	Compare     peers.CompareScenario      `cmd:"" help:"Pages, publishes, follows, latency and memory against Redis and Valkey."`
	Memory      peers.MemoryScenario       `cmd:"" help:"Memory against Redis and Valkey when most users are idle."`
	Features    features.Scenario          `cmd:"" help:"Every feed command against a plain page, large sweeps, and subscribers."`
	Privacy     features.PrivacyScenario   `cmd:"" help:"Audiences, filters, expansions, labels and threads against plain reads, and moderating a large account."`
	Discovery   features.DiscoveryScenario `cmd:"" help:"Ranking by an expression, views and discovery, against plain pages."`
	Commands    features.CommandsScenario  `cmd:"" help:"Common feed commands against their Redis equivalents, cold and warm, worst first."`
	Cache       peers.CacheScenario        `cmd:"" help:"redis-benchmark against Feedline, Redis and Valkey."`
	Collections peers.CollectionsScenario  `cmd:"" help:"Old queues, sets of 10 million members, and BullMQ against Redis and Valkey."`
	Bounded     scale.BoundedScenario      `cmd:"" help:"Ten times more data than memory: the bound, restarts and cold readers."`
	Archive     scale.ArchiveScenario      `cmd:"" help:"Old bodies in object storage: local disk, keeping up, slow fetches and a new node."`
	Sizing      scale.SizingScenario       `cmd:"" help:"Bytes of disk and memory per user, follow and post."`
	Giants      scale.GiantsScenario       `cmd:"" help:"An author with millions of followers, and a reader of 100,000 feeds."`
	Hazards     hazards.Scenario           `cmd:"" help:"What one client's heaviest work costs the others, and the memory bound."`
	Import      scale.ImportScenario       `cmd:"" help:"The rates of feedline import."`
	Wide        scale.WideScenario         `cmd:"" help:"Readers of many celebrities, long histories and a million users."`
	Delivery    scale.DeliveryScenario     `cmd:"" help:"Push, pull and several hybrids, from few readers active to all."`
	Soak        scale.SoakScenario         `cmd:"" help:"Memory and goroutines under churning connections and stalled clients."`
	Cluster     scale.ClusterScenario      `cmd:"" help:"Three nodes: posts a second, inboxes per node, and the pause when the leader dies."`
	Versus      peers.VersusScenario       `cmd:"" help:"This build against another, to tell a change from noise."`
	All         struct{}                   `cmd:"" help:"Every scenario at its default size."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	parser := newParser(&commandLine{})
	parser.FatalIfErrorf(run(ctx, os.Args[1:]))
}

func newParser(line *commandLine) *kong.Kong {
	return kong.Must(line, kong.Name("bench"), kong.DefaultEnvars("BENCH"),
		kong.Description("Times Feedline over the wire, on servers that it starts on loopback."))
}

func run(ctx context.Context, args []string) error {
	var line commandLine
	parser := newParser(&line)
	command, err := parser.Parse(args)
	if err != nil {
		return err
	}
	if command.Command() != "all" {
		return runScenario(ctx, command, line.Options)
	}
	var failures []error
	for _, scenario := range parser.Model.Children {
		if scenario.Name != "all" && ctx.Err() == nil {
			args := slices.Clone(args)
			args[slices.Index(args, "all")] = scenario.Name
			failures = append(failures, run(ctx, args))
		}
	}
	return errors.Join(failures...)
}

// runScenario reports whatever was measured, even if the scenario then failed.
func runScenario(ctx context.Context, command *kong.Context, options rig.Options) (err error) {
	r, err := rig.New(ctx, options, command.Command())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	r.Report.Command = "bench " + strings.Join(command.Args, " ")
	err = command.Run(r)
	if len(r.Report.Rows) == 0 {
		return err
	}
	return errors.Join(err, r.Report.WriteTable(os.Stdout), r.Report.Save(r.Path(reportName(command))))
}

// reportName keeps a run of some rows from overwriting the report of a whole scenario.
func reportName(command *kong.Context) string {
	for _, part := range command.Path {
		if part.Flag != nil && part.Flag.Name == "rows" {
			return command.Command() + " " + strings.Join(command.FlagValue(part.Flag).([]string), " ")
		}
	}
	return command.Command()
}
