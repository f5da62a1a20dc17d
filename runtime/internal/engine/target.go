package engine

import (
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
	name string
	// host is as the current playbook's inventory has it.
	host  *playbook.Host
	recap Recap

	// setFacts holds registered results too.
	setFacts, includedVars *value.Map
	// factVars holds ansible_facts, and the facts under their own names.
	factVars *value.Map
	// pending gathers the facts that a play asked for and nothing has read yet.
	pending   func() error
	gatherErr error
}

var noFacts = deep.Freeze(value.MapOf("ansible_facts", value.NewMap(0)))

func (r *run) targetFor(host *playbook.Host) *target {
	i := slices.IndexFunc(r.targets, func(t *target) bool { return t.name == host.Name })
	if i < 0 {
		i = len(r.targets)
		r.targets = append(r.targets, &target{name: host.Name, setFacts: value.NewMap(0), factVars: noFacts})
	}
	r.targets[i].host = host
	return r.targets[i]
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
	args := here.templateArgs(t.task.Args, nil)
	// As in Ansible, an environment that needs the facts does not apply to gathering them.
	environment := t.place(t.step).environment()
	if here.err != nil {
		return failure(here.err)
	}
	target, now := t.target, t.Host.Now()
	target.pending = func() error {
		module, err := t.Module(t.task.Action, nil)
		if err != nil {
			return fmt.Errorf("gathering facts: %w", err)
		}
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
