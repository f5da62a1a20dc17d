package controller

import (
	"math"
	"runtime/debug"
	"testing"
	"testing/fstest"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

func TestContainerMemory(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"no control groups": {},
		"version 2":         {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "1000\n"}, 1000},
		"version 2, none":   {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"}, 0},
		"a parent's is lower": {map[string]string{
			"proc/self/cgroup": "0::/pod/app\n", "sys/fs/cgroup/pod/app/memory.max": "900\n", "sys/fs/cgroup/pod/memory.max": "800\n",
		}, 800},
		"version 1": {map[string]string{
			"proc/self/cgroup": "5:cpu:/pod\n4:memory:/pod\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "700\n",
		}, 700},
		"version 1, none": {map[string]string{
			"proc/self/cgroup": "4:memory:/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n",
		}, 0},
	} {
		root := fstest.MapFS{}
		for path, text := range test.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := containerMemory(root); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestGoMemoryLimitFollowsTheContainerUnlessSet(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	root := fstest.MapFS{"proc/self/cgroup": {Data: []byte("0::/\n")}, "sys/fs/cgroup/memory.max": {Data: []byte("10000000000\n")}}
	for _, test := range []struct {
		variable string
		want     int64
	}{{"off", math.MaxInt64}, {"", 8_000_000_000}} {
		t.Setenv("GOMEMLIMIT", test.variable)
		followContainerMemory(root)
		if got := debug.SetMemoryLimit(-1); got != test.want {
			t.Errorf("with GOMEMLIMIT=%s: got %d, want %d", test.variable, got, test.want)
		}
	}
}

func TestGoMemoryLimitYieldsToUlimit(t *testing.T) {
	defer limit.FitMemory()
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(900_000_000))
	for _, test := range []struct {
		ulimit string
		want   int64
	}{{"unlimited", 900_000_000}, {"9001024000", 900_000_000}, {"501024000", 400_000_000}} {
		followContainerMemory(fstest.MapFS{
			"proc/self/limits": {Data: []byte("Max data size             " + test.ulimit + "            unlimited            bytes\n")},
			"proc/self/status": {Data: []byte("VmData:\t    1000 kB\n")},
		})
		if got := debug.SetMemoryLimit(-1); got != test.want {
			t.Errorf("with the data size %s: got %d, want %d", test.ulimit, got, test.want)
		}
	}
}
