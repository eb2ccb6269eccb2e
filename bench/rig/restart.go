package rig

import (
	"slices"
	"strings"
)

// Restart stops the server cleanly, and starts it with flags of the form --name=value in place of any of the same names.
func (s *Server) Restart(flags ...string) error {
	if err := s.Stop(); err != nil {
		return err
	}
	for _, flag := range flags {
		name, _, _ := strings.Cut(flag, "=")
		s.command = append(slices.DeleteFunc(s.command, func(old string) bool { return strings.HasPrefix(old, name+"=") }), flag)
	}
	return s.Start()
}
