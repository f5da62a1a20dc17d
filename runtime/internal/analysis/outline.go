package analysis

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A renderer is a task, or a call of a lookup, that makes manifests of a folder or a file of the project.
type renderer struct {
	*Scope
	source   plugin.Arg
	declared []plugin.Arg
	arg      func(name string) value.Value
}

// renderer returns nil if no argument has an Outline.
func (s *Scope) renderer(declared []plugin.Arg, arg func(name string) value.Value) *renderer {
	if i := slices.IndexFunc(declared, func(arg plugin.Arg) bool { return arg.Outline != nil }); i >= 0 {
		return &renderer{s, declared[i], declared, arg}
	}
	return nil
}

func (c Call) renderer() *renderer { return c.Scope.renderer(c.Module.Args, c.Arg) }

func (l Lookup) renderer() *renderer {
	if l.Plugin == nil {
		return nil
	}
	return l.Scope.renderer(l.Plugin.Options, l.Option)
}

// A Partial is the fault of a source of which the rest could be read.
type Partial struct{ error }

// manifests returns the text that may be rendered. fail is told why a source cannot be read.
func (r *renderer) manifests(fail func(name string, err error)) value.Value {
	var texts []value.Value
	for _, name := range possible.Texts(r.arg(r.source.Name)) {
		paths, err := r.sources(name)
		if len(paths) == 0 {
			texts = append(texts, possible.Unknown)
		}
		if err != nil {
			fail(name, err)
		}
		for _, path := range paths {
			text, err := r.source.Outline(path, func(name string, want value.Value) bool { return MayBe(r.arg(name), want) })
			if err != nil && text != "" {
				fail(name, Partial{err})
			} else if err != nil {
				fail(name, err)
				text = possible.Unknown
			}
			texts = append(texts, strings.ReplaceAll(text, "{{}}", possible.Unknown))
		}
	}
	return possible.Join(texts...)
}

func (r *renderer) text() value.Value { return r.manifests(func(string, error) {}) }

// sources returns what a name may mean. A relative one that is not found may be a repository's.
func (r *renderer) sources(name string) ([]string, error) {
	switch {
	case strings.Trim(name, "/"+possible.Unknown) == "":
		return nil, nil
	case !possible.IsKnown(name):
		return r.glob([]string{r.Playbook.Dir, r.Dir()}, name, playbook.Exists), nil
	case !filepath.IsAbs(name) && playbook.Exists(filepath.Join(r.Dir(), name)):
		return []string{filepath.Join(r.Dir(), name)}, nil
	}
	search := r.Search("files")
	path, err := r.Loader.FindFile(search.dirs, search.subfolder, name)
	if err == nil {
		return []string{path}, nil
	}
	if isPath := filepath.IsAbs(name) || name[0] == '.'; isPath && r.mustExist(name) {
		return nil, err
	}
	return nil, nil
}

// Renderers lists the programs to which the task leaves its rendering, as for a chart in a repository.
func (c Call) Renderers() []string { return c.renderer().programs() }

// Renderers is as for a Call.
func (l Lookup) Renderers() []string { return l.renderer().programs() }

// programs returns none for a nil renderer. One that an argument names takes the place of the others.
func (r *renderer) programs() (programs []string) {
	if r == nil {
		return nil
	}
	for _, arg := range r.declared {
		given := r.arg(arg.Name)
		if named := programsIn(given, arg.Is, ""); len(named) > 0 {
			return named
		} else if arg.Starts == nil || arg.Type == plugin.Bool && !MayBe(given, true) {
			continue
		}
		if arg.Type == plugin.Bool {
			given = r.arg(r.source.Name)
		}
		for _, text := range possible.Texts(given) {
			subjects := []string{strings.ReplaceAll(text, possible.Unknown, "{{}}")}
			paths, _ := r.sources(text) // visit reports the error
			if arg.Outline != nil && (len(paths) > 0 || r.isWritten(text)) || text == "" && arg.Type != plugin.Bool {
				continue
			} else if len(paths) > 0 && arg.Type == plugin.Bool {
				subjects = paths
			}
			for _, subject := range subjects {
				programs = append(programs, arg.Starts(subject))
			}
		}
	}
	return slices.DeleteFunc(programs, func(name string) bool { return name == "" })
}

// visit reports a source that is missing or broken. It does nothing for a nil renderer.
func (r *renderer) visit(at Position) {
	if r == nil {
		return
	}
	options := len(possible.Texts(r.arg(r.source.Name)))
	r.manifests(func(name string, err error) {
		if absent, ok := err.(*playbook.NotFound); ok { //nolint:errorlint // FindFile does not wrap it
			r.reportMissing(at, []*playbook.NotFound{absent}, options, true)
		} else if possible.IsKnown(name) && !r.isWritten(name) {
			r.fail(at, err)
		}
	})
}
