//go:build !linux

package rig

import (
	"errors"
	"os"
)

func dropCache(*os.File) error { return errors.ErrUnsupported }
