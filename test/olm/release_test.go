package olm_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func TestThreeReleases(t *testing.T) {
	sandbox := operatortest.NewSandbox(t)
	const crd, playbook = "config/crd/bases/*.yaml", "playbooks/shop.yml"
	const release = "make bundle catalog-build catalog-push CONTAINER_TOOL=echo VERSION="
	expectOutput := func(output string, wants ...string) {
		t.Helper()
		for _, want := range wants {
			if !strings.Contains(output, want) {
				t.Errorf("there is no %q in:\n%s", want, output)
			}
		}
	}
	// The first version lists all of its spec, and the second adds to it.
	shell(t, sandbox, `
		playbook-operator init --domain=example.com --project-name shop --group $NAMESPACE --version v1 --kind Shop
		sed -i.old '/OpenShift console/{n;d;}' `+crd+`
		`+release+`0.1.0
		sed -i.old 's/^\( *\)message:$/\1size: {type: integer}\n&/' `+crd)
	expectOutput(shell(t, sandbox, release+"0.2.0"), "It replaces shop.v0.1.0.", "build -f catalog.Dockerfile -t example.com/shop-catalog:latest .")

	shell(t, sandbox, "mkdir released; cp -R bundle catalog config playbooks released")
	for _, unsafe := range []struct{ change, version, want string }{
		{"true", "0.1.5", "lower than the last bundle's, 0.2.0"},
		{"sed -i.old '/size:/d' " + crd, "0.3.0", "spec.size is removed"},
		{"sed -i.old '/size:/s/integer/string/' " + crd, "0.3.0", "spec.size changes from integer to string"},
		{`sed -i.old 's/^\( *\)# Any field.*/\1required: [size]/' ` + crd, "0.3.0", "spec.size is now required"},
		{"sed -i.old 's/name: v1/name: v2/' " + crd + "; sed -i.old 's/v1$/v2/' config/samples/*shop.yaml", "0.3.0", "version v1 is dropped"},
		{"sed -i.old 's/| string/| strnig/' " + playbook, "0.3.0", "cannot run, and OLM would install it all the same:\n  " + playbook},
	} {
		output, err := tryShell(t, sandbox, unsafe.change+"\n"+release+unsafe.version)
		if err == nil {
			t.Fatalf("after %s, %s was released", unsafe.change, unsafe.version)
		}
		expectOutput(output, unsafe.want)
		shell(t, sandbox, "diff -r released/bundle bundle; diff -r released/catalog catalog; cp -R released/config released/playbooks .")
	}

	output := shell(t, sandbox, "sed -i.old '/size:/d' "+crd+"\n"+release+`1.0.0 BUNDLE_FLAGS="--allow-breaking-changes --skip-range '<1.0.0'"
		cat catalog/shop/catalog.yaml`)
	expectOutput(output, "a breaking change is allowed", "image: example.com/shop-bundle:v0.1.0", "image: example.com/shop-bundle:v1.0.0", `
entries:
- name: shop.v0.1.0
- name: shop.v0.2.0
  replaces: shop.v0.1.0
- name: shop.v1.0.0
  replaces: shop.v0.2.0
  skipRange: <1.0.0
`)
}

func TestANewProjectInOneNamespace(t *testing.T) {
	sandbox := operatortest.NewSandbox(t)
	shell(t, sandbox, `
		playbook-operator init --domain=example.com --project-name $NAMESPACE --group $NAMESPACE --version v1 --kind Local
		make bundle`)
	in := install(t, sandbox, sandbox.Namespace)
	operator := in.start()
	in.createExamples()
	for question, want := range map[string]string{
		"create configmaps --namespace $NAMESPACE":                             "yes",
		"update locals.$GROUP --subresource finalizers --namespace $NAMESPACE": "yes",
		"create configmaps --namespace default":                                "no",
		"list pods --all-namespaces":                                           "no",
	} {
		// A no is also an exit code.
		if got, _ := tryShell(t, sandbox, "kubectl --kubeconfig "+in.Kubeconfig+" auth can-i "+question); strings.TrimSpace(got) != want {
			t.Errorf("may the operator %s? Got %s, want %s", question, got, want)
		}
	}
	in.cleanUp(operator)
}

func TestANewProjectsAlertsUseItsMetrics(t *testing.T) {
	sandbox := operatortest.NewSandbox(t)
	shell(t, sandbox, `
		playbook-operator init --domain=example.com --project-name watched --group $NAMESPACE --version v1 --kind Watched
		sed -i.old 's|# - ../prometheus|- ../prometheus|' config/default/kustomization.yaml
		make bundle install
		grep -q 'app.kubernetes.io/name: watched' bundle/manifests/watched-metrics_monitoring.coreos.com_v1_servicemonitor.yaml
		grep -A2 labels: bundle/manifests/watched-metrics_v1_service.yaml | grep -q 'app.kubernetes.io/name: watched'`)
	rules, err := os.ReadFile(filepath.Join(sandbox.Dir, "bundle/manifests/watched-alerts_monitoring.coreos.com_v1_prometheusrule.yaml"))
	must(t, err)
	address := operatortest.FreeAddress(t)
	operator := sandbox.Start("--metrics-bind-address=" + address)
	sandbox.Create("{apiVersion: $GROUP/v1, kind: Watched, metadata: {name: " + strings.Repeat("x", 250) + "}}") // too long for its child
	operator.Await("Run failed")
	response, err := http.Get("http://" + address + "/metrics")
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	metrics, err := io.ReadAll(response.Body)
	must(t, err)

	used := regexp.MustCompile(`(?s)by \((\w+)\).*?(\w+)\{job="watched-metrics",?(.*?)\}`).FindAllSubmatch(rules, -1)
	if len(used) == 0 {
		t.Fatalf("no rule uses a metric:\n%s", rules)
	}
	for _, rule := range used {
		if series := fmt.Sprintf(`(?m)^%s\{.*%s=.*%s`, rule[2], rule[1], rule[3]); !regexp.MustCompile(series).Match(metrics) {
			t.Errorf("an alert needs %s, which the operator does not serve", series)
		}
	}
}
