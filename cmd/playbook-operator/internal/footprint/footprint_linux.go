package footprint

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// Trim unmaps the binary's code and constants. The kernel maps again, from its
// page cache, those that are used afterwards. Where it cannot, nothing changes.
func Trim() {
	binary, _ := os.Readlink("/proc/self/exe")
	smaps, _ := os.ReadFile("/proc/self/smaps")
	for _, r := range pristine(string(smaps), binary) {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, r.start, r.end-r.start, syscall.MADV_DONTNEED)
	}
}

type region struct{ start, end uintptr }

// pristine returns the read-only mappings of a file that hold nothing but its
// bytes. One that a loader or a debugger has changed has anonymous pages, which
// unmapping would lose.
func pristine(smaps, file string) (regions []region) {
	var current region
	var candidate bool
	for line := range strings.Lines(smaps) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &current.start, &current.end)
			candidate = err == nil && !strings.Contains(fields[1], "w") && strings.HasSuffix(line, " "+file+"\n") && file != ""
		case candidate && fields[0] == "Anonymous:" && fields[1] == "0":
			regions = append(regions, current)
		}
	}
	return regions
}
