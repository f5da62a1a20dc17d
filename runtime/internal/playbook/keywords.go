package playbook

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Keywords that are accepted and mean nothing without SSH, become or a terminal.
var inertKeywords = []string{"become_exe", "become_flags", "become_method", "debugger", "port", "remote_user"}

// A reader takes the keys of one mapping, so that those left over are known.
// Its first complaint becomes the definition's Problem.
type reader struct {
	*Definition
	asked []string
}

func newReader(d *Definition, source *Source, raw *value.Map, at Position) *reader {
	*d = Definition{Position: at, Source: source, Raw: raw}
	return &reader{Definition: d, asked: slices.Clone(inertKeywords)}
}

// nested returns a reader for a mapping inside r's. Pass it to finishNested afterwards.
func (r *reader) nested(raw *value.Map) *reader {
	return &reader{Definition: &Definition{Position: r.Position, Source: r.Source, Raw: raw}}
}

func (r *reader) finishNested(inner *reader, what string) {
	inner.rejectRest(what)
	if r.Problem == nil {
		r.Problem = inner.Problem
	}
}

func (r *reader) take(key string) value.Value {
	r.asked = append(r.asked, key)
	v, _ := r.Raw.Get(key)
	return v
}

// rest lists the keys that nobody asked for.
func (r *reader) rest() []string {
	var keys []string
	for key := range r.Raw.All() {
		if name := value.Str(key); !slices.Contains(r.asked, name) {
			keys = append(keys, name)
		}
	}
	return keys
}

func (r *reader) rejectRest(what string) {
	for _, key := range r.rest() {
		r.complain(key, "'%s' is not a keyword of %s%s", key, what, spell.Hint(key, r.asked))
	}
}

func (r *reader) complain(key, format string, args ...any) {
	if r.Problem != nil {
		return
	}
	at := r.Position
	if r.Raw.Has(key) {
		at = r.Source.Key(r.Raw, key)
	}
	r.Problem = at.Errorf(format, args...)
}

func (r *reader) mapping(key string) *value.Map {
	v := r.take(key)
	m, ok := v.(*value.Map)
	if !ok && v != nil {
		r.complain(key, "%s must be a mapping, got %s", key, describe(v))
	}
	return m
}

func (r *reader) conditions(key string) []Condition {
	v := r.take(key)
	var conditions []Condition
	for i, expression := range AsList(v) {
		at := r.Source.Value(r.Raw, key)
		if list, ok := v.(*value.List); ok {
			at = r.Source.Item(list, i)
		}
		if expression != nil && expression != "" {
			conditions = append(conditions, Condition{Position: at, Expression: expression})
		}
	}
	return conditions
}

func (r *reader) tasks(key string) ([]*Task, error) {
	return parseTasks(r.Source, r.take(key), r.Source.Key(r.Raw, key))
}

func (r *reader) keywords() Keywords {
	k := Keywords{
		When:          r.conditions("when"),
		Tags:          AsList(r.take("tags")),
		Environment:   AsList(r.take("environment")),
		Notify:        r.take("notify"),
		IgnoreErrors:  r.take("ignore_errors"),
		NoLog:         r.take("no_log"),
		CheckMode:     r.take("check_mode"),
		Diff:          r.take("diff"),
		Timeout:       r.take("timeout"),
		Connection:    r.take("connection"),
		Become:        r.take("become"),
		BecomeUser:    r.take("become_user"),
		DelegateTo:    r.take("delegate_to"),
		DelegateFacts: r.take("delegate_facts"),
		Collections:   asNames(r.take("collections")),

		RunOnce:           r.take("run_once"),
		AnyErrorsFatal:    r.take("any_errors_fatal"),
		IgnoreUnreachable: r.take("ignore_unreachable"),
		Throttle:          r.take("throttle"),
	}
	if tags := r.Raw.String("tags"); strings.Contains(tags, ",") && !deep.IsTemplate(tags) {
		k.Tags = value.Strings(splitList(tags, ",")).Items()
	}
	var ok bool
	if k.Vars, ok = asVars(r.take("vars")); !ok {
		r.complain("vars", "vars must be a mapping of names to values, got %s", describe(r.take("vars")))
	}
	for _, item := range AsList(r.take("module_defaults")) {
		if defaults, ok := item.(*value.Map); ok {
			k.ModuleDefaults = append(k.ModuleDefaults, defaults)
		} else {
			r.complain("module_defaults", "module_defaults must map modules to their arguments, got %s", describe(item))
		}
	}
	return k
}

func asNames(v value.Value) []string {
	var names []string
	for _, item := range AsList(v) {
		names = append(names, value.Str(item))
	}
	return names
}

// eachMapping calls parse with each item of a list of mappings. what names one item.
func eachMapping(source *Source, v value.Value, at Position, what string, parse func(raw *value.Map, at Position) error) error {
	list, ok := v.(*value.List)
	if !ok && v != nil {
		return malformed(at, "want a list of %ss, got %s: start each %s with '- '", what, describe(v), what)
	}
	for i, item := range list.Items() {
		raw, ok := item.(*value.Map)
		if item == nil && what == "task" { // a dash that was left behind
			continue
		}
		if !ok {
			return malformed(source.Item(list, i), "a %s must be a mapping, got %s", what, describe(item))
		}
		if err := parse(raw, source.Item(list, i)); err != nil {
			return err
		}
	}
	return nil
}

// builtinName strips the prefixes under which Ansible's own actions are known too.
func builtinName(action string) string {
	return strings.TrimPrefix(strings.TrimPrefix(action, "ansible.builtin."), "ansible.legacy.")
}
