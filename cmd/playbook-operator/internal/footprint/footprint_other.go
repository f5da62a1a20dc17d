//go:build !linux

package footprint

// Trim does nothing outside Linux.
func Trim() {}
