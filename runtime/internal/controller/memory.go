package controller

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

// followContainerMemory fits Go's memory limit, and with it the budget of the
// runs, to the container's. A limit that is set already, as by GOMEMLIMIT, stays,
// unless ulimit -d leaves no room for it. It returns the limit that it set, or 0.
func followContainerMemory(root fs.FS) int64 {
	// The rest is for the binary, for threads, and for programs that tasks start.
	share := func(bytes int64) int64 { return bytes / 10 * 8 }
	given := debug.SetMemoryLimit(-1)
	memory := given
	if container := containerMemory(root); container > 0 && given == math.MaxInt64 && os.Getenv("GOMEMLIMIT") == "" {
		memory = share(container)
	}
	if room := roomForData(root); room > 0 {
		memory = min(memory, share(room))
	}
	if memory == given {
		return 0
	}
	debug.SetMemoryLimit(memory)
	limit.FitMemory()
	return memory
}

// roomForData returns how much more memory ulimit -d lets the process map, or 0
// if there is no such limit.
func roomForData(root fs.FS) int64 {
	number := func(file, label string) (n int64) {
		text, _ := fs.ReadFile(root, file) // only Linux has them
		_, rest, _ := strings.Cut(string(text), label)
		_, _ = fmt.Sscan(rest, &n) // "unlimited" leaves 0
		return n
	}
	return max(number("proc/self/limits", "Max data size")-number("proc/self/status", "VmData:")<<10, 0)
}

// containerMemory returns the lowest memory limit of this process's control
// groups, in bytes, or 0.
func containerMemory(root fs.FS) int64 {
	const unlimited = 1 << 62 // version 1 spells "none" as a huge number
	lowest := int64(unlimited)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // only Linux has it
	for line := range strings.Lines(string(groups)) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) != 3 || parts[1] != "" && !strings.Contains(parts[1], "memory") {
			continue
		}
		mount, file := "sys/fs/cgroup", "memory.max"
		if parts[1] != "" {
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		}
		for group := path.Join("/", parts[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file)) // a container sees only some levels
			if bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				lowest = min(lowest, bytes)
			}
			if group == "/" {
				break
			}
		}
	}
	if lowest == unlimited {
		return 0
	}
	return lowest
}
