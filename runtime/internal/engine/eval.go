package engine

import (
	"context"

	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Eval templates v as an argument of a task in a play in the project's folder.
func (e *Engine) Eval(ctx context.Context, v value.Value, o Options) (value.Value, error) {
	return e.EvalIn(ctx, &playbook.Playbook{}, v, o)
}

// EvalIn is Eval in a playbook's first play, with its variables and those of its roles. It runs no task.
func (e *Engine) EvalIn(ctx context.Context, book *playbook.Playbook, v value.Value, o Options) (value.Value, error) {
	r := e.newRun(ctx, o)
	defer r.finish()
	for importer := (*step)(nil); ; {
		if len(book.Plays) == 0 {
			book = &playbook.Playbook{Dir: e.settings.Dir, Plays: []*playbook.Play{{}}}
		}
		p, err := r.newPlayRun(book, book.Plays[0], importer)
		if err != nil {
			return nil, err
		}
		here := p.place(p.root)
		if p.play.Import == nil {
			return p.eval(v)
		}
		name := here.text("import_playbook", p.play.Import)
		if here.err != nil {
			return nil, here.err
		}
		if book, err = r.loader.ImportedPlaybook(name, book.Dir); err != nil {
			return nil, err
		}
		importer = p.root
	}
}

func (p *playRun) eval(v value.Value) (value.Value, error) {
	p.target = p.targetFor(p.inventory.Host(playbook.Localhost))
	p.hosts = []*target{p.target}
	p.batch = p.hosts
	if err := p.loadVarsFiles(p.target); err != nil {
		return nil, err
	}
	// Planning loads the roles, imported ones too.
	if _, err := p.planPlay(); err != nil {
		return nil, err
	}
	return p.place(p.root).scope().Template(v)
}
