package testsuite

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// The keys with which an expectation asks for less than equal text.
const (
	containsKey = "$contains"
	matchesKey  = "$matches"
)

// operator returns the pattern of a mapping that stands for text, or nil for any other.
func operator(want *value.Map) (*regexp.Regexp, error) {
	if !want.Has(containsKey) && !want.Has(matchesKey) {
		return nil, nil
	}
	key, operand := want.At(0)
	pattern, isText := value.AsString(operand)
	if want.Len() > 1 || !isText {
		return nil, fmt.Errorf("%s and %s each take one text, and no key beside them", containsKey, matchesKey)
	}
	if value.Str(key) == containsKey {
		pattern = regexp.QuoteMeta(pattern)
	}
	compiled, err := regexp.Compile(pattern)
	if err == nil && compiled.MatchString("") && compiled.MatchString("\x00") {
		err = fmt.Errorf("%s: %s would hold for any text", value.Str(key), value.Repr(operand))
	}
	return compiled, err
}

func checkOperators(want value.Value) error {
	switch want := want.(type) {
	case *value.Map:
		if _, err := operator(want); err != nil {
			return err
		}
		for _, item := range want.All() {
			if err := checkOperators(item); err != nil {
				return err
			}
		}
	case *value.List:
		for _, item := range want.Items() {
			if err := checkOperators(item); err != nil {
				return err
			}
		}
	}
	return nil
}

// match reports whether got has all that is wanted. shown is got in the shape of want, so that
// a diff of the two has only what is wrong.
func match(want, got value.Value) (shown value.Value, ok bool) {
	switch want := want.(type) {
	case *value.Map:
		shown, ok = matchMap(want, got)
	case *value.List:
		shown, ok = matchList(want, got)
	default:
		_, wantsBool := want.(bool)
		_, isBool := got.(bool)
		shown, ok = got, wantsBool == isBool && value.Equal(want, got) // Python takes true for 1
	}
	if ok {
		return want, true
	}
	return shown, false
}

func matchMap(want *value.Map, got value.Value) (value.Value, bool) {
	if pattern, _ := operator(want); pattern != nil { // checkOperators has seen to the error
		text, isText := value.AsString(got)
		return got, isText && pattern.MatchString(text)
	}
	fields, isMap := got.(*value.Map)
	if !isMap && (got != nil || want.Len() == 0) {
		return got, false
	}
	shown, all := value.NewMap(want.Len()), true
	for key, wanted := range want.All() {
		item, ok := match(wanted, fields.Dig(value.Str(key)))
		if all = all && ok; ok || item != nil {
			shown.Set(key, item)
		}
	}
	return shown, all
}

// isObjects tells the lists of which an expectation may name some items, in any order.
func isObjects(want *value.List) bool {
	return want.Len() > 0 && !slices.ContainsFunc(want.Items(), func(item value.Value) bool {
		fields, isMap := item.(*value.Map)
		return !isMap || fields.Has(containsKey) || fields.Has(matchesKey)
	})
}

func matchList(want *value.List, got value.Value) (value.Value, bool) {
	list, isList := got.(*value.List)
	if !isList {
		return got, got == nil && want.Len() == 0
	}
	wanted, items := want.Items(), list.Items()
	if !isObjects(want) {
		return got, slices.EqualFunc(wanted, items, fits)
	}
	// owner has the wanted item that each item answers. One that has another choice gives way.
	owner := slices.Repeat([]int{-1}, len(items))
	var place func(w int, tried []bool) bool
	place = func(w int, tried []bool) bool {
		for i, item := range items {
			if tried[i] || !fits(wanted[w], item) {
				continue
			}
			if tried[i] = true; owner[i] < 0 || place(owner[i], tried) {
				owner[i] = w
				return true
			}
		}
		return false
	}
	var unplaced []int
	for w := range wanted {
		if !place(w, make([]bool, len(items))) {
			unplaced = append(unplaced, w)
		}
	}
	shown := value.NewList()
	for w, item := range wanted {
		if !slices.Contains(unplaced, w) {
			shown.Append(item)
		} else if i := nearest(item.(*value.Map), items, owner); i >= 0 {
			item, _ = match(item, items[i])
			owner[i] = w
			shown.Append(item)
		}
	}
	return shown, len(unplaced) == 0
}

func fits(want, got value.Value) bool {
	_, ok := match(want, got)
	return ok
}

// nearest returns the item without an owner that was most likely meant, or -1.
func nearest(want *value.Map, items []value.Value, owner []int) int {
	best, bestScore := -1, -1
	for i, item := range items {
		fields, _ := item.(*value.Map)
		score := 0
		for key, wanted := range want.All() {
			switch name := value.Str(key); {
			case !fits(wanted, fields.Dig(name)):
			case name == "name" || name == "type":
				score += want.Len()
			default:
				score++
			}
		}
		if owner[i] < 0 && score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// readable gives a Secret its data as stringData too.
func readable(object *value.Map) *value.Map {
	if object.String("apiVersion") != "v1" || object.String("kind") != "Secret" {
		return object
	}
	plain := value.NewMap(0)
	for key, encoded := range object.Map("data").All() {
		text, _ := base64.StdEncoding.DecodeString(value.Str(encoded)) // the API server has checked it
		plain.Set(key, string(text))
	}
	return object.With(plain, "stringData")
}

// A fieldPath leads into an object. "[]" stands for any item of a list.
type fieldPath []string

func (p fieldPath) String() string { return strings.ReplaceAll(strings.Join(p, "."), ".[]", "[]") }

// lacks returns the fields that want expects to be missing or empty.
func lacks(want value.Value, at fieldPath) (paths []fieldPath) {
	switch want := want.(type) {
	case nil:
		return []fieldPath{at}
	case *value.Map:
		for key, item := range want.All() {
			paths = append(paths, lacks(item, append(slices.Clip(at), value.Str(key)))...)
		}
	case *value.List:
		if want.Len() == 0 {
			return []fieldPath{at}
		}
		for _, item := range want.Items() {
			paths = append(paths, lacks(item, append(slices.Clip(at), "[]"))...)
		}
	}
	return paths
}

// removals returns the fields that an edit removes.
func removals(edit *value.Map, at fieldPath) (paths []fieldPath) {
	for key, item := range edit.All() {
		path := append(slices.Clip(at), value.Str(key))
		if inner, isMap := item.(*value.Map); isMap {
			paths = append(paths, removals(inner, path)...)
		} else if item == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func (p fieldPath) isIn(v value.Value) bool {
	if len(p) == 0 {
		return v != nil
	}
	if list, ok := v.(*value.List); ok && p[0] == "[]" {
		return slices.ContainsFunc(list.Items(), p[1:].isIn)
	}
	fields, _ := v.(*value.Map)
	return p[1:].isIn(fields.Dig(p[0]))
}
