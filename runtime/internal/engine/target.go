package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A target is what a run has learnt about one host. It outlives plays.
type target struct {
	// host is as the current playbook's inventory has it.
	host  *playbook.Host
	recap Recap
	progress

	// setFacts holds registered results too.
	setFacts, includedVars *value.Map
	// factVars holds ansible_facts, and the facts under their own names.
	factVars *value.Map
	// pending gathers the facts that a play asked for and nothing has read yet.
	pending   func() error
	gatherErr error
}

// A progress is how far a host has come in the current play.
type progress struct {
	flow flow
	// lost says that the host has failed, or is unreachable. It is left out of later plays.
	lost bool
	// errorsCleared is set by meta: clear_host_errors.
	errorsCleared bool
	// ranTask says that a task of the current role was not skipped.
	ranTask bool

	completed     []*roleRun
	notifications []string
	// files is nil unless the play has vars_files.
	files *varsFiles
}

var noFacts = deep.Freeze(value.MapOf("ansible_facts", value.NewMap(0)))

func (r *run) targetFor(host *playbook.Host) *target {
	i := slices.IndexFunc(r.targets, func(t *target) bool { return t.host.Name == host.Name })
	if i < 0 {
		i = len(r.targets)
		r.targets = append(r.targets, &target{setFacts: value.NewMap(0), factVars: noFacts})
	}
	r.targets[i].host = host
	return r.targets[i]
}

// shown returns a host's name for people. One that a run added may have been made from a secret.
func (r *run) shown(t *target) string {
	if _, plain := t.host.Text.(string); plain {
		return t.host.Name
	}
	return r.show(t.host.Text)
}

func couldBeFact(name string) bool {
	return strings.HasPrefix(name, "ansible_") || name == "module_setup" || name == "gather_subset"
}

func (t *target) hasFacts() bool {
	return t.pending != nil || t.factVars.Bool("ansible_facts", "module_setup")
}

func (t *target) clearFacts() { t.factVars, t.pending, t.gatherErr = noFacts, nil, nil }

func (t *target) gather() error {
	if pending := t.pending; pending != nil {
		t.pending = nil
		t.gatherErr = pending()
	}
	return t.gatherErr
}

// withFacts returns factVars with facts added.
func (r *run) withFacts(factVars, facts *value.Map) *value.Map {
	vars, short := factVars.Clone(), factVars.Map("ansible_facts").Clone()
	for key, v := range facts.All() {
		name := value.Str(key)
		v = taint.MarkUnsafe(v)
		if r.settings.InjectFacts && !steers(name) || name == "ansible_local" {
			vars.Set(name, v)
		}
		if name != "ansible_local" {
			name = strings.TrimPrefix(name, "ansible_")
		}
		short.Set(name, v)
	}
	vars.Set("ansible_facts", short)
	return deep.Freeze(vars)
}

// deferGathering stands in for a play's Gathering Facts task. Few playbooks read
// a fact, so setup is called when one does, with the clock as it is now.
func (t *taskRun) deferGathering(here *place) *result {
	way, err := here.connect(nil)
	if err != nil {
		return failure(err)
	}
	args, err := t.gatherArgs(here)
	if err = cmp.Or(err, here.err); err != nil {
		return failure(err)
	}
	environment := here.definedEnvironment()
	target, now, remote := t.target, t.Host.Now(), way.remote
	target.pending = func() error {
		module, err := t.Module(t.task.Action, nil)
		if err != nil {
			return fmt.Errorf("gathering facts: %w", err)
		}
		module = t.through(remote, module)
		host := t.Host.Side()
		host.Clock = func() time.Time { return now }
		call := &plugin.Call{Scope: here.scopeWith(t.ctx, host, here), Environment: environment}
		var data *value.Map
		if call.Args, err = binding.ModuleArgs(module, args, host); err == nil {
			data, err = callModule(t.ctx, module, call)
		}
		if err != nil {
			return fmt.Errorf("gathering facts: %w", err)
		}
		target.factVars = t.withFacts(target.factVars, data.Map("ansible_facts"))
		return nil
	}
	return &result{data: value.MapOf("changed", false, "failed", false)}
}

func (t *taskRun) gatherArgs(here *place) (*value.Map, error) {
	if len(t.play.ModuleDefaults) == 0 {
		return here.templateArgs(t.task.Args, nil), nil
	}
	module, err := t.Module(t.task.Action, nil)
	if err != nil {
		return nil, err
	}
	return here.moduleArgs(module), nil
}
