package olm_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

// shell runs commands in the sandbox's project, as its author would: with
// playbook-operator and kubectl on the PATH, and an administrator's rights.
func shell(t *testing.T, sandbox *operatortest.Sandbox, script string) string {
	t.Helper()
	output, err := tryShell(t, sandbox, script)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

func tryShell(t *testing.T, sandbox *operatortest.Sandbox, script string) (string, error) {
	command := exec.Command("sh", "-ec", sandbox.Expand(script))
	command.Dir = sandbox.Dir
	path := []string{filepath.Dir(operatortest.Binary(t)), sandbox.Plane.Assets, os.Getenv("PATH")}
	command.Env = append(os.Environ(), "MAKEFLAGS=", "KUBECONFIG="+sandbox.Plane.Kubeconfig, "KUBECACHEDIR="+t.TempDir(),
		"PATH="+strings.Join(path, string(filepath.ListSeparator)))
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestFromAnEmptyFolder(t *testing.T) {
	sandbox := operatortest.NewSandbox(t)
	output := shell(t, sandbox, `
		playbook-operator init --plugins=ansible --domain=example.com
		playbook-operator create api --group $NAMESPACE --version v1 --kind Myapiname --generate-playbook
		playbook-operator create api --group $NAMESPACE --version v1alpha1 --kind Policy --generate-role
		playbook-operator create api --group $NAMESPACE --version v2 --kind No --generate-role --generate-playbook --cluster-scoped
		make check bundle IMG=example.com/mine:v1
		test -s bundle/tests/scorecard/config.yaml`)
	if strings.Count(output, "Warning") != 2 || strings.Count(output, "Warning: the community catalog") != 2 {
		t.Errorf("a new project has warnings, other than of what only its author knows:\n%s", output)
	}

	in := install(t, sandbox)
	if image := in.pod.Spec.Containers[0].Image; image != "example.com/mine:v1" {
		t.Errorf("the pod's image is %s", image)
	}
	operator := in.start()
	in.createExamples()
	for _, name := range []string{"myapiname-sample-myapiname", "policy-sample-policy", "default/no-sample-no"} {
		in.AwaitField("ConfigMap/"+name, "data.message", "Hello from a playbook")
	}
	in.cleanUp(operator)
}

func TestANewProjectsWebhooks(t *testing.T) {
	sandbox := operatortest.NewSandbox(t)
	shell(t, sandbox, `
		playbook-operator init --domain=example.com --group $NAMESPACE --version v1 --kind Hook
		playbook-operator create api --group $NAMESPACE --version v2 --kind Hook
		playbook-operator create webhook --group $NAMESPACE --version v1 --kind Hook --defaulting --programmatic-validation --conversion
		playbook-operator check
		make bundle IMG=example.com/mine:v1`)
	in, webhooks := install(t, sandbox), sandbox.NewWebhooks()
	webhooks.Convert("hooks.$GROUP")
	webhooks.Mutate("$GROUP/v1", "Hook", "hooks")
	webhooks.Validate("$GROUP/v1", "Hook", "hooks")
	served := webhooks.Start().Await("Serving webhooks").Text("paths")
	var declared []string
	for _, definition := range in.bundle.CSV.Spec.WebhookDefinitions {
		declared = append(declared, *definition.WebhookPath)
	}
	if slices.Sort(declared); strings.Join(declared, ", ") != served {
		t.Errorf("the bundle declares %v, and the operator serves %s", declared, served)
	}

	if created := in.Create("{apiVersion: $GROUP/v2, kind: Hook, metadata: {name: empty}}"); created.String("spec", "message") != "Hello" {
		t.Errorf("the spec was not defaulted: %v", created.Dig("spec"))
	}
	in.AwaitCondition("Hook/empty", "Ready")
	if err := in.TryPatch("Hook/empty", "spec: {message: "+strings.Repeat("x", 201)+"}"); err == nil || !strings.Contains(err.Error(), "at most 200") {
		t.Errorf("a long message got %v", err)
	}
	in.Delete(crdNamed("hooks.$GROUP"))
	in.AwaitGone(crdNamed("hooks.$GROUP"))
}

func TestANewProjectRemovesWhatItNoLongerWants(t *testing.T) {
	for flag, path := range map[string]string{"--generate-playbook": "playbooks/tidy.yml", "--generate-role": "roles/tidy/tasks/main.yml"} {
		sandbox := operatortest.NewSandbox(t)
		shell(t, sandbox, "playbook-operator init --domain=example.com --group $NAMESPACE --version v1 --kind Tidy "+flag+`
			make install
			sed -i.old -e 's/message | string/extra | default(omit)/' -e 's/-tidy"/-{{ message }}"/' `+path)
		operator := sandbox.Start()
		sandbox.Create("{apiVersion: $GROUP/v1, kind: Tidy, metadata: {name: a}, spec: {message: first, extra: field}}")
		sandbox.AwaitField("ConfigMap/a-first", "data.message", "field")
		sandbox.Patch("Tidy/a", "spec: {extra: null}")
		sandbox.AwaitField("ConfigMap/a-first", "data.message", "None")
		sandbox.Patch("Tidy/a", "spec: {message: second}")
		sandbox.AwaitGone("ConfigMap/a-first")
		operator.Stop()
	}
}

func TestDeployingWithoutOLM(t *testing.T) {
	sandbox := operatortest.NewSandbox(t)
	shell(t, sandbox, `
		playbook-operator init --domain=example.com --project-name=plain --group $NAMESPACE --version v1 --kind Plain
		make install
		kubectl apply -k config/samples
		make deploy IMG=example.com/plain:v1`)
	const deployment, crd = "deployment/plain-controller-manager --namespace plain-system", "crd/plains.$GROUP"
	if image := shell(t, sandbox, "kubectl get "+deployment+" -o jsonpath={..image}"); image != "example.com/plain:v1" {
		t.Errorf("the Deployment's image is %s", image)
	}
	// Without a namespace controller, waiting for the Namespace to go would never end.
	sandbox.Write("kubectl.sh", `exec kubectl "$@" --wait=false`)
	shell(t, sandbox, "make undeploy KUBECTL='sh kubectl.sh'")
	operatortest.Eventually(t, "undeploy has removed everything", func() bool {
		return shell(t, sandbox, "kubectl get --ignore-not-found "+crd+" "+deployment) == ""
	})
}
