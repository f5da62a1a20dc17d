package olm_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/olm"
	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

const validating = "config/webhook/example.com_stores_validate.yaml"

func webhookProject(t *testing.T, webhook scaffold.Webhook) string {
	t.Helper()
	dir := t.TempDir()
	options := scaffold.InitOptions{Project: scaffold.Project{Name: "shop", Domain: "example.com"}, API: &scaffold.API{Version: "v1", Kind: "Store"}}
	if _, err := scaffold.Init(dir, options); err != nil {
		t.Fatal(err)
	}
	webhook.Kind = "Store"
	if _, err := scaffold.CreateWebhook(dir, webhook); err != nil {
		t.Fatal(err)
	}
	return dir
}

func webhooksOf(csv *v1alpha1.ClusterServiceVersion) (all []string) {
	for _, w := range csv.Spec.WebhookDefinitions {
		all = append(all, fmt.Sprintln(w.Type, w.GenerateName, w.DeploymentName, w.ContainerPort, w.TargetPort, *w.WebhookPath, w.ConversionCRDs))
	}
	return all
}

func modesOf(csv *v1alpha1.ClusterServiceVersion) (modes []string) {
	for _, mode := range csv.Spec.InstallModes {
		if mode.Supported {
			modes = append(modes, string(mode.Type))
		}
	}
	return modes
}

func TestAdmissionWebhooks(t *testing.T) {
	dir := webhookProject(t, scaffold.Webhook{})
	edit(t, dir, "config/manager/manager.yaml", "- --leader-elect\n", "- --webhook-cert-dir=/certs\n")
	bundle, csv := write(t, dir, release)
	expect(t, "warnings", otherWarnings(t, bundle), nil)
	expect(t, "webhooks", webhooksOf(csv), []string{
		"MutatingAdmissionWebhook mutate.stores.example.com shop-controller-manager 443 9443 /mutate-example-com-v1-store []\n",
		"ValidatingAdmissionWebhook validate.stores.example.com shop-controller-manager 443 9443 /validate-example-com-v1-store []\n",
	})
	expect(t, "rules", csv.Spec.WebhookDefinitions[1].Rules[0].Resources, []string{"stores"})
	expect(t, "install modes", len(modesOf(csv)), 4)
	for path, content := range bundle.Files {
		for _, trace := range []string{"cert-manager", "webhook-cert", "name: shop-webhook"} {
			if strings.Contains(string(content), trace) {
				t.Errorf("%s has %q", path, trace)
			}
		}
	}
	expect(t, "the other Service", slices.Contains(slices.Collect(maps.Keys(bundle.Files)), "bundle/manifests/shop-metrics_v1_service.yaml"), true)
}

func TestConversionWebhook(t *testing.T) {
	bundle, csv := write(t, webhookProject(t, scaffold.Webhook{Conversion: true}), release)
	expect(t, "webhooks", webhooksOf(csv), []string{"ConversionWebhook convert.stores.example.com shop-controller-manager 443 9443 /convert [stores.example.com]\n"})
	expect(t, "install modes", modesOf(csv), []string{"AllNamespaces"})
	if others := otherWarnings(t, bundle); len(others) != 1 || !strings.Contains(others[0], "only the install mode AllNamespaces") {
		t.Errorf("got warnings %q", bundle.Warnings)
	}
	if crd := string(bundle.Files["bundle/manifests/example.com_stores.yaml"]); strings.Contains(crd, "cert-manager") || !strings.Contains(crd, "strategy: Webhook") {
		t.Errorf("the CRD is:\n%s", crd)
	}
}

func TestWebhookFindings(t *testing.T) {
	const ours = "validate.stores.example.com"
	tests := []struct{ name, path, from, to, want string }{
		{"a long name", validating, "name: validate.", "name: validate" + strings.Repeat("x", 40) + ".", ".webhook.olm "},
		{"a repeated name", validating, "name: validate.", "name: mutate.", ".webhook.olm "},
		{"a selector", validating, "    sideEffects:", "    namespaceSelector: {}\n    sideEffects:", ours + " loses its namespaceSelector"},
		{"another Service", validating, "name: webhook\n", "name: elsewhere\n", ours + " is left out"},
		{"another port", validating, "name: webhook\n", "name: webhook\n        port: 1\n", "calls port 1 of Service shop-webhook"},
		{"another certificate", "config/webhook/certificate.yaml", "---\n", "---\n{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: metrics}}\n---\n", "Certificate shop-metrics is left out"},
		{"the author's", base, "  maturity:", `  webhookdefinitions:
    - {type: ValidatingAdmissionWebhook, generateName: my.own.name, webhookPath: /validate-example-com-v1-store, sideEffects: None, admissionReviewVersions: [v1]}
  maturity:`, "2 [ValidatingAdmissionWebhook my.own.name"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := webhookProject(t, scaffold.Webhook{})
			edit(t, dir, test.path, test.from, test.to)
			_, err := olm.Build(t.Context(), dir, release)
			got := fmt.Sprint(err)
			if err == nil {
				bundle, csv := write(t, dir, release)
				got = fmt.Sprintln(len(csv.Spec.WebhookDefinitions), webhooksOf(csv), bundle.Warnings)
			}
			if !strings.Contains(got, test.want) {
				t.Errorf("got %s, want %q", got, test.want)
			}
		})
	}
}
