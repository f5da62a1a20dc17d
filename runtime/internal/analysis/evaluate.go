package analysis

import (
	"maps"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// These bound the work on a project that was not written to be read: what lies
// beyond them is unknown.
const (
	mostSteps     = 5_000_000
	deepestNest   = 400
	mostUnrolling = 16
)

// Value returns what raw may be once its templates are evaluated.
func (s *Scope) Value(raw value.Value) value.Value {
	if !IsComputed(raw) {
		return raw
	}
	switch raw := raw.(type) {
	case string:
		return s.evaluation("").whole(s.Parse(raw, templar.Argument))
	case *value.List:
		list := value.NewList()
		for _, item := range raw.Items() {
			list.Append(s.Value(item))
		}
		return list
	case *value.Map:
		m := value.NewMap(raw.Len())
		for key, item := range raw.All() {
			m.Set(key, s.Value(item))
		}
		return m
	}
	return possible.Unknown
}

// An evaluation is that of one template.
type evaluation struct {
	*Scope
	// file is empty for a string.
	file   string
	locals map[string]value.Value
	// free are the variables that the template takes from outside. It binds any other name itself.
	free []templar.Use
	// branches counts the ifs and fors around.
	branches int
}

func (s *Scope) evaluation(file string) *evaluation {
	return &evaluation{Scope: s, file: file, locals: map[string]value.Value{}}
}

func (e *evaluation) render() value.Value {
	t, err := e.parseFile(e.file)
	if err != nil || slices.Contains(e.rendering, e.file) {
		return possible.Unknown
	}
	e.rendering = append(e.rendering, e.file)
	defer func() { e.rendering = e.rendering[:len(e.rendering)-1] }()
	return e.whole(t)
}

func (e *evaluation) whole(t *Template) value.Value {
	e.free = t.Variables
	return e.of(t.Outline)
}

// variable returns what a name may be at this point of the template.
func (e *evaluation) variable(name string) value.Value {
	if v, ok := e.locals[name]; ok {
		return v
	}
	if !slices.ContainsFunc(e.free, func(use templar.Use) bool { return use.Name == name }) {
		return possible.Unknown // such as a macro's argument
	}
	return e.Variable(name)
}

func (e *evaluation) of(o *jinja.Outline) value.Value {
	e.steps++
	e.depth++
	defer func() { e.depth-- }()
	if e.steps > mostSteps || e.depth > deepestNest {
		return possible.Unknown
	}
	switch o.Op {
	case jinja.OpConstant:
		return o.Value
	case jinja.OpVariable:
		return e.variable(o.Name)
	case jinja.OpList:
		return value.NewList(e.all(o.Parts)...)
	case jinja.OpDict:
		return dict(e.all(o.Parts))
	case jinja.OpEither:
		e.branches++
		defer func() { e.branches-- }()
		return possible.Join(e.all(o.Parts)...)
	case jinja.OpText:
		return printed(e.all(o.Parts))
	case jinja.OpAdd:
		return add(e.of(o.Parts[0]), e.of(o.Parts[1]))
	case jinja.OpItem:
		return possible.Item(e.of(o.Parts[0]), e.of(o.Parts[1]))
	case jinja.OpFilter:
		return e.filter(o)
	case jinja.OpMethod:
		return e.method(o)
	case jinja.OpCall:
		return e.call(o)
	case jinja.OpFor:
		return e.loop(o)
	case jinja.OpSet:
		unpack(o.Parts[0], e.of(o.Parts[1]), e.set)
		return ""
	case jinja.OpInclude:
		return e.eachFile(e.includeSearch(e.file), e.of(o.Parts[0]), func(path string) value.Value {
			return (&evaluation{Scope: e.Scope, file: path, locals: e.locals, branches: 1}).render()
		})
	default:
		return possible.Unknown
	}
}

func (e *evaluation) all(outlines []*jinja.Outline) []value.Value {
	values := make([]value.Value, len(outlines))
	for i, o := range outlines {
		values[i] = e.of(o)
	}
	return values
}

// unpack binds each name of a target to its part of v.
func unpack(target *jinja.Outline, v value.Value, bind func(name string, v value.Value)) {
	if target.Op == jinja.OpVariable {
		bind(target.Name, v)
	}
	for i, part := range target.Parts {
		unpack(part, possible.Item(v, i), bind)
	}
}

func (e *evaluation) set(name string, v value.Value) {
	old, wasSet := e.locals[name]
	if e.branches > 0 && !wasSet && len(e.Sources(name)) > 0 {
		old, wasSet = e.Variable(name), true
	}
	if e.branches > 0 && wasSet {
		v = possible.Widen(possible.Join(old, v))
	}
	e.locals[name] = v
}

func (e *evaluation) loop(o *jinja.Outline) value.Value {
	items, exact := possible.Items(e.of(o.Parts[1]))
	if len(items) > mostUnrolling || e.branches > 2 && len(items) > 1 {
		items, exact = []value.Value{possible.Join(items...)}, false
	} else if len(items) == 0 {
		items, exact = []value.Value{possible.Unknown}, false
	}
	e.branches++
	defer func() { e.branches-- }()
	var rounds []value.Value
	outer := maps.Clone(e.locals)
	for _, item := range items {
		unpack(o.Parts[0], item, func(name string, v value.Value) { e.locals[name] = v })
		rounds = append(rounds, e.of(o.Parts[2]))
	}
	unpack(o.Parts[0], possible.Unknown, func(name string, _ value.Value) {
		if v, isShadowed := outer[name]; isShadowed {
			e.locals[name] = v
		} else {
			delete(e.locals, name)
		}
	})
	text := possible.Concat(rounds...)
	if lines, _ := text.(string); !exact && !strings.Contains(lines, "\n") {
		return possible.Unknown
	}
	return text
}

func dict(pairs []value.Value) value.Value {
	m := value.NewMap(len(pairs) / 2)
	for pair := range slices.Chunk(pairs, 2) {
		for _, key := range possible.Texts(pair[0]) {
			if !possible.IsKnown(key) {
				key = possible.Unknown
			}
			m.Set(key, pair[1])
		}
	}
	return m
}

// printed returns the result of printing parts. A list or a dict that stands alone stays one.
func printed(parts []value.Value) value.Value {
	parts = slices.DeleteFunc(parts, func(part value.Value) bool { return possible.Join(part) == "" })
	solid := slices.DeleteFunc(slices.Clone(parts), func(part value.Value) bool {
		return strings.TrimSpace(strings.Join(possible.Texts(part), "")) == ""
	})
	switch {
	case len(parts) == 1:
		return parts[0]
	case len(solid) == 1 && slices.ContainsFunc(possible.Options(solid[0]), isContainer):
		return solid[0]
	}
	return possible.Concat(parts...)
}

func isContainer(v value.Value) bool {
	switch v.(type) {
	case *value.List, *value.Map:
		return true
	}
	return false
}

func add(left, right value.Value) value.Value {
	both := possible.Options(possible.Join(left, right))
	switch {
	case slices.ContainsFunc(both, isContainer):
		first, _ := possible.Items(left)
		second, _ := possible.Items(right)
		return possible.Some(append(first, second...)...)
	case slices.ContainsFunc(both, func(v value.Value) bool { _, ok := v.(string); return !ok }):
		return possible.Unknown
	}
	return possible.Concat(left, right)
}

func (e *evaluation) method(o *jinja.Outline) value.Value {
	subject := o.Parts[0]
	switch o.Name {
	case "get":
		if len(o.Parts) > 1 {
			return possible.Join(append(e.all(o.Parts[2:]), possible.Item(e.of(subject), e.of(o.Parts[1])))...)
		}
	case "split":
		if len(o.Parts) > 1 && strings.TrimSpace(value.Str(o.Parts[1].Value)) == "---" { // the text stands for each of its documents
			return possible.Some(e.of(subject))
		}
	case "copy":
		return e.of(subject)
	case "keys":
		return filters["list"](e.of(subject), nil)
	case "values":
		return possible.Some(possible.Item(e.of(subject), possible.Unknown))
	case "lower", "upper", "capitalize", "replace":
		return e.filter(o)
	case "append", "extend", "insert", "update":
		if subject.Op == jinja.OpVariable {
			e.locals[subject.Name] = possible.Join(e.of(subject), possible.Unknown)
		}
	}
	return possible.Unknown
}
