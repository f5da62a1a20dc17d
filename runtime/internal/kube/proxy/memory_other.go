//go:build !linux

package proxy

import (
	"errors"
	"os"
)

// createInMemory needs Linux.
func createInMemory() (*os.File, string, error) { return nil, "", errors.ErrUnsupported }
