// Package rig is what every scenario stands on: it starts and pins servers, fills
// them, times them against each other and collects the report.
package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-isatty"
	"github.com/prometheus/procfs"
	"github.com/schollz/progressbar/v3"

	"feedline/bench/load"
	"feedline/bench/report"
	"feedline/bench/resp"
)

// Options are the flags that all scenarios share.
type Options struct {
	Feedline       string        `default:"bin/feedline" help:"The feedline program."`
	FeedlineFlag   []string      `sep:"none" placeholder:"--NAME=VALUE" help:"A further flag for every feedline serve; may be repeated."`
	Peers          []string      `default:"redis-server,valkey-server" help:"The servers to compare with, as paths or names on PATH."`
	NoPeer         bool          `help:"Time Feedline alone."`
	RedisBenchmark string        `default:"redis-benchmark" help:"The redis-benchmark program."`
	Out            string        `default:"bench-results" help:"Where reports and profiles go. The servers' data is here too while they run."`
	Keep           string        `placeholder:"DIR" help:"Keep loaded Feedline folders here, and start from them next time. Must be on the same file system as --out."`
	Connections    int           `default:"32" help:"Client connections."`
	Rounds         int           `default:"5" help:"Turns that each server gets at each row."`
	Round          time.Duration `default:"600ms" help:"Length of a turn."`
	Profile        time.Duration `placeholder:"5s" help:"After timing a row, repeat it this long (whole seconds) under Feedline's CPU profiler."`
	Quiet          bool          `help:"Show no progress."`
}

// Validate refuses settings that would time nothing.
func (o Options) Validate() error {
	if o.Connections < 1 || o.Rounds < 1 || o.Round <= 0 {
		return errors.New("--connections, --rounds and --round must be above 0")
	}
	return nil
}

// Rig is one run of one scenario.
type Rig struct {
	Options
	Ctx    context.Context
	Report report.Report

	scratch  string
	cpus     []uint64 // servers get the first, and this process the last
	servers  []*Server
	progress io.Writer
}

// New pins this process to its core. Close undoes that.
func New(ctx context.Context, options Options, scenario string) (*Rig, error) {
	r := &Rig{Options: options, Ctx: ctx, progress: os.Stderr}
	if options.Quiet {
		r.progress = io.Discard
	}
	r.Report = report.Report{Scenario: scenario, Started: time.Now()}
	err := r.describeMachine()
	if err != nil {
		return nil, fmt.Errorf("the benchmarks need Linux's /proc: %w", err)
	}
	if err := errors.Join(os.MkdirAll(r.Out, 0o755), pinSelf(r.cpus[len(r.cpus)-1:])); err != nil {
		return nil, err
	}
	// The load loop never yields, so other goroutines need a second thread to run at all.
	runtime.GOMAXPROCS(2)
	r.scratch, err = os.MkdirTemp(r.Out, "scratch-")
	return r, err
}

func (r *Rig) describeMachine() error {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return err
	}
	self, err := proc.Self()
	if err != nil {
		return err
	}
	status, statusErr := self.NewStatus()
	cpus, cpuErr := proc.CPUInfo()
	memory, memoryErr := proc.Meminfo()
	kernel, kernelErr := os.ReadFile("/proc/sys/kernel/osrelease")
	if err := errors.Join(statusErr, cpuErr, memoryErr, kernelErr); err != nil {
		return err
	}
	r.cpus = status.CpusAllowedList
	r.Report.Hardware = fmt.Sprintf("%s (%s), %d cores, %s, Linux %s; servers on core %d, load on core %d", cpus[0].ModelName, runtime.GOARCH,
		len(cpus), humanize.IBytes(*memory.MemTotalBytes), strings.TrimSpace(string(kernel)), r.cpus[0], r.cpus[len(r.cpus)-1])
	return nil
}

func cpuList(cpus []uint64) string {
	var list []string
	for _, cpu := range cpus {
		list = append(list, strconv.FormatUint(cpu, 10))
	}
	return strings.Join(list, ",")
}

func pinSelf(cpus []uint64) error {
	output, err := exec.Command("taskset", "--all-tasks", "--cpu-list", "--pid", cpuList(cpus), strconv.Itoa(os.Getpid())).CombinedOutput()
	if err != nil {
		return fmt.Errorf("taskset: %w: %s", err, output)
	}
	return nil
}

// Close ends the servers that still run and removes their data.
func (r *Rig) Close() error {
	for _, s := range r.servers {
		s.Kill()
	}
	return errors.Join(os.RemoveAll(r.scratch), pinSelf(r.cpus))
}

// TempDir makes a folder that lasts until Close.
func (r *Rig) TempDir() (string, error) { return os.MkdirTemp(r.scratch, "") }

// Add puts a row in the report and shows it at once.
func (r *Rig) Add(row report.Row) {
	r.Report.Rows = append(r.Report.Rows, row)
	fmt.Fprintln(r.progress, row)
}

// Note records a detail of the run, such as the workload's size.
func (r *Rig) Note(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	r.Report.Notes = append(r.Report.Notes, note)
	fmt.Fprintln(r.progress, note)
}

// Bar shows the progress of a long step, on a terminal only.
func (r *Rig) Bar(label string, total int) *progressbar.ProgressBar {
	if !isatty.IsTerminal(os.Stderr.Fd()) {
		return progressbar.DefaultSilent(int64(total))
	}
	return progressbar.NewOptions(total, progressbar.OptionSetWriter(r.progress), progressbar.OptionSetDescription(label),
		progressbar.OptionThrottle(time.Second), progressbar.OptionShowIts(), progressbar.OptionSetWidth(20),
		progressbar.OptionShowElapsedTimeOnFinish(), progressbar.OptionOnCompletion(func() { fmt.Fprintln(r.progress) }))
}

// Batch is a run of items to send in order.
type Batch struct {
	Label string
	Count int
	Item  func(b *resp.Buffer, i int)
}

// Repeat is a batch of operations from a source.
func Repeat(label string, count int, source load.Source) Batch {
	return Batch{label, count, func(b *resp.Buffer, _ int) { source(b) }}
}

// Send puts each batch down a deep pipeline, with a progress bar.
func (r *Rig) Send(s *Server, batches ...Batch) error {
	for _, batch := range batches {
		bar := r.Bar(s.Name+": "+batch.Label, batch.Count)
		if err := load.Bulk(r.Ctx, s.Addr, batch.Count, batch.Item, func(items int) { _ = bar.Add(items) }); err != nil {
			return fmt.Errorf("%s: %s: %w", s.Name, batch.Label, s.explain(err))
		}
	}
	return nil
}

// Step is a part of a scenario that can be run alone.
type Step struct {
	Name string
	Run  func() error
}

// Steps runs, in their own order, the steps that --rows names.
func Steps(rows []string, steps ...Step) error {
	for _, step := range steps {
		if !slices.Contains(rows, step.Name) {
			continue
		}
		if err := step.Run(); err != nil {
			return fmt.Errorf("%s: %w", step.Name, err)
		}
	}
	return nil
}

// Path gives the place of an output file, with anything awkward in its name turned into hyphens.
func (r *Rig) Path(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') })
	return filepath.Join(r.Out, strings.Join(words, "-"))
}
