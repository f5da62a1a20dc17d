package analysis

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/variables"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Scope is a place that a tour has come to, with the variables there.
type Scope struct {
	*tour
	playbook.Site
	// Task is nil among the variables of a play or a role.
	Task *playbook.Task
	// Chain is the task and those around it, nearest first.
	Chain []*playbook.Task
	// Doubtful says that a file which is named here need not exist, as for a loop item that may never be met.
	Doubtful bool

	view engine.View
	// templateText is that of the template which asks for a file here.
	templateText string
	// beforeLoop says that the task's own loop has no item yet, and inIteration that each loop has.
	beforeLoop, inIteration bool
	// now is the number of facts that had been set.
	now int
	// bound holds loop items and template_vars, and known the variables evaluated so far.
	bound, known map[string]value.Value
	iterations   []*Scope
}

func (t *tour) scopeAt(site playbook.Site, task *playbook.Task) *Scope {
	s := &Scope{tour: t, Site: site, Task: task, view: t.viewer.At(site.Frame, task), Chain: site.Parents, now: len(t.history), known: map[string]value.Value{}}
	if task != nil {
		s.Chain = append([]*playbook.Task{task}, site.Parents...)
	}
	return s
}

// with returns a copy of s in which the keys of vars are bound.
func (s *Scope) with(vars *value.Map) *Scope {
	inner := *s
	inner.bound, inner.known, inner.iterations = map[string]value.Value{}, map[string]value.Value{}, nil
	maps.Copy(inner.bound, s.bound)
	for name, v := range vars.All() {
		inner.bound[value.Str(name)] = v
	}
	return &inner
}

func (s *Scope) doubting(doubtful bool) *Scope {
	inner := *s
	inner.Doubtful = s.Doubtful || doubtful
	return &inner
}

// Conditions lists the when of the task and of those around it.
func (s *Scope) Conditions() (conditions []playbook.Condition) {
	for _, task := range s.Chain {
		conditions = append(conditions, task.When...)
	}
	return conditions
}

// RuledOut reports whether the watch's vars alone make a condition of the task false,
// as when one playbook serves several kinds.
func (s *Scope) RuledOut() bool {
	return s.Vars.Len() > 0 && slices.ContainsFunc(s.Conditions(), func(condition playbook.Condition) bool {
		text, _ := condition.Expression.(string)
		if _, asked := s.ruledOut[text]; !asked {
			s.ruledOut[text] = s.isFalseForWatch(text)
		}
		return s.ruledOut[text]
	})
}

// isFalseForWatch evaluates a condition, if it only compares constants among the watch's vars.
func (t *tour) isFalseForWatch(condition string) bool {
	parsed := t.Parse(condition, templar.Expression)
	isOpen := func(use templar.Use) bool { return !t.Vars.Has(use.Name) || IsComputed(t.Vars.Dig(use.Name)) }
	if len(parsed.Variables) == 0 || len(parsed.Filters)+len(parsed.Tests)+len(parsed.Lookups) > 0 || slices.ContainsFunc(parsed.Variables, isOpen) {
		return false
	}
	holds, err := t.Engine.Eval(context.Background(), "{{ "+condition+" }}", engine.Options{ExtraVars: t.Vars})
	return err == nil && !value.Truth(holds)
}

// Tolerant reports whether a failure here may be ignored.
func (s *Scope) Tolerant() bool {
	return slices.ContainsFunc(s.Chain, func(task *playbook.Task) bool { return value.Truth(task.IgnoreErrors) })
}

// A Source is one way in which a variable gets its value.
type Source struct {
	// Raw is what the author wrote. It is nil for what a run supplies.
	Raw value.Value
	// Scope is where a fact was set. It is nil if Raw is evaluated at each use.
	Scope *Scope
	// Field is the schema of a field of the resource's spec, or nil.
	Field *value.Map

	value func() value.Value
}

// A fact is a variable that a task, or a file of variables, has set.
type fact struct {
	Source
	time int
	// certain says that it is set whenever the tasks around it run.
	certain bool
}

type factKey struct {
	layer engine.Layer
	name  string
}

// remember notes a fact, which compute evaluates when it is first needed.
func (s *Scope) remember(name string, raw value.Value, compute func() value.Value) {
	certain := s.Task != nil && len(s.Task.When) == 0 && s.Task.Loop == nil && !s.Handler && !s.Tolerant() &&
		!slices.ContainsFunc(s.Chain, func(task *playbook.Task) bool { return value.Truth(task.DelegateFacts) })
	s.note(engine.SetFacts, name, fact{Source: Source{Raw: raw, Scope: s, value: sync.OnceValue(compute)}, certain: certain})
}

func (s *Scope) note(layer engine.Layer, name string, f fact) {
	key := factKey{layer, name}
	f.time = len(s.history)
	s.history = append(s.history, f)
	s.facts[key], s.Defined[name] = append(s.facts[key], f), true
}

// hides reports whether f is sure to have replaced the earlier values by the time of s.
func (f *fact) hides(s *Scope) bool {
	at := f.Scope
	if !f.certain || at.Role != s.Role || s.Handler { // a handler may have run at an earlier flush
		return false
	}
	if at.Play != s.Play || !slices.EqualFunc(at.tags(), s.tags(), value.Equal) { // the one may run where the other does not
		return false
	}
	return len(at.Parents) == 0 || slices.Contains(s.Parents, at.Parents[0]) && len(at.Parents[0].Rescue)+len(at.Parents[0].Always) == 0
}

func (s *Scope) tags() (tags []value.Value) {
	for _, task := range s.Chain {
		tags = append(tags, task.Tags...)
	}
	return tags
}

// Variable returns what a variable may be.
func (s *Scope) Variable(name string) value.Value {
	if v, ok := s.known[name]; ok {
		return v
	}
	s.known[name] = possible.Unknown // for a variable that refers to itself
	var facts, values []value.Value
	for _, source := range s.Sources(name) {
		switch {
		case source.Scope != nil:
			facts = append(facts, source.value())
		case source.value != nil:
			values = append(values, source.value())
		default:
			values = append(values, s.Value(source.Raw))
		}
	}
	if len(facts) > 0 {
		values = append(values, s.anyOf(name, facts))
	}
	if len(values) > 0 {
		s.known[name] = possible.Widen(possible.Join(values...))
	}
	return s.known[name]
}

// A union is what a variable may be after some facts, which are listed from the latest.
type union struct {
	of     []value.Value
	result value.Value
}

// anyOf joins the facts of a name. Most tasks see those that the task before saw, and at most one more.
func (t *tour) anyOf(name string, facts []value.Value) value.Value {
	last, parts := t.unions[name], facts
	if added := len(facts) - len(last.of); added >= 0 && last.of != nil && slices.EqualFunc(facts[added:], last.of, possible.Identical) {
		parts = slices.Concat(facts[:added], []value.Value{last.result})
	}
	t.unions[name] = union{facts, possible.Widen(possible.Join(parts...))}
	return t.unions[name].result
}

// Sources lists the sources that may give a variable its value, in the engine's order of precedence.
func (s *Scope) Sources(name string) (sources []Source) {
	if v, ok := s.bound[name]; ok {
		return []Source{supplied(v)}
	}
	if v, ok := s.magic(name); ok {
		return []Source{supplied(v)}
	}
	for layer, vars := range s.view.Layers(name) {
		found, certain := s.inLayer(layer, vars, name)
		sources = append(sources, found...)
		if certain && (!s.Loader.Settings().MergeHashes || !slices.ContainsFunc(found, Source.mayMerge)) {
			break
		}
	}
	return s.unlisted(name, sources)
}

func supplied(v value.Value) Source { return Source{value: func() value.Value { return v }} }

func (source Source) mayMerge() bool {
	_, isMap := source.Raw.(*value.Map)
	return isMap || source.Field.String("type") == "object"
}

// inLayer returns what one layer may have for a variable, and whether it is certain to have it.
func (s *Scope) inLayer(layer engine.Layer, vars *value.Map, name string) (sources []Source, certain bool) {
	add := func(vars *value.Map) bool {
		raw, ok := vars.Get(name)
		if ok {
			sources = append(sources, Source{Raw: raw})
		}
		return ok
	}
	switch layer {
	case engine.Written:
		certain = add(vars) && (s.perhaps[vars] == nil || s.perhaps[vars] == s.Role)
	case engine.ExtraVars:
		if certain = add(s.Vars); !certain {
			sources, certain = s.fromResource(name)
			certain = certain || add(s.Given)
		}
	case engine.InventoryVars:
		certain = true
		for _, host := range s.hosts() {
			certain = add(host.Vars) && certain
		}
		for _, f := range s.facts[factKey{layer, name}] {
			if f.time < s.now {
				sources = append(sources, f.Source)
			}
		}
	default:
		for _, f := range slices.Backward(s.facts[factKey{layer, name}]) {
			if f.time < s.now && !certain {
				sources, certain = append(sources, f.Source), f.hides(s)
			}
		}
		if !certain {
			s.reads = append(s.reads, read{factKey{layer, name}, s.now})
		}
	}
	return sources, certain
}

// fromResource is inLayer for a field of the spec, and for a loop's item, which only that beats.
func (s *Scope) fromResource(name string) (sources []Source, certain bool) {
	if field := s.Spec.Fields[name]; field != nil {
		sources, certain = []Source{{Field: field.Schema, value: func() value.Value { return s.Spec.valueOf(field) }}}, field.Always
	}
	if level := s.loopLevel(name); level >= 0 && !certain {
		items, _ := s.loopItems(level)
		return append(sources, supplied(possible.Join(items...))), true
	}
	return sources, certain
}

// hosts returns those of the inventory that the play may be for. There is always one.
func (s *Scope) hosts() []*playbook.Host {
	inventory, err := s.Loader.Inventory(s.Playbook.Dir, true)
	if err != nil {
		return []*playbook.Host{{}} // the survey reports it
	}
	if pattern, ok := playbook.Literal(s.Play.Hosts); ok {
		if matched, _ := inventory.Match([]string{pattern}); len(matched) > 0 {
			return matched
		}
	}
	return append(slices.Clone(inventory.Hosts), inventory.Host(playbook.Localhost))
}

func (s *Scope) magic(name string) (value.Value, bool) {
	switch {
	case name == "omit":
		return nil, true
	case name == "playbook_dir":
		return s.Playbook.Dir, !s.Playbook.IsRole
	case name == "role_path" && s.Role != nil:
		return s.Role.Dir, true
	case name == "role_name" && s.Role != nil:
		return s.Role.Name, true
	case name == variables.RequestName && s.InWebhook:
		return possible.Open("object", s.Spec.object(), "oldObject", s.Spec.object()), true
	case name == s.Spec.ObjectName:
		return s.Spec.object(), true
	case name == s.Spec.ObjectName+"_spec":
		return s.Spec.object().Dig("spec"), true
	}
	return nil, false
}
