//go:build !linux

package authorship

import (
	"time"

	"golang.org/x/sys/unix"
)

// timesOf returns zero for when a file was created, which can be set here, and when its inode last changed.
func timesOf(path string) (created, inodeChanged time.Time) {
	var status unix.Stat_t
	_ = unix.Stat(path, &status) // the caller has just seen the file
	return time.Time{}, time.Unix(status.Ctim.Unix())
}

// fileClock returns a time after the stamps of all changes so far, and before those to come.
func fileClock() int64 { return time.Now().UnixNano() }
