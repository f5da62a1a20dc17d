// Package scaffold writes a new operator's files, in operator-sdk's layout.
//
// Every command works out all of its changes before it makes the first, so bad
// input leaves the folder as it was. A file that exists is never replaced.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/flosch/pongo2/v6"
	"gopkg.in/yaml.v3"
)

//go:embed all:templates
var templates embed.FS

// An Action is what happened to a file.
type Action string

// The actions. Kept means that the file was there already, and is untouched.
const (
	Created  Action = "created"
	Extended Action = "extended"
	Kept     Action = "kept"
	Removed  Action = "removed"
)

// A Change tells what happened to one file of the project.
type Change struct {
	Action Action
	// Path is relative to the project, with forward slashes.
	Path string
}

// A Result tells what a command did.
type Result struct {
	Changes []Change
	// Next says what the author should do now.
	Next string
}

// A plan holds changes that have not been written yet. After its first error
// it does nothing more, and apply returns that error.
type plan struct {
	dir      string
	changes  []Change
	contents map[string][]byte
	next     string
	err      error
}

func newPlan(dir string) *plan {
	return &plan{dir: dir, contents: map[string][]byte{}}
}

// read returns a file as it will be once the plan is applied.
func (p *plan) read(path string) (content []byte, exists bool) {
	if content, ok := p.contents[path]; ok {
		return content, true
	}
	content, err := os.ReadFile(filepath.Join(p.dir, path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.fail(err)
	}
	return content, err == nil
}

func (p *plan) exists(path string) bool {
	_, planned := p.contents[path]
	_, err := os.Lstat(filepath.Join(p.dir, path))
	return planned || err == nil
}

func (p *plan) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// create plans a file from a template, unless the file exists.
func (p *plan) create(path, template string, data pongo2.Context) {
	p.createWith(path, p.render(template, data))
}

func (p *plan) createWith(path string, content []byte) {
	if p.exists(path) {
		p.changes = append(p.changes, Change{Kept, path})
		return
	}
	p.set(Created, path, content)
}

// createTree plans every file of a folder of templates, under prefix.
func (p *plan) createTree(prefix, folder string, data pongo2.Context) {
	root := "templates/" + folder
	p.fail(fs.WalkDir(templates, root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			name := path[len(root)+1:]
			p.create(prefix+name, folder+"/"+name, data)
		}
		return err
	}))
}

// extend plans one more item in the YAML list under key, or in the list that
// is the whole file when key is empty.
func (p *plan) extend(path, key string, item []byte) {
	content, exists := p.read(path)
	if !exists {
		p.fail(fmt.Errorf("%s is missing: restore it, or copy it from a project that `init` has made", path))
		return
	}
	extended, changed, err := appendItem(content, key, item)
	if err != nil {
		p.fail(fmt.Errorf("%s: %w", path, err))
	} else if changed {
		p.set(Extended, path, extended)
	}
}

func (p *plan) set(action Action, path string, content []byte) {
	if _, planned := p.contents[path]; !planned {
		p.changes = append(p.changes, Change{action, path})
	}
	p.contents[path] = content
}

// render fills in a template. Names in data have been validated, so that none
// needs escaping; text(name) quotes one that YAML would misread, such as No.
func (p *plan) render(name string, data pongo2.Context) []byte {
	set := pongo2.NewSet("scaffold", pongo2.NewFSLoader(templates))
	set.Globals["text"] = func(name string) (*pongo2.Value, error) {
		quoted, err := yaml.Marshal(name)
		return pongo2.AsSafeValue(string(bytes.TrimSpace(quoted))), err
	}
	template, err := set.FromFile("templates/" + name)
	if err != nil {
		p.fail(err)
		return nil
	}
	content, err := template.ExecuteBytes(data)
	p.fail(err)
	return content
}

// apply writes the plan.
func (p *plan) apply() (Result, error) {
	if p.err != nil {
		return Result{}, p.err
	}
	for i, change := range p.changes {
		if change.Action == Kept {
			continue
		}
		path := filepath.Join(p.dir, change.Path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return Result{Changes: p.changes[:i]}, err
		}
		if err := os.WriteFile(path, p.contents[change.Path], 0o644); err != nil {
			return Result{Changes: p.changes[:i]}, err
		}
	}
	return Result{Changes: p.changes, Next: p.next}, nil
}
