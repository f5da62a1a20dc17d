// Package binding checks and converts the arguments of a call by its plugin's declaration.
package binding

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// ModuleArgs checks a task's templated arguments, and returns them as Call.Args.
func ModuleArgs(m *plugin.Module, given *value.Map, host plugin.Host) (*value.Map, error) {
	if whole, ok := host.(*hosting.Host); ok && whole.Ansible.Has(release.NoneIsEmptyText) {
		given = noneAsText(m.Args, given)
	}
	return Bind(m.Args, m.Rules, m.OpenArgs, given, host)
}

// noneAsText is release.NoneIsEmptyText. It concerns the items of a list, and an argument
// that is required or has a default. Any other None still counts as not given.
func noneAsText(args []plugin.Arg, given *value.Map) *value.Map {
	isText := func(t plugin.Type) bool { return t == plugin.String || t == plugin.Path }
	for key, v := range given.All() {
		list, _ := v.(*value.List)
		if v != nil && !slices.Contains(list.Items(), nil) {
			continue
		}
		switch arg := findArg(args, value.Str(key)); {
		case arg == nil:
		case v == nil && isText(arg.Type) && (arg.Required || arg.Default != nil):
			given = given.With("", value.Str(key))
		case v != nil && isText(arg.Elements):
			items := slices.Clone(list.Items())
			for i, item := range items {
				if item == nil {
					items[i] = ""
				}
			}
			given = given.With(value.NewList(items...), value.Str(key))
		}
	}
	return given
}

// LookupOptions checks a lookup's keyword arguments, and returns them as its options.
func LookupOptions(l *plugin.Lookup, given *value.Map, host plugin.Host) (*value.Map, error) {
	return Bind(l.Options, plugin.Rules{}, l.OpenOptions, given, host)
}

// Bind checks given against args and rules. It returns the values converted,
// under their declared names, with defaults filled in. A None is left out, unless
// the argument is Raw. With open, undeclared keys are kept. host may be nil.
// Its errors never quote a value.
func Bind(args []plugin.Arg, rules plugin.Rules, open bool, given *value.Map, host plugin.Host) (*value.Map, error) {
	bound := value.NewMap(given.Len() + defaultCount(args))
	for key, v := range given.All() {
		name := value.Str(key)
		arg := findArg(args, name)
		switch {
		case arg == nil && open:
			bound.Set(key, v)
		case arg == nil:
			return nil, fmt.Errorf("unsupported argument '%s'%s", name, spell.Hint(name, argNames(args)))
		case v == nil && arg.Type != plugin.Raw:
		case arg.Unsupported != "":
			return nil, fmt.Errorf("the argument '%s' is not supported: %s", name, arg.Unsupported)
		default:
			if name != arg.Name {
				key = arg.Name
			}
			if err := arg.bind(bound, key, v, host); err != nil {
				return nil, err
			}
		}
	}
	if err := checkExclusive(&rules, bound); err != nil {
		return nil, err
	}
	for i := range args {
		if err := (*declared)(&args[i]).fill(bound, host); err != nil {
			return nil, err
		}
	}
	return bound, checkRequired(&rules, bound)
}

func defaultCount(args []plugin.Arg) (count int) {
	for i := range args {
		if args[i].Default != nil {
			count++
		}
	}
	return count
}

// A declared is an Arg that can take a value.
type declared plugin.Arg

func findArg(args []plugin.Arg, name string) *declared {
	for i := range args {
		if args[i].Name == name || slices.Contains(args[i].Aliases, name) {
			return (*declared)(&args[i])
		}
	}
	return nil
}

func argNames(args []plugin.Arg) (names []string) {
	for _, arg := range args {
		names = append(append(names, arg.Name), arg.Aliases...)
	}
	return names
}

// fill supplies the argument if the task did not.
func (a *declared) fill(bound *value.Map, host plugin.Host) error {
	if a.Env != "" {
		if text, ok := os.LookupEnv(a.Env); ok && !bound.Has(a.Name) {
			return a.bind(bound, a.Name, taint.Unsafe(text), host)
		}
	}
	switch {
	case a.Default == nil && !a.Required, bound.Has(a.Name):
	case a.Required:
		return fmt.Errorf("missing required arguments: %s", a.Name)
	default:
		bound.Set(a.Name, a.Default)
	}
	return nil
}

func (a *declared) bind(bound *value.Map, key, v value.Value, host plugin.Host) error {
	if a.Secret && host != nil && v != nil {
		host.AddSecret(value.Str(v))
	}
	v, err := a.convert(v, a.Type, host)
	if err != nil {
		return fmt.Errorf("argument '%s': %w", a.Name, err)
	}
	bound.Set(key, v)
	return nil
}

// convert converts the argument's value, or one item of it, to the given type.
func (a *declared) convert(v value.Value, to plugin.Type, host plugin.Host) (value.Value, error) {
	v, err := convert(to, v)
	if err != nil {
		return nil, err
	}
	if m, ok := v.(*value.Map); ok && a.Options != nil {
		return Bind(a.Options, plugin.Rules{}, false, m, host)
	}
	if to != plugin.List || a.Type != plugin.List {
		return a.choose(v)
	}
	if a.Elements == plugin.List || a.Elements == plugin.Raw && a.Choices == nil && a.Options == nil {
		return v, nil
	}
	items := slices.Clone(v.(*value.List).Items())
	for i, item := range items {
		if items[i], err = a.convert(item, a.Elements, host); err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return value.NewList(items...), nil
}

// choose checks v against the choices. YAML may have read a choice such as
// `yes` as a boolean, which then finds the one choice that means the same.
func (a *declared) choose(v value.Value) (value.Value, error) {
	if a.Choices == nil || slices.ContainsFunc(a.Choices, func(choice value.Value) bool { return value.Equal(choice, v) }) {
		return v, nil
	}
	var names []string
	for _, choice := range a.Choices {
		if b, ok := Boolean(choice); ok && value.Str(b) == value.Str(v) {
			return choice, nil
		}
		names = append(names, value.Str(choice))
	}
	return nil, fmt.Errorf("value of %s must be one of: %s%s", a.Name, strings.Join(names, ", "), spell.Hint(value.Str(v), names))
}

func countGiven(bound *value.Map, names []string) (count int) {
	for _, name := range names {
		if bound.Dig(name) != nil {
			count++
		}
	}
	return count
}

func checkExclusive(r *plugin.Rules, bound *value.Map) error {
	for _, names := range r.Exclusive {
		if countGiven(bound, names) > 1 {
			return fmt.Errorf("parameters are mutually exclusive: %s", strings.Join(names, "|"))
		}
	}
	return nil
}

func checkRequired(r *plugin.Rules, bound *value.Map) (err error) {
	for _, names := range r.OneOf {
		if countGiven(bound, names) == 0 {
			err = cmp.Or(err, fmt.Errorf("one of the following is required: %s", strings.Join(names, ", ")))
		}
	}
	for _, names := range r.Together {
		if count := countGiven(bound, names); count > 0 && count < len(names) {
			err = cmp.Or(err, fmt.Errorf("parameters are required together: %s", strings.Join(names, ", ")))
		}
	}
	for _, rule := range r.RequiredIf {
		if value.Equal(bound.Dig(rule.Name), rule.Is) && countGiven(bound, rule.Requires) < len(rule.Requires) {
			missing := slices.DeleteFunc(slices.Clone(rule.Requires), func(name string) bool { return countGiven(bound, []string{name}) > 0 })
			err = cmp.Or(err, fmt.Errorf("%s is %s but all of the following are missing: %s", rule.Name, value.Str(rule.Is), strings.Join(missing, ", ")))
		}
	}
	return err
}
