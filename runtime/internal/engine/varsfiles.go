package engine

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// loadVarsFiles works out the names in vars_files, and reads them. It is called
// before the host is known and again after. As in Ansible, a file that is missing
// or whose name is undefined is passed over.
func (p *playRun) loadVarsFiles() error {
	p.fileVars, p.varsFiles, p.varsFilesPending = nil, nil, false
	for _, alternatives := range p.play.VarsFiles {
		names, vars, err := p.firstVarsFile(alternatives)
		switch {
		case isUndefined(err):
			p.varsFilesPending = true
		case errors.Is(err, fs.ErrNotExist):
			if p.target != nil {
				p.warn(p.play.Position, "vars_files: %v", err)
			}
		case err != nil:
			return fmt.Errorf("vars_files: %w", err)
		}
		p.varsFiles, p.fileVars = append(p.varsFiles, names), p.loader.Combine(p.fileVars, vars)
	}
	return nil
}

// rereadVarsFiles follows a task that may have written one of the files. Their
// names stay as they were, since in Ansible set_fact and register do not reach them.
func (p *playRun) rereadVarsFiles() error {
	var all *value.Map
	for _, names := range p.varsFiles {
		_, vars, err := p.firstVarsFile(names)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("vars_files: %w", err)
		}
		all = p.loader.Combine(all, vars)
	}
	p.fileVars = all
	return nil
}

// firstVarsFile reads the first of alternatives that exists. It also returns the names that it tried, evaluated.
func (p *playRun) firstVarsFile(alternatives []value.Value) (tried []value.Value, vars *value.Map, err error) {
	for _, raw := range alternatives {
		here := p.place(p.root)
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
