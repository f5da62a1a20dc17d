package filters

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const theInput = "the input"

// A reader converts a call's input and arguments, and keeps the first error.
type reader struct {
	err error
	// keyBytes is the size of the keys made for sorting, which may far exceed the input's.
	keyBytes int
}

func (r *reader) check(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) want(ok bool, what, wanted string, got value.Value) {
	if !ok {
		r.check(wrongType(what, wanted, got))
	}
}

func wrongType(what, wanted string, got value.Value) error {
	return cmp.Or(value.Defined(got), fmt.Errorf("%s must be %s, not %s", what, wanted, value.TypeName(got)))
}

func (r *reader) text(v value.Value, what string) string {
	s, ok := value.AsString(v)
	r.want(ok, what, "text", v)
	return s
}

func (r *reader) textOr(v value.Value, what, ifNone string) string {
	if v == nil {
		return ifNone
	}
	return r.text(v, what)
}

func (r *reader) integer(v value.Value, what string) int {
	n, ok := value.AsInt(v)
	if _, huge := v.(*big.Int); huge {
		r.check(fmt.Errorf("%s is too large", what))
	}
	r.want(ok, what, "an integer", v)
	return n
}

func (r *reader) integerOr(v value.Value, what string, ifNone int) int {
	if v == nil {
		return ifNone
	}
	return r.integer(v, what)
}

func (r *reader) number(v value.Value, what string) float64 {
	f, ok := value.AsFloat(v)
	r.want(ok, what, "a number", v)
	return f
}

// items returns what a loop over v would see, for reading only.
func (r *reader) items(v value.Value) []value.Value {
	items, err := py.Iterate(v)
	r.check(err)
	return items
}

func (r *reader) list(v value.Value, what string) []value.Value {
	r.want(isSequence(v), what, "a list", v)
	return r.items(v)
}

// dict returns a mapping's entries, for reading only.
func (r *reader) dict(v value.Value, what string) *value.Map {
	lazy, ok := v.(value.Mapping)
	if !ok {
		m, ok := v.(*value.Map)
		r.want(ok, what, "a dict", v)
		return m
	}
	m := value.NewMap(0)
	for _, key := range r.items(lazy) {
		item, _, err := lazy.Lookup(key)
		r.check(err)
		m.Set(key, item)
	}
	return m
}

func (r *reader) truth(v value.Value) bool {
	r.check(value.Defined(v))
	return value.Truth(v)
}

// printed is Python's str(v), with v's taint.
func (r *reader) printed(v value.Value) value.Value {
	if isText(v) {
		return v
	}
	r.check(value.Defined(v))
	text := taint.Printed(v)
	r.check(limit.RenderedBytes.Check(len(value.Str(text))))
	return text
}

// method calls one of Python's methods, as a template would.
func (r *reader) method(scope plugin.Scope, receiver value.Value, name string, arguments ...value.Value) value.Value {
	if r.err != nil {
		return nil
	}
	attribute, err := hosting.ScopeOf(scope).Attr(receiver, name)
	r.check(err)
	callable, ok := attribute.(py.Callable)
	if !ok {
		r.check(fmt.Errorf("'%s' object has no method '%s'", value.TypeName(receiver), name))
		return nil
	}
	result, err := callable.Call(arguments, nil)
	r.check(err)
	return result
}

// fits checks the size of a text before it is built: base bytes and count pieces.
func (r *reader) fits(base, count, pieceSize int) {
	most := limit.RenderedBytes.Max() + 1
	r.check(limit.RenderedBytes.Check(base + min(max(count, 0), most)*min(max(pieceSize, 0), most)))
}

// asText is Ansible's way with a value that should be text: bytes are decoded,
// and anything else is printed.
func asText(v value.Value) string {
	if octets, ok := v.(value.Bytes); ok {
		return string(octets)
	}
	return value.Str(v)
}

func isText(v value.Value) bool {
	_, ok := value.AsString(v)
	return ok
}

func isMapping(v value.Value) bool {
	switch v.(type) {
	case *value.Map, value.Mapping:
		return true
	}
	return false
}

// isSequence reports whether v is a list, a tuple or a range.
func isSequence(v value.Value) bool {
	_, ok := v.(*value.List)
	return ok || value.TypeName(v) == "range"
}

// isList is false for a tuple.
func isList(v value.Value) bool {
	l, ok := v.(*value.List)
	return ok && !l.IsTuple()
}

func isIterable(v value.Value) bool {
	switch v.(type) {
	case string, value.Text, value.Bytes, *value.List, *value.Map, value.Iterable, *value.Undefined:
		return true
	}
	return false
}

func isUndefined(v value.Value) bool {
	_, ok := v.(*value.Undefined)
	return ok
}

// isSpace is Python's str.isspace for one character.
func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

// numeric reads text that holds a whole number, where Python's int() or float() would.
func numeric(v value.Value) value.Value {
	if text, ok := value.AsString(v); ok {
		if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
			return n
		}
	}
	return v
}
