package check

import (
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// arguments binds what is written out of a task's arguments, as a run would.
// The engine's survey has looked at their names.
func (c *checker) arguments(call analysis.Call) {
	module, task := call.Module, call.Task
	complain := func(at analysis.Position, err error, cure string) {
		if err != nil {
			c.addError(at, analysis.Error, "argument", fmt.Errorf("%s: %w", task.Action, err), cure)
		}
	}
	given, literal := value.NewMap(0), value.NewMap(0)
	for _, arg := range module.Args {
		raw, at := call.Raw(arg.Name)
		if raw == nil || arg.Unsupported != "" {
			continue
		}
		if given.Set(arg.Name, raw); !analysis.IsComputed(raw) {
			literal.Set(arg.Name, raw)
		}
		if written, ok := withoutComputed(&arg, raw); ok {
			_, err := binding.Bind([]plugin.Arg{arg}, plugin.Rules{}, false, value.MapOf(arg.Name, written), nil)
			complain(at, err, "correct the value")
		}
	}
	// A template may come to omit, and so to no argument at all.
	_, err := binding.Bind(bare(module.Args, false), plugin.Rules{Exclusive: module.Rules.Exclusive}, true, literal, nil)
	complain(task.ActionAt, err, "keep one of them")

	if task.FreeForm != nil && module.FreeForm == "" && !analysis.IsComputed(task.FreeForm) {
		complain(task.ActionAt, fmt.Errorf("got the text %s, want key=value pairs or a mapping", value.Repr(task.FreeForm)), "quote a value that has spaces")
	}
	// A misspelt argument has been reported, and is probably the one that is missing.
	if len(call.IndirectArgs()) == 0 && given.Len() >= task.Args.Len() {
		rules := module.Rules
		rules.Exclusive = nil
		_, err = binding.Bind(bare(module.Args, true), rules, true, given, nil)
		complain(task.ActionAt, err, "add what is missing")
	}
}

// withoutComputed returns the part of raw that holds no template, and loosens arg to accept it alone.
func withoutComputed(arg *plugin.Arg, raw value.Value) (written value.Value, ok bool) {
	m, isMap := raw.(*value.Map)
	if !analysis.IsComputed(raw) || !isMap || arg.Options == nil {
		return raw, !analysis.IsComputed(raw) && deep.TraitsOf(raw)&trait.HasObject == 0
	}
	arg.Options = slices.Clone(arg.Options)
	for i, option := range arg.Options {
		if slices.ContainsFunc(append([]string{option.Name}, option.Aliases...), func(name string) bool { return analysis.IsComputed(m.Dig(name)) }) {
			arg.Options[i] = plugin.Arg{Name: option.Name, Aliases: option.Aliases}
		}
	}
	return m, true
}

// bare returns args with their names, but nothing about their values.
func bare(args []plugin.Arg, required bool) []plugin.Arg {
	stripped := make([]plugin.Arg, len(args))
	for i, arg := range args {
		stripped[i] = plugin.Arg{Name: arg.Name, Aliases: arg.Aliases}
		if required {
			stripped[i].Required, stripped[i].Default = arg.Required && arg.Env == "", arg.Default
		}
	}
	return stripped
}
