package rig

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const (
	// MiB is the unit of memory in reports.
	MiB = 1 << 20
	// tick is the unit of CPU time in /proc.
	tick = 10 * time.Millisecond
	// A server is idle once it uses under a tenth of a core for some windows in a row.
	// A compaction is idle for one while it syncs a table.
	idleWindow, idleWindows = 20 * time.Millisecond, 4
)

// CPU is the time that all of the server's threads and finished children have run, in user and kernel mode.
func (s *Server) CPU() (time.Duration, error) {
	proc, err := procfs.NewProc(s.process.Pid)
	if err != nil {
		return 0, s.explain(err)
	}
	stat, err := proc.Stat()
	if err != nil {
		return 0, err
	}
	// This is clock_getcpuclockid(3), which counts in nanoseconds where /proc has only ticks.
	var own unix.Timespec
	err = unix.ClockGettime(int32(^s.process.Pid<<3|2), &own)
	return time.Duration(own.Nano()) + time.Duration(stat.CUTime+stat.CSTime)*tick, err
}

// AwaitIdle waits for background work, such as queued deliveries and compactions, to end.
func (s *Server) AwaitIdle() error {
	last, quiet := -time.Hour, 0
	return s.Await("background work to end", idleWindow, func() (bool, error) {
		before := last
		var err error
		if last, err = s.CPU(); last-before >= idleWindow/10 {
			quiet = 0
		} else {
			quiet++
		}
		return quiet == idleWindows, err
	})
}

// Resident gives the server's resident memory now and at its peak, in MiB.
func (s *Server) Resident() (now, peak float64, err error) {
	proc, err := procfs.NewProc(s.process.Pid)
	if err != nil {
		return 0, 0, s.explain(err)
	}
	status, err := proc.NewStatus()
	return float64(status.VmRSS) / MiB, float64(status.VmHWM) / MiB, err
}

// DiskBytes is the size of the files in the data folder.
func (s *Server) DiskBytes() (total float64, err error) {
	err = filepath.Walk(s.Dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += float64(info.Size())
		}
		if errors.Is(err, fs.ErrNotExist) { // a compaction has just replaced it
			return nil
		}
		return err
	})
	return total, err
}

// DropFileCache has the kernel forget the tables in the data folder, so that reading them takes the disk.
func (s *Server) DropFileCache() error {
	return filepath.WalkDir(s.Dir, func(path string, _ fs.DirEntry, err error) error {
		var file *os.File
		if err == nil {
			file, err = os.Open(path)
		}
		if errors.Is(err, fs.ErrNotExist) { // a compaction has just replaced it
			return nil
		} else if err != nil {
			return err
		}
		return errors.Join(dropCache(file), file.Close())
	})
}

// ErrNoField means that the server does not report a figure.
var ErrNoField = errors.New("no such field")

// Info sums numeric fields of INFO.
func (s *Server) Info(fields ...string) (total float64, err error) {
	text, err := s.Client.Info(s.rig.Ctx).Result()
	if err != nil {
		return 0, err
	}
	for _, field := range fields {
		value, err := numberAfter(text, field+":")
		if err != nil {
			return 0, fmt.Errorf("INFO: %w", err)
		}
		total += value
	}
	return total, nil
}

// Metric reads an unlabelled value from Feedline's metrics port.
func (s *Server) Metric(name string) (float64, error) {
	text, err := s.get("/metrics")
	if err != nil {
		return 0, err
	}
	return numberAfter(string(text), name+" ")
}

func numberAfter(text, prefix string) (float64, error) {
	for line := range strings.Lines(text) {
		if value, found := strings.CutPrefix(line, prefix); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("%w: %q", ErrNoField, prefix)
}

func (s *Server) get(path string) ([]byte, error) {
	response, err := http.Get("http://" + s.metrics + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

// CollectorTime is the CPU time of Feedline's garbage collections so far.
func (s *Server) CollectorTime() (time.Duration, error) {
	log, err := os.ReadFile(s.Log)
	return collectorTime(string(log)), err
}

var collection = regexp.MustCompile(`(?m)^gc \d+ .* ([\d.]+)\+([\d.]+)/([\d.]+)/([\d.]+)\+([\d.]+) ms cpu`)

// collectorTime sums every phase, idle marking included, in the Go runtime's gctrace lines.
func collectorTime(log string) (total time.Duration) {
	for _, phases := range collection.FindAllStringSubmatch(log, -1) {
		for _, phase := range phases[1:] {
			spent, _ := time.ParseDuration(phase + "ms") // the pattern admits only numbers
			total += spent
		}
	}
	return total
}
