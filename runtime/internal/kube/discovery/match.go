package discovery

import (
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// spellings are the ways to name a kind, strongest first.
var spellings = []func(kind *plugin.Kind, name string) bool{
	func(kind *plugin.Kind, name string) bool { return kind.Kind == name },
	func(kind *plugin.Kind, name string) bool { return kind.Plural == name },
	func(kind *plugin.Kind, name string) bool { return kind.Singular == name },
	func(kind *plugin.Kind, name string) bool { return slices.Contains(kind.ShortNames, name) },
}

// Match picks among kinds by kubernetes.core's rules: case counts, and a bare
// version that the core group cannot satisfy matches that version of any one
// other group. No version at all means the preferred one of the first group that
// has the kind. The error wraps plugin.ErrUnknownKind.
func Match(kinds []*plugin.Kind, apiVersion, name string) (*plugin.Kind, error) {
	if apiVersion == "" {
		if i := slices.IndexFunc(kinds, func(kind *plugin.Kind) bool { return kind.Preferred && kind.Kind == name }); i >= 0 {
			apiVersion = kinds[i].APIVersion()
		}
	}
	found := named(kinds, name, func(kind *plugin.Kind) bool { return kind.APIVersion() == apiVersion })
	if len(found) == 0 {
		found = named(kinds, name, func(kind *plugin.Kind) bool { return kind.Version == apiVersion })
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%w: %s in %s; check the spelling, or install its CustomResourceDefinition", plugin.ErrUnknownKind, name, apiVersion)
	}
	var versions []string
	for _, kind := range found {
		versions = append(versions, kind.APIVersion())
	}
	if versions = slices.Compact(versions); len(versions) > 1 {
		return nil, fmt.Errorf("%w: %s in %s could be that of %s; give the group too", plugin.ErrUnknownKind, name, apiVersion, strings.Join(versions, " or "))
	}
	// OpenShift serves Template as both templates and processedtemplates.
	return slices.MaxFunc(found, func(a, b *plugin.Kind) int { return len(a.Verbs) - len(b.Verbs) }), nil
}

func named(kinds []*plugin.Kind, name string, eligible func(*plugin.Kind) bool) (found []*plugin.Kind) {
	for _, spelled := range spellings {
		for _, kind := range kinds {
			if name != "" && spelled(kind, name) && eligible(kind) {
				found = append(found, kind)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

// Stored reports whether a kind's objects persist and can be followed, unlike
// a TokenReview or a metric.
func Stored(kind *plugin.Kind) bool {
	return slices.Contains(kind.Verbs, "get") && slices.Contains(kind.Verbs, "list") && slices.Contains(kind.Verbs, "watch")
}
