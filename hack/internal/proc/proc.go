// Package proc measures a process together with all that it has started. It needs Linux.
package proc

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A Tree is the id of the process at its root.
type Tree int

// CPU is the user and system time so far, with that of children that have ended.
func (t Tree) CPU() (total time.Duration) {
	const firstTime, times, tick = 11, 4, 10 * time.Millisecond
	for _, pid := range t.members() {
		if fields := fieldsOf(pid, "stat"); len(fields) >= firstTime+times {
			for _, field := range fields[firstTime : firstTime+times] {
				ticks, _ := strconv.Atoi(field)
				total += time.Duration(ticks) * tick
			}
		}
	}
	return total
}

// Memory is the proportional set size in KiB, and the part of it that is no file.
func (t Tree) Memory() (pss, data int64) {
	totals := map[string]int64{}
	for _, pid := range t.members() {
		fields := fieldsOf(pid, "smaps_rollup")
		for i := 1; i < len(fields); i++ {
			kib, _ := strconv.ParseInt(fields[i], 10, 64) // 0 for a name or a unit
			totals[fields[i-1]] += kib
		}
	}
	return totals["Pss:"], totals["Pss_Anon:"]
}

func (t Tree) members() []string {
	pids := []string{strconv.Itoa(int(t))}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, fieldsOf(pids[i], "task/*/children")...)
	}
	return pids
}

// fieldsOf returns the words of the files under /proc/<pid> that match pattern.
// A process that has just ended has none.
func fieldsOf(pid, pattern string) (fields []string) {
	paths, _ := filepath.Glob(filepath.Join("/proc", pid, pattern))
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		text := string(data)
		fields = append(fields, strings.Fields(text[strings.LastIndexByte(text, ')')+1:])...) // stat starts with "(name)"
	}
	return fields
}
