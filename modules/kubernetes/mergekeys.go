package kubernetes

import "github.com/playbook-operator/playbook-operator/runtime/value"

// A keyTree says which lists of an object are matched item by item, and on what
// field. A nil *keyTree has no such lists.
type keyTree struct {
	// key identifies the items of the list at this place.
	key string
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
		"ports":         {key: "containerPort"},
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
		"Service":                        under("spec", under("ports", &keyTree{key: "port"})),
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

// index returns a list's items by their keys; of two with one key, the later
// wins. It returns nil when the list is not matched by key, or an item has none.
func (k *keyTree) index(list *value.List) *value.Map {
	if k == nil || k.key == "" {
		return nil
	}
	items := value.NewMap(list.Len())
	for _, item := range list.Items() {
		fields, _ := item.(*value.Map)
		key := fields.Dig(k.key)
		if key == nil || value.CheckKey(key) != nil {
			return nil
		}
		items.Set(key, item)
	}
	return items
}

// mapUnder returns the dict under key, or nil.
func mapUnder(m *value.Map, key value.Value) *value.Map {
	v, _ := m.Lookup(key)
	found, _ := v.(*value.Map)
	return found
}
