package reaper

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func init() { runtime.LockOSThread() }

// TestMain makes the tests a subreaper, which is given orphans as process 1 is.
func TestMain(m *testing.M) {
	const setChildSubreaper = 36
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0); errno != 0 {
		log.Fatal("becoming a subreaper: ", errno)
	}
	os.Exit(reapDuring(m.Run))
}

func TestOrphansAreReaped(t *testing.T) {
	output, err := exec.Command("sh", "-c", "for i in 1 2 3 4 5; do sleep 0.1 >/dev/null 2>&1 & echo $!; done").Output()
	if err != nil {
		t.Fatal(err)
	}
	deadline := time.Now().Add(time.Minute)
	for field := range strings.FieldsSeq(string(output)) {
		pid, err := strconv.Atoi(field)
		if err != nil {
			t.Fatal(err)
		}
		for syscall.Kill(pid, 0) == nil { // as it is for a zombie
			if time.Now().After(deadline) {
				t.Fatalf("process %d was never reaped", pid)
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func TestOwnChildrenKeepTheirExitCodes(t *testing.T) {
	var group sync.WaitGroup
	for code := 1; code <= 50; code++ {
		group.Go(func() {
			command := exec.Command("sh", "-c", "true & exit "+strconv.Itoa(code))
			if err := command.Start(); err != nil {
				t.Error(err)
				return
			}
			time.Sleep(50 * time.Millisecond) // the reaper's chance to take it
			err := command.Wait()
			if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != code {
				t.Errorf("got %v, want exit code %d", err, code)
			}
		})
	}
	group.Wait()
}
