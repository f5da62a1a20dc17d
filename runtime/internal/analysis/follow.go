package analysis

import (
	"maps"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// followArg visits the files that an argument names.
func (c Call) followArg(arg plugin.Arg) {
	raw, at := c.Raw(arg.Name)
	for _, call := range c.Iterations() {
		names, foreign := call.fileNames(arg)
		for _, name := range names {
			for _, path := range call.follow(at, call.Search(subfolders[arg.Is]), name, raw == nil || IsComputed(raw)) {
				switch arg.Is {
				case plugin.VarsFile:
					call.includeVars(engine.IncludedVars, path, at, call.Arg("name"))
				case plugin.Template:
					call.templateFile(path, at, foreign)
				}
			}
		}
	}
}

func (s *Scope) varsFiles() {
	for _, choices := range s.Play.VarsFiles {
		at := s.Play.Source.Value(s.Play.Raw, "vars_files")
		names := value.NewList(choices...)
		for _, path := range s.follow(at, s.Search("vars"), oneOf(s.Value(names), nil), IsComputed(names)) {
			s.includeVars(engine.VarsFiles, path, at, nil)
		}
	}
}

// includeVars reads a file of variables: into one variable, if under names it.
func (s *Scope) includeVars(layer engine.Layer, path string, at Position, under value.Value) {
	vars, err := s.Loader.Vars(path)
	s.fail(at, err)
	if document, source, err := s.Loader.Document(path); err == nil {
		inFile := s.scopeAt(s.Site, nil)
		source.EachText(document, Position{File: path}, func(text string, at Position) { inFile.template(s.Parse(text, templar.Argument), at) })
	}
	if name, ok := under.(string); ok && vars != nil {
		vars = value.MapOf(name, vars)
	}
	for name, raw := range vars.All() {
		s.note(layer, value.Str(name), fact{Source: Source{Raw: raw}})
	}
}

// template visits t, which starts at a position, and the lookups and files that it asks for.
func (s *Scope) template(t *Template, at Position) {
	if s.visitor.Template != nil {
		s.visitor.Template(s, t, at)
	}
	file := ""
	if t.Form == templar.File {
		file = at.File
	}
	for _, request := range t.Requests {
		if request.Op != jinja.OpInclude && !isLookup(request.Outline) {
			continue
		}
		for _, iteration := range s.Iterations() {
			inner := *iteration
			inner.templateText = t.Text
			e := inner.evaluation(file)
			e.free = t.Variables
			e.request(request.Outline, t.Place(at, request.Line, request.Column))
		}
	}
}

func (e *evaluation) request(o *jinja.Outline, at Position) {
	if o.Op == jinja.OpInclude {
		names := oneOf(asList(e.of(o.Parts[0])), nil)
		for _, path := range e.doubting(value.Truth(o.Value)).follow(at, e.includeSearch(e.file), names, o.Parts[0].Op != jinja.OpConstant) {
			e.templateFile(path, at, false)
		}
		return
	}
	for _, lookup := range e.lookups(o) {
		lookup.At = at
		lookup.visit()
	}
}

// visit shows a lookup to the visitor, and follows the files that its terms name.
func (l Lookup) visit() {
	if l.visitor.Lookup != nil {
		l.visitor.Lookup(l)
	}
	l.renderer().visit(l.At)
	switch l.name() {
	case "first_found":
		l.findsOne()
	case "ini", "csvfile":
		l.doubting(l.Has("errors")).follow(l.At, l.Search("files"), l.table(), l.Computed || l.Has("file"))
	}
	is := l.termsAre()
	if subfolders[is] == "" {
		return
	}
	terms, exact := possible.Items(l.Terms)
	vars, finder := l.templateVars(), l.doubting(!exact || l.Has("errors"))
	inner := l.with(vars)
	l.define(vars)
	for _, term := range terms {
		for _, path := range finder.follow(l.At, l.Search(subfolders[is]), term, l.Computed) {
			if is == plugin.Template {
				inner.templateFile(path, l.At, slices.ContainsFunc(slices.Collect(maps.Keys(l.options)), isDelimiter))
			}
		}
	}
}

// findsOne reports a first_found that has no file to find. Where it looks depends on the task, so any place will do.
func (l Lookup) findsOne() {
	names, skips := l.candidates()
	for _, name := range possible.Given(names) {
		for _, subfolder := range []string{"vars", "templates", "tasks"} {
			paths, _ := l.Find(l.Search(subfolder), name) // follow meets the error
			skips = skips || len(paths) > 0
		}
	}
	l.doubting(skips || l.Has("errors")).follow(l.At, l.Search("files"), names, l.Computed)
}

// templateFile visits a file, unless it is foreign: rendered with delimiters of its own.
func (s *Scope) templateFile(path string, namedAt Position, foreign bool) {
	if s.Rendered[path] = true; foreign || slices.Contains(s.following, path) || s.steps > mostSteps {
		return
	}
	t, err := s.parseFile(path)
	if s.fail(namedAt, err); err != nil {
		return
	}
	s.following = append(s.following, path)
	s.template(t, Position{File: path})
	s.following = s.following[:len(s.following)-1]
}
