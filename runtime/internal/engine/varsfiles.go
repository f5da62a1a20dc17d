package engine

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// varsFiles are a play's vars_files for one host.
type varsFiles struct {
	vars *value.Map
	// names holds the evaluated names of each entry.
	names [][]value.Value
	// pending says that one of the names is still undefined.
	pending bool
}

func (p *place) fileVars() *value.Map {
	switch {
	case p.target != nil && p.target.files != nil:
		return p.target.files.vars
	case p.play.files != nil:
		return p.play.files.vars
	}
	return nil
}

// loadVarsFiles works out the names in vars_files, and reads them. It is called with nil
// before the hosts are known, and then for each. As in Ansible, a file that is missing
// or whose name is undefined is passed over.
func (p *playRun) loadVarsFiles(host *target) error {
	if len(p.play.VarsFiles) == 0 {
		return nil
	}
	files := &varsFiles{}
	if host == nil {
		p.files = files
	} else {
		host.files = files
	}
	for _, alternatives := range p.play.VarsFiles {
		names, vars, err := p.firstVarsFile(host, alternatives)
		switch {
		case isUndefined(err):
			files.pending = true
		case errors.Is(err, fs.ErrNotExist):
			if host != nil {
				p.warn(p.play.Position, "vars_files: %v", err)
			}
		case err != nil:
			return fmt.Errorf("vars_files: %w", err)
		}
		files.names, files.vars = append(files.names, names), p.loader.Combine(files.vars, vars)
	}
	return nil
}

// rereadVarsFiles follows a task that may have written one of the files. Their
// names stay as they were, since in Ansible set_fact and register do not reach them.
func (t *taskRun) rereadVarsFiles() error {
	files := t.target.files
	if files == nil {
		return nil
	}
	var all *value.Map
	for _, names := range files.names {
		_, vars, err := t.firstVarsFile(t.target, names)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("vars_files: %w", err)
		}
		all = t.loader.Combine(all, vars)
	}
	files.vars = all
	return nil
}

// firstVarsFile reads the first of alternatives that exists. It also returns the names that it tried, evaluated.
func (p *playRun) firstVarsFile(host *target, alternatives []value.Value) (tried []value.Value, vars *value.Map, err error) {
	for _, raw := range alternatives {
		here := &place{play: p, step: p.root, target: host}
		name := here.text("vars_files", raw)
		if here.err != nil {
			return tried, nil, here.err
		}
		tried = append(tried, taint.Unsafe(name))
		var path string
		if path, err = here.FindFile("vars", name); err == nil {
			vars, err = here.scope().LoadVars(path)
			break
		}
	}
	return tried, vars, err
}
