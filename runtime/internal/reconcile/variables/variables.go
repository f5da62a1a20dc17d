// Package variables turns a resource into the variables that its playbook sees.
// It needs no cluster, so that commands which only read a file can use it too.
package variables

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/snakecase"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const metaName, eventName = "ansible_operator_meta", "ansible_operator_event"

// RequestName is the variable that holds a webhook's request.
const RequestName = "ansible_operator_request"

// Names lists the variables that a run has whatever its kind, besides the engine's own.
func Names() []string { return []string{metaName, eventName, RequestName, "meta"} }

// runnerFolder is where ansible-operator writes each run's inventory. There is
// none here, but roles cut the resource's group, version and kind out of its path.
const runnerFolder = "/tmp/ansible-operator/runner"

// A Set holds the frozen variables of one run.
type Set struct {
	// Extra are extra vars, which beat all others.
	Extra *value.Map
	// Weak are the variables that all others beat.
	Weak *value.Map
	// Refused names the spec's fields that were left out, because they would
	// steer the runtime.
	Refused []string
}

// Run is what the variables say about a run, besides its resource.
type Run struct {
	// Event becomes ansible_operator_event. It defaults to the cause "create".
	Event *value.Map
	// Finalizing adds the finalizer's vars.
	Finalizing bool
	// Webhook, unless it is nil, adds its vars, and Request as ansible_operator_request.
	Webhook *watches.Target
	Request value.Value
	// Given are the command line's extra vars, which the resource's beat.
	Given *value.Map
}

// For returns the variables with which watch runs object.
func For(watch *watches.Watch, object *value.Map, run Run) Set {
	text := textFor(watch.Text)
	if object.Map("spec") == nil {
		object = object.With(value.NewMap(0), "spec")
	}
	whole := convert(object, text, unchanged).(*value.Map)
	fields := whole.Map("spec")
	if watch.SnakeCaseParameters {
		fields = convert(fields, text, snakecase.Of).(*value.Map)
	}

	set := Set{Extra: value.NewMap(run.Given.Len() + fields.Len() + watch.Vars.Len() + 4)}
	set.Extra.Update(run.Given)
	for key, field := range fields.All() {
		if name := value.Str(key); refuses(watch, object, name, field) {
			set.Refused = append(set.Refused, name)
		} else {
			set.Extra.Set(name, field)
		}
	}

	meta := value.MapOf(
		"name", taint.Data(object.String("metadata", "name")),
		"namespace", taint.Data(object.String("metadata", "namespace")))
	event := cmp.Or(run.Event, value.MapOf("cause", "create"))
	objectName := ObjectName(watch)
	set.Extra.Set(metaName, meta)
	set.Extra.Set(eventName, event)
	set.Extra.Set(objectName, whole)
	set.Extra.Set(objectName+"_spec", whole.Map("spec"))
	set.Extra.Update(watch.Vars)
	if run.Finalizing && watch.Finalizer != nil {
		set.Extra.Update(watch.Finalizer.Vars)
	}
	if run.Webhook != nil {
		set.Extra.Update(run.Webhook.Vars)
		set.Extra.Set(RequestName, run.Request)
	}
	deep.Freeze(set.Extra)
	inventory := path.Join(runnerFolder, watch.Group, watch.Version, watch.Kind,
		object.String("metadata", "namespace"), object.String("metadata", "name"), "inventory")
	set.Weak = deep.Freeze(value.MapOf("meta", meta, "inventory_dir", taint.Data(inventory), "inventory_file", taint.Data(inventory+"/hosts")))
	return set
}

// refuses reports whether a field of object's spec may not become the variable name.
func refuses(watch *watches.Watch, object *value.Map, name string, field value.Value) bool {
	switch {
	case name == metaName, name == eventName, name == RequestName:
		return true
	case watch.Text == watches.TextIsEvaluated:
		return false // whoever writes the spec may run code anyway
	case name == "meta":
		// It is an ordinary field to newer operators, but older ones put their children in meta.namespace.
		given, _ := field.(*value.Map)
		return given.Has("namespace") && given.String("namespace") != object.String("metadata", "namespace")
	}
	return engine.Reserved(name)
}

// ObjectName is the name of the variable that holds the whole resource.
func ObjectName(watch *watches.Watch) string {
	return underscores.Replace("_" + watch.Group + "_" + strings.ToLower(watch.Kind))
}

var underscores = strings.NewReplacer(".", "_", "-", "_")

// A textRule gives a resource's keys and values their taint.
type textRule struct{ key, leaf func(string) value.Value }

func textFor(mode watches.TextMode) textRule {
	data := func(s string) value.Value { return taint.Data(s) }
	switch mode {
	case watches.TextIsUnsafe:
		return textRule{key: data, leaf: func(s string) value.Value { return taint.Unsafe(s) }}
	case watches.TextIsEvaluated:
		plain := func(s string) value.Value { return s }
		return textRule{key: plain, leaf: plain}
	default:
		return textRule{key: data, leaf: data}
	}
}

// AsData returns a copy of v as a resource's variables hold it by default: with
// its text as data and its keys sorted.
func AsData(v value.Value) value.Value { return convert(v, textFor(watches.TextIsData), unchanged) }

func unchanged(key string) string { return key }

// convert copies v with its text tainted, and its keys renamed and sorted. Of
// keys that get the same name, the last wins.
func convert(v value.Value, text textRule, rename func(string) string) value.Value {
	switch v := v.(type) {
	case *value.List:
		if v != nil && v.Len() == 0 {
			return v
		}
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = convert(item, text, rename)
		}
		return value.NewList(items...)
	case *value.Map:
		if v != nil && v.Len() == 0 {
			return v
		}
		type field struct {
			name  string
			value value.Value
		}
		fields := make([]field, 0, 16)
		for key, item := range v.All() {
			fields = append(fields, field{rename(value.Str(key)), item})
		}
		slices.SortStableFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
		converted := value.NewMap(len(fields))
		for _, f := range fields {
			converted.Set(text.key(f.name), convert(f.value, text, rename))
		}
		return converted
	}
	if s, ok := value.AsString(v); ok {
		return text.leaf(s)
	}
	return v
}
