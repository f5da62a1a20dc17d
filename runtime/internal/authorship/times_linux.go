package authorship

import (
	"time"

	"golang.org/x/sys/unix"
)

// timesOf returns when a file was created, or zero if that is not kept, and when its inode last changed.
func timesOf(path string) (created, inodeChanged time.Time) {
	var extended unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME|unix.STATX_CTIME, &extended); err != nil {
		var status unix.Stat_t
		_ = unix.Stat(path, &status) // the caller has just seen the file
		return time.Time{}, time.Unix(status.Ctim.Unix())
	}
	if extended.Mask&unix.STATX_BTIME != 0 && extended.Btime.Sec != 0 {
		created = time.Unix(extended.Btime.Sec, int64(extended.Btime.Nsec))
	}
	return created, time.Unix(extended.Ctime.Sec, int64(extended.Ctime.Nsec))
}

// fileClock returns a time after the stamps of all changes so far, and before those to come.
// Files are stamped by a clock that lags by a few milliseconds, so it waits for that.
func fileClock() int64 {
	now := time.Now().UnixNano()
	for range 50 { // the clock may have been set back
		var coarse unix.Timespec
		if unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &coarse) != nil || coarse.Nano() >= now {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return now
}
