// Package analysis follows all that a project's watches can reach, without
// running any of it. Packages check and rbac draw their conclusions from that.
//
// Conditions are never decided: every task is taken to run, and a variable to
// have any value that the project gives it (package possible). That is enough to
// follow computed names of files, and to know the kinds of most manifests.
//
//	tour.go       the walk, and what a Visitor is shown, with follow.go
//	scope.go      where a variable's values come from, and in facts.go those that tasks set
//	loop.go       the items of loops, and in repeat.go the facts that one round leaves the next
//	evaluate.go   templates, with filters.go and lookup.go
//	call.go       a task's arguments
//	files.go      from computed names to files, with includes.go
//	spec.go       the variables of a resource, with trace.go
package analysis

import (
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Position is a place in a file.
type Position = playbook.Position

// A Project is what is analysed. It is not safe for concurrent use.
type Project struct {
	Model    *model.Project
	Engine   *engine.Engine
	Loader   *playbook.Loader
	Registry *plugin.Registry
	Watches  []*watches.Watch
	// Given are the extra vars of the operator's command line.
	Given *value.Map
	// Rendered holds the template files that the last tour saw named.
	Rendered map[string]bool

	traced    bool
	templates map[templateKey]*Template
	files     map[string]*Template
	found     map[string]searched
	lines     map[string][]string
}

// Dir is the project's folder.
func (p *Project) Dir() string { return p.Loader.Settings().Dir }

// CRD returns the project's definition of a kind, or nil. group is empty for any.
func (p *Project) CRD(group, kind string) *value.Map {
	return p.Model.Definition(schema.GroupKind{Group: group, Kind: kind}).Object
}

// Relative shortens the paths in text that are inside the project's folder.
func (p *Project) Relative(text string) string {
	return strings.ReplaceAll(text, filepath.Clean(p.Dir())+string(filepath.Separator), "")
}

// A Template is a parsed string, condition or file.
type Template struct {
	Text string
	Form templar.Form
	// Err is a syntax error. With it, the other fields are those of a template about which nothing is known.
	Err error
	*templar.Inspection
}

type templateKey struct {
	text string
	form templar.Form
}

// Parse returns the same Template for the same text.
func (p *Project) Parse(text string, form templar.Form) *Template {
	key := templateKey{text, form}
	if t := p.templates[key]; t != nil {
		return t
	}
	t := &Template{Text: text, Form: form}
	if t.Inspection, t.Err = p.Engine.Templar().Examine(text, form); t.Err != nil {
		t.Inspection = &templar.Inspection{Outline: &jinja.Outline{}}
	}
	if p.templates == nil {
		p.templates = map[templateKey]*Template{}
	}
	p.templates[key] = t
	return t
}

// parseFile is Parse for a file, which it reads once.
func (p *Project) parseFile(path string) (*Template, error) {
	if t := p.files[path]; t != nil {
		return t, nil
	}
	text, err := p.Loader.File(path)
	if err != nil {
		return nil, err
	}
	p.files[path] = p.Parse(string(text), templar.File)
	return p.files[path], nil
}

// Place returns where a line and column of t are, if t starts at a position. Only
// in a file is that known: YAML may have folded or unescaped a string.
func (t *Template) Place(start Position, line, column int) Position {
	if t.Form == templar.File {
		return Position{File: start.File, Line: line, Column: column}
	}
	return start
}
