package proxy

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// createInMemory returns a file that is on no disk, and the path by which this
// user's other processes can open it until it is closed.
func createInMemory() (*os.File, string, error) {
	descriptor, err := unix.MemfdCreate("kubeconfig", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, "", os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(descriptor), "kubeconfig")
	if err := file.Chmod(0o600); err != nil {
		_ = file.Close()
		return nil, "", err
	}
	return file, fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), descriptor), nil
}
