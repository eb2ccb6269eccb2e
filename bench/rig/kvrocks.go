package rig

import (
	"fmt"
	"os/exec"
)

// StartKvrocks runs Kvrocks on an empty folder. It syncs each write or none, having no setting between.
func (r *Rig) StartKvrocks(program string, sync bool) (*Server, error) {
	version, err := exec.Command(program, "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", program, err)
	}
	r.noteVersion(string(version))
	s, err := r.newServer("Kvrocks")
	if err != nil {
		return nil, err
	}
	// It has one core, like the other servers, and so one worker.
	s.command = []string{program, "--bind", "127.0.0.1", "--port", s.Port, "--dir", s.Dir, "--workers", "1"}
	if sync {
		s.command = append(s.command, "--rocksdb.write_options.sync", "yes")
	}
	return s, s.Start()
}
