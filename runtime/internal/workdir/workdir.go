// Package workdir names and removes the folders in which a watch's role runs. As
// under ansible-operator, each resource has its own, so what a role writes to a
// relative path lasts between the resource's runs and reaches no other resource.
//
// Nothing is made here: the first task that needs the folder makes it.
package workdir

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// SharedMemory is a folder in memory, which a container can write even with readOnlyRootFilesystem.
const SharedMemory = "/dev/shm"

var machineTemp = sync.OnceValue(func() string {
	folder, err := filepath.Abs(os.TempDir())
	if err != nil || unix.Access(folder, unix.W_OK) != nil {
		return SharedMemory
	}
	return folder
})

// For returns the folder of whatever identity names, under scratch or, if that is
// empty, among the machine's temporary files. The folder's parent is its own too,
// so that "../name" is not shared either.
func For(scratch string, identity ...string) string {
	if scratch == "" {
		scratch = machineTemp()
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", identity))
	return filepath.Join(scratch, fmt.Sprintf("playbook-operator-%.16x", digest), "project")
}

// Remove removes a folder that For has named, if it was ever made.
func Remove(dir string) error {
	root := filepath.Dir(dir)
	if os.RemoveAll(root) == nil {
		return nil
	}
	// A task may have left a folder that cannot be written. The second try reports what this cannot mend.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(root)
}
