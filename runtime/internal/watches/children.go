package watches

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// WatchesChild reports whether a change to a child of a kind runs its owner.
// namespaced is the scope of the owner's kind.
func (w *Watch) WatchesChild(namespaced bool, child *plugin.Kind) bool {
	inScope := child.Namespaced || !namespaced || w.WatchClusterScopedResources
	blacklisted := slices.Contains(w.Blacklist, schema.GroupVersionKind{Group: child.Group, Version: child.Version, Kind: child.Kind})
	return w.WatchDependentResources && inScope && !blacklisted
}
