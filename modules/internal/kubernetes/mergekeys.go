package kubernetes

import (
	"cmp"
	"fmt"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A keyTree says which lists of an object are matched item by item, and on what
// field. A nil *keyTree has no such lists.
type keyTree struct {
	// key identifies the items of the list at this place.
	key string
	// ports says that key is a port's number, which items may share.
	ports bool
	// fields describe the fields of the dict, or of each item, at this place.
	fields map[string]*keyTree
}

// keyTrees holds, by kind, the lists that kubernetes.core matches by key. They
// are fewer than Kubernetes' own; with any other set, the first apply after
// taking over from Ansible would change objects.
var keyTrees = func() map[string]*keyTree {
	byName := &keyTree{key: "name"}
	containers := &keyTree{key: "name", fields: map[string]*keyTree{
		"env":           byName,
		"ports":         {key: "containerPort", ports: true},
		"volumeMounts":  {key: "mountPath"},
		"volumeDevices": {key: "devicePath"},
	}}
	pod := under("spec", &keyTree{fields: map[string]*keyTree{
		"containers":          containers,
		"initContainers":      containers,
		"ephemeralContainers": containers,
		"volumes":             byName,
		"imagePullSecrets":    byName,
	}})
	workload := under("spec", under("template", pod))
	return map[string]*keyTree{
		"Pod":                            pod,
		"Deployment":                     workload,
		"DaemonSet":                      workload,
		"StatefulSet":                    workload,
		"Job":                            workload,
		"Service":                        under("spec", under("ports", &keyTree{key: "port", ports: true})),
		"ServiceAccount":                 under("secrets", byName),
		"MutatingWebhookConfiguration":   under("webhooks", byName),
		"ValidatingWebhookConfiguration": under("webhooks", byName),
	}
}()

func under(field string, tree *keyTree) *keyTree {
	return &keyTree{fields: map[string]*keyTree{field: tree}}
}

func (k *keyTree) field(name value.Value) *keyTree {
	if k == nil {
		return nil
	}
	return k.fields[value.Str(name)]
}

// index returns a list's items by their keys. Items that repeat a key, as a
// container's ports and env may, are told apart by their order. It returns nil
// when the list is not matched by key, or an item has none.
func (k *keyTree) index(list *value.List) *value.Map {
	if k == nil || k.key == "" {
		return nil
	}
	items, repeats := value.NewMap(list.Len()), map[string]int{}
	for _, item := range list.Items() {
		fields, _ := item.(*value.Map)
		key := fields.Dig(k.key)
		if key == nil || py.CheckKey(key) != nil {
			return nil
		}
		if k.ports {
			key = value.Str(key) + "/" + cmp.Or(fields.String("protocol"), "TCP")
		}
		if mapUnder(items, key) != nil {
			text := value.Str(key)
			repeats[text]++
			key = fmt.Sprint(text, "\x00", repeats[text])
		}
		items.Set(key, item)
	}
	return items
}

// folded returns indexed items with the last of each name in the place of the
// first, which is what a repeated variable or volume means.
func (k *keyTree) folded(items *value.Map) *value.Map {
	folded := value.NewMap(items.Len())
	for key, item := range items.All() {
		folded.Set(mapUnder(items, key).Dig(k.key), item)
	}
	return folded
}

// isEdited reports whether a live port, which nothing wants under its key, is a
// wanted one whose protocol someone has changed. The two could not share a name.
func (k *keyTree) isEdited(port, liveItems, wantedItems *value.Map) bool {
	if !k.ports {
		return false
	}
	for key := range wantedItems.All() {
		want := mapUnder(wantedItems, key)
		alike := value.Equal(want.Dig(k.key), port.Dig(k.key)) && want.String("name") == port.String("name")
		if alike && mapUnder(liveItems, key) == nil {
			return true
		}
	}
	return false
}

// identify adds to part of an item the fields that say which item it is.
func (k *keyTree) identify(part, item *value.Map) *value.Map {
	if protocol := item.String("protocol"); k.ports && cmp.Or(protocol, "TCP") != "TCP" {
		part = part.With(protocol, "protocol")
	}
	return part.With(item.Dig(k.key), k.key)
}

// mapUnder returns the dict under key, or nil.
func mapUnder(m *value.Map, key value.Value) *value.Map {
	v, _ := m.Lookup(key)
	found, _ := v.(*value.Map)
	return found
}
