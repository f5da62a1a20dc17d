package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A place is a field of an object, or without a Path, the whole object.
type place struct{ Object, Path string }

// A difference is a place with two values, of which one may be absent.
type difference struct {
	place
	Old, New string
}

const absent, present = "", "the object"

// diff compares exactly, and lists what it finds in order.
func diff(before, after snapshot) []difference {
	var found []difference
	for _, name := range keysOfBoth(before, after) {
		switch a, b := before[name], after[name]; {
		case a == nil:
			found = append(found, difference{place{name, ""}, absent, present})
		case b == nil:
			found = append(found, difference{place{name, ""}, present, absent})
		default:
			for _, path := range keysOfBoth(a, b) {
				if a[path] != b[path] {
					found = append(found, difference{place{name, path}, a[path], b[path]})
				}
			}
		}
	}
	return found
}

func keysOfBoth[M ~map[string]V, V any](a, b M) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func placesOf(differences []difference) (places []place) {
	for _, d := range differences {
		places = append(places, d.place)
	}
	return places
}

// beyond returns the differences that are at none of the places.
func beyond(differences []difference, places []place) []difference {
	return slices.DeleteFunc(slices.Clone(differences), func(d difference) bool { return slices.Contains(places, d.place) })
}

// describe shows the values under the given labels. Of long ones, it shows the
// part where they begin to differ.
func (d difference) describe(oldLabel, newLabel string) string {
	const context, width = 60, 240
	start := 0
	for start < min(len(d.Old), len(d.New)) && d.Old[start] == d.New[start] {
		start++
	}
	start = max(0, start-context)
	excerpt := func(value string) string {
		if value == absent {
			return "nothing"
		}
		end := min(len(value), start+width)
		part := strings.ReplaceAll(strings.ToValidUTF8(value[start:end], "?"), "\n", `\n`)
		if start > 0 {
			part = "…" + part
		}
		if end < len(value) {
			part += "…"
		}
		return part
	}
	return fmt.Sprintf("  %s %s\n    %-8s %s\n    %-8s %s", d.Object, d.Path, oldLabel+":", excerpt(d.Old), newLabel+":", excerpt(d.New))
}
