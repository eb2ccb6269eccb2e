// Feedline is a feed server that speaks the Redis protocol.
package main

import (
	"fmt"
	"os"
	"reflect"
	"runtime/debug"
	"time"

	"github.com/alecthomas/kong"
	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"
	"github.com/xhit/go-str2duration/v2"
)

// version is stamped in by make, with -ldflags "-X main.version=...".
var version string

type commandLine struct {
	// FEEDLINE_VERSION often names a release to install, and must not be taken for this flag.
	PrintVersion kong.VersionFlag `name:"version" env:"-" help:"Print the version."`

	Serve   serveCommand   `cmd:"" help:"Run the server."`
	Demo    demoCommand    `cmd:"" help:"Run a throwaway server with a generated community and the console."`
	Import  importCommand  `cmd:"" help:"Load a file into a running server. It is safe to run again."`
	Cluster clusterCommand `cmd:"" help:"See and change the members of a running cluster."`
	Export  exportCommand  `cmd:"" help:"Write everything in a running server, or one user's data, as of one moment, as JSON Lines."`
	Restore restoreCommand `cmd:"" help:"List the backups at a URL, or make a data folder from one."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

func main() {
	ctx := kong.Parse(&commandLine{},
		kong.Name("feedline"),
		kong.Description("A feed server that speaks the Redis protocol."),
		kong.DefaultEnvars("FEEDLINE"),
		kong.Vars{"version": "feedline " + currentVersion()},
		durations,
	)
	ctx.FatalIfErrorf(ctx.Run())
}

var durations = kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(decodeDuration))

// decodeDuration takes days and weeks too, which Go's own durations lack.
func decodeDuration(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("duration", &text); err != nil {
		return err
	}
	duration, err := str2duration.ParseDuration(text)
	if err != nil {
		return fmt.Errorf("%.40q is not a duration such as 90s, 12h or 30d", text)
	}
	target.SetInt(int64(duration))
	return nil
}

type versionCommand struct{}

func (versionCommand) Run(ctx *kong.Context) error {
	_, err := fmt.Println(ctx.Model.Vars()["version"])
	return err
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// newLogger writes for people on a terminal, and JSON otherwise.
func newLogger(level zerolog.Level) zerolog.Logger {
	logger := zerolog.New(os.Stderr)
	if isatty.IsTerminal(os.Stderr.Fd()) {
		logger = zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly})
	}
	return logger.Level(level).With().Timestamp().Logger()
}
