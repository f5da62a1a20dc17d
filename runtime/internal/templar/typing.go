package templar

import (
	"cmp"
	"math/big"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// lone returns the value of a template that is only {{ name }}, if that takes no render.
func (s *Scope) lone(c *compiled) (value.Value, bool) {
	if !s.lazy {
		return s.loneScalar(c.lone)
	}
	raw, found := s.vars.Raw(c.lone)
	return raw, found && c.newlines == 0 && c.lone != "omit" && !needsTemplating(raw)
}

// loneScalar returns the variable of a template that is only {{ name }}, if it
// is written as a number, a boolean or null. Those alone keep their type.
func (s *Scope) loneScalar(name string) (value.Value, bool) {
	raw, found := s.vars.Raw(name)
	if lazy, ok := raw.(Lazy); ok {
		var err error
		raw, err = lazy.Resolve()
		found = err == nil // the render reports it
	}
	switch raw.(type) {
	case nil, bool, int, float64, *big.Int:
		return raw, found
	}
	return nil, false
}

// Finalize implements jinja.Host.
func (r *render) Finalize(v value.Value) (value.Value, error) {
	if _, isBytes := v.(value.Bytes); r.scope.lazy && !isBytes { // it is not yet known whether v is printed
		return v, cmp.Or(value.Defined(v), deep.CheckDepth(v))
	}
	switch printed := v.(type) {
	case string, value.Text, bool, int:
		return v, nil
	case nil:
		if r.scope.native {
			return nil, nil
		}
		return "", nil
	case value.Bytes:
		return taint.Demote(taint.Unsafe(string(printed))), nil
	case *value.Undefined:
		return "", value.Defined(v)
	}
	v, err := jinja.Unroll(v)
	return v, cmp.Or(err, deep.CheckDepth(v), deep.Defined(v))
}

// Join implements jinja.Host.
func (r *render) Join(out *jinja.Output) (value.Value, error) {
	only, alone := out.Only()
	switch {
	case r.scope.lazy && out.Len() < 2:
		return only, nil
	case r.scope.lazy:
		return out.Text()
	case r.scope.native:
		return joinNative(out)
	case !r.convert:
		return out.Text()
	case alone && survivesPrinting(only):
		return only, nil
	}
	text, err := out.Text()
	s := value.Str(text)
	if strings.HasPrefix(s, "{") || strings.HasPrefix(s, "[") || s == "True" || s == "False" {
		if err := r.scope.budget.ExpectPieces(s, jinja.PieceSize); err != nil {
			return nil, err
		}
		if v, ok := jinja.ParseLiteral(s, jsonConstants); ok {
			return taint.Trace(literalReader(jsonConstants), v, text), err
		}
	}
	return text, err
}

var jsonConstants = map[string]value.Value{"true": true, "false": false, "null": nil}

// survivesPrinting reports whether printing v and reading it back would give v.
func survivesPrinting(v value.Value) bool {
	const lostInPrint = trait.HasObject | trait.HasUndefined | trait.HasVerbatim | trait.TooDeep
	switch v := v.(type) {
	case bool:
		return true
	case *value.List:
		return !v.IsTuple() && deep.TraitsOf(v)&lostInPrint == 0
	case *value.Map:
		return deep.TraitsOf(v)&lostInPrint == 0
	}
	return taint.IsVerbatim(v)
}

// joinNative keeps a lone value that is not text, and reads text as any Python literal.
func joinNative(out *jinja.Output) (value.Value, error) {
	only, alone := out.Only()
	if _, isText := value.AsString(only); out.Len() == 0 || alone && (!isText || taint.IsVerbatim(only)) {
		return only, nil
	}
	text, err := out.Text()
	s := value.Str(text)
	v, ok := jinja.ParseLiteral(s, nil)
	if !ok {
		return text, err
	}
	if inner, ok := v.(string); ok { // a quoted string keeps its quotes
		v = s[:1] + inner + s[:1]
	}
	return taint.Trace(literalReader(nil), v, text), err
}

// literalReader returns jinja.ParseLiteral as taint.Trace needs it. What is no literal gives nil.
func literalReader(constants map[string]value.Value) func(value.Value) (value.Value, error) {
	return func(text value.Value) (value.Value, error) {
		v, _ := jinja.ParseLiteral(value.Str(text), constants)
		return v, nil
	}
}
