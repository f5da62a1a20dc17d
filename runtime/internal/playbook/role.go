package playbook

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var dataExtensions = []string{".yml", ".yaml", ".json"}

type roleKey struct {
	name, dir string
	entry     EntryFiles
}

// Role finds a role by the name that a playbook gives it, and reads it. If there
// is none, the error wraps fs.ErrNotExist. A role that has a faulty file comes
// with the error, and holds what could be read.
func (l *Loader) Role(name string, search RoleSearch, entry EntryFiles) (*Role, error) {
	dir, err := l.findRole(name, search)
	if err != nil {
		return nil, err
	}
	return l.roles.get(roleKey{name, dir, entry}, func(t *trail) (*Role, error) {
		role := &Role{Name: name, Dir: dir, Entry: entry}
		if filepath.IsAbs(name) {
			role.Name = filepath.Base(dir)
		}
		if _, inside, ok := strings.Cut(filepath.ToSlash(dir), "/"+collectionsFolder+"/"); ok {
			if parts := strings.SplitN(inside, "/", 4); len(parts) == 4 && parts[2] == "roles" {
				role.Name, role.Collection = filepath.Base(dir), parts[0]+"."+parts[1]
				role.Collections = []string{role.Collection}
			}
		}
		t.stat(dir)
		l.folders.add(dir)
		l.authors.Admit(dir)
		return role, (&roleReader{l, t, role}).read()
	})
}

type roleReader struct {
	*Loader
	trail *trail
	role  *Role
}

func (r *roleReader) read() error {
	role := r.role
	var errs [5]error
	role.Defaults, errs[0] = r.vars("defaults", role.Entry.Defaults)
	role.Vars, errs[1] = r.vars("vars", role.Entry.Vars)
	role.Tasks, errs[2] = r.tasks("tasks", role.Entry.Tasks)
	role.Handlers, errs[3] = r.tasks("handlers", role.Entry.Handlers)
	errs[4] = r.meta()
	role.faults = slices.DeleteFunc(errs[:], func(err error) bool { return err == nil })
	return cmp.Or(role.faults...)
}

// find returns what a part of the role holds under the name from, or under main.
// Only main may be missing, and then the path is empty.
func (r *roleReader) find(part, from string, accept func(path string) bool) (string, error) {
	dir := filepath.Join(r.role.Dir, part)
	name, extensions := "main", append(slices.Clone(dataExtensions), "")
	if from != "" {
		name, extensions = from, append([]string{""}, dataExtensions...)
	}
	if filepath.IsAbs(name) {
		name = strings.TrimPrefix(name, dir+string(filepath.Separator))
	}
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s_from is '%s', which is outside %s", part, from, dir)
	}
	if Exists(dir) {
		r.trail.stat(filepath.Dir(filepath.Join(dir, name)))
		for _, extension := range extensions {
			if path := filepath.Join(dir, name+extension); accept(path) {
				return path, nil
			}
		}
	}
	if from != "" && Exists(dir) {
		return "", &NotFound{What: fmt.Sprintf("%s/%s in the role '%s'", part, from, r.role.Name), Tried: []string{filepath.Join(dir, name)}}
	}
	return "", nil
}

func (r *roleReader) vars(part, from string) (*value.Map, error) {
	path, err := r.find(part, from, Exists)
	if path == "" {
		return nil, err
	}
	read := len(r.trail.stamps)
	vars, err := r.readVarsTree(r.trail, path, 0)
	for _, stamp := range r.trail.stamps[read:] {
		if stamp.info != nil && !stamp.info.IsDir() {
			r.role.VarsFiles = append(r.role.VarsFiles, stamp.path)
		}
	}
	return vars, err
}

func (r *roleReader) tasks(part, from string) ([]*Task, error) {
	path, err := r.find(part, from, isFile)
	if path == "" {
		return nil, err
	}
	return r.readTasks(r.trail, path)
}

// metaFile returns a reader for a file of meta, or nil if there is no such file.
func (r *roleReader) metaFile(name string) (*reader, error) {
	path, _ := r.find("meta", name, isFile)
	if path == "" {
		return nil, nil
	}
	document, source, err := r.parseFile(r.trail, path)
	if err != nil {
		return nil, err
	}
	start := Position{File: path, Line: 1}
	raw, ok := document.(*value.Map)
	if !ok && value.Truth(document) {
		return nil, malformed(start, "a role's metadata must be a mapping, got %s", describe(document))
	}
	return newReader(&Definition{}, source, raw, start), nil
}

func (r *roleReader) meta() error {
	main, mainErr := r.metaFile("main")
	specs, specsErr := r.metaFile("argument_specs")
	if err := cmp.Or(mainErr, specsErr); err != nil {
		return err
	}
	role := r.role
	if specs = cmp.Or(specs, main); specs != nil {
		all, entry := specs.Raw.Map("argument_specs"), cmp.Or(role.Entry.Tasks, "main")
		if spec := all.Map(entry); spec.Len() > 0 {
			role.ArgumentSpec, role.ArgumentSpecAt = spec, specs.Source.Key(all, entry)
		}
	}
	if main == nil {
		return nil
	}
	role.AllowDuplicates, _ = binding.Boolean(main.take("allow_duplicates"))
	role.Collections = append(role.Collections, asNames(main.take("collections"))...)
	role.Dependencies = main.roleUses("dependencies")
	return main.Problem
}

// readVarsTree reads a file of variables, or all those below a folder in the order of their names.
func (l *Loader) readVarsTree(t *trail, path string, depth int) (*value.Map, error) {
	if isFile(path) {
		return l.readVars(t, path)
	}
	t.stat(path)
	entries, err := os.ReadDir(path)
	if err = cmp.Or(err, limit.IncludeDepth.Check(depth)); err != nil {
		return nil, err
	}
	var vars *value.Map
	for _, entry := range slices.DeleteFunc(entries, isClutter) {
		if extension := filepath.Ext(entry.Name()); extension == "" || slices.Contains(dataExtensions, extension) {
			more, err := l.readVarsTree(t, filepath.Join(path, entry.Name()), depth+1)
			if err != nil {
				return nil, err
			}
			vars = l.Combine(vars, more)
		}
	}
	return vars, nil
}

// isClutter picks hidden files and editors' backups.
func isClutter(entry fs.DirEntry) bool {
	return strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(entry.Name(), "~")
}
