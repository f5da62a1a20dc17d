package olm

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

// This file follows the static checks of OpenShift's community catalog, in
// redhat-openshift-ecosystem/operator-pipelines.

const openShiftVersionsKey = "com.redhat.openshift.versions"

// addCreatedAt dates a version by the day on which it was first bundled.
func (b *builder) addCreatedAt(csv *v1alpha1.ClusterServiceVersion) error {
	const key = "createdAt"
	if csv.Annotations[key] != "" {
		return nil
	}
	if b.isRebuild() && b.last.csv.Annotations[key] != "" {
		csv.Annotations[key] = b.last.csv.Annotations[key]
		return nil
	}
	now := time.Now()
	if text := os.Getenv("SOURCE_DATE_EPOCH"); text != "" {
		seconds, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return fmt.Errorf("SOURCE_DATE_EPOCH is %q: set it to a number of seconds since 1970, or unset it", text)
		}
		now = time.Unix(seconds, 0)
	}
	csv.Annotations[key] = now.UTC().Format(time.DateOnly)
	return nil
}

// firstOpenShift returns the first OpenShift whose Kubernetes is at least a
// ClusterServiceVersion's minimum, or nil if it has none.
func firstOpenShift(csv *v1alpha1.ClusterServiceVersion) *semver.Version {
	kubernetes, err := semver.ParseTolerant(csv.Spec.MinKubeVersion)
	if err != nil {
		return nil
	}
	if kubernetes.Patch > 0 { // the catalog takes each OpenShift to have a first patch
		kubernetes.Minor++
	}
	// 4.6, the first with bundles, has Kubernetes 1.19, and the two have kept step since.
	return &semver.Version{Major: 4, Minor: max(kubernetes.Minor, 19) - 13}
}

// openShiftVersions returns the range that the author gave the last bundle, or else the one that minKubeVersion implies.
func (b *builder) openShiftVersions(csv *v1alpha1.ClusterServiceVersion) string {
	implied := func(csv *v1alpha1.ClusterServiceVersion) string {
		if first := firstOpenShift(csv); first != nil {
			return fmt.Sprintf("v%d.%d", first.Major, first.Minor)
		}
		return ""
	}
	written := b.last.annotations[openShiftVersionsKey]
	if written == "" || b.last.csv != nil && written == implied(b.last.csv) {
		return implied(csv)
	}
	start, _, _ := strings.Cut(strings.TrimPrefix(written, "="), "-")
	if from, err := semver.ParseTolerant(start); err == nil && firstOpenShift(csv) != nil && from.LT(*firstOpenShift(csv)) {
		b.warn("%s is %s in %s, but minKubeVersion %s needs %s", openShiftVersionsKey, written, annotationsPath, csv.Spec.MinKubeVersion, implied(csv))
	}
	return written
}

// checkForCatalog names what the community catalog wants, and only the author can supply.
func (b *builder) checkForCatalog(c *config) {
	spec, annotations := c.csv.Spec, c.csv.Annotations
	var refused, wanted []string
	for _, fact := range []struct {
		name            string
		given, required bool
	}{
		{"spec.maintainers", len(spec.Maintainers) > 0, true},
		{"spec.links", len(spec.Links) > 0, true},
		{"a spec.description of 20 characters", len(spec.Description) >= 20, true},
		{"a spec.displayName of 3 characters", len(spec.DisplayName) >= 3, true},
		{"a spec.provider.name of 3 characters", len(spec.Provider.Name) >= 3, true},
		{"spec.keywords", len(spec.Keywords) > 0, false},
		{"the annotation categories", annotations["categories"] != "", false},
		{"the annotation description", len(annotations["description"]) >= 10, false},
		{"the annotation repository", strings.HasPrefix(annotations["repository"], "http"), false},
		{"the annotation support", len(annotations["support"]) >= 3, false},
	} {
		switch {
		case fact.given:
		case fact.required:
			refused = append(refused, fact.name)
		default:
			wanted = append(wanted, fact.name)
		}
	}
	if len(refused) > 0 {
		b.warn("the community catalog refuses a bundle without these, so add them to %s: %s", scaffold.BasePath(b.Package), strings.Join(refused, ", "))
	}
	if len(wanted) > 0 {
		b.warn("the community catalog warns of a bundle without these, so add them to %s: %s", scaffold.BasePath(b.Package), strings.Join(wanted, ", "))
	}
	if slices.ContainsFunc(c.manifests, func(object *unstructured.Unstructured) bool { return object.GetKind() == "NetworkPolicy" }) {
		b.warn("the community catalog refuses a bundle with a NetworkPolicy, which older OLMs cannot install")
	}
}
