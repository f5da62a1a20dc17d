package py

import "github.com/playbook-operator/playbook-operator/runtime/value"

// Merge returns base with the entries of over laid on it. With recursive, maps
// that both have under one key are merged too. Neither input is changed.
func Merge(base, over *value.Map, recursive bool) *value.Map {
	merged := base.Clone()
	for key, v := range over.All() {
		if upper, ok := v.(*value.Map); ok && recursive {
			existing, _ := base.Lookup(key)
			if lower, ok := existing.(*value.Map); ok && lower != upper {
				v = Merge(lower, upper, true)
			}
		}
		merged.Set(key, v)
	}
	return merged
}
