package templar

import (
	"cmp"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// RenderFile implements plugin.Scope.
func (s *Scope) RenderFile(path string, options plugin.RenderOptions) (value.Value, error) {
	syntax := s.engine.syntax
	for name, v := range options.Syntax.All() {
		if err := syntax.Set(value.Str(name), v); err != nil {
			return nil, err
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	file, err := s.loadFile(fileKey{path: path, syntax: syntax, lazy: s.lazy}, info)
	if err != nil {
		return nil, err
	}
	vars := &fileVars{outer: s, given: options.Vars, computed: fileVariables, path: path, info: info}
	if options.NoFileVars {
		vars.computed = nil
	}
	inner := s.withVars(vars)
	inner.file, inner.native = path, s.engine.options.Native && options.Native

	text, c := s.sourceOf(path, file.text), file.compiled
	source, holes := jinja.CutHoles(text)
	result := text
	if holes != nil {
		c = compile(source, jinja.Options{File: path, Syntax: syntax, Holes: true, Lazy: s.lazy, Library: s.library()})
	}
	if asItIs := options.ConvertData || s.lazy && syntax.Newline == "\n"; !c.plain || !asItIs {
		if result, err = inner.settled(inner.render(c, holes, options.ConvertData)); err != nil {
			return nil, err
		}
		result = taint.MarkOrigin(result, originOfSource(text))
	}
	s.host.Secrets.AddFrom(result) // a module parses it, or writes it to a file
	if options.ConvertData && (s.lazy || inner.native == s.engine.options.Native) {
		return result, nil
	}
	if s.lazy && (result == nil || IsOmit(result)) {
		result = ""
	}
	return taint.Verbatim(taint.Printed(result)), nil
}

// Load implements jinja.Host.
func (r *render) Load(name string) (*jinja.Template, error) {
	folders := r.scope.includePath()
	if !slices.Contains(strings.Split(name, "/"), "..") { // Jinja never leaves its folders
		for _, folder := range folders {
			path := filepath.Join(folder, name)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				file, err := r.scope.loadFile(fileKey{path: path, syntax: *r.syntax, included: true, lazy: r.scope.lazy}, info)
				if err != nil {
					return nil, err
				}
				return file.template, cmp.Or(r.scope.engine.options.Authors.Of(path, file.text).Vouch(path), file.err)
			}
		}
	}
	return nil, &jinja.NotFound{Name: name, Folders: folders}
}

// includePath lists the folders for include, import and extends. Outside a
// template file, that is the playbook's alone.
func (s *Scope) includePath() []string {
	search := s.SearchPath()
	if s.file == "" {
		return search[max(len(search)-1, 0):]
	}
	folders := []string{filepath.Dir(s.file)}
	for _, folder := range search {
		for _, candidate := range []string{filepath.Join(folder, "templates"), folder} {
			if !slices.Contains(folders, candidate) {
				folders = append(folders, candidate)
			}
		}
	}
	return folders
}

type fileKey struct {
	path   string
	syntax jinja.Syntax
	// included files are read by Jinja alone, which knows of no header.
	included bool
	lazy     bool
}

type cachedFile struct {
	*compiled
	text string
	info fs.FileInfo
	// settled says that any later change will show in the file's time.
	settled bool
}

// timeGranularity is the coarsest step in which a file system keeps times.
const timeGranularity = 2 * time.Second

// loadFile returns the parsed file, which is read again only if info shows a change.
func (s *Scope) loadFile(key fileKey, info fs.FileInfo) (*cachedFile, error) {
	old := s.engine.files.get(key)
	if old != nil && old.settled && os.SameFile(old.info, info) && old.info.ModTime().Equal(info.ModTime()) && old.info.Size() == info.Size() {
		return old, nil
	}
	file := &cachedFile{info: info, settled: time.Since(info.ModTime()).Abs() > timeGranularity}
	data, err := s.ReadFile(key.path)
	if err != nil {
		return nil, err
	}
	file.text = withoutBOM(string(data))
	options := jinja.Options{File: key.path, Syntax: key.syntax, Lazy: key.lazy, Library: s.library()}
	switch {
	case old != nil && old.text == file.text:
		if !file.settled {
			return old, nil
		}
		file.text, file.compiled = old.text, old.compiled
	case key.included:
		file.compiled = &compiled{}
		file.template, file.err = jinja.Parse(file.text, options)
	default:
		file.compiled = compile(file.text, options)
	}
	if file.final() {
		s.engine.files.put(key, file, len(data))
	}
	return file, nil
}

func withoutBOM(text string) string { return strings.TrimPrefix(text, "\ufeff") }

// fileVars lays the variables of a template file over those of its scope.
type fileVars struct {
	outer    *Scope
	given    *value.Map
	computed map[string]func(f *fileVars) value.Value
	path     string
	info     fs.FileInfo
}

var fileVariables = map[string]func(f *fileVars) value.Value{
	"template_path":     func(f *fileVars) value.Value { return taint.Inert(f.path) },
	"template_fullpath": func(f *fileVars) value.Value { return taint.Inert(f.path) },
	"template_destpath": func(*fileVars) value.Value { return nil },
	"template_mtime":    func(f *fileVars) value.Value { return py.NewTime(f.info.ModTime(), false) },
	"template_run_date": func(f *fileVars) value.Value { return py.NewTime(f.outer.host.Now(), false) },
	"template_uid":      (*fileVars).owner,
	"ansible_managed":   (*fileVars).managedText,
	"template_host": func(*fileVars) value.Value {
		name, _ := os.Hostname() // a machine without a name shows none
		return taint.Unsafe(name)
	},
}

func (f *fileVars) Raw(name string) (value.Value, bool) {
	if v, ok := f.given.Get(name); ok {
		return v, true
	}
	if name == "ansible_managed" && f.outer.lazy { // where it is an ordinary variable with a default
		if v, ok := f.outer.vars.Raw(name); ok {
			return v, true
		}
	}
	if compute, ok := f.computed[name]; ok {
		return compute(f), true
	}
	return f.outer.vars.Raw(name)
}

func (f *fileVars) Names() []string {
	names := slices.Clone(f.outer.vars.Names())
	for name := range f.computed {
		names = append(names, name)
	}
	for key := range f.given.All() {
		names = append(names, value.Str(key))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *fileVars) owner() value.Value {
	var id string
	if stat, ok := f.info.Sys().(*syscall.Stat_t); ok {
		id = strconv.Itoa(int(stat.Uid))
	}
	if owner, err := user.LookupId(id); err == nil {
		return taint.Unsafe(owner.Username)
	}
	return taint.Unsafe(id)
}

var managedFields = strings.NewReplacer("{{", "{", "}}", "}", "{host}", "{{ template_host }}", "{uid}", "{{ template_uid }}", "{file}", "{{ template_path }}")

func (f *fileVars) managedText() value.Value {
	text := cmp.Or(f.outer.engine.options.ManagedText, "Ansible managed")
	return py.Strftime(f.info.ModTime(), true, managedFields.Replace(text))
}
