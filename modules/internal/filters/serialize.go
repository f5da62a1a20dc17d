package filters

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var serializeFilters = []plugin.Filter{
	withOptions(plugin.Filter{Name: "to_json", Doc: "Writes JSON, as Python's json.dumps does."}, toJSON,
		jsonOptions, optional("indent", nil), optional("sort_keys", false), optional("separators", nil), jsonProfile),
	withOptions(plugin.Filter{Name: "to_nice_json", Doc: "Writes indented JSON with sorted keys."},
		func(scope plugin.Scope, input value.Value, options *value.Map) (value.Value, error) {
			return toJSON(scope, input, options.With(value.NewTuple(",", ": "), "separators")) // Ansible drops those given
		},
		jsonOptions, optional("indent", 4), optional("sort_keys", true), optional("separators", nil), jsonProfile),
	{
		Name: "tojson", Doc: "Writes JSON with sorted keys that is safe inside HTML.", Signature: takes(optional("indent", nil)),
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			var r reader
			style := r.jsonStyle(args.Values[0], true)
			text, err := codec.DumpJSON(input, style)
			return htmlSafeJSON.Replace(text), cmp.Or(r.err, err)
		},
	},
	{
		Name: "from_json", Doc: "Reads JSON.", Signature: takes(jsonProfile),
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			var r reader
			r.require(isText(input) || is[value.Bytes](input), "the JSON object must be str, bytes or bytearray", input)
			if r.profile(scope, args.Values[0]); r.err != nil {
				return nil, r.err
			}
			return codec.ParseJSON(asText(input))
		},
	},
	withOptions(plugin.Filter{Name: "to_yaml", Doc: "Writes YAML with sorted keys, and the innermost lists and dicts on one line."}, toYAML,
		yamlOptions, unusedPosition, optional("indent", nil), optional("default_flow_style", nil)),
	withOptions(plugin.Filter{Name: "to_nice_yaml", Doc: "Writes YAML with sorted keys, one item to a line."},
		func(scope plugin.Scope, input value.Value, options *value.Map) (value.Value, error) {
			var r reader
			r.newArgument(scope, options.Dig("default_flow_style"), "default_flow_style")
			text, err := toYAML(scope, input, options.With(options.Bool("default_flow_style"), "default_flow_style"))
			return text, cmp.Or(r.err, err)
		},
		yamlOptions, optional("indent", 4), unusedPosition, optional("default_flow_style", nil)),
	{
		Name: "from_yaml", Doc: "Reads one YAML document. What is not text passes through.", KeepsTaint: true,
		Signature: takesUndefined(),
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			if deep.AllTraits(input)&(trait.HasReadBack|trait.Origins) == trait.HasReadBack|trait.HasOutside {
				return parsing(codec.ParseUnsafeYAML)(scope, input, args) // which leaves nothing to mark
			}
			return parsing(codec.ParseYAML)(scope, input, args)
		},
	},
	{
		Name: "from_yaml_all", Doc: "Reads YAML documents into a list. What is not text passes through.", KeepsTaint: true,
		Signature: takesUndefined(),
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			if input == nil && isNewer(scope) {
				input = ""
			}
			return parsing(func(text string) (value.Value, error) {
				documents, err := codec.ParseYAMLAll(text)
				return value.NewList(documents...), err
			})(scope, input, args)
		},
	},
}

var (
	jsonOptions = []plugin.Param{
		optional("ensure_ascii", true), optional("allow_nan", true), optional("preprocess_unsafe", false),
		optional("skipkeys", false),
		// These change nothing for the values that a template can hold.
		optional("check_circular", true), optional("vault_to_text", true),
	}
	yamlOptions = []plugin.Param{
		optional("width", nil), optional("sort_keys", true), optional("explicit_start", false), optional("explicit_end", false),
		optional("default_style", nil), optional("line_break", nil), optional("canonical", false), optional("encoding", nil),
	}
	// Ansible accepts and drops an argument here, so to_yaml(4) does not indent by four.
	unusedPosition = optional("unused", nil)
	jsonProfile    = optional("profile", nil)
	htmlSafeJSON   = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`)
)

// withOptions completes a filter that writes text by many options, which it reads by name.
func withOptions(f plugin.Filter, write func(plugin.Scope, value.Value, *value.Map) (value.Value, error), shared []plugin.Param, own ...plugin.Param) plugin.Filter {
	f.Params, f.StaysText = slices.Concat(own, shared), true
	defaults := value.NewMap(len(f.Params))
	for _, param := range f.Params {
		defaults.Set(param.Name, param.Default)
	}
	deep.Freeze(defaults)
	f.Apply = func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
		options := defaults
		for i, given := range args.Values {
			if name, fallback := defaults.At(i); given != fallback {
				if options == defaults {
					options = defaults.Clone()
				}
				options.Set(name, given)
			}
		}
		return write(scope, input, options)
	}
	return f
}

func (r *reader) jsonStyle(indent value.Value, sortKeys bool) codec.JSONStyle {
	style := codec.JSONStyle{SortKeys: sortKeys, ItemSeparator: ", ", KeySeparator: ": "}
	if indent == nil {
		return style
	}
	margin, ok := value.AsString(indent)
	if !ok {
		width := max(r.integer(indent, "indent"), 0)
		if r.fits(0, width, 1); r.err == nil {
			margin = strings.Repeat(" ", width)
		}
	}
	style.Indent, style.ItemSeparator = &margin, ","
	return style
}

// profile checks the name of a dialect of JSON. The others are for Ansible's own processes.
func (r *reader) profile(scope plugin.Scope, name value.Value) {
	if r.newArgument(scope, name, "profile"); value.Truth(name) && !value.Equal(name, "tagless") {
		r.check(errors.New("profile must be tagless"))
	}
}

// withTextKeys returns v with its ranges as lists and its keys as JSON has them, so that
// they are sorted as text. With skip, it leaves out the keys that JSON cannot have.
func (r *reader) withTextKeys(v value.Value, skip bool) value.Value {
	if isSequence(v) {
		items := slices.Clone(r.items(v))
		for i, item := range items {
			items[i] = r.withTextKeys(item, skip)
		}
		return value.NewList(items...)
	}
	m, ok := v.(*value.Map)
	if !ok {
		return v
	}
	changed := value.NewMap(m.Len())
	for key, item := range m.All() {
		if _, isNumber := value.AsFloat(key); isNumber || key == nil {
			key, _ = codec.DumpJSON(key, codec.JSONStyle{})
		}
		if isText(key) || !skip {
			changed.Set(key, r.withTextKeys(item, skip))
		}
	}
	return changed
}

func toJSON(scope plugin.Scope, input value.Value, options *value.Map) (value.Value, error) {
	var r reader
	r.profile(scope, options.Dig("profile"))
	newer, skip := isNewer(scope), options.Bool("skipkeys")
	if skip && !newer || newer && (options.Bool("sort_keys") || deep.TraitsOf(input)&trait.HasObject != 0) {
		input = r.withTextKeys(input, skip && !newer)
	}
	style := r.jsonStyle(options.Dig("indent"), options.Bool("sort_keys"))
	style.KeepUnicode = !options.Bool("ensure_ascii")
	if given := options.Dig("separators"); given != nil {
		pair := r.items(given)
		if len(pair) != 2 {
			return nil, errors.New("separators must be a pair")
		}
		style.ItemSeparator, style.KeySeparator = r.text(pair[0], "a separator"), r.text(pair[1], "a separator")
	}
	if allowNaN, wrapUnsafe := options.Bool("allow_nan"), options.Bool("preprocess_unsafe") && !newer; !allowNaN || wrapUnsafe {
		input = r.mapLeaves(input, func(leaf value.Value) value.Value {
			if f, ok := leaf.(float64); ok && !allowNaN && !isFinite(f) {
				r.check(errors.New("JSON has no infinity and no nan"))
			}
			if text, ok := leaf.(value.Text); ok && wrapUnsafe && taint.IsUnsafe(text) {
				return value.MapOf("__ansible_unsafe", leaf)
			}
			return leaf
		})
	}
	text, err := codec.DumpJSON(input, style)
	return text, cmp.Or(r.err, err)
}

// mapLeaves copies v, passing each value that is not a list or a dict through change.
func (r *reader) mapLeaves(v value.Value, change func(leaf value.Value) value.Value) value.Value {
	if r.check(deep.CheckDepth(v)); r.err != nil {
		return nil
	}
	switch v := v.(type) {
	case *value.List:
		changed := value.NewList()
		for _, item := range v.Items() {
			changed.Append(r.mapLeaves(item, change))
		}
		return changed
	case *value.Map:
		changed := value.NewMap(v.Len())
		for key, item := range v.All() {
			changed.Set(key, r.mapLeaves(item, change))
		}
		return changed
	}
	return change(v)
}

func toYAML(_ plugin.Scope, input value.Value, options *value.Map) (value.Value, error) {
	if options.Bool("canonical") {
		return nil, errors.New("canonical YAML is not supported")
	}
	var r reader
	style := codec.YAMLStyle{
		Indent: r.yamlSize(options.Dig("indent"), "indent"), Width: r.yamlSize(options.Dig("width"), "width"), KeepOrder: !options.Bool("sort_keys"),
		ExplicitStart: options.Bool("explicit_start"), ExplicitEnd: options.Bool("explicit_end"), Flow: codec.FlowLeaves,
	}
	if quoting := r.textOr(options.Dig("default_style"), "default_style", ""); len(quoting) == 1 && strings.Contains(`'"|>`, quoting) {
		style.ScalarStyle = quoting[0]
	}
	if flow := options.Dig("default_flow_style"); value.Truth(flow) {
		style.Flow = codec.FlowAlways
	} else if flow != nil {
		style.Flow = codec.FlowNever
	}
	text, err := codec.DumpYAML(input, style)
	if newline := r.textOr(options.Dig("line_break"), "line_break", ""); newline == "\r" || newline == "\r\n" {
		text = strings.ReplaceAll(text, "\n", newline)
	}
	return text, cmp.Or(r.err, err)
}

// yamlSize reads an option for which libyaml takes any number that fits a C int.
func (r *reader) yamlSize(v value.Value, what string) int {
	if v == nil {
		return 0
	}
	size := r.number(v, what)
	if !(math.Abs(size) <= math.MaxInt32) {
		r.check(fmt.Errorf("%s is too large", what))
		return 0
	}
	return int(size)
}

func parsing(parse func(text string) (value.Value, error)) filterFunc {
	return func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
		text, ok := value.AsString(input)
		if !ok {
			return input, nil
		}
		parsed, err := parse(text)
		if err != nil {
			return nil, &py.Unexpected{Err: err}
		}
		return taint.Trace(func(text value.Value) (value.Value, error) { return parse(value.Str(text)) }, parsed, input), nil
	}
}
