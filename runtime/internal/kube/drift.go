package kube

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
)

// A Drift says how someone changed an object outside its status. It holds no value.
type Drift struct {
	// Fields are paths such as spec.replicas, in order. There are none for a
	// deletion, or when the earlier state is not known.
	Fields []string
	// Values is a hash of what the fields now hold, which is valid within this process.
	Values uint64
	// Manager is the field manager who most likely made the change, or "".
	Manager string
	// Version is the object's resourceVersion after the change.
	Version uint64
}

// A difference is followed only so far: it is for people and for pacing, not for patching.
const (
	mostFields   = 64
	deepestField = 16
)

var (
	valueSeed = maphash.MakeSeed()
	// bookkeeping is what the server changes by itself, and the status.
	bookkeeping = []string{"apiVersion", "kind", "status", "metadata.resourceVersion", "metadata.generation", "metadata.managedFields"}
)

// A difference holds the paths at which two states of an object differ. An
// index into a list is a step such as "[2]".
type difference struct {
	paths  [][]string
	values maphash.Hash
}

// compare works on the JSON as one server printed it, so equal values have equal bytes.
func compare(before, after []byte) *difference {
	d := &difference{}
	d.values.SetSeed(valueSeed)
	d.walk(nil, before, after)
	return d
}

func (d *difference) walk(path []string, before, after []byte) {
	if len(d.paths) == mostFields || bytes.Equal(before, after) || slices.Contains(bookkeeping, join(path)) {
		return
	}
	if len(path) < deepestField && (d.walkMembers(path, before, after) || d.walkItems(path, before, after)) {
		return
	}
	d.paths = append(d.paths, slices.Clone(path))
	_, _ = d.values.Write(after)
}

// walkMembers reports whether either state is a mapping that has members.
func (d *difference) walkMembers(path []string, before, after []byte) bool {
	members := map[string][2][]byte{}
	var names []string
	for side, state := range [][]byte{before, after} {
		for name, member := range rawjson.Fields(state) {
			both, known := members[string(name)]
			if !known {
				names = append(names, string(name))
			}
			both[side] = member
			members[string(name)] = both
		}
	}
	for _, name := range names {
		d.walk(append(path, name), members[name][0], members[name][1])
	}
	return len(names) > 0
}

// walkItems reports whether the states are lists whose items can be paired by position.
func (d *difference) walkItems(path []string, before, after []byte) bool {
	were, are := slices.Collect(rawjson.Items(before)), slices.Collect(rawjson.Items(after))
	if len(were) != len(are) {
		return false
	}
	for i := range were {
		d.walk(append(path, "["+strconv.Itoa(i)+"]"), were[i], are[i])
	}
	return len(were) > 0
}

func (d *difference) fields() (fields []string) {
	for _, path := range d.paths {
		fields = append(fields, join(path))
	}
	slices.Sort(fields)
	return fields
}

func join(path []string) string { return strings.ReplaceAll(strings.Join(path, "."), ".[", "[") }

// managerOf returns the manager other than us who holds most of a path, by the
// JSON of managedFields. The time only settles a draw: it counts whole seconds,
// and a write to the scale subresource has none.
func managerOf(managedFields []byte, path []string) (manager string) {
	deepest, latest := -1, ""
	for entry := range rawjson.Items(managedFields) {
		name, at := rawjson.String(entry, "manager"), rawjson.String(entry, "time")
		if name == userAgent || rawjson.String(entry, "subresource") == "status" {
			continue
		}
		depth := 0
		for held := rawjson.Dig(entry, "fieldsV1"); depth < len(path); depth++ {
			if held = rawjson.Dig(held, "f:"+path[depth]); held == nil {
				break
			}
		}
		if depth > deepest || depth == deepest && at > latest {
			manager, deepest, latest = name, depth, at
		}
	}
	return manager
}
