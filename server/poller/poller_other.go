//go:build !linux

package poller

import (
	"errors"
	"syscall"
)

// Poller cannot be made here.
type Poller struct{}

// New fails.
func New() (*Poller, error) { return nil, errors.ErrUnsupported }

func (*Poller) Watch(syscall.RawConn, int64) error { return errors.ErrUnsupported }
func (*Poller) Run(func(int64))                    {}
func (*Poller) Close()                             {}
