package olm_test

import (
	"encoding/base64"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/olm"
)

const (
	base    = "config/manifests/bases/shop.clusterserviceversion.yaml"
	manager = "config/default/manager.yaml"
)

var release = olm.Options{Image: "example.com/shop:v1.2.0", Version: "v1.2.0"}

// onlyTheAuthorKnows ends the warnings of a base that names nobody.
var onlyTheAuthorKnows = []string{".yaml: spec.maintainers, spec.links", ".yaml: the annotation repository, the annotation support"}

// otherWarnings checks that a bundle has those, and returns the rest.
func otherWarnings(t *testing.T, bundle *olm.Bundle) (others []string) {
	t.Helper()
	for _, warning := range bundle.Warnings {
		if !strings.HasSuffix(warning, onlyTheAuthorKnows[0]) && !strings.HasSuffix(warning, onlyTheAuthorKnows[1]) {
			others = append(others, warning)
		}
	}
	expect(t, "warnings of what only the author knows", len(bundle.Warnings)-len(others), len(onlyTheAuthorKnows))
	return others
}

func sdkProject(t *testing.T) string {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/sdk.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// edit replaces the first from in a file, which is made if it is missing.
func edit(t *testing.T, dir, path, from, to string) {
	t.Helper()
	path = filepath.Join(dir, path)
	content, _ := os.ReadFile(path)
	if !strings.Contains(string(content), from) {
		t.Fatalf("%s does not hold %q", path, from)
	}
	if err := os.WriteFile(path, []byte(strings.Replace(string(content), from, to, 1)), 0o644); err != nil {
		t.Fatal(err)
	}
}

// write builds a bundle, and reads it back with operator-framework's loader.
func write(t *testing.T, dir string, options olm.Options) (*olm.Bundle, *v1alpha1.ClusterServiceVersion) {
	t.Helper()
	bundle, err := olm.Build(t.Context(), dir, options)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := bundle.Write(); err != nil {
		t.Fatal(err)
	}
	loaded, err := manifests.GetBundleFromDir(filepath.Join(dir, "bundle"))
	if err != nil {
		t.Fatal(err)
	}
	return bundle, loaded.CSV
}

func expect[T any](t *testing.T, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestCommittedBundleIsFresh(t *testing.T) {
	const root = "../../../.."
	committed, err := manifests.GetBundleFromDir(root + "/bundle")
	if err != nil {
		t.Fatal(err)
	}
	bundle, err := olm.Build(t.Context(), root, olm.Options{Image: committed.CSV.Annotations["containerImage"], Version: committed.CSV.Spec.Version.String()})
	if err != nil {
		t.Fatal(err)
	}
	if others := otherWarnings(t, bundle); len(others) != 1 || !strings.Contains(others[0], "Demo: OLM lets every project's editor create one, and its spec.namespace can") {
		t.Errorf("got warnings %q", others)
	}
	paths, _ := filepath.Glob(root + "/bundle/*/*")
	expect(t, "number of files; run make bundle", len(paths)+1, len(bundle.Files))
	for path, want := range bundle.Files {
		got, _ := os.ReadFile(filepath.Join(root, path))
		expect(t, path+" is stale; run make bundle", string(got), string(want))
	}
}

func TestSDKProject(t *testing.T) {
	bundle, csv := write(t, sdkProject(t), release)
	expect(t, "warnings", bundle.Warnings, nil)
	expect(t, "files", slices.Sorted(maps.Keys(bundle.Files)), []string{
		"bundle.Dockerfile",
		"bundle/manifests/shop-metrics_v1_service.yaml",
		"bundle/manifests/shop-shared_rbac.authorization.k8s.io_v1_clusterrole.yaml",
		"bundle/manifests/shop-shared_rbac.authorization.k8s.io_v1_rolebinding.yaml",
		"bundle/manifests/shop.clusterserviceversion.yaml",
		"bundle/manifests/shop.example.com_stores.yaml",
		"bundle/metadata/annotations.yaml",
		"bundle/tests/scorecard/config.yaml",
	})
	expect(t, "name", csv.Name, "shop.v1.2.0")
	expect(t, "the author's edits",
		[]string{csv.Spec.DisplayName, csv.Spec.Replaces, csv.Annotations["capabilities"], csv.Annotations["features.operators.openshift.io/proxy-aware"]},
		[]string{"The Shop", "shop.v1.1.0", "Seamless Upgrades", "true"})
	expect(t, "an unclaimed feature", csv.Annotations["features.operators.openshift.io/fips-compliant"], "false")
	expect(t, "examples", strings.Join(strings.Fields(csv.Annotations["alm-examples"]), ""),
		`[{"apiVersion":"shop.example.com/v1","kind":"Store","metadata":{"name":"sample"},"spec":{"size":3}}]`)

	install := csv.Spec.InstallStrategy.StrategySpec
	expect(t, "account", install.ClusterPermissions[0].ServiceAccountName, "shop-operator")
	expect(t, "cluster permissions", install.ClusterPermissions[0].Rules[0].Resources, []string{"stores"})
	expect(t, "permissions", install.Permissions[0].Rules[0].Resources, []string{"pods"})
	pod := install.DeploymentSpecs[0].Spec.Template.Spec
	expect(t, "images", []string{pod.InitContainers[0].Image, pod.Containers[0].Image, pod.Containers[1].Image},
		[]string{release.Image, "example.com/proxy:v1", release.Image})
	expect(t, "patched arguments", pod.Containers[1].Args, []string{"--metrics-secure", "--leader-elect"})
	watch := pod.Containers[1].Env[1]
	expect(t, "namespaces", watch.Name+"="+watch.ValueFrom.FieldRef.FieldPath, "WATCH_NAMESPACE=metadata.annotations['olm.targetNamespaces']")
	expect(t, "related images", csv.Spec.RelatedImages, []v1alpha1.RelatedImage{
		{Name: "proxy", Image: "example.com/proxy:v1"}, {Name: "manager", Image: release.Image}, {Name: "web-server", Image: "example.com/web:v2"},
	})
}

func TestAnOperatorsContainerByAnotherName(t *testing.T) {
	dir := sdkProject(t)
	edit(t, dir, manager, "name: manager", "name: shop")
	edit(t, dir, manager, "env: [", "env: [{name: ANSIBLE_GATHERING, value: explicit}, ")
	_, csv := write(t, dir, release)
	containers := csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Template.Spec.Containers
	expect(t, "images", []string{containers[0].Image, containers[1].Image}, []string{"example.com/proxy:v1", release.Image})
}

func TestDescriptors(t *testing.T) {
	_, csv := write(t, sdkProject(t), release)
	expect(t, "served versions", len(csv.Spec.CustomResourceDefinitions.Owned), 1)
	store := csv.Spec.CustomResourceDefinitions.Owned[0]
	var got []string
	short := strings.NewReplacer("urn:alm:descriptor:", "", "com.tectonic.ui:", "ui:")
	for _, d := range store.SpecDescriptors {
		got = append(got, d.Path+"|"+d.DisplayName+"|"+short.Replace(strings.Join(d.XDescriptors, " ")))
	}
	for _, d := range store.StatusDescriptors {
		got = append(got, "status."+d.Path+"|"+d.DisplayName+"|"+short.Replace(strings.Join(d.XDescriptors, " ")))
	}
	expect(t, "display name", store.DisplayName, "Corner shop")
	expect(t, "descriptors", got, []string{
		"tier|Plan|ui:select:free ui:select:a&b",
		"size|Size|ui:advanced",
		"workerReplicas|Worker replicas|ui:podCount",
		"aisles|Aisles|",
		"aisles[0].goods|Goods|",
		"aisles[0].number|Number|ui:number",
		"api_token|API token|ui:password",
		"client_secret|Client secret|ui:password",
		"database|Database|",
		"database.admin_password|Admin password|ui:password",
		"database.resources|Resources|ui:resourceRequirements",
		"database.token|Token|ui:password",
		"name|Spec name|ui:text",
		"open|Open|ui:booleanSwitch",
		"tlsCASecret|TLS CA secret|io.kubernetes:Secret",
		"volumeSize|Volume size|ui:number",
		"status.URL|URL|org.w3:link",
		"status.conditions|Conditions|io.kubernetes.conditions",
		"status.deploymentName|Deployment name|io.kubernetes:Deployment",
		"status.nodes|Nodes|",
		"status.nodes[0]|Nodes|text",
		"status.phase|Phase|io.kubernetes.phase",
		"status.web|Web|",
		"status.web.status|Web status|text",
	})
}

func TestResourcesAreWhatTheOperatorMayCreate(t *testing.T) {
	dir := sdkProject(t)
	resources := func() []v1alpha1.APIResourceReference {
		_, csv := write(t, dir, release)
		return csv.Spec.CustomResourceDefinitions.Owned[0].Resources
	}
	edit(t, dir, "config/default/rbac.yaml", "verbs: [watch]}", `verbs: [watch]},
  {apiGroups: [""], resources: [secrets, events, deployments], verbs: [create]}, {apiGroups: [batch], resources: [cronjobs], verbs: ["*"]}`)
	expect(t, "from the rules", resources(), []v1alpha1.APIResourceReference{
		{Kind: "CronJob", Version: "v1"}, {Kind: "Job", Version: "v1"}, {Kind: "Pod", Version: "v1"},
	})
	edit(t, dir, "config/default/rbac.yaml", "[batch], resources: [cronjobs]", `[apps], resources: [deployments]`)
	expect(t, "what a Deployment makes", resources(), []v1alpha1.APIResourceReference{
		{Kind: "Deployment", Version: "v1"}, {Kind: "ReplicaSet", Version: "v1"}, {Kind: "Pod", Version: "v1"},
	})
	edit(t, dir, base, "      kind: Store\n", "      kind: Store\n      resources: [{kind: Pod, version: v1}]\n")
	expect(t, "the author's", resources(), []v1alpha1.APIResourceReference{{Kind: "Pod", Version: "v1"}})
}

func TestTheSameBytesEachTime(t *testing.T) {
	t.Setenv("SOURCE_DATE_EPOCH", "1767225600")
	dir := sdkProject(t)
	first, _ := write(t, dir, release)
	again, _ := write(t, dir, release)
	expect(t, "a second run", again.Files, first.Files)

	windows := sdkProject(t)
	paths, _ := filepath.Glob(windows + "/config/*/*.yaml")
	for _, path := range append(paths, filepath.Join(windows, base), filepath.Join(windows, "PROJECT")) {
		content, err := os.ReadFile(path)
		if err := errors.Join(err, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(string(content), "\n", "\r\n")), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	elsewhere, _ := write(t, windows, release)
	expect(t, "with CRLF and a BOM", elsewhere.Files, first.Files)
}

func TestAProjectThatHasNeverBeenBundled(t *testing.T) {
	for _, missing := range []string{"config/manifests", "config/manifests/bases"} {
		dir := sdkProject(t)
		if err := os.RemoveAll(filepath.Join(dir, missing)); err != nil {
			t.Fatal(err)
		}
		bundle, csv := write(t, dir, release)
		expect(t, "warnings without "+missing, otherWarnings(t, bundle), nil)
		expect(t, "display name without "+missing, csv.Spec.DisplayName, "Shop")

		edit(t, dir, base, "displayName: Shop", "displayName: Mine")
		_, csv = write(t, dir, release)
		expect(t, "display name after an edit", csv.Spec.DisplayName, "Mine")
	}
}

func TestASecondBundle(t *testing.T) {
	dir := sdkProject(t)
	write(t, dir, release)
	edit(t, dir, "bundle/metadata/annotations.yaml", "versions: v4.17\n", "versions: =v4.18\n  example.com/own: kept\n")
	edit(t, dir, "config/manifests/bases/icon.png", "", "picture")
	edit(t, dir, "config/manifests/kustomization.yaml", "- bases/shop.clusterserviceversion.yaml\n", "")
	edit(t, dir, manager, "name: metrics", "name: renamed")
	next := release
	next.Channels, next.DefaultChannel = []string{"fast", "stable"}, "stable"
	bundle, csv := write(t, dir, next)

	expect(t, "warnings", bundle.Warnings, []string{"the bundle moves from channel stable to fast,stable: to stay, pass --channels stable"})
	expect(t, "a base that is not listed", csv.Spec.DisplayName, "The Shop")
	expect(t, "icon", csv.Spec.Icon, []v1alpha1.Icon{{Data: base64.StdEncoding.EncodeToString([]byte("picture")), MediaType: "image/png"}})
	services, _ := filepath.Glob(dir + "/bundle/manifests/*_service.yaml")
	expect(t, "services", services, []string{dir + "/bundle/manifests/shop-renamed_v1_service.yaml"})
	for _, line := range []string{
		`LABEL com.redhat.openshift.versions="=v4.18"`,
		"LABEL example.com/own=kept",
		"LABEL operators.operatorframework.io.bundle.channel.default.v1=stable",
		"LABEL operators.operatorframework.io.bundle.channels.v1=fast,stable",
		"LABEL operators.operatorframework.io.bundle.package.v1=shop",
		"COPY bundle/tests/scorecard /tests/scorecard/",
	} {
		if dockerfile := string(bundle.Files["bundle.Dockerfile"]); !strings.Contains(dockerfile, line+"\n") {
			t.Errorf("no line %q in:\n%s", line, dockerfile)
		}
	}

	unsaid, _ := write(t, dir, release)
	expect(t, "a bundle that names no channel", unsaid.Files, bundle.Files)
}

func TestFindings(t *testing.T) {
	tests := []struct{ path, from, to, warning, err string }{
		{base, "replaces:", "replace:", `unknown field "spec.replace" has no effect`, ""},
		{base, "proxy-aware", "disconnected", "pin example.com/web:v2", ""},
		{base, "      version: v1", "      version: v2", "stores.shop.example.com v2, which no CRD serves", ""},
		{crd, "open: {type: boolean}", "targets: {type: array, items: {type: object, properties: {inNamespace: {type: string}}}}", "its spec.targets.inNamespace can", ""},
		{"config/samples/store.yaml", "size: 3", "watch_namespaces: [a]", "its spec.watch_namespaces can", ""},
		{manager, "kind: Service", "kind: NetworkPolicy", "refuses a bundle with a NetworkPolicy", ""},
		{manager, "kind: Service", "kind: Pod", "Pod shop-metrics is left out", ""},
		{manager, "resources: {requests: {cpu: 1m, memory: 1Mi}}", "", "resource requests for the container: (proxy)", ""},
		{"config/default/rbac.yaml", "kind: ClusterRole, name: manager", "kind: ClusterRole, name: view", "only when the operator is installed in namespace shop-system", ""},
		{base, "Seamless Upgrades", "Magic", "", `"Magic" is not a valid capabilities level`},
		{base, "categories: Database", "categories: Toys", "", "standard categories"},
		{base, "provider: {name: Shopkeepers}", "", "", "Provider.Name not specified"},
		{base, "supported: true", "supported: false", "", "none of InstallModeTypes are supported"},
		{base, "1.30.0", "[1]", "", "minKubeVersion"},
		{manager, "kind: Service", "kind: [", "", "manager.yaml"},
		{"config/default/crd.yaml", "k8s.io/v1", "k8s.io/v1beta1", "", "convert it to apiextensions.k8s.io/v1"},
		{"config/manifests/kustomization.yaml", "- ../default\n", "", "", "holds no Deployment"},
	}
	for _, test := range tests {
		t.Run(test.warning+test.err, func(t *testing.T) {
			dir := sdkProject(t)
			edit(t, dir, test.path, test.from, test.to)
			bundle, err := olm.Build(t.Context(), dir, release)
			if (err != nil) != (test.err != "") || (err != nil && !strings.Contains(err.Error(), test.err)) {
				t.Fatalf("got error %v, want %q", err, test.err)
			}
			if err == nil && !strings.Contains(strings.Join(bundle.Warnings, "\n"), test.warning) {
				t.Errorf("got warnings %q", bundle.Warnings)
			}
		})
	}
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]olm.Options{
		`version "1.2"`:   {Image: "a", Version: "1.2"},
		`image "Shop v"`:  {Image: "Shop v", Version: "1.2.0"},
		`channel "a b"`:   {Image: "a", Version: "1.2.0", Channels: []string{"a b"}},
		`package "my.op"`: {Image: "a", Version: "1.2.0", Package: "my.op"},
		`package "../a"`:  {Image: "a", Version: "1.2.0", Package: "../a"},
	} {
		if _, err := olm.Build(t.Context(), sdkProject(t), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %s", err, want)
		}
	}
	if _, err := olm.Build(t.Context(), t.TempDir(), release); err == nil || !strings.Contains(err.Error(), "no config/ folder") {
		t.Errorf("in an empty folder, got error %v", err)
	}
}
