package check

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
)

// versions reports a kind that is watched at two versions. The API server shows every resource at both.
func (c *checker) versions() {
	for i, watch := range c.Watches {
		c.served(watch)
		first := slices.IndexFunc(c.Watches[:i], func(other *watches.Watch) bool {
			return other.GroupKind() == watch.GroupKind() && other.Version != watch.Version
		})
		if first >= 0 {
			other := c.Watches[first]
			c.add(analysis.WatchAt(watch), analysis.Error, "watches",
				fmt.Sprintf("%s is also watched as %s at %s, so both watches would run every resource", watch, other.Version, other.Position),
				"keep one watch, and give it a 'convert' if the versions differ")
		}
	}
}

// served reports a watch on a version that the project's own CRD does not serve.
func (c *checker) served(watch *watches.Watch) {
	crd := c.Model.Definition(watch.GroupKind())
	if crd.Object == nil {
		c.misspeltKind(watch)
		return
	}
	var served []string
	for _, version := range model.Versions(crd.Object) {
		if version.Bool("served") {
			served = append(served, version.String("name"))
		}
	}
	if watch.Group == "" || len(served) == 0 || slices.Contains(served, watch.Version) {
		return
	}
	file, _ := crd.Position()
	severity := analysis.Warning // a copy that lies elsewhere may not be the one that is installed
	if strings.HasPrefix(file, "config/crd/") {
		severity = analysis.Error
	}
	c.add(analysis.WatchAt(watch), severity, "unserved-version",
		fmt.Sprintf("%s does not serve %s, so no %s would be reconciled", file, watch.Version, watch.Kind), "watch "+strings.Join(served, " or "))
}

// misspeltKind warns of a watch that has no CRD, if a CRD of nearly its name has no watch.
// It is no error, since something else may install the kind.
func (c *checker) misspeltKind(watch *watches.Watch) {
	isNear := func(given, meant string) bool { return spell.Nearest(given, []string{meant}) != "" }
	for _, crd := range c.Model.Definitions(nil) {
		defined := schema.GroupKind{Group: crd.Object.String("spec", "group"), Kind: crd.Object.String("spec", "names", "kind")}
		near := watch.Group == defined.Group && isNear(watch.Kind, defined.Kind) || watch.Kind == defined.Kind && isNear(watch.Group, defined.Group)
		if near && !slices.ContainsFunc(c.Watches, func(other *watches.Watch) bool { return other.GroupKind() == defined }) {
			c.add(analysis.WatchAt(watch), analysis.Warning, "undefined-kind",
				fmt.Sprintf("no CRD of the project defines %s, and no watch is for %s", watch.GroupKind(), defined), "correct the watch's group or kind")
		}
	}
}
