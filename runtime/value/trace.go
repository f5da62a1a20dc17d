package value

import (
	"slices"
	"strings"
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
func Trace(compute func(input Value) (Value, error), result, input Value, others ...Value) Value {
	switch result.(type) {
	case nil, bool, int, float64:
		return result
	}
	own, theirs := allTraits(input), traitsOfAll(others)
	inputs := append(append(make([]Value, 0, 4), input), others...)
	partlySecret := own&(hasSecret|TooDeep) == hasSecret && !isWhollySecret(input)
	if partlySecret && theirs&hasSecret == 0 {
		if again, err := compute(withPlaceholders(input)); err == nil {
			rest := ((own | theirs) &^ hasSecret).origin()
			return align(MarkOrigin(deriveTaint(result, inputs, own|theirs), rest), again)
		}
	}
	return derive(result, inputs, own|theirs)
}

// Printed is Str with v's taint and origins.
func Printed(v Value) Value {
	if _, isText := AsString(v); isText {
		return v
	}
	return Trace(func(v Value) (Value, error) { return Str(v), nil }, Str(v), v)
}

// isWhollySecret is asked of a value that has a secret in it.
func isWhollySecret(v Value) bool {
	t, ok := v.(Text)
	return ok && t.read().origins == nil
}

func withPlaceholders(v Value) Value {
	if allTraits(v)&hasSecret == 0 {
		return v
	}
	switch v := v.(type) {
	case Text:
		var s strings.Builder
		for piece, origin := range v.Origins() {
			if origin == Secret {
				piece = placeholder
			}
			s.WriteString(piece)
		}
		return s.String()
	case *List:
		items := make([]Value, len(v.items))
		for i, item := range v.items {
			items[i] = withPlaceholders(item)
		}
		return &List{items: items, tuple: v.tuple, group: v.group}
	case *Map:
		m := NewMap(v.Len())
		for key, item := range v.All() {
			m.Set(withPlaceholders(key), withPlaceholders(item))
		}
		return m
	}
	return placeholder
}

// align marks as Secret all of result that again does not have in the same place.
func align(result, again Value) Value {
	switch result := result.(type) {
	case *Map:
		others, _ := again.(*Map)
		m := NewMap(result.Len())
		for key, item := range result.All() {
			other, found := others.Lookup(key)
			if !found {
				key = raise(key, Secret)
			}
			m.Set(key, align(item, other))
		}
		return m
	case *List:
		others, _ := again.(*List)
		items := make([]Value, result.Len())
		for i, item := range result.Items() {
			var other Value
			if i < others.Len() {
				other = others.items[i]
			}
			items[i] = align(item, other)
		}
		return &List{items: items, tuple: result.IsTuple()}
	}
	s, isText := AsString(result)
	other, _ := AsString(again)
	switch {
	case !isText || s == other:
		return result
	case !strings.Contains(other, placeholder):
		return raise(result, Secret)
	}
	return raiseBytes(result, secretBetween(s, other))
}

// secretBetween marks what s has in the places of the placeholders in again.
func secretBetween(s, again string) []Origin {
	origins := slices.Repeat([]Origin{Secret}, len(s))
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
