package workspace

import (
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
)

// Jobs loads what a watches file names, and finds what in it is not supported.
// common has what all the jobs share.
func (p *Project) Jobs(path string, common reconcile.Job) (jobs []reconcile.Job, warnings []error, err error) {
	file, err := p.watches(path)
	if err != nil {
		return nil, nil, err
	}
	warnings = file.Warnings
	warned := map[string]bool{}
	load := func(target watches.Target) (*playbook.Playbook, error) {
		book, err := p.playbookOf(target)
		if err != nil {
			return nil, err
		}
		found, err := p.Engine.Survey(book)
		for _, warning := range found {
			if !warned[warning.Error()] {
				warned[warning.Error()] = true
				warnings = append(warnings, warning)
			}
		}
		return book, err
	}
	for _, watch := range file.Watches {
		job := common
		job.Watch, job.Engine = watch, p.Engine
		if job.Main, err = load(watch.Target); err == nil && watch.Finalizer != nil && watch.Finalizer.Missing == nil {
			job.Cleanup, err = load(watch.Finalizer.Target)
		}
		if err != nil {
			return nil, nil, err
		}
		job.Answers = map[*watches.Target]*playbook.Playbook{}
		for _, webhook := range watch.Webhooks() {
			if job.Answers[webhook], err = load(*webhook); err != nil {
				return nil, nil, err
			}
		}
		jobs = append(jobs, job)
	}
	if err := hosting.Lack(p.registry); err != nil {
		warnings = append(warnings, err)
	}
	return jobs, warnings, nil
}
