package analysis

import (
	"path"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// filters are those through which names and manifests commonly pass.
var filters = map[string]func(input value.Value, args []value.Value) value.Value{
	"default": orElse, "d": orElse,
	"ternary":   func(_ value.Value, args []value.Value) value.Value { return possible.Join(args...) },
	"mandatory": same, "string": same, "safe": same,
	"to_json": same, "to_nice_json": same, "to_yaml": same, "to_nice_yaml": same, "from_json": fromYAML, "from_yaml": fromYAML,
	"from_yaml_all": func(input value.Value, _ []value.Value) value.Value { return possible.Some(fromYAML(input, nil)) },
	"select":        subset, "reject": subset, "selectattr": subset, "rejectattr": subset,
	"unique": subset, "sort": subset, "reverse": subset, "difference": subset, "intersect": subset,
	"lower": onText(strings.ToLower), "upper": onText(strings.ToUpper), "capitalize": onText(jinja.Capitalize),
	"trim": onText(strings.TrimSpace), "basename": onText(path.Base), "replace": replace,
	"first": oneOf, "last": oneOf, "random": oneOf,
	"union":   func(input value.Value, args []value.Value) value.Value { return add(input, possible.Join(args...)) },
	"flatten": func(input value.Value, _ []value.Value) value.Value { return flatten(input) },
	"list": func(input value.Value, _ []value.Value) value.Value {
		if _, ok := input.(*value.List); ok {
			return input
		}
		return subset(input, nil)
	},
	"dict2items": func(input value.Value, _ []value.Value) value.Value { return possible.Each(input, entries) },
	"combine": func(input value.Value, args []value.Value) value.Value {
		merged := possible.Each(input, func(option value.Value) value.Value {
			if _, isList := option.(*value.List); isList {
				return layOver(value.NewMap(0), option)
			}
			return option
		})
		return layOver(merged, args...)
	},
}

// layOver merges each of layers into base. A list stands for its items.
func layOver(base value.Value, layers ...value.Value) value.Value {
	for _, layer := range layers {
		under := base
		base = possible.Widen(possible.Each(layer, func(option value.Value) value.Value {
			if list, ok := option.(*value.List); ok {
				return layOver(under, list.Items()...)
			}
			return possible.Merge(under, option)
		}))
	}
	return base
}

func (e *evaluation) filter(o *jinja.Outline) value.Value {
	name := shortName(o.Name)
	switch apply := filters[name]; {
	case apply != nil && (name != "dict2items" || len(o.Keywords) == 0):
		return apply(e.of(o.Parts[0]), e.all(o.Parts[1:]))
	case name == "map" && o.Keywords["attribute"] != nil:
		path, _ := e.of(o.Keywords["attribute"]).(string)
		return possible.Some(possible.Dig(oneOf(e.of(o.Parts[0]), nil), strings.Split(path, ".")...))
	}
	return possible.Unknown
}

// onText returns a filter that changes each text. What is unknown in it passes through.
func onText(change func(string) string) func(value.Value, []value.Value) value.Value {
	return func(input value.Value, args []value.Value) value.Value {
		if len(args) > 0 {
			return possible.Unknown
		}
		return possible.Each(input, func(option value.Value) value.Value { return change(possible.Texts(option)[0]) })
	}
}

func replace(input value.Value, args []value.Value) value.Value {
	if len(args) != 2 {
		return possible.Unknown
	}
	old, _ := args[0].(string)
	with, ok := args[1].(string)
	if old == "" || !ok || !possible.IsKnown(old) {
		return possible.Unknown
	}
	return onText(func(text string) string { return strings.ReplaceAll(text, old, with) })(input, nil)
}

func same(input value.Value, _ []value.Value) value.Value { return input }

func orElse(input value.Value, args []value.Value) value.Value {
	if len(args) == 0 {
		return possible.Join(input, "")
	}
	return possible.Join(input, args[0])
}

func oneOf(input value.Value, _ []value.Value) value.Value {
	items, _ := possible.Items(input)
	return possible.Join(items...)
}

func subset(input value.Value, _ []value.Value) value.Value { return possible.Some(oneOf(input, nil)) }

func fromYAML(input value.Value, _ []value.Value) value.Value {
	return possible.Each(input, func(option value.Value) value.Value {
		if text, ok := option.(string); ok {
			return possible.Join(possible.Documents(text)...)
		}
		return option
	})
}

// flatten takes the items of the lists in a list.
func flatten(input value.Value) value.Value {
	items, exact := possible.Items(input)
	var flat []value.Value
	for _, item := range items {
		inner, innerExact := possible.Items(asList(item))
		flat, exact = append(flat, inner...), exact && innerExact
	}
	if exact {
		return value.NewList(flat...)
	}
	return possible.Some(flat...)
}

func entries(v value.Value) value.Value {
	m, ok := v.(*value.Map)
	if !ok {
		return possible.Unknown
	}
	list := value.NewList()
	for key, item := range m.All() {
		list.Append(value.MapOf("key", key, "value", item))
	}
	return list
}
