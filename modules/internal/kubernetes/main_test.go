package kubernetes_test

import (
	"context"
	"encoding/json"
	"flag"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var realAnsible = flag.Bool("ansible", false, "check a playbook's expectations with ansible-playbook, which needs operator_sdk.util")

func TestMain(m *testing.M) { controlplane.Main(m) }

// play runs a playbook of testdata, which asserts for itself, with a new
// Namespace in the variable ns. The task `prepare` calls prepare.
func play(t *testing.T, name string, vars map[string]any, prepare func(host *hosting.Host)) {
	t.Helper()
	playUnder(t, "", name, vars, prepare)
}

// playUnder is play under a version of Ansible.
func playUnder(t *testing.T, version, name string, vars map[string]any, prepare func(host *hosting.Host)) {
	t.Helper()
	plane := controlplane.ForTest(t)
	namespace := strings.ToLower(filepath.Base(t.Name()))
	kubectl(t, "create", "namespace", namespace)
	registry := modules.Registry()
	registry.Modules.Add(&plugin.Module{Name: "test.prepare", Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
		prepare(hosting.Of(call))
		return value.NewMap(0), nil
	}})
	loaded, err := project.Load("testdata", project.Options{Registry: registry})
	if err != nil {
		t.Fatal(err)
	}
	extra, err := json.Marshal(vars)
	if err != nil {
		t.Fatal(err)
	}
	path, err := filepath.Abs(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	if *realAnsible {
		command := exec.CommandContext(t.Context(), "ansible-playbook", "-e", "ns="+namespace, "-e", string(extra), path)
		command.Env = append(command.Environ(), "K8S_AUTH_KUBECONFIG="+plane.Kubeconfig)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", name, err, output)
		}
		return
	}
	var output strings.Builder
	recap, err := loaded.Play(t.Context(), path, project.PlayOptions{
		ExtraVars: []string{"ns=" + namespace, string(extra)}, Kubeconfig: plane.Kubeconfig, Output: &output, AnsibleVersion: version,
	})
	if err != nil || recap.Failed > 0 || recap.OK == 0 {
		t.Fatalf("%s: %+v, %v\n%s", name, recap, err, &output)
	}
}

func kubectl(t *testing.T, arguments ...string) string {
	t.Helper()
	output, err := controlplane.ForTest(t).Kubectl(t.Context(), arguments...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

// intercept puts wrap between a run's modules and its real cluster.
func intercept(host *hosting.Host, wrap func(hosting.Cluster) hosting.Cluster) {
	connect := host.Connect
	host.Connect = func(ctx context.Context) (hosting.Cluster, error) {
		cluster, err := connect(ctx)
		return wrap(cluster), err
	}
}
