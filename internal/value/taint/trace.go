package taint

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// placeholder stands for a secret. Digits outlast a change of case, and are
// valid both inside and outside the quotes of JSON and YAML.
const placeholder = "90817263544536271809"

// Trace is Derive for a result that compute made of input, and of any others. It
// keeps one secret in a manifest from hiding all the rest, when that is parsed or printed.
//
// If only a part of input is secret, compute is called again with placeholders in
// that part's stead. What it gives again cannot have come from a secret, and all
// else is taken for one. So compute must have no effects.
func Trace(compute func(input value.Value) (value.Value, error), result, input value.Value, others ...value.Value) value.Value {
	switch result.(type) {
	case nil, bool, int, float64:
		return result
	}
	own, theirs := deep.AllTraits(input), traitsOfAll(others)
	inputs := append(append(make([]value.Value, 0, 4), input), others...)
	partlySecret := own&(trait.HasSecret|trait.TooDeep) == trait.HasSecret && !isWhollySecret(input)
	if partlySecret && theirs&trait.HasSecret == 0 {
		if again, err := compute(withPlaceholders(input)); err == nil {
			rest := ((own | theirs) &^ trait.HasSecret).Origin()
			return align(MarkOrigin(deriveTaint(result, inputs, own|theirs), rest), again)
		}
	}
	return derive(result, inputs, own|theirs)
}

// Printed is Str with v's taint and origins.
func Printed(v value.Value) value.Value {
	if _, isText := value.AsString(v); isText {
		return v
	}
	return Trace(func(v value.Value) (value.Value, error) { return value.Str(v), nil }, value.Str(v), v)
}

// isWhollySecret is asked of a value that has a secret in it.
func isWhollySecret(v value.Value) bool {
	t, ok := v.(value.Text)
	return ok && read(t).Origins == nil
}

func withPlaceholders(v value.Value) value.Value {
	if deep.AllTraits(v)&trait.HasSecret == 0 {
		return v
	}
	switch v := v.(type) {
	case value.Text:
		var s strings.Builder
		for piece, origin := range Origins(v) {
			if origin == trait.Secret {
				piece = placeholder
			}
			s.WriteString(piece)
		}
		return s.String()
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = withPlaceholders(item)
		}
		return deep.Refill(v, items)
	case *value.Map:
		m := value.NewMap(v.Len())
		for key, item := range v.All() {
			m.Set(withPlaceholders(key), withPlaceholders(item))
		}
		return m
	}
	return placeholder
}

// align marks as Secret all of result that again does not have in the same place.
func align(result, again value.Value) value.Value {
	switch result := result.(type) {
	case *value.Map:
		others, _ := again.(*value.Map)
		m := value.NewMap(result.Len())
		for key, item := range result.All() {
			other, found := others.Lookup(key)
			if !found {
				key = raise(key, trait.Secret)
			}
			m.Set(key, align(item, other))
		}
		return m
	case *value.List:
		others, _ := again.(*value.List)
		items := make([]value.Value, result.Len())
		for i, item := range result.Items() {
			var other value.Value
			if i < others.Len() {
				other = others.Items()[i]
			}
			items[i] = align(item, other)
		}
		return deep.ListLike(result, items)
	}
	s, isText := value.AsString(result)
	other, _ := value.AsString(again)
	switch {
	case !isText || s == other:
		return result
	case !strings.Contains(other, placeholder):
		return raise(result, trait.Secret)
	}
	return raiseBytes(result, secretBetween(s, other))
}

// secretBetween marks what s has in the places of the placeholders in again.
func secretBetween(s, again string) []trait.Origin {
	origins := slices.Repeat([]trait.Origin{trait.Secret}, len(s))
	pieces, at := strings.Split(again, placeholder), 0
	for i, piece := range pieces {
		index := strings.Index
		if i == len(pieces)-1 {
			index = strings.LastIndex
		}
		found := index(s[at:], piece)
		if found < 0 { // YAML quotes digits, and may not quote the secret
			piece = strings.Trim(piece, "'")
			found = index(s[at:], piece)
		}
		if found < 0 {
			break
		}
		at += found
		clear(origins[at : at+len(piece)])
		at += len(piece)
	}
	return origins
}
