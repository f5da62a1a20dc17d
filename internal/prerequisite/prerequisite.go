// Package prerequisite decides what becomes of a test that lacks an optional
// program: it fails in CI, and is skipped on a machine with only Go and make.
package prerequisite

import (
	"os"
	"os/exec"
	"testing"
)

// Met ends the test if err says that something is missing.
func Met(t testing.TB, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv("CI") != "":
		t.Fatal(err)
	default:
		t.Skip(err)
	}
}

// Program ends the test unless a program is on the PATH.
func Program(t testing.TB, name string) {
	t.Helper()
	_, err := exec.LookPath(name)
	Met(t, err)
}
