package admission_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func TestDiffRunsEachWebhookOnce(t *testing.T) {
	s := operatortest.NewSandbox(t)
	webhooks := s.NewWebhooks()
	s.Create(twoVersions(webhooks.Conversion()))
	s.AwaitServed("$GROUP/v1beta1 Demo")
	project(s, "", map[string]string{
		"convert":  conversion,
		"mutate":   `- playbook_operator.core.amend: {merge: {spec: {marks: "x{{ marks | default('') }}"}}}`,
		"validate": "- assert: {that: replicas < 5, msg: too many}",
	})
	webhooks.Start()
	diff := func(resource string, wanted ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), operatortest.Binary(t), "diff", "-", "--kubeconfig="+s.Kubeconfig, "--namespace="+s.Namespace)
		command.Dir, command.Stdin = s.Dir, strings.NewReader(s.Expand(resource))
		output, _ := command.CombinedOutput() // a difference is an exit code too
		for _, want := range wanted {
			if !strings.Contains(string(output), want) {
				t.Errorf("%q is not in:\n%s", want, output)
			}
		}
	}
	diff(beta("a", "{count: 2}"), "+  marks: x\n", "+  replicas: 2\n")
	diff(demo("a", "{replicas: 5}"), "validate refuses the resource", "too many")

	webhooks.Mutate("$GROUP/v1", "Demo", "demos")
	webhooks.Validate("$GROUP/v1", "Demo", "demos")
	diff(beta("a", "{count: 2}"), "+  marks: x\n", "+  replicas: 2\n", "left mutate to the cluster's own webhook")
	diff(demo("a", "{replicas: 5}"), "denied the request: too many")
}
