package olm_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func examplesSandbox(t *testing.T) *operatortest.Sandbox {
	t.Helper()
	sandbox := operatortest.NewSandbox(t)
	sandbox.Dir = controlplane.Root()
	return sandbox
}

func TestAllNamespaces(t *testing.T) {
	in := install(t, examplesSandbox(t))
	if permissions := fmt.Sprint(in.bundle.CSV.Spec.InstallStrategy.StrategySpec.ClusterPermissions); strings.Contains(permissions, "*") {
		t.Errorf("the permissions have a wildcard: %s", permissions)
	}
	// Admission has meant something only if it can also refuse.
	unrestricted := in.pod.DeepCopy()
	unrestricted.Name, unrestricted.ResourceVersion, unrestricted.Spec.SecurityContext = "unrestricted", "", nil
	if err := in.Client.Create(t.Context(), unrestricted, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "violates PodSecurity") {
		t.Errorf("a pod without a security context got %v", err)
	}

	in.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: original, namespace: default, labels: {sample.example.com/copy: 'true'}}}")
	operator := in.start()
	in.createExamples()
	if in.Get("coordination.k8s.io/v1 Lease/"+in.home+"/playbook-operator") == nil {
		t.Error("there is no leader")
	}
	finalized := []string{"ConfigMap/original", "apps/v1 Deployment/demo/web"}
	for _, name := range finalized {
		if in.Get(name) == nil {
			t.Errorf("%s was not made", name)
		}
	}

	in.cleanUp(operator)
	for _, name := range finalized {
		if in.Get(name) != nil {
			t.Errorf("no finalizer removed %s", name)
		}
	}
}

func TestSingleNamespace(t *testing.T) {
	sandbox := examplesSandbox(t)
	in := install(t, sandbox, sandbox.Namespace)
	operator := in.start()
	outsider := in.Create("{apiVersion: sample.example.com/v1, kind: KopfExample, metadata: {name: outsider, namespace: default}}")
	in.Create("{apiVersion: sample.example.com/v1, kind: KopfExample, metadata: {name: insider}}")
	in.AwaitCondition("KopfExample/insider", "Successful")
	if in.Get("KopfExample/default/outsider").String("metadata", "resourceVersion") != outsider.String("metadata", "resourceVersion") {
		t.Error("a resource outside the target namespace was reconciled")
	}

	// Demo and Copyrator still reach other namespaces.
	in.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: single, namespace: default, labels: {copy: single}}}")
	in.Create(`{apiVersion: sample.example.com/v1, kind: Copyrator, metadata: {name: single},
		spec: {ruleType: configmap, sourceNamespace: default, selector: {copy: single}}}`)
	in.Create("{apiVersion: sample.example.com/v1, kind: Demo, metadata: {name: single}, spec: {namespace: $NAMESPACE-far, name: web, image: nginx}}")
	made := []string{"ConfigMap/kube-public/single", "apps/v1 Deployment/$NAMESPACE-far/web"}
	for _, name := range made {
		in.AwaitField(name, "metadata.deletionTimestamp", "None")
	}
	in.cleanUp(operator)
	for _, name := range made {
		if in.Get(name) != nil {
			t.Errorf("no finalizer removed %s", name)
		}
	}
}
