package scaffold_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

func succeed(t *testing.T) func(scaffold.Result, error) {
	return func(_ scaffold.Result, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
}

// expectDeployed checks fields of what `make deploy` applies, named as "Kind path".
func expectDeployed(t *testing.T, dir string, want map[string]any) {
	t.Helper()
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir+"/config/default")
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]any{}
	for name := range want {
		kind, path, _ := strings.Cut(name, " ")
		for _, resource := range resources.Resources() {
			if resource.GetKind() != kind || resource.GetName() == "shop-metrics" {
				continue
			}
			if got[name], err = resource.GetFieldValue(path); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheWebhooksManifestsNameEachOther(t *testing.T) {
	dir := newProject(t)
	succeed(t)(scaffold.CreateAPI(dir, memcached))
	succeed(t)(scaffold.CreateWebhook(dir, scaffold.Webhook{Group: "cache", Kind: "Memcached", Defaulting: true, Validation: true, Conversion: true}))
	const kustomization = "config/default/kustomization.yaml"
	write(t, dir, kustomization, strings.Replace(snapshot(t, dir)[kustomization], "namespace: shop-system", "namespace: moved", 1))

	type object = map[string]any
	service := func(path string) object { return object{"name": "shop-webhook", "namespace": "moved", "path": path} }
	inject := object{"cert-manager.io/inject-ca-from": "moved/shop-webhook"}
	expectDeployed(t, dir, object{
		"Service metadata.name": "shop-webhook",
		"Service spec.selector": object{"app.kubernetes.io/name": "shop", "control-plane": "controller-manager"},
		"Issuer metadata.name":  "shop-webhook",
		"Certificate metadata":  object{"name": "shop-webhook", "namespace": "moved"},
		"Certificate spec": object{
			"dnsNames": []any{"shop-webhook.moved.svc"}, "issuerRef": object{"kind": "Issuer", "name": "shop-webhook"}, "secretName": "shop-webhook-cert",
		},
		"Deployment spec.template.spec.volumes[0].secret.secretName":            "shop-webhook-cert",
		"MutatingWebhookConfiguration metadata.annotations":                     inject,
		"ValidatingWebhookConfiguration metadata.annotations":                   inject,
		"CustomResourceDefinition metadata.annotations":                         inject,
		"MutatingWebhookConfiguration webhooks[0].clientConfig.service":         service("/mutate-cache-example-com-v1-memcached"),
		"ValidatingWebhookConfiguration webhooks[0].clientConfig.service":       service("/validate-cache-example-com-v1-memcached"),
		"CustomResourceDefinition spec.conversion.webhook.clientConfig.service": service("/convert"),
	})
}

func TestCreatingAWebhookTwiceLosesNothing(t *testing.T) {
	dir := newProject(t)
	succeed(t)(scaffold.CreateAPI(dir, memcached))
	succeed(t)(scaffold.CreateAPI(dir, scaffold.API{Version: "v1", Kind: "Later"}))
	watches := snapshot(t, dir)["watches.yaml"]
	webhook := scaffold.Webhook{Group: "cache", Version: "v1", Kind: "Memcached"}
	succeed(t)(scaffold.CreateWebhook(dir, webhook))
	write(t, dir, "playbooks/memcached_validate.yml", "mine\n")

	before := snapshot(t, dir)
	const later, keys = "- group: example.com\n", "  mutate: {playbook: playbooks/memcached_mutate.yml}\n  validate: {playbook: playbooks/memcached_validate.yml}\n"
	if diff := cmp.Diff(strings.Replace(watches, later, keys+later, 1), before["watches.yaml"]); diff != "" {
		t.Errorf("watches.yaml (-want +got):\n%s", diff)
	}
	succeed(t)(scaffold.CreateWebhook(dir, webhook))
	if diff := cmp.Diff(before, snapshot(t, dir)); diff != "" {
		t.Errorf("files changed:\n%s", diff)
	}
}

func TestASecondVersionCopiesTheFirst(t *testing.T) {
	dir := newProject(t)
	succeed(t)(scaffold.CreateAPI(dir, scaffold.API{Version: "v1", Kind: "Mouse", Plural: "mice", ClusterScoped: true}))
	const crd = "config/crd/bases/example.com_mice.yaml"
	write(t, dir, crd, strings.Replace(snapshot(t, dir)[crd], "     message:\n", "     cheese:\n", 1))
	write(t, dir, "config/samples/example.com_v1_mouse.yaml", "apiVersion: example.com/v1\nkind: Mouse\nmetadata: {name: jerry}\nspec: {cheese: brie} # ripe\n")
	before := snapshot(t, dir)
	succeed(t)(scaffold.CreateAPI(dir, scaffold.API{Version: "v2", Kind: "Mouse"}))

	after := snapshot(t, dir)
	_, first, _ := strings.Cut(before[crd], "  versions:\n")
	for path, want := range map[string]string{
		crd:            before[crd] + strings.NewReplacer("name: v1", "name: v2", "storage: true", "storage: false").Replace(first),
		"watches.yaml": before["watches.yaml"],
		"config/samples/example.com_v2_mouse.yaml": "apiVersion: example.com/v2\nkind: Mouse\nmetadata: {name: jerry-v2}\nspec: {cheese: brie} # ripe\n",
	} {
		if diff := cmp.Diff(want, after[path]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}
