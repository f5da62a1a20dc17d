package controller

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/limit"
)

// followContainerMemory makes the garbage collector work harder before the
// container's limit is reached. A limit that is set already, as by GOMEMLIMIT,
// stays. It returns the limit that it set, or 0.
func followContainerMemory(root fs.FS) int64 {
	container := containerMemory(root)
	if container == 0 || os.Getenv("GOMEMLIMIT") != "" || debug.SetMemoryLimit(-1) != math.MaxInt64 {
		return 0
	}
	share := container / 10 * 8 // the rest is for the binary, and for programs that tasks start
	debug.SetMemoryLimit(share)
	limit.FitMemory()
	return share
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
