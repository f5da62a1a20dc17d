package playbook

import (
	"slices"
	"sync"
)

// A folderList grows by folders that are new to it. The zero value is ready.
type folderList struct {
	mu      sync.RWMutex
	folders []string
}

// Runs can name roles without end, such as a temporary one each.
const mostFolders = 1000

func (f *folderList) add(dir string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.folders) < mostFolders && !slices.Contains(f.folders, dir) {
		f.folders = append(f.folders, dir)
	}
}

// Folders lists the project's folder, then those of the playbooks and roles read
// so far. As in Ansible, their plugins serve the whole project from then on.
func (l *Loader) Folders() []string {
	l.folders.mu.RLock()
	defer l.folders.mu.RUnlock()
	return slices.Clip(l.folders.folders)
}
