package engine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A specCheck finds every fault in the arguments of a role, in the words that playbooks match on.
type specCheck struct {
	host   *hosting.Host
	faults []string
	// unknown holds the keys that are not declared, and known those that are beside the first of them.
	unknown, known []string
}

// fault notes one in the option at path, or among the role's own arguments.
func (c *specCheck) fault(path []string, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if len(path) > 0 {
		text += " found in " + strings.Join(path, " -> ")
	}
	c.faults = append(c.faults, text)
}

func (c *specCheck) typeOf(v value.Value) string {
	if c.host.Ansible.Has(release.NewerPlugins) {
		return value.TypeName(v)
	}
	return "<class '" + value.TypeName(v) + "'>"
}

func (c *specCheck) unsupported() []string {
	if len(c.unknown) == 0 {
		return nil
	}
	return []string{sortedList(c.unknown) + ". Supported parameters include: " + sortedList(c.known) + "."}
}

func sortedList(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}

// options checks given against spec. rules is the option that holds them, or nil.
func (c *specCheck) options(spec, rules, given *value.Map, path []string) {
	given = c.canonical(spec, given, path)
	c.exclusive(rules, given, path)
	var missing []string
	for key := range spec.All() {
		name := value.Str(key)
		switch option := spec.Map(name); {
		case option.Bool("required") && option.Dig("default") != nil:
			c.fault(nil, "internal error: required and default are mutually exclusive for %s", name)
		case given.Has(name):
		case option.Dig("default") != nil:
			given.Set(name, option.Dig("default"))
		case option.Bool("required"):
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		c.fault(path, "missing required arguments: %s", sortedList(missing))
	}
	for _, stage := range []func(name string, option, given *value.Map, path []string){c.convert, c.choices, c.inner} {
		for key := range spec.All() {
			if name := value.Str(key); given.Has(name) {
				stage(name, spec.Map(name), given, path)
			}
		}
	}
	c.required(rules, given, path)
}

// canonical returns a copy of given in which aliases have their options' names.
func (c *specCheck) canonical(spec, given *value.Map, path []string) *value.Map {
	names, named := map[string]string{}, value.NewMap(given.Len())
	for key := range spec.All() {
		for _, name := range append(spec.Strings(value.Str(key), "aliases"), value.Str(key)) {
			names[name] = value.Str(key)
		}
	}
	for key, v := range given.All() {
		if name, declared := names[value.Str(key)]; declared {
			named.Set(name, v)
			continue
		}
		if c.unknown = append(c.unknown, strings.Join(append(slices.Clip(path), value.Str(key)), ".")); c.known == nil {
			c.known = appendTexts(nil, value.NewList(spec.Keys()...))
		}
	}
	return named
}

func (c *specCheck) convert(name string, option, given *value.Map, path []string) {
	v, where := given.Dig(name), ""
	if v == nil && !option.Bool("required") && option.Dig("default") == nil {
		return
	}
	if option.Bool("no_log") {
		c.host.AddSecret(value.Str(v))
	}
	if len(path) > 0 {
		where = " found in '" + strings.Join(path, " -> ") + "'."
	}
	wanted := cmp.Or(option.String("type"), "str")
	converted, ok := c.convertOption(wanted, v)
	if !ok {
		c.fault(nil, "argument '%s' is of type %s%s and we were unable to convert to %s", name, c.typeOf(v), where, wanted)
		return
	}
	if list, isList := converted.(*value.List); isList && wanted == "list" && option.Has("elements") {
		items := value.NewList()
		for _, item := range list.Items() {
			if element, ok := c.convertOption(option.String("elements"), item); ok {
				items.Append(element)
			} else {
				c.fault(nil, "Elements value for option '%s'%s is of type %s and we were unable to convert to %s", name, where, c.typeOf(item), option.String("elements"))
			}
		}
		converted = items
	}
	given.Set(name, converted)
}

var (
	optionTypes = map[string]plugin.Type{
		"str": plugin.String, "bool": plugin.Bool, "int": plugin.Int, "float": plugin.Float,
		"path": plugin.Path, "list": plugin.List, "dict": plugin.Dict,
	}
	humanSize = regexp.MustCompile(`^\s*\d*\.?\d+\s*(?i:[BKMGTPEZY][a-z]*)?\s*$`)
)

func (c *specCheck) convertOption(wanted string, v value.Value) (value.Value, bool) {
	switch wanted {
	case "str", "path":
		if v == nil && c.host.Ansible.Has(release.NoneIsEmptyText) {
			return "", true
		}
	case "bytes", "bits":
		return v, humanSize.MatchString(value.Str(v))
	case "json", "jsonarg":
		_, isNumber := value.AsFloat(v)
		return v, v != nil && !isNumber
	}
	bound, err := binding.Bind([]plugin.Arg{{Name: "v", Type: optionTypes[wanted], Required: true}}, plugin.Rules{}, false, value.MapOf("v", v), nil)
	return bound.Dig("v"), err == nil
}

func (c *specCheck) choices(name string, option, given *value.Map, path []string) {
	choices := option.List("choices")
	if !option.Has("choices") {
		return
	}
	refused := func(v value.Value) bool {
		return !slices.ContainsFunc(choices, func(choice value.Value) bool {
			flag, isFlag := binding.Boolean(choice) // YAML may have read a choice such as yes as a boolean
			return value.Equal(choice, v) || isFlag && value.Equal(value.Str(flag), v)
		})
	}
	show := func(values ...value.Value) string {
		words := make([]string, len(values))
		for i, v := range values {
			words[i] = value.Str(v)
			if taint.OriginOf(v) == trait.Secret {
				words[i] = value.Str(c.host.Hide(v))
			}
		}
		return strings.Join(words, ", ")
	}
	v := given.Dig(name)
	if list, isList := v.(*value.List); !isList && refused(v) {
		c.fault(path, "value of %s must be one of: %s, got: %s", name, show(choices...), show(v))
	} else if strays := slices.DeleteFunc(slices.Clone(list.Items()), func(item value.Value) bool { return !refused(item) }); len(strays) > 0 {
		c.fault(path, "value of %s must be one or more of: %s. Got no match for: %s", name, show(choices...), show(strays...))
	}
}

// inner checks the keys of a dict, or of each dict in a list.
func (c *specCheck) inner(name string, option, given *value.Map, path []string) {
	for _, item := range playbook.AsList(given.Dig(name)) {
		if keys, ok := item.(*value.Map); ok && option.Map("options") != nil {
			c.options(option.Map("options"), option, keys, append(slices.Clip(path), name))
		}
	}
}

// partition splits a list of names into those that are given and those that are not.
func partition(given *value.Map, names value.Value) (all, present, absent []string) {
	all = appendTexts(nil, names)
	for _, name := range all {
		if given.Has(name) {
			present = append(present, name)
		} else {
			absent = append(absent, name)
		}
	}
	return all, present, absent
}

func (c *specCheck) exclusive(rules, given *value.Map, path []string) {
	for _, names := range rules.List("mutually_exclusive") {
		if all, present, _ := partition(given, names); len(present) > 1 {
			c.fault(path, "parameters are mutually exclusive: %s", strings.Join(all, "|"))
		}
	}
}

func (c *specCheck) required(rules, given *value.Map, path []string) {
	for _, names := range rules.List("required_together") {
		if all, present, absent := partition(given, names); len(present) > 0 && len(absent) > 0 {
			c.fault(path, "parameters are required together: %s", strings.Join(all, ", "))
		}
	}
	for _, names := range rules.List("required_one_of") {
		if all, present, _ := partition(given, names); len(present) == 0 {
			c.fault(path, "one of the following is required: %s", strings.Join(all, ", "))
		}
	}
	for _, entry := range rules.List("required_if") {
		rule := playbook.AsList(entry)
		if len(rule) < 3 || !value.Equal(given.Dig(value.Str(rule[0])), rule[1]) {
			continue
		}
		_, present, absent := partition(given, rule[2])
		if oneIsEnough := len(rule) > 3 && value.Truth(rule[3]); oneIsEnough && len(present) == 0 {
			c.fault(path, "%s is %s but any of the following are missing: %s", value.Str(rule[0]), value.Str(rule[1]), strings.Join(absent, ", "))
		} else if !oneIsEnough && len(absent) > 0 {
			c.fault(path, "%s is %s but all of the following are missing: %s", value.Str(rule[0]), value.Str(rule[1]), strings.Join(absent, ", "))
		}
	}
	for key, names := range rules.Map("required_by").All() {
		if _, _, absent := partition(given, names); given.Dig(value.Str(key)) != nil && len(absent) > 0 {
			c.fault(path, "missing parameter(s) required by '%s': %s", value.Str(key), strings.Join(absent, ", "))
		}
	}
}
