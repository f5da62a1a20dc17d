package engine

import (
	"iter"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Raw implements templar.Vars. It looks through the sources of variables from the
// strongest to the weakest, and gathers facts only if the search gets that far.
func (p *place) Raw(name string) (value.Value, bool) {
	if v, ok := p.local.Get(name); ok {
		return v, true
	}
	if v, ok := p.magic(name); ok {
		return v, true
	}
	if p.play.suspects != nil {
		p.noteRead(name)
	}
	s := search{name: name, merge: p.play.settings.MergeHashes}
	if s.within(p.aboveFacts(name)) {
		return s.result()
	}
	if p.target != nil {
		if !s.found && couldBeFact(name) {
			if err := p.target.gather(); err != nil {
				return failedLookup{err}, true
			}
		}
		if s.take(p.target.factVars) {
			return s.result()
		}
	}
	if s.within(p.belowFacts()); !s.found {
		return p.connectionDefault(name)
	}
	return s.result()
}

// Names implements templar.Vars.
func (p *place) Names() []string {
	layers := slices.Collect(p.belowFacts())
	if p.target != nil {
		_ = p.target.gather() // reading a fact reports the error
		layers = append(layers, p.target.factVars)
	}
	above := slices.Collect(p.aboveFacts(""))
	slices.Reverse(above)
	slices.Reverse(layers)
	all := value.NewMap(0)
	for _, layer := range slices.Concat(layers, above, []*value.Map{p.local}) {
		all.Update(layer)
	}
	for _, name := range p.magicNames() {
		all.Set(name, nil)
	}
	names := make([]string, 0, all.Len())
	for key := range all.All() {
		names = append(names, value.Str(key))
	}
	return names
}

// aboveFacts yields the sources that beat gathered facts, strongest first.
// Within the steps, the nearest to define name hides the rest even when hashes merge.
func (p *place) aboveFacts(name string) iter.Seq[*value.Map] {
	return func(yield func(*value.Map) bool) {
		if yield(p.play.ExtraVars) && p.yieldParams(name, yield) &&
			(p.target == nil || yield(p.target.setFacts) && yield(p.target.includedVars)) {
			p.yieldPlayVars(name, yield)
		}
	}
}

// yieldParams yields the variables of includes, then the parameters of roles.
func (p *place) yieldParams(name string, yield func(*value.Map) bool) bool {
	if p.step == nil {
		return true
	}
	for s := p.step; s != nil; s = s.parent {
		if !s.params {
			continue
		}
		// A role's own parameters beat the variables that it gives to a role that it includes.
		if s.task.Kind == playbook.IncludeRole && s.role != nil && !yield(s.role.use.Params) || !yield(s.vars) {
			return false
		}
		if s.vars.Has(name) {
			break
		}
	}
	return p.step.role == nil || yieldAll(p.step.role.params, yield)
}

// yieldPlayVars yields the variables of tasks and blocks, of roles, and of the play.
func (p *place) yieldPlayVars(name string, yield func(*value.Map) bool) {
	if p.step == nil {
		return
	}
	for s := p.step; s != nil; s = s.parent {
		if s.vars.Len() > 0 {
			if !yield(s.vars) {
				return
			}
			if s.vars.Has(name) {
				break
			}
		}
	}
	if p.step.role != nil && !yieldAll(p.step.role.vars, yield) {
		return
	}
	for _, role := range slices.Backward(p.play.exported) {
		if !yieldAll(role.publicVars, yield) {
			return
		}
	}
	_ = yield(p.fileVars()) && yield(p.play.playVars)
}

// belowFacts yields the inventory's variables, the defaults of roles, and the weak variables.
func (p *place) belowFacts() iter.Seq[*value.Map] {
	return func(yield func(*value.Map) bool) {
		if p.target != nil && !yield(p.target.host.Vars) {
			return
		}
		if p.step != nil {
			if p.step.role != nil && !yieldAll(p.step.role.defaults, yield) {
				return
			}
			for _, role := range slices.Backward(p.play.exported) {
				if !yieldAll(role.publicDefaults, yield) {
					return
				}
			}
		}
		yield(p.play.WeakVars)
	}
}

func yieldAll(layers []*value.Map, yield func(*value.Map) bool) bool {
	for _, layer := range layers {
		if !yield(layer) {
			return false
		}
	}
	return true
}

// A search follows one name down the sources. It ends at the first value, unless
// hashes merge: then it goes on for as long as the values are mappings.
type search struct {
	name  string
	merge bool
	found bool
	value value.Value
	// weaker are the mappings found after value, which is one too.
	weaker []*value.Map
}

// take looks in layer, and reports whether the search is over.
func (s *search) take(layer *value.Map) bool {
	v, ok := layer.Get(s.name)
	if !ok {
		return false
	}
	m, isMap := v.(*value.Map)
	if !s.found {
		s.found, s.value = true, v
	} else if isMap {
		s.weaker = append(s.weaker, m)
	}
	return !s.merge || !isMap
}

func (s *search) within(layers iter.Seq[*value.Map]) bool {
	for layer := range layers {
		if s.take(layer) {
			return true
		}
	}
	return false
}

func (s *search) result() (value.Value, bool) {
	if len(s.weaker) == 0 {
		return s.value, s.found
	}
	var merged *value.Map
	for _, m := range slices.Backward(s.weaker) {
		merged = py.Merge(merged, m, true)
	}
	return deep.Freeze(py.Merge(merged, s.value.(*value.Map), true)), true
}

// failedLookup stands for a variable that could not be computed. It is a templar.Lazy.
type failedLookup struct{ err error }

func (f failedLookup) Resolve() (value.Value, error) { return nil, f.err }
func (failedLookup) TypeName() string                { return "Exception" }
func (failedLookup) Repr() string                    { return "<unavailable>" }
