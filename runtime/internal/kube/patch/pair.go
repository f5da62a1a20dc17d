package patch

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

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
	if f.mergeKey == "" || len(live) == 0 {
		return patch
	}
	p := pairing{field: f, item: f.shape.items()}
	if !p.read(patch.Items(), live) {
		return patch
	}
	if p.item.keys == nil {
		return p.withinItems(patch)
	}
	p.pair()
	if p.serverAgrees() {
		return patch
	}
	merged := value.NewList(p.merged()...)
	if f.shape.storesAs(merged, value.NewList(live...)) {
		return nil
	}
	merged.Append(value.MapOf("$patch", "replace"))
	return merged
}

// A pairing matches the items of one list in a patch with those in the live object.
type pairing struct {
	field
	item        *shape
	patch, live []*value.Map
	// partners has, for each item of patch, the live one that it changes, or nil.
	partners []*value.Map
}

// read is false for a list that the server replaces whole, or refuses.
func (p *pairing) read(patch, live []value.Value) bool {
	for _, item := range patch {
		fields, _ := item.(*value.Map)
		if fields.Dig(p.mergeKey) == nil || fields.Has("$patch") && !isDeletion(fields) {
			return false
		}
		p.patch = append(p.patch, fields)
	}
	for _, item := range live {
		fields, _ := item.(*value.Map)
		p.live = append(p.live, fields)
	}
	return p.item != nil
}

func isDeletion(item *value.Map) bool { return item.String("$patch") == "delete" }

// withinItems goes down into items, such as containers, that the merge key does identify.
func (p *pairing) withinItems(patch *value.List) *value.List {
	items, same := make([]value.Value, len(p.patch)), true
	for i, item := range p.patch {
		var live *value.Map
		if at := slices.IndexFunc(p.live, func(other *value.Map) bool { return p.shareMergeKey(item, other) }); at >= 0 {
			live = p.live[at]
		}
		paired := p.item.paired(item, live)
		items[i], same = paired, same && paired == item
	}
	if same {
		return patch
	}
	return value.NewList(items...)
}

func (p *pairing) shareMergeKey(a, b *value.Map) bool {
	return sameScalar(a.Dig(p.mergeKey), b.Dig(p.mergeKey))
}

// sharing counts the items that have item's merge key.
func (p *pairing) sharing(items []*value.Map, item *value.Map) (count int) {
	for _, other := range items {
		if p.shareMergeKey(item, other) {
			count++
		}
	}
	return count
}

// pair tries the surest signs of being one item first.
func (p *pairing) pair() {
	spellsKey := func(want, live *value.Map) bool {
		return !slices.ContainsFunc(p.item.keys, func(key string) bool { return !sameScalar(want.Dig(key), live.Dig(key)) })
	}
	impliesKey := func(want, live *value.Map) bool {
		return !slices.ContainsFunc(p.item.keys, func(key string) bool { return !p.item.field(key).storesAs(want.Dig(key), live, key) })
	}
	sameName := func(want, live *value.Map) bool {
		return want.Bool("name") && sameScalar(want.Dig("name"), live.Dig("name"))
	}
	both := func(want, live *value.Map) bool { return spellsKey(want, live) && sameName(want, live) }
	// With one item on each side, the patch edits the rest of its key, as it does in Kubernetes.
	alone := func(want, live *value.Map) bool {
		namedApart := want.Bool("name") && live.Bool("name")
		return !namedApart && p.sharing(p.patch, want) == 1 && p.sharing(p.live, want) == 1
	}
	p.partners = make([]*value.Map, len(p.patch))
	for _, matches := range []func(want, live *value.Map) bool{both, spellsKey, sameName, impliesKey, alone} {
		for i, want := range p.patch {
			for _, live := range p.live {
				open := p.partners[i] == nil && !isDeletion(want)
				if open && p.shareMergeKey(want, live) && !slices.Contains(p.partners, live) && matches(want, live) {
					p.partners[i] = live
				}
			}
		}
	}
}

// deletes reports whether want is a deletion that names live, in all the keys that it gives.
func (p *pairing) deletes(want, live *value.Map) bool {
	return isDeletion(want) && !slices.ContainsFunc(p.item.keys, func(key string) bool {
		return want.Dig(key) != nil && !sameScalar(want.Dig(key), live.Dig(key))
	})
}

// serverAgrees reports whether the merge key alone leads to the same pairs.
func (p *pairing) serverAgrees() bool {
	for i, want := range p.patch {
		if p.sharing(p.patch, want) > 1 {
			return false
		}
		for _, live := range p.live {
			if meant := live == p.partners[i] || p.deletes(want, live); meant != p.shareMergeKey(want, live) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(p.live, func(live *value.Map) bool { return p.sharing(p.live, live) > 1 })
}

// merged returns the live items as the patch leaves them, and then the new ones.
func (p *pairing) merged() (items []value.Value) {
	for _, live := range p.live {
		if i := slices.Index(p.partners, live); i >= 0 {
			items = append(items, withoutNulls(value.Merge(live, p.patch[i], true)))
		} else if !slices.ContainsFunc(p.patch, func(want *value.Map) bool { return p.deletes(want, live) }) {
			items = append(items, live)
		}
	}
	for i, want := range p.patch {
		if p.partners[i] == nil && !isDeletion(want) {
			items = append(items, withoutNulls(want))
		}
	}
	return items
}
