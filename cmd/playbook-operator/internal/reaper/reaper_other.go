//go:build !linux

package reaper

// Run calls program and returns its exit code.
func Run(program func() int) int { return program() }
