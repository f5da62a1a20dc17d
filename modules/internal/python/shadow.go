package python

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// ownPlugins are those that the project clearly defines, when it had so many folders.
type ownPlugins struct {
	folders int
	// files holds the first file of each plugin that has no collection.
	files map[found]string

	mu sync.RWMutex
	// packaged remembers what each collection has under a name.
	packaged map[member]packagedPlugin
}

type member struct {
	collection string
	found
}

// A packagedPlugin is written in Go or in a file. With neither, there is none.
type packagedPlugin struct {
	native bool
	file   string
}

// controllerModules are the modules whose work Ansible does in an action plugin, which
// it prefers to any module. Only another action plugin takes their place.
var controllerModules = strings.Fields("assert debug fail fetch gather_facts include_vars pause raw script set_fact set_stats shell template")

// shadow returns the project's own plugin that Ansible would choose for a name that a Go
// plugin has too, and its file. If there is none, the file is "". Every use of a Go plugin asks this.
func (f *finder) shadow(k *kind, name string, collections []string) (p found, file string) {
	if strings.Contains(name, ".") {
		return found{}, ""
	}
	own := f.ownPlugins()
	for _, collection := range collections {
		if in := f.packagedAs(own, member{collection, found{k, name}}); in.native {
			return found{}, ""
		} else if in.file != "" {
			return found{k, collection + "." + name}, in.file
		}
	}
	p = found{k, name}
	return p, own.files[p]
}

func (f *finder) packagedAs(own *ownPlugins, m member) packagedPlugin {
	own.mu.RLock()
	in, known := own.packaged[m]
	own.mu.RUnlock()
	if known {
		return in
	}
	p := found{m.kind, m.collection + "." + m.name}
	// A table of filters may only mention the name, so those never hide a Go one.
	if in.native = f.isNative(p); !in.native && !p.kind.tabled {
		if files := f.files(p, nil); len(files) > 0 {
			in.file = files[0]
		}
	}
	own.mu.Lock()
	defer own.mu.Unlock()
	own.packaged[m] = in
	return in
}

func (f *finder) ownPlugins() *ownPlugins {
	folders := len(f.places.Folders())
	if own := f.own.Load(); own != nil && own.folders == folders {
		return own
	}
	own := &ownPlugins{folders: folders, files: map[found]string{}, packaged: map[member]packagedPlugin{}}
	for _, k := range []*kind{filterKind, testKind, lookupKind, moduleKind} {
		for _, folder := range slices.Backward(f.localFolders(k, nil)) {
			holdsModules := k == moduleKind && filepath.Base(folder) != "action_plugins" && !slices.Contains(f.places.Actions, folder)
			for _, s := range f.sources(k, folder) {
				for _, name := range s.names {
					if !holdsModules || !slices.Contains(controllerModules, name) {
						own.files[found{k, name}] = s.path
					}
				}
			}
		}
	}
	f.own.Store(own)
	return own
}

// servesCopies reports whether a Go plugin runs even where a project has one of its short
// name. Old operators carry copies of these, which would need Python and an old client.
func servesCopies(fullName string) bool {
	return strings.HasPrefix(fullName, "kubernetes.core.k8s") || strings.HasPrefix(fullName, "operator_sdk.util.")
}
