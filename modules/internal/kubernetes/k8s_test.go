package kubernetes_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

func TestRefusalsNameTheFieldAndTheCure(t *testing.T) {
	play(t, "refusals.yml", map[string]any{}, nil)
}

func TestDefinitionSources(t *testing.T) {
	server := httptest.NewServer(http.FileServer(http.Dir("testdata/files")))
	defer server.Close()
	play(t, "sources.yml", map[string]any{"url": server.URL}, nil)
}

func TestMergeTypeJSON(t *testing.T) {
	play(t, "merge_json.yml", map[string]any{}, nil)
}

func TestProjectsAreRequested(t *testing.T) {
	play(t, "projects.yml", map[string]any{}, nil)
}

func TestConnectionArguments(t *testing.T) {
	plane := controlplane.ForTest(t)
	vars := map[string]any{"kubeconfig": plane.Kubeconfig, "server": plane.Config.Host}
	play(t, "connections.yml", vars, nil)
}

// laggingWatch has seen nothing yet.
type laggingWatch struct{ hosting.Cluster }

func (laggingWatch) ProbablyAbsent(context.Context, plugin.Ref) bool { return true }

func TestCreatingFirstChangesNoOutcome(t *testing.T) {
	play(t, "create_first.yml", map[string]any{}, func(host *hosting.Host) {
		intercept(host, func(cluster hosting.Cluster) hosting.Cluster { return laggingWatch{cluster} })
	})
}

func TestSecretThatAppearsIsNotOverwritten(t *testing.T) {
	const namespace = "testsecretthatappearsisnotoverwritten"
	calls := 0
	play(t, "secret_race.yml", map[string]any{}, func(host *hosting.Host) {
		if calls++; calls == 1 {
			host.Resource = &plugin.Ref{Kind: &plugin.Kind{Version: "v1", Kind: "Namespace"}, Name: namespace}
			return
		}
		kubectl(t, "create", "secret", "generic", "theirs", "-n", namespace, "--from-literal=password=chosen")
	})
	got := kubectl(t, "get", "secrets", "-n", namespace, "-o",
		`go-template={{range .items}}{{.metadata.name}}={{.data.password | base64decode}},{{.metadata.labels}} {{end}}`)
	if want := "ours=rotated,<no value> theirs=chosen,map[seen:yes] "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFailedDiscoveryIsNotAbsence(t *testing.T) {
	play(t, "discovery.yml", map[string]any{}, nil)
}

func TestListItemsArePairedByTheirRealKeys(t *testing.T) {
	play(t, "list_keys.yml", map[string]any{}, nil)
}

func TestOpenShiftModule(t *testing.T) {
	play(t, "openshift.yml", map[string]any{}, nil)
}

func TestRefusedSelectorFails(t *testing.T) {
	play(t, "selectors.yml", map[string]any{}, nil)
}

// These differ on purpose from the kubernetes.core that records the conformance cases, or need more than it has.
func TestPlaybooks(t *testing.T) {
	for _, name := range []string{"empty_template", "helm_template_of_a_local_chart", "json_in_configmap", "kustomize_lookup", "same_port_two_protocols", "newer_fields"} {
		t.Run(strings.ReplaceAll(name, "_", "-"), func(t *testing.T) { play(t, name+"/play.yml", map[string]any{}, nil) })
	}
}

func TestWaitingForAJob(t *testing.T) {
	t.Run("job-2-18", func(t *testing.T) { playUnder(t, "2.18", "job.yml", map[string]any{}, nil) })
	t.Run("job-2-20", func(t *testing.T) { playUnder(t, "2.20", "job.yml", map[string]any{}, nil) })
}
