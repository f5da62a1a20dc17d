package engine

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A suspect is a variable that may be to blame when a task that reads it fails.
type suspect struct {
	// at is the task that should have set it.
	at playbook.Position
	// shadowed says that an extra var hides what the task set. Otherwise the task
	// was withheld or excused, so the value is not known.
	shadowed bool
}

// Unknown is the effect withheld from a task that fails on the result of one
// that was withheld or excused. The target is the variable.
const Unknown plugin.Effect = "use an unknown result"

func (t *taskRun) noteSuspect(name string, shadowed bool) {
	if t.suspects == nil {
		t.suspects = map[string]suspect{}
	}
	t.suspects[name] = suspect{t.relative(t.task.Position), shadowed}
}

func (p *place) noteRead(name string) {
	if _, ok := p.play.suspects[name]; ok && !slices.Contains(p.suspectsRead, name) {
		p.suspectsRead = append(p.suspectsRead, name)
	}
}

// noteFacts remembers the facts that extra vars beat.
func (t *taskRun) noteFacts(facts *value.Map) {
	for key, fact := range facts.All() {
		if stronger, ok := t.ExtraVars.Lookup(key); ok && t.Advise != nil && !value.Equal(stronger, fact) {
			t.noteSuspect(value.Str(key), true)
		} else if t.suspects != nil {
			delete(t.suspects, value.Str(key))
		}
	}
}

// noteUnknown remembers the variables that a task would have set, had it run to its end.
func (t *taskRun) noteUnknown(res *result) {
	if t.Excuse == nil {
		return
	}
	if !slices.ContainsFunc(res.passes(), func(pass *result) bool { return pass.excused || pass.withheld() != nil }) {
		delete(t.suspects, t.task.Register)
		return
	}
	if t.task.Register != "" {
		t.noteSuspect(t.task.Register, false)
	}
	if module, err := t.Module(t.task.Action, t.step.collections()); err == nil && module.Facts == plugin.SetFacts && module.OpenArgs {
		for key := range t.task.Args.All() {
			t.noteSuspect(value.Str(key), false)
			// It hides an older value or a global function of its name, as the fact would.
			t.target.setFacts.Set(key, value.NewUndefined("the value of '"+value.Str(key)+"' is not known"))
		}
	}
}

// Trouble is what is known of a failure, for Options.Advise.
type Trouble struct {
	Err       error
	Undefined bool
	// ShadowedFact is a variable that the task read, which the task at SetAt had
	// set in vain because an extra var beats it. It is "" if there is none.
	ShadowedFact string
	SetAt        Position
}

// explain gives a failure its cure, or withholds the task if it could not have succeeded.
func (t *taskRun) explain(here *place, res *result) *result {
	if !res.failed() {
		return res
	}
	trouble := Trouble{Err: res.err, Undefined: isUndefined(res.err)}
	for _, name := range here.suspectsRead {
		if suspect := t.suspects[name]; suspect.shadowed {
			trouble.ShadowedFact, trouble.SetAt = name, suspect.at
		} else if find[refusal](res.err) == nil {
			return failure(&hosting.Withheld{Effect: Unknown, Target: name})
		}
	}
	if t.Advise != nil {
		res.cure = t.Advise(trouble)
	}
	return res
}
