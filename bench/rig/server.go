package rig

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// patience is how long a server may take to start, to stop or to reach an awaited state, such as the end of a sweep.
	patience = 30 * time.Minute
	// logTailBytes is how much of a dead server's log goes into the error.
	logTailBytes = 2000
)

// Server is a running Feedline, Redis or Valkey.
type Server struct {
	Name, Addr, Port string
	// Dir is the data folder, and Log the file that takes the server's output.
	Dir, Log string
	// Client is for set-up and checks, not for load.
	Client *redis.Client

	rig     *Rig
	metrics string // address of Feedline's metrics port; empty for a peer
	command []string
	cpus    []uint64
	process *os.Process
	exited  chan struct{}
}

// These ports lie below the range from which Linux chooses, so no connection takes one before its server listens.
const firstPort, ports = 20_000, 10_000

var portsTried atomic.Int64

// FreePort finds a loopback port that nothing listens on, and gives each once.
func FreePort() (port string, err error) {
	for range ports {
		port = strconv.FormatInt(firstPort+(100*int64(os.Getpid())+portsTried.Add(1))%ports, 10)
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", err
}

func (r *Rig) newServer(name string) (*Server, error) {
	port, portErr := FreePort()
	dir, dirErr := r.TempDir()
	s := &Server{Name: name, Addr: "127.0.0.1:" + port, Port: port, Dir: dir, Log: dir + ".log", rig: r, cpus: r.cpus[:1]}
	return s, errors.Join(portErr, dirErr)
}

// NewFeedline prepares a Feedline on an empty folder. Start runs it.
func (r *Rig) NewFeedline(flags ...string) (*Server, error) {
	version, err := exec.Command(r.Feedline, "version").Output()
	if err != nil {
		return nil, fmt.Errorf("run %s (build it with make, or name it with --feedline): %w", r.Feedline, err)
	}
	r.noteVersion(string(version))
	s, err := r.newServer("Feedline")
	metricsPort, portErr := FreePort()
	s.metrics = "127.0.0.1:" + metricsPort
	s.command = []string{r.Feedline, "serve", "--port", s.Port, "--dir", s.Dir, "--metrics-port", metricsPort}
	if r.Profile > 0 {
		s.command = append(s.command, "--pprof")
	}
	s.command = slices.Concat(s.command, flags, r.FeedlineFlag)
	return s, errors.Join(err, portErr)
}

// StartPeers runs each of --peers on an empty folder, with no snapshots and no log rewrites:
// both would only slow a peer down.
func (r *Rig) StartPeers(flags ...string) (peers []*Server, err error) {
	if r.NoPeer {
		return nil, nil
	}
	for _, program := range r.Peers {
		version, err := exec.Command(program, "--version").Output()
		words := strings.Fields(string(version)) // Redis server v=8.8.0 ...
		if err != nil || len(words) < 3 {
			return nil, errors.Join(fmt.Errorf("cannot run the peer %s: install it, name others with --peers, or pass --no-peer", program), err)
		}
		r.noteVersion(string(version))
		s, err := r.newServer(words[0] + " " + strings.TrimPrefix(words[2], "v="))
		if err != nil {
			return nil, err
		}
		s.command = append([]string{program, "--bind", "127.0.0.1", "--port", s.Port, "--dir", s.Dir,
			"--save", "", "--auto-aof-rewrite-percentage", "0"}, flags...)
		if err := s.Start(); err != nil {
			return nil, err
		}
		peers = append(peers, s)
	}
	return peers, nil
}

func (r *Rig) noteVersion(version string) {
	if version = strings.TrimSpace(version); !slices.Contains(r.Report.Versions, version) {
		r.Report.Versions = append(r.Report.Versions, version)
	}
}

// UseEveryCore lets the server's later launches share the load's core too.
func (s *Server) UseEveryCore() { s.cpus = s.rig.cpus }

// Start launches the server and waits until it answers.
func (s *Server) Start() error {
	if err := s.Launch(); err != nil {
		return err
	}
	return s.Await("an answer", time.Millisecond, func() (bool, error) {
		probe, err := net.Dial("tcp", s.Addr)
		if err != nil {
			return false, nil
		}
		return s.Client.Ping(s.rig.Ctx).Err() == nil, probe.Close()
	})
}

// Launch runs the server on the servers' core, on whatever its folder holds, and does not wait.
func (s *Server) Launch() error {
	log, err := os.OpenFile(s.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command("taskset", append([]string{"--cpu-list", cpuList(s.cpus)}, s.command...)...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = append(os.Environ(), "GODEBUG=gctrace=1") // read by CollectorTime
	if err := cmd.Start(); err != nil {
		return err
	}
	if s.process == nil {
		s.rig.servers = append(s.rig.servers, s)
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	s.Client = redis.NewClient(&redis.Options{Addr: s.Addr, Protocol: 2, MaxRetries: -1, ReadTimeout: patience})
	go func() {
		_ = cmd.Wait() // an unexpected exit is reported from the log, by explain
		close(exited)
	}()
	return nil
}

// Await asks at intervals until done says yes. It gives up if the server exits.
func (s *Server) Await(what string, interval time.Duration, done func() (bool, error)) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-s.exited:
			return s.explain(fmt.Errorf("waiting for %s", what))
		case <-s.rig.Ctx.Done():
			return s.rig.Ctx.Err()
		case <-time.After(interval):
		}
	}
	return fmt.Errorf("%s: waited %v for %s", s.Name, patience, what)
}

// Stop shuts the server down cleanly.
func (s *Server) Stop() error {
	if err := errors.Join(s.Client.Close(), s.process.Signal(syscall.SIGTERM)); err != nil {
		return s.explain(err)
	}
	select {
	case <-s.exited:
		return nil
	case <-time.After(patience):
		return fmt.Errorf("%s did not stop within %v", s.Name, patience)
	}
}

// Kill is kill -9. It does nothing to a server that has already exited.
func (s *Server) Kill() {
	_, _ = s.process.Kill(), s.Client.Close()
	<-s.exited
}

// Crash kills the server and starts it again, with nothing in memory.
func (s *Server) Crash() error {
	s.Kill()
	return s.Start()
}

// Do sends one command, and fails on an error reply.
func (s *Server) Do(words ...string) error {
	args := make([]any, len(words))
	for i, word := range words {
		args[i] = word
	}
	return s.Client.Do(s.rig.Ctx, args...).Err()
}

// Discard kills the server and frees its disk space.
func (s *Server) Discard() error {
	s.Kill()
	return os.RemoveAll(s.Dir)
}

// explain adds the end of the log to an error, if the server has exited.
func (s *Server) explain(err error) error {
	if err == nil {
		return nil
	}
	select {
	case <-s.exited:
		log, readErr := os.ReadFile(s.Log)
		kept := filepath.Join(s.rig.Out, "exited.log")
		return errors.Join(fmt.Errorf("%w: %s exited; its log is in %s and ends:\n%s", err, s.Name, kept, log[max(0, len(log)-logTailBytes):]),
			readErr, os.WriteFile(kept, log, 0o644))
	case <-time.After(time.Second): // its sockets close before it can be waited for
		return err
	}
}
