package olm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/olm"
)

const crd = "config/default/crd.yaml"

func version(number string) olm.Options {
	return olm.Options{Image: "example.com/shop:v" + number, Version: number}
}

// released returns a project whose last bundle is 1.2.0, and whose base names no predecessor.
func released(t *testing.T) string {
	t.Helper()
	dir := sdkProject(t)
	edit(t, dir, base, "  replaces: shop.v1.1.0\n", "")
	write(t, dir, release)
	return dir
}

func expectIn(t *testing.T, what, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", what, want, got)
		}
	}
}

func expectRefusal(t *testing.T, dir string, options olm.Options, want string) {
	t.Helper()
	if _, err := olm.Build(t.Context(), dir, options); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestTheUpgradePath(t *testing.T) {
	dir := released(t)
	for _, step := range []struct{ version, replaces, skipRange, want string }{
		{"1.2.0", "", "", " "},
		{"1.10.0", "", ">=1.0.0 <1.10.0", "shop.v1.2.0 >=1.0.0 <1.10.0"},
		{"1.10.0", "", "", "shop.v1.2.0 >=1.0.0 <1.10.0"},
		{"2.0.0-rc.1", "", "", "shop.v1.10.0 "},
		{"2.0.0", "v1.10.0", "", "shop.v1.10.0 "},
		{"2.0.0", "shop.v1.2.0", "", "shop.v1.2.0 "},
		{"2.0.0", "none", "", " "},
	} {
		options := version(step.version)
		options.Replaces, options.SkipRange = step.replaces, step.skipRange
		_, csv := write(t, dir, options)
		expect(t, "the path to "+step.version, csv.Spec.Replaces+" "+csv.Annotations["olm.skipRange"], step.want)
	}
	for want, options := range map[string]olm.Options{
		"1.11.0 is lower than the last bundle's, 2.0.0": {Version: "1.11.0"},
		"2.0.0-rc.2 is lower":                           {Version: "2.0.0-rc.2", Replaces: "1.2.0"},
		"cannot replace shop.v2.1.0":                    {Version: "2.1.0", Replaces: "2.1.0"},
		"leave out any +build":                          {Version: "2.1.0+5"},
		"in lower case":                                 {Version: "2.1.0-RC1"},
		`--replaces "latest"`:                           {Version: "2.1.0", Replaces: "latest"},
		`skip range "old"`:                              {Version: "2.1.0", SkipRange: "old"},
		"includes this bundle's own version":            {Version: "2.1.0", SkipRange: ">=1.0.0"},
	} {
		options.Image = release.Image
		expectRefusal(t, dir, options, want)
	}

	edit(t, dir, base, "  version: 0.0.0", "  replaces: shop.v1.2.0")
	for range 2 {
		bundle, _ := write(t, dir, version("2.1.0"))
		expectIn(t, "the warnings", strings.Join(bundle.Warnings, "\n"), "still replaces shop.v1.2.0")
		expect(t, "the predecessor, under a stale base", bundle.Replaces, "shop.v2.0.0")
	}
	edit(t, dir, base, "  replaces:", "  skips: [shop.v2.0.0]\n  replaces:")
	bundle, _ := write(t, dir, version("2.1.0"))
	expect(t, "the predecessor, under a base that skips", bundle.Replaces, "shop.v1.2.0")

	edit(t, dir, "bundle/manifests/shop.clusterserviceversion.yaml", "kind: Cluster", "<<<<<<< HEAD\nkind: Cluster")
	expectRefusal(t, dir, version("2.2.0"), "shop.clusterserviceversion.yaml")
}

func TestChangesToACRD(t *testing.T) {
	const size, keeps, embeds = "size: {type: integer}", "x-kubernetes-preserve-unknown-fields: true", "x-kubernetes-embedded-resource: true"
	for _, test := range []struct{ old, now, want string }{
		{size, "", "Store v1: spec.size is removed"},
		{size, "size: {type: string}", "spec.size changes from integer to string"},
		{size, "size: {type: number}", ""},
		{size, "size: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}", ""},
		{size, "size: {x-kubernetes-preserve-unknown-fields: true}", ""},
		{size, "size: {type: integer, description: New., default: 1, format: int64}\n              more: {type: object, required: [a], properties: {a: {type: string}}}", ""},
		{size, "size: {type: integer, minimum: 0}", "by its minimum"},
		{size, "size: {type: integer, enum: [1]}", "by its enum"},
		{size, "size: {type: integer, x-kubernetes-validations: [{rule: self > 1}]}", `has the new rule "self > 1"`},
		{size, "size: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}", ""},
		{"size: {x-kubernetes-int-or-string: true}", "size: {type: string}", "changes from integer or string to string"},
		{"size: {type: integer, maximum: 5}", "size: {type: integer, maximum: 4}", "by its maximum"},
		{"size: {type: integer, maximum: 5}", "size: {type: integer, maximum: 6}", ""},
		{"size: {type: integer, nullable: true}", size, "by its nullable"},
		{"size: {type: string}", "size: {type: string, format: password, minLength: 0}", ""},
		{"size: {type: string}", "size: {type: string, format: date-time}", "by its format"},
		{"size: {type: string}", "size: {type: string, pattern: ^a}", "by its pattern"},
		{"size: {type: string, enum: [a, b]}", "size: {type: string, enum: [a, c]}", `no longer allows "b"`},
		{"size: {type: string, enum: [a]}", "size: {type: string, enum: [b, a]}", ""},
		{"size: {type: array, items: {type: string}}", "size: {type: array, items: {type: integer}}", "spec.size[] changes from string to integer"},
		{"size: {type: array, items: {type: string}}", "size: {type: array, items: {type: string}, x-kubernetes-list-type: set}", "by its x-kubernetes-list-type"},
		{"size: {type: object, x-kubernetes-preserve-unknown-fields: true}", "size: {type: object}", "no longer keeps the fields"},
		{"size: {type: object, additionalProperties: {type: string}}", "size: {type: object, additionalProperties: {type: boolean}}", "spec.size.* changes"},
		{"size: {type: object, properties: {a: {type: string}}}", "size: {type: object, additionalProperties: {type: string}}", ""},
		{"size: {type: object, properties: {a: {type: string}}}", "size: {type: object, required: [a], properties: {a: {type: string}}}", "spec.size.a is now required"},
		{"size: {type: object, properties: {a: {type: string}}}", "size: {type: object, required: [a], properties: {a: {type: string, default: x}}}", ""},
		{"size: {type: object, required: [a], properties: {a: {type: string, default: x}}}", "size: {type: object, required: [a], properties: {a: {type: string}}}", "no longer has a default"},
		{"size: {type: string, " + keeps + "}", "size: {type: string}", ""},
		{"size: {type: array, " + keeps + ", items: {type: object}}", "size: {type: array, items: {type: object, " + keeps + "}}", ""},
		{"size: {type: array, " + keeps + ", items: {type: object}}", "size: {type: array, items: {type: object}}", "spec.size[] no longer keeps"},
		{"size: {type: array, items: {type: object, properties: {a: {type: string}}}}", "size: {" + keeps + "}", ""},
		{"size: {type: object, " + keeps + "}", "size: {type: object, additionalProperties: true}", "spec.size.* no longer keeps"},
		{"size: {type: object, additionalProperties: true}", "size: {type: object, additionalProperties: true, description: New.}", ""},
		{"size: {type: object, " + keeps + "}", "size: {type: object, " + keeps + ", " + embeds + "}", "spec.size.kind is now required"},
		{"size: {type: object, " + keeps + ", " + embeds + "}", "size: {type: object, " + keeps + "}", ""},
		{"size: {type: object, " + embeds + ", properties: {a: {type: string}}}", "size: {type: object, properties: {a: {type: string}}}", "spec.size.metadata is removed"},
	} {
		t.Run(test.now, func(t *testing.T) {
			dir := sdkProject(t)
			edit(t, dir, crd, " "+size, " "+test.old)
			write(t, dir, release)
			edit(t, dir, crd, " "+test.old, " "+test.now)
			if test.want == "" {
				write(t, dir, version("1.3.0"))
			} else {
				expectRefusal(t, dir, version("1.3.0"), test.want)
			}
		})
	}
}

func TestChangesToACRDsVersions(t *testing.T) {
	const v2 = "  - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {status: {type: object}}}}}\n"
	for want, edits := range map[string][]string{
		"Store: version v1alpha1 is dropped":                                {"  - name: v1alpha1\n    served: false\n    storage: false\n", ""},
		"Store: scope changes from Namespaced to Cluster":                   {"Namespaced", "Cluster"},
		"metadata.name may refuse values that it allowed, by its maxLength": {"\n          spec:\n", "\n          metadata: {type: object, properties: {name: {type: string, maxLength: 9}}}\n          spec:\n"},
		"Store is removed": {"name: stores.", "name: shops.", "plural: stores", "plural: shops"},
		"Store v1, stored as v2 without conversion: spec is removed": {"storage: true", "storage: false", "  versions:\n", "  versions:\n" + v2},
	} {
		dir := released(t)
		for i := 0; i < len(edits); i += 2 {
			edit(t, dir, crd, edits[i], edits[i+1])
		}
		expectRefusal(t, dir, release, want)
		meant := version("2.0.0")
		meant.AllowBreakingChanges = true
		bundle, _ := write(t, dir, meant)
		expectIn(t, "the warnings", strings.Join(bundle.Warnings, "\n"), want)
		write(t, dir, version("2.0.1"))
	}
}

func TestConversionStaysWhileVersionsDiffer(t *testing.T) {
	dir := released(t)
	edit(t, dir, crd, "storage: true", "storage: false")
	edit(t, dir, crd, "  versions:\n", "  versions:\n  - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {status: {type: object}}}}}\n")
	meant := version("2.0.0")
	meant.AllowBreakingChanges = true
	write(t, dir, meant)
	write(t, dir, version("2.0.1"))
	edit(t, dir, "bundle/manifests/shop.example.com_stores.yaml", "\nspec:\n", "\nspec:\n  conversion: {strategy: Webhook}\n")
	expectRefusal(t, dir, version("2.1.0"), "Store v1, stored as v2 without conversion: spec is removed")
}

func TestReplacingABundleThatAnotherToolNamed(t *testing.T) {
	dir := released(t)
	edit(t, dir, "bundle/manifests/shop.clusterserviceversion.yaml", "name: shop.v1.2.0", "name: shopoperator.1.2.0")
	options := version("1.3.0")
	options.Replaces = "1.2.0"
	_, csv := write(t, dir, options)
	expect(t, "replaces", csv.Spec.Replaces, "shopoperator.1.2.0")
}

func TestWhatTheCommunityCatalogAsksFor(t *testing.T) {
	t.Setenv("SOURCE_DATE_EPOCH", "1767225600")
	dir := released(t)
	t.Setenv("SOURCE_DATE_EPOCH", "1769904000")
	const annotations = "bundle/metadata/annotations.yaml"
	bundle, csv := write(t, dir, release)
	expect(t, "the day of a version that is bundled again", csv.Annotations["createdAt"], "2026-01-01")
	expectIn(t, annotations, string(bundle.Files[annotations]), "com.redhat.openshift.versions: v4.17\n")

	edit(t, dir, base, "1.30.0", "1.31.2")
	bundle, csv = write(t, dir, version("1.3.0"))
	expect(t, "the day of a new version", csv.Annotations["createdAt"], "2026-02-01")
	expectIn(t, annotations, string(bundle.Files[annotations]), "com.redhat.openshift.versions: v4.19\n")

	edit(t, dir, annotations, "v4.19", "v4.16-v4.20")
	edit(t, dir, base, "  maintainers: [{name: Shopkeepers, email: shop@example.com}]\n", "")
	edit(t, dir, base, "    support: Shopkeepers\n", "")
	bundle, csv = write(t, dir, version("1.3.0"))
	expectIn(t, annotations, string(bundle.Files[annotations]), "v4.16-v4.20")
	expect(t, "maintainers", len(csv.Spec.Maintainers), 0)
	expect(t, "warnings", bundle.Warnings, []string{
		"com.redhat.openshift.versions is v4.16-v4.20 in " + annotations + ", but minKubeVersion 1.31.2 needs v4.19",
		"the community catalog refuses a bundle without these, so add them to " + base + ": spec.maintainers",
		"the community catalog warns of a bundle without these, so add them to " + base + ": the annotation support",
	})
}

func TestARoleThatFollowsTheInstallMode(t *testing.T) {
	dir := sdkProject(t)
	const rbac = "config/default/rbac.yaml"
	edit(t, dir, rbac, "kind: ClusterRoleBinding\nmetadata: {name: manager", "kind: ClusterRoleBinding\nmetadata: {name: manager, annotations: {playbook-operator/follows-install-mode: 'true'}")
	edit(t, dir, rbac, "verbs: [watch]}", `verbs: [watch]}, {apiGroups: [""], resources: [nodes, pods/exec], verbs: [get]}, {apiGroups: [other.example.com], resources: [pods], verbs: [get]}`)
	resources := func(permissions []v1alpha1.StrategyDeploymentPermissions) (names []string) {
		for _, rule := range permissions[0].Rules {
			names = append(names, describeRule(rule))
		}
		return names
	}
	_, csv := write(t, dir, release)
	install := csv.Spec.InstallStrategy.StrategySpec
	expect(t, "in the target namespaces", resources(install.Permissions), []string{"/pods", "shop.example.com/stores", "/pods/exec"}, cmpopts.SortSlices(strings.Compare))
	expect(t, "everywhere", resources(install.ClusterPermissions), []string{"/nodes", "other.example.com/pods"})

	edit(t, dir, crd, "Namespaced", "Cluster")
	if err := os.RemoveAll(filepath.Join(dir, "bundle")); err != nil {
		t.Fatal(err)
	}
	_, csv = write(t, dir, release)
	expect(t, "with a cluster-scoped kind", resources(csv.Spec.InstallStrategy.StrategySpec.Permissions), []string{"/pods"})
}

func describeRule(rule rbacv1.PolicyRule) string {
	return rule.APIGroups[0] + "/" + strings.Join(rule.Resources, ",")
}
