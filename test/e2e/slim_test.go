package e2e_test

import (
	"debug/buildinfo"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func TestThePodsProgramLinksNothingForAuthors(t *testing.T) {
	heavy := []string{
		"github.com/google/cel-go", "github.com/google/go-containerregistry", "github.com/operator-framework/api",
		"github.com/santhosh-tekuri/jsonschema/v6", "google.golang.org/grpc", "k8s.io/apiserver",
	}
	linked := func(binary string) (found []string) {
		info, err := buildinfo.ReadFile(binary)
		if err != nil {
			t.Fatal(err)
		}
		for _, module := range info.Deps {
			if slices.Contains(heavy, module.Path) {
				found = append(found, module.Path)
			}
		}
		return found
	}
	if found := linked(operatortest.Binary(t)); !slices.Equal(found, heavy) {
		t.Fatalf("playbook-operator links only %q, so the list is out of date", found)
	}
	if found := linked(operatortest.PodBinary(t)); found != nil {
		t.Errorf("ansible-operator links %q", found)
	}
}

func TestThePodsProgramSaysWhereTheOtherCommandsAre(t *testing.T) {
	output, err := exec.Command(operatortest.PodBinary(t), "check", "--strict").CombinedOutput()
	if err == nil {
		t.Error("it has succeeded")
	}
	expectIn(t, "the refusal", string(output), "ansible-operator has no command 'check'; it has run and version, and playbook-operator has")
}

func TestThePodsProgramRendersThroughTheFullOne(t *testing.T) {
	a := newApp(t, "", "- debug: {msg: \"{{ (lookup('kubernetes.core.kustomize', dir=role_path) | from_yaml).metadata.name }}\"}\n")
	a.Write("roles/app/kustomization.yaml", "{namePrefix: built-, resources: [map.yaml]}")
	a.Write("roles/app/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: map}}")
	a.add("shop", "size: 1")
	operator := a.run()
	operator.Await("Task ended", "message", "built-map")
	operator.Stop()

	a.Launcher = []string{"sh", "-c", `cp "$1" "$0" && shift && exec "$0" "$@"`, filepath.Join(t.TempDir(), "ansible-operator")}
	failure := a.run().Await("Run failed")
	expectIn(t, "the failure without the full program", fmt.Sprint(failure["error"]), "copy it into the image, beside ansible-operator")
}
