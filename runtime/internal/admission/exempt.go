package admission

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
)

// Exempt reports whether a request is an update that passes without a playbook.
// Otherwise a stored spec that no longer validates would stop its own finalizer,
// status and annotations. It works on the JSON, in which the API server writes
// equal values alike, so that it holds for an object that is too large to decode.
func (r *Request) Exempt() bool {
	if r.Operation != Update {
		return false
	}
	return releasesDeletion(r.OldObject, r.Object) || maps.Equal(authored(r.OldObject), authored(r.Object))
}

// releasesDeletion reports whether an update takes a finalizer off an object that is being deleted.
func releasesDeletion(old, object []byte) bool {
	if rawjson.String(old, "metadata", "deletionTimestamp") == "" {
		return false
	}
	left := finalizersOf(object)
	return slices.ContainsFunc(finalizersOf(old), func(name string) bool { return !slices.Contains(left, name) })
}

func finalizersOf(object []byte) (names []string) {
	_ = json.Unmarshal(rawjson.Dig(object, "metadata", "finalizers"), &names) // it may have none
	return names
}

// A place names a top-level field, a label or an annotation.
type place struct{ within, name string }

// authored returns the JSON of an object's fields by their places, less what the API
// server, the garbage collector and the operator keep there.
func authored(object []byte) map[place]string {
	fields := map[place]string{}
	for name, field := range rawjson.Fields(object) {
		if name := string(name); name != "metadata" && name != "status" {
			fields[place{"", name}] = string(field)
		}
	}
	for _, within := range []string{"labels", "annotations"} {
		for name, text := range rawjson.Fields(rawjson.Dig(object, "metadata", within)) {
			if !strings.HasPrefix(string(name), "playbook-operator/") {
				fields[place{within, string(name)}] = string(text)
			}
		}
	}
	return fields
}
