package patch

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A strategic merge pairs list items by one field, their merge key. Where two
// items may share it, the server folds them into one, or changes the wrong one.

// realKeys has the items that may share a merge key, with the fields that tell them apart.
var realKeys = map[reflect.Type][]string{
	reflect.TypeFor[corev1.ServicePort]():              {"port", "protocol"},
	reflect.TypeFor[corev1.ContainerPort]():            {"containerPort", "protocol"},
	reflect.TypeFor[corev1.TopologySpreadConstraint](): {"topologyKey", "whenUnsatisfiable"},
	reflect.TypeFor[corev1.HostAlias]():                {"ip"},
}

// deploymentConfig is where OpenShift's kind, which has no Go type here, keeps such items.
type deploymentConfig struct {
	Spec struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

// Paired returns a strategic merge in which each list that the server would pair
// wrongly with live's has been merged already, and replaces it. That holds only
// for this version of live, so pinned says that the write now demands it.
func (w Write) Paired(live *value.Map) (paired Write, pinned bool) {
	body, _ := w.Body.(*value.Map)
	if w.Type != plugin.StrategicMergePatch || !w.IsOnObject() {
		return w, false
	}
	merged := w.pairedBody(live)
	if merged == body {
		return w, false
	}
	if pinned = merged.Dig("metadata", "resourceVersion") == nil; pinned {
		merged = merged.With(live.Dig("metadata", "resourceVersion"), "metadata", "resourceVersion")
	}
	w.Body = merged
	return w, pinned
}

func (w Write) pairedBody(live *value.Map) *value.Map {
	body, _ := w.Body.(*value.Map)
	if w.Kind.Group == "apps.openshift.io" && w.Kind.Kind == "DeploymentConfig" {
		return shapeOfType(reflect.TypeFor[deploymentConfig]()).paired(body, live)
	}
	return shapeOf(w.Kind).paired(body, live)
}

// paired returns patch itself when it has no such list.
func (s *shape) paired(patch, live *value.Map) *value.Map {
	if !s.is(record) || live == nil || hasDirective(patch) {
		return patch
	}
	result := patch
	for key, item := range patch.All() {
		name, _ := value.AsString(key)
		f := s.field(name)
		switch item := item.(type) {
		case *value.Map:
			if inner := f.shape.paired(item, live.Map(name)); inner != item {
				result = result.With(inner, name)
			}
		case *value.List:
			if list := f.pairedList(item, live.List(name)); list == nil {
				result = result.Without(name)
			} else if list != item {
				result = result.With(list, name)
			}
		}
	}
	return result
}

func hasDirective(patch *value.Map) bool {
	for key := range patch.All() {
		if name, _ := value.AsString(key); strings.HasPrefix(name, "$") {
			return true
		}
	}
	return false
}

// pairedList returns nil for a list that is better left out: the server reorders
// items that share a merge key even when nothing else changes, and Pods restart.
func (f field) pairedList(patch *value.List, live []value.Value) *value.List {
	item := f.shape.items()
	if f.mergeKey == "" || item == nil || len(live) == 0 || !f.isMergeable(patch.Items()) {
		return patch
	}
	if item.keys == nil {
		return f.pairedWithin(patch, live)
	}
	merged, serverAgrees := f.mergeByRealKeys(patch.Items(), live)
	if serverAgrees {
		return patch
	}
	if f.shape.storesAs(merged, value.NewList(live...)) {
		return nil
	}
	merged.Append(value.MapOf("$patch", "replace"))
	return merged
}

// isMergeable is false for a list that the server replaces whole, or refuses.
func (f field) isMergeable(patch []value.Value) bool {
	return !slices.ContainsFunc(patch, func(item value.Value) bool {
		fields, _ := item.(*value.Map)
		return f.keyOf(item) == nil || fields.Has("$patch") && !isDeletion(fields)
	})
}

func isDeletion(item *value.Map) bool { return item.String("$patch") == "delete" }

// pairedWithin goes down into items, such as containers, that the merge key does identify.
func (f field) pairedWithin(patch *value.List, live []value.Value) *value.List {
	groups, result := f.group(nil, live), patch
	for i, item := range patch.Items() {
		want, _ := item.(*value.Map)
		g := groups[f.keyText(item)]
		if g == nil {
			continue
		}
		if paired := f.shape.items().paired(want, g.live[0]); paired != want {
			items := slices.Clone(result.Items())
			items[i] = paired
			result = value.NewList(items...)
		}
	}
	return result
}

// mergeByRealKeys returns the live items as the patch leaves them, and then the
// new ones. serverAgrees says that the merge key alone leads to the same pairs.
func (f field) mergeByRealKeys(patch, live []value.Value) (merged *value.List, serverAgrees bool) {
	groups := f.group(patch, live)
	merged, serverAgrees = value.NewList(), true
	for _, g := range groups {
		g.pair(f.shape.items())
		serverAgrees = serverAgrees && g.isPlain()
	}
	for _, item := range live {
		old, _ := item.(*value.Map)
		if change := groups[f.keyText(item)].changes[old]; !isDeletion(change) {
			merged.Append(withoutNulls(py.Merge(old, change, true)))
		}
	}
	for _, item := range patch {
		if g := groups[f.keyText(item)]; len(g.added) > 0 && item == value.Value(g.added[0]) {
			merged.Append(withoutNulls(item))
			g.added = g.added[1:]
		}
	}
	return merged, serverAgrees
}

// A group is the items, of a patch and of the live list, that have one merge key.
type group struct {
	patch, live []*value.Map
	// changes has the patch's item for each live one that has any. added are the others, in order.
	changes map[*value.Map]*value.Map
	added   []*value.Map
}

func (f field) keyText(item value.Value) string { return value.Str(f.keyOf(item)) }

func (f field) group(patch, live []value.Value) map[string]*group {
	groups := map[string]*group{}
	groupOf := func(item value.Value) (*group, *value.Map) {
		key := f.keyText(item)
		if groups[key] == nil {
			groups[key] = &group{}
		}
		fields, _ := item.(*value.Map)
		return groups[key], fields
	}
	for _, item := range patch {
		g, fields := groupOf(item)
		g.patch = append(g.patch, fields)
	}
	for _, item := range live {
		g, fields := groupOf(item)
		g.live = append(g.live, fields)
	}
	return groups
}

// isPlain reports whether pairing by the merge key alone does the same.
func (g *group) isPlain() bool {
	if len(g.patch) > 1 || len(g.live) > 1 {
		return false
	}
	return len(g.patch) == 0 || len(g.changes) == len(g.live)
}

// pair finds the live item that each of the patch's means, by the surest signs first.
func (g *group) pair(item *shape) {
	inEveryKey := func(agree func(want, live *value.Map, key string) bool) func(want, live *value.Map) bool {
		return func(want, live *value.Map) bool {
			return !slices.ContainsFunc(item.keys, func(key string) bool { return !agree(want, live, key) })
		}
	}
	spellsKey := inEveryKey(func(want, live *value.Map, key string) bool { return sameScalar(want.Dig(key), live.Dig(key)) })
	impliesKey := inEveryKey(func(want, live *value.Map, key string) bool {
		return item.field(key).storesAs(want.Dig(key), live, key)
	})
	fitsKey := inEveryKey(func(want, live *value.Map, key string) bool {
		return want.Dig(key) == nil || sameScalar(want.Dig(key), live.Dig(key))
	})
	sameName := func(want, live *value.Map) bool {
		return want.Bool("name") && want.String("name") == live.String("name")
	}
	both := func(want, live *value.Map) bool { return spellsKey(want, live) && sameName(want, live) }
	// With one item on each side, the patch edits the rest of its key, as it does in Kubernetes.
	alone := func(want, live *value.Map) bool {
		namedApart := want.Bool("name") && live.Bool("name")
		return !namedApart && len(g.patch)+len(g.live) == 2
	}

	g.changes = map[*value.Map]*value.Map{}
	open := slices.Clone(g.live)
	for _, want := range g.patch {
		if !isDeletion(want) {
			g.added = append(g.added, want)
			continue
		}
		// A deletion takes every item that has as much of the key as it gives.
		open = slices.DeleteFunc(open, func(live *value.Map) bool {
			if fitsKey(want, live) {
				g.changes[live] = want
			}
			return g.changes[live] != nil
		})
	}
	for _, matches := range []func(want, live *value.Map) bool{both, spellsKey, sameName, impliesKey, alone} {
		g.added = slices.DeleteFunc(g.added, func(want *value.Map) bool {
			i := slices.IndexFunc(open, func(live *value.Map) bool { return matches(want, live) })
			if i >= 0 {
				g.changes[open[i]] = want
				open = slices.Delete(open, i, i+1)
			}
			return i >= 0
		})
	}
}
