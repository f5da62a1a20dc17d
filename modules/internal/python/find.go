package python

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
)

// A kind is one kind of plugin, and where Ansible looks for it.
type kind struct {
	name string
	// local are its folders in a role or beside a playbook, and packaged those in a collection.
	local, packaged []string
	configured      func(hosting.Places) []string
	// tabled kinds list their names inside their files. The others are named by them.
	tabled bool
}

var (
	filterKind = &kind{"filter", []string{"filter_plugins"}, []string{"filter"}, func(p hosting.Places) []string { return p.Filters }, true}
	testKind   = &kind{"test", []string{"test_plugins"}, []string{"test"}, func(p hosting.Places) []string { return p.Tests }, true}
	lookupKind = &kind{"lookup", []string{"lookup_plugins"}, []string{"lookup"}, func(p hosting.Places) []string { return p.Lookups }, false}
	moduleKind = &kind{"module", []string{"library", "action_plugins"}, []string{"modules", "action"}, func(p hosting.Places) []string { return slices.Concat(p.Modules, p.Actions) }, false}
)

// found is a plugin that Python is expected to have. Its name is fully qualified
// if it is in a collection.
type found struct {
	kind *kind
	name string
}

// hiddenHome names the collection that must be installed too, where the name as written does not.
func (p found) hiddenHome(written string) string {
	if collection, _ := splitName(p.name); p.name != written && collection != "ansible.builtin" {
		return " and " + collection
	}
	return ""
}

// A finder tells which names are Python plugins by reading files, never by running them.
type finder struct {
	places hosting.Places
	// isNative reports whether a plugin has a Go version.
	isNative func(found) bool
	folders  sync.Map // of a folder of plugins, to its []source
	own      atomic.Pointer[ownPlugins]
}

type source struct {
	path string
	// names are those that the file clearly defines, and words all that it mentions.
	names, words []string
	// computes says that its table may hold names that it does not mention.
	computes bool
}

var pluginName = regexp.MustCompile(`^[\w-]+(\.\w+)*$`)

func (f *finder) find(k *kind, name string, collections []string, native bool) (found, bool) {
	if native {
		p, file := f.shadow(k, name, collections)
		return p, file != ""
	}
	p := found{k, name}
	if short, old := strings.CutPrefix(name, "community.kubernetes."); old && len(f.files(p, nil)) == 0 {
		return f.find(k, "kubernetes.core."+short, nil, false)
	}
	collection, short := splitName(name)
	switch {
	case !pluginName.MatchString(name):
		return p, false
	case collection != "":
		rest, known := unported[collection]
		return p, !known || slices.Contains(rest[k], short) || len(f.files(p, nil)) > 0
	}
	for _, collection := range collections {
		if qualified := (found{k, collection + "." + name}); len(f.files(qualified, nil)) > 0 {
			return qualified, true
		}
	}
	own := f.localFolders(k, nil)
	if len(f.search(k, own, name)) > 0 {
		return p, true
	}
	// Ansible sends the names that it had before collections on to their new homes.
	for _, collection := range formerlyBuiltin {
		if qualified := (found{k, collection + "." + name}); slices.Contains(unported[collection][k], name) || slices.Contains(moved[collection][k], name) || len(f.files(qualified, nil)) > 0 {
			return qualified, true
		}
	}
	return p, len(f.computing(k, own)) > 0
}

// splitName parts "namespace.collection.plugin". A short name has no collection.
func splitName(name string) (collection, short string) {
	if words := strings.SplitN(name, ".", 3); len(words) == 3 {
		return words[0] + "." + words[1], words[2]
	}
	return "", name
}

// files lists the files that may define p, those of the nearby roles first.
func (f *finder) files(p found, nearby []string) []string {
	collection, short := splitName(p.name)
	if collection == "" {
		folders := f.localFolders(p.kind, nearby)
		return append(f.search(p.kind, folders, short), f.computing(p.kind, folders)...)
	}
	words := strings.Split(short, ".") // all but the last are folders
	inside, short := filepath.Join(words[:len(words)-1]...), words[len(words)-1]
	var folders []string
	for _, root := range f.collectionRoots() {
		for _, packaged := range p.kind.packaged {
			folders = append(folders, filepath.Join(root, "ansible_collections", strings.Replace(collection, ".", "/", 1), "plugins", packaged, inside))
		}
	}
	return f.search(p.kind, folders, short)
}

func (f *finder) localFolders(k *kind, nearby []string) []string {
	return append(f.beside(nearby, k.local...), k.configured(f.places)...)
}

// beside lists the folders with the given names in the project's roles and beside its playbooks.
func (f *finder) beside(nearby []string, names ...string) (folders []string) {
	for _, parent := range slices.Concat(nearby, f.places.Folders()) {
		for _, name := range names {
			if folder := filepath.Join(parent, name); !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// collectionRoots lists the folders that may hold an ansible_collections.
func (f *finder) collectionRoots() []string {
	roots := append(f.beside(nil, "collections"), f.places.Collections...)
	for i, root := range roots {
		roots[i] = strings.TrimSuffix(root, "/ansible_collections")
	}
	return roots
}

// search returns the files that define name, then those that mention it, since
// their tables may be computed.
func (f *finder) search(k *kind, folders []string, name string) []string {
	var defining, mentioning []string
	for _, folder := range folders {
		for _, s := range f.sources(k, folder) {
			if slices.Contains(s.names, name) {
				defining = append(defining, s.path)
			} else if _, mentioned := slices.BinarySearch(s.words, name); mentioned {
				mentioning = append(mentioning, s.path)
			}
		}
	}
	return append(defining, mentioning...)
}

// computing returns the files whose tables may hold any name.
func (f *finder) computing(k *kind, folders []string) (paths []string) {
	for _, folder := range folders {
		for _, s := range f.sources(k, folder) {
			if s.computes {
				paths = append(paths, s.path)
			}
		}
	}
	return paths
}

var (
	// computedTable finds a loop, a merge, or a table that is made elsewhere.
	computedTable = regexp.MustCompile(`(?m)^[^#\n]*(\bfor .* in |\.update\(|\*\*)|\A[^{=]*\z`)
	tableBody     = regexp.MustCompile(`(?s)def (?:filters|tests)\(.*?(?:\n\s*def |\nclass |$)`)
	tableKey      = regexp.MustCompile(`['"]([\w-]+)['"]\s*:`)
	word          = regexp.MustCompile(`\w+`)
)

// notModules are the extensions of what lies among modules without being one, such as their documentation.
var notModules = strings.Fields(".bak .ini .md .py~ .pyc .pyo .rpm .rst .swp .txt .yaml .yml")

func (f *finder) sources(k *kind, folder string) []source {
	if known, ok := f.folders.Load(folder); ok {
		return known.([]source)
	}
	var sources []source
	entries, _ := os.ReadDir(folder) // most of these folders do not exist
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		isProgram := extension == ".py" || k == moduleKind && !slices.Contains(notModules, extension)
		if entry.IsDir() || !isProgram || entry.Name() == "__init__.py" {
			continue
		}
		s := source{path: filepath.Join(folder, entry.Name()), names: []string{strings.TrimSuffix(entry.Name(), extension)}}
		if k.tabled {
			text, _ := os.ReadFile(s.path) // an unreadable file defines nothing
			s.names, s.words = nil, slices.Compact(slices.Sorted(slices.Values(word.FindAllString(string(text), -1))))
			table := tableBody.Find(text)
			s.computes = table != nil && computedTable.Match(table)
			for _, key := range tableKey.FindAllSubmatch(table, -1) {
				s.names = append(s.names, string(key[1]))
			}
		}
		sources = append(sources, s)
	}
	f.folders.Store(folder, sources)
	return sources
}
