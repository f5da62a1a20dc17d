// Package model reads what a project says of how it is built and deployed, so that
// every command that works outside the image sees the same operator.
//
//	image.go       where files land in the image and what it sets, from dockerfile.go
//	deployment.go  the operator's arguments and environment, after kustomization.go
//	definitions.go the CRDs and the samples
//	schema.go      what a CRD does to a resource, by the API server's own code
//	roles.go       the rights that the operator is deployed with
//
// It reads only files, and runs nothing. A file that it cannot read leaves less known, and Faults says where that matters.
package model

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Project is an operator's folder. Each part is read once, when it is first asked for.
// It is safe for concurrent use.
type Project struct {
	// Dir is absolute.
	Dir string

	files      func() []*file
	deployed   func() *deployedTree
	image      func() *Image
	deployment func() *Deployment
	arguments  func() []string
	// definitions holds a Manifest for each schema.GroupKind that was asked for.
	definitions sync.Map
	// opened holds the *file of each path.
	opened sync.Map
}

// Open returns the project in dir, which must be absolute.
func Open(dir string) *Project {
	p := &Project{Dir: dir}
	p.files = sync.OnceValue(p.findFiles)
	p.deployed = sync.OnceValue(p.followKustomization)
	p.image = sync.OnceValue(p.findImage)
	p.deployment = sync.OnceValue(p.findDeployment)
	p.arguments = sync.OnceValue(p.findArguments)
	return p
}

// A file is a manifest or a Dockerfile.
type file struct {
	// path is relative to the project's folder.
	path      string
	text      func() string
	manifests func() ([]Manifest, error)
}

const (
	mostFiles     = 2000
	deepestFolder = 6
	largestFile   = 8 << 20
)

// foreignFolders hold what playbooks install, what tests them, or what is someone else's.
var foreignFolders = []string{
	"files", "templates", "roles", "collections", "ansible_collections",
	"molecule", "test", "tests", "testdata", "vendor", "node_modules",
}

// file returns the same one for the same path, so that it is read and parsed once.
func (p *Project) file(path string) *file {
	f := &file{path: path}
	f.text = sync.OnceValue(func() string {
		whole := filepath.Join(p.Dir, path)
		if info, err := os.Stat(whole); err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
			return ""
		}
		text, _ := os.ReadFile(whole)
		return string(text)
	})
	f.manifests = sync.OnceValues(func() ([]Manifest, error) { return parseDocuments([]byte(f.text()), path) })
	first, _ := p.opened.LoadOrStore(path, f)
	return first.(*file)
}

// findFiles lists the likeliest first: those in config, in deploy, and then the shallowest.
func (p *Project) findFiles() (files []*file) {
	_ = fs.WalkDir(os.DirFS(p.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case len(files) >= mostFiles:
			return fs.SkipAll
		case entry.IsDir() && isForeign(path):
			return fs.SkipDir
		case isManifest(entry) || isDockerfile(entry.Name()):
			files = append(files, p.file(path))
		}
		return nil
	})
	rank := func(f *file) int {
		if top, _, _ := strings.Cut(f.path, "/"); top == "config" {
			return 0
		} else if top == "deploy" {
			return 1
		}
		return 2
	}
	slices.SortStableFunc(files, func(a, b *file) int {
		return cmp.Or(rank(a)-rank(b), strings.Count(a.path, "/")-strings.Count(b.path, "/"))
	})
	return files
}

func isForeign(folder string) bool {
	name := filepath.Base(folder)
	return name[0] == '.' || slices.Contains(foreignFolders, name) || strings.Count(folder, "/") >= deepestFolder
}

// ofKind returns the objects of some kinds. It parses only the files that name one.
func ofKind(files []*file, kinds ...string) (found []Manifest) {
	for _, f := range files {
		if !slices.ContainsFunc(kinds, f.namesKind) {
			continue
		}
		manifests, _ := f.manifests() // it may be a template, or a playbook
		for _, m := range manifests {
			if slices.Contains(kinds, m.Object.String("kind")) {
				found = append(found, m)
			}
		}
	}
	return found
}

// Faults returns the syntax errors of the files that are sure to be manifests, and name one of some kinds:
// those that config/default lists, and those in config/crd/bases.
func (p *Project) Faults(kinds ...string) (faults []*Fault) {
	bases := slices.DeleteFunc(slices.Clone(p.files()), func(f *file) bool {
		return filepath.Dir(f.path) != "config/crd/bases" || slices.Contains(p.deployed().seen, f.path)
	})
	for _, f := range slices.Concat(p.deployed().files, bases) {
		if !slices.ContainsFunc(kinds, func(kind string) bool { return strings.Contains(f.text(), kind) }) {
			continue
		}
		_, err := f.manifests()
		if fault, ok := errors.AsType[*Fault](err); ok {
			faults = append(faults, fault)
		}
	}
	return faults
}

// namesKind reports whether an object of a kind may be in the file. It spares the parser the
// large files, CRDs and ClusterServiceVersions, that only mention the kind further in.
func (f *file) namesKind(kind string) bool {
	text := withLineFeeds(f.text())
	isBlock := strings.Contains(text, "\nkind:") || strings.HasPrefix(text, "kind:")
	if !isBlock || strings.Contains(text, "\nitems:") {
		return strings.Contains(text, kind)
	}
	for line := range strings.Lines(text) {
		isTop := strings.HasPrefix(line, "kind:") || strings.HasPrefix(line, "{")
		if isTop && strings.Contains(line, kind) {
			return true
		}
	}
	return false
}

// mappings returns the items of a list that are mappings.
func mappings(items []value.Value) (found []*value.Map) {
	for _, item := range items {
		if m, ok := item.(*value.Map); ok {
			found = append(found, m)
		}
	}
	return found
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// below returns the rest of path, if it is dir or in it.
func below(dir, path string) (rest string, ok bool) {
	rest, err := filepath.Rel(dir, path)
	return rest, err == nil && filepath.IsLocal(rest)
}
