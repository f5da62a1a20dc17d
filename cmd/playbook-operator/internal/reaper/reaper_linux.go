package reaper

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// Locking in init is the only way to have main.main run on the main thread.
func init() {
	if os.Getpid() == 1 {
		runtime.LockOSThread()
	}
}

// Run calls program and returns its exit code. In process 1 it reaps orphans
// meanwhile. It must be called from main.main.
func Run(program func() int) int {
	if os.Getpid() != 1 {
		return program()
	}
	return reapDuring(program)
}

func reapDuring(program func() int) int {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	defer signal.Stop(ended)
	done := make(chan int)
	go func() { done <- program() }()
	for {
		// One signal may stand for many children.
		if pid, _ := syscall.Wait4(-1, nil, syscall.WNOHANG|syscall.WNOTHREAD, nil); pid > 0 {
			continue
		}
		select {
		case code := <-done:
			return code
		case <-ended:
		}
	}
}
