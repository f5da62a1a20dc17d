// Package olm_test follows a bundle from config/ to a reconciled resource. OLM
// itself is not here: the tests do to a real API server what it would do.
package olm_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An installation is a bundle in a cluster. Its operator has a namespace that
// enforces the restricted Pod Security level; the sandbox's is for resources.
type installation struct {
	*operatortest.Sandbox
	t      *testing.T
	bundle *manifests.Bundle
	home   string
	// pod has been admitted, and the sandbox's Kubeconfig is its account's.
	pod *corev1.Pod
	// owned is what OLM removes with the ClusterServiceVersion.
	owned []client.Object
}

// install installs the bundle of the sandbox's project, for these target
// namespaces or else for all.
func install(t *testing.T, sandbox *operatortest.Sandbox, targets ...string) *installation {
	t.Helper()
	bundle, err := manifests.GetBundleFromDir(filepath.Join(sandbox.Dir, "bundle"))
	must(t, err)
	in := &installation{Sandbox: sandbox, t: t, bundle: bundle, home: sandbox.Namespace + "-operator"}
	in.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}")
	in.Create("{apiVersion: v1, kind: Namespace, metadata: {name: " + in.home + ", labels: {pod-security.kubernetes.io/enforce: restricted}}}")
	for _, object := range bundle.Objects {
		switch object.SetNamespace(in.home); object.GetKind() {
		case v1alpha1.ClusterServiceVersionKind:
		case "CustomResourceDefinition":
			must(t, in.Client.Create(t.Context(), object))
			in.AwaitCondition(crdNamed(object.GetName()), "Established")
		default:
			in.own(object)
		}
	}

	strategy := bundle.CSV.Spec.InstallStrategy.StrategySpec
	deployment := strategy.DeploymentSpecs[0]
	account := deployment.Spec.Template.Spec.ServiceAccountName
	in.own(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: in.home, Name: account}})
	in.grant("", strategy.ClusterPermissions)
	in.grant(in.home, strategy.Permissions)
	for _, target := range targets {
		in.grant(target, strategy.Permissions)
	}
	if len(targets) == 0 {
		in.grant("", strategy.Permissions)
	}

	template := &deployment.Spec.Template
	template.Annotations = maps.Clone(bundle.CSV.Annotations)
	template.Annotations["olm.targetNamespaces"] = strings.Join(targets, ",")
	in.own(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: in.home, Name: deployment.Name}, Spec: deployment.Spec})
	in.pod = &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	in.pod.Namespace, in.pod.Name = in.home, deployment.Name
	in.own(in.pod)

	in.Kubeconfig, err = in.Plane.KubeconfigFor(t.Context(), in.home, account)
	must(t, err)
	return in
}

func crdNamed(name string) string { return "apiextensions.k8s.io/v1 CustomResourceDefinition/" + name }

func (in *installation) own(object client.Object) {
	in.t.Helper()
	must(in.t, in.Client.Create(in.t.Context(), object))
	in.owned = append(in.owned, object)
}

// grant gives permissions in a namespace, or everywhere when that is empty.
func (in *installation) grant(namespace string, permissions []v1alpha1.StrategyDeploymentPermissions) {
	in.t.Helper()
	for _, permission := range permissions {
		meta := metav1.ObjectMeta{Namespace: namespace, Name: in.home + "-" + strings.ToLower(rand.Text())}
		subjects := []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: in.home, Name: permission.ServiceAccountName}}
		if namespace == "" {
			in.own(&rbacv1.ClusterRole{ObjectMeta: meta, Rules: permission.Rules})
			in.own(&rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}})
		} else {
			in.own(&rbacv1.Role{ObjectMeta: meta, Rules: permission.Rules})
			in.own(&rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name}})
		}
	}
}

// container returns the pod's arguments and environment, as a kubelet would
// work them out. Its ports move to free ones on loopback, given by port name.
func (in *installation) container() (arguments, env []string, addresses map[string]string) {
	container := in.pod.Spec.Containers[0]
	fields := map[string]string{
		"metadata.namespace":                           in.pod.Namespace,
		"metadata.annotations['olm.targetNamespaces']": in.pod.Annotations["olm.targetNamespaces"],
	}
	var replacements []string
	for _, variable := range container.Env {
		if variable.ValueFrom != nil {
			variable.Value = fields[variable.ValueFrom.FieldRef.FieldPath]
		}
		env = append(env, variable.Name+"="+variable.Value)
		replacements = append(replacements, "$("+variable.Name+")", variable.Value)
	}
	addresses = map[string]string{}
	for _, port := range container.Ports {
		addresses[port.Name] = operatortest.FreeAddress(in.t)
		replacements = append(replacements, fmt.Sprint(":", port.ContainerPort), addresses[port.Name])
	}
	for _, argument := range container.Args {
		arguments = append(arguments, strings.NewReplacer(replacements...).Replace(argument))
	}
	return arguments, env, addresses
}

// start runs the operator as its pod would, and waits for its probes to pass.
func (in *installation) start() *operatortest.Operator {
	in.t.Helper()
	arguments, env, addresses := in.container()
	in.Env = env
	operator := in.Start(arguments...)
	container := in.pod.Spec.Containers[0]
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		url := "http://" + addresses[probe.HTTPGet.Port.String()] + probe.HTTPGet.Path
		operatortest.Eventually(in.t, url+" answers", func() bool {
			response, err := http.Get(url)
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
		})
	}
	return operator
}

// createExamples creates what the console offers, and waits until each is ready.
func (in *installation) createExamples() (names []string) {
	in.t.Helper()
	var examples []unstructured.Unstructured
	must(in.t, json.Unmarshal([]byte(in.bundle.CSV.Annotations["alm-examples"]), &examples))
	if got, want := len(examples), len(in.bundle.V1CRDs); got != want {
		in.t.Fatalf("there are %d examples for %d CRDs", got, want)
	}
	for _, example := range examples {
		manifest, err := example.MarshalJSON()
		must(in.t, err)
		in.Create(string(manifest))
		names = append(names, example.GetKind()+"/"+example.GetName())
	}
	for _, name := range names {
		in.Await(name, func(example *value.Map) bool {
			in.ReportReady()
			return operatortest.Condition(example, "Ready").String("status") == "True"
		})
	}
	return names
}

// cleanUp removes things in the order of `operator-sdk cleanup`. A CRD goes
// only once every finalizer of its resources has run.
func (in *installation) cleanUp(operator *operatortest.Operator) {
	in.t.Helper()
	for _, crd := range in.bundle.V1CRDs {
		in.Delete(crdNamed(crd.Name))
		in.AwaitGone(crdNamed(crd.Name))
	}
	operator.Stop()
	if log := operator.Output(); strings.Contains(log, "forbidden") {
		in.t.Error("the operator was refused something")
	}
	if log := operator.Output(); strings.Contains(log, "leader election lost") {
		in.t.Error("a clean stop logged an error")
	}
	for _, object := range in.owned {
		must(in.t, in.Client.Delete(in.t.Context(), object))
	}
}
