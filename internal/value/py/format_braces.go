package py

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var (
	bracesField = regexp.MustCompile(`(?s)^\{([^.\[!:{}]*)((?:\.[^.\[!:{}]+|\[[^\]]+\])*)(?:!(.))?(?::((?:[^{}]|\{[^{}]*\})*))?\}`)
	bracesStep  = regexp.MustCompile(`\.([^.\[]+)|\[([^\]]+)\]`)
)

// Format is Python's format.format(*positional, **keywords). Text keeps its taint.
func Format(format value.Value, positional []value.Value, keywords *value.Map) (value.Value, error) {
	return (&braces{positional: positional, keywords: keywords}).expand(format)
}

type braces struct {
	positional []value.Value
	keywords   *value.Map
	counted    int // fields without a number so far
	numbered   bool
}

func (b *braces) expand(format value.Value) (value.Value, error) {
	var out taint.TextBuilder
	for rest := value.Str(format); ; {
		i := strings.IndexAny(rest, "{}")
		if i < 0 {
			out.Write(taint.Derive(rest, format))
			return out.Value(), nil
		}
		if i+1 < len(rest) && rest[i+1] == rest[i] {
			out.Write(taint.Derive(rest[:i+1], format))
			rest = rest[i+2:]
			continue
		}
		out.Write(taint.Derive(rest[:i], format))
		field := bracesField.FindStringSubmatch(rest[i:])
		if field == nil {
			return nil, errors.New("unmatched brace in a format string; double a brace that is meant literally")
		}
		rest = rest[i+len(field[0]):]
		text, err := b.field(field[1], field[2], field[3], field[4])
		if err = cmp.Or(err, limit.RenderedBytes.Check(out.Len())); err != nil {
			return nil, err
		}
		out.Write(taint.Derive(text, format))
	}
}

func (b *braces) field(name, path, conversion, spec string) (value.Value, error) {
	v, err := b.argument(name)
	for _, step := range bracesStep.FindAllStringSubmatch(path, -1) {
		if err == nil {
			v, err = follow(v, step[1], step[2])
		}
	}
	if err != nil {
		return nil, err
	}
	nested, err := b.expand(spec)
	if err != nil {
		return nil, err
	}
	text, err := formatField(v, conversion, value.Str(nested))
	return taint.Derive(fromCode(text, value.Str(nested)), v, nested), err
}

func formatField(v value.Value, conversion, spec string) (_ string, err error) {
	if conversion != "" {
		if v, err = convert(v, conversion); err != nil {
			return "", err
		}
	}
	if spec == "" {
		return convert(v, "s")
	}
	if t, ok := v.(Time); ok {
		return Strftime(t.t, t.aware, spec), nil
	}
	parsed, err := parseFormatSpec(spec)
	if err != nil {
		return "", err
	}
	return parsed.format(v)
}

func (b *braces) argument(name string) (value.Value, error) {
	index, err := strconv.Atoi(name)
	switch {
	case name == "":
		index = b.counted
		b.counted++
	case err == nil && index >= 0:
		b.numbered = true
	default:
		if v, ok := b.keywords.Get(name); ok {
			return v, nil
		}
		return nil, Unexpectedf("the format string needs the argument '%s'", name)
	}
	if b.numbered && b.counted > 0 {
		return nil, errors.New("a format string cannot mix {} with numbered fields")
	}
	if index >= len(b.positional) {
		return nil, Unexpectedf("the format string needs %d arguments, got %d", index+1, len(b.positional))
	}
	return b.positional[index], nil
}

// follow takes one step of a field's path: .attribute or [key].
func follow(v value.Value, attribute, key string) (value.Value, error) {
	var inner value.Value
	var found bool
	index, err := strconv.Atoi(key)
	switch v := v.(type) {
	case HasAttrs:
		inner, found = v.Attr(attribute)
	case *value.List:
		if found = err == nil && index >= 0 && index < v.Len(); found {
			inner = v.Items()[index]
		}
	case *value.Map:
		if err == nil {
			inner, found = v.Lookup(index)
		} else if key != "" {
			inner, found = v.Get(key)
		}
	}
	if !found {
		return nil, cmp.Or(value.Defined(v), fmt.Errorf("'%s' object has no '%s'", value.TypeName(v), attribute+key))
	}
	return inner, nil
}
