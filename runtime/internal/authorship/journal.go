package authorship

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A journal lists the periods in which tasks were writing files or running
// programs. No time stamp can tell their changes from the author's but by that.
//
// It is kept in an extended attribute of the project's folder, so that it lasts
// exactly as long as what tasks wrote there, and leaves no file behind. Other
// processes may add to it.
type journal struct {
	dir string
	// changeTimes lists when each of the project's files was changed.
	changeTimes func() []time.Time

	mu      sync.Mutex
	periods []period
	// writers counts the runs in the open period of this process, which began at since.
	writers int
	since   int64
}

// A period has its ends in nanoseconds since 1970.
type period struct{ start, end int64 }

const (
	stillOpen = math.MaxInt64
	attribute = "user.playbook-operator.writing"
	// mostPeriods of 16 bytes fit in the smallest room that a file system has for attributes.
	mostPeriods = 128
)

func openJournal(dir string, changeTimes func() []time.Time) *journal {
	j := &journal{dir: dir, changeTimes: changeTimes}
	j.load()
	// A process that died left its period open. One that lives will write its real end.
	if slices.ContainsFunc(j.periods, func(p period) bool { return p.end == stillOpen }) {
		now := fileClock()
		for i, p := range j.periods {
			if p.end == stillOpen {
				j.periods[i].end = now
			}
		}
		j.store()
	}
	return j
}

// BeginWriting must be called before a run first writes a file or starts a program,
// and end when all that is over.
func (f *Files) BeginWriting() (end func()) {
	j := f.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.writers++; j.since == 0 {
		j.since = fileClock()
		j.record(period{j.since, stillOpen})
	}
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.writers--; j.writers == 0 {
			j.closePeriod()
		}
	}
}

// Close ends the writing of any tasks that are left in the background.
func (f *Files) Close() {
	f.journal.mu.Lock()
	defer f.journal.mu.Unlock()
	f.journal.closePeriod()
}

func (j *journal) closePeriod() {
	if j.since != 0 {
		j.record(period{j.since, fileClock()})
		j.since = 0
	}
}

func (j *journal) covers(changed time.Time) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.load()
	return slices.ContainsFunc(j.periods, func(p period) bool { return p.covers(changed) })
}

func (p period) covers(t time.Time) bool {
	latest := t
	if t.Nanosecond() == 0 { // some file systems keep only whole seconds
		latest = t.Add(time.Second)
	}
	return latest.UnixNano() >= p.start && t.UnixNano() < p.end
}

func (j *journal) record(p period) {
	j.load()
	j.periods = append(slices.DeleteFunc(j.periods, func(old period) bool { return old.start == p.start }), p)
	if len(j.periods) > mostPeriods {
		j.compact()
	}
	j.store()
}

// compact forgets the periods from which no file is left. If that is not enough, it
// joins the closest, which errs on the side of data.
func (j *journal) compact() {
	times := j.changeTimes()
	j.periods = slices.DeleteFunc(j.periods, func(p period) bool { return p.end != stillOpen && !slices.ContainsFunc(times, p.covers) })
	slices.SortFunc(j.periods, func(a, b period) int { return cmp.Compare(a.start, b.start) })
	for len(j.periods) > mostPeriods/2 {
		gap := func(i int) int64 { return j.periods[i+1].start - j.periods[i].end }
		closest := 0
		for i := range len(j.periods) - 2 { // the last may be open, and is known by its start
			if gap(i) < gap(closest) {
				closest = i
			}
		}
		j.periods[closest].end = max(j.periods[closest].end, j.periods[closest+1].end)
		j.periods = slices.Delete(j.periods, closest+1, closest+2)
	}
}

// load adds what other processes have stored.
func (j *journal) load() {
	const size = 16
	data := make([]byte, size*(mostPeriods+1))
	length, err := unix.Getxattr(j.dir, attribute, data)
	if err == nil {
		data = data[:length]
	} else {
		data, _ = os.ReadFile(j.spareFile()) // there is none until a task writes
	}
	for ; len(data) >= size; data = data[size:] {
		p := period{int64(binary.BigEndian.Uint64(data)), int64(binary.BigEndian.Uint64(data[size/2:]))}
		switch i := slices.IndexFunc(j.periods, func(known period) bool { return known.start == p.start }); {
		case i < 0:
			j.periods = append(j.periods, p)
		case p.start != j.since && p.end != stillOpen:
			j.periods[i].end = p.end
		}
	}
}

// store does its best. Where it can write nothing, no task can leave much behind either.
func (j *journal) store() {
	var data []byte
	for _, p := range j.periods {
		data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(data, uint64(p.start)), uint64(p.end))
	}
	if err := unix.Setxattr(j.dir, attribute, data, 0); err != nil && !errors.Is(err, unix.EROFS) {
		if path := j.spareFile(); path != "" && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
			_ = os.WriteFile(path, data, 0o600)
		}
	}
}

// spareFile holds the journal of a folder that takes no attribute.
func (j *journal) spareFile() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "playbook-operator", fmt.Sprintf("writing-%.8x", sha256.Sum256([]byte(j.dir))))
}
