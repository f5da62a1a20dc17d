package operatortest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/prerequisite"
)

// A Sandbox keeps one test apart from those that share its control plane.
//
// In the files and manifests that it is given, $NAMESPACE and $GROUP stand for its own.
type Sandbox struct {
	Plane *controlplane.Plane
	// Client has an administrator's rights.
	Client client.Client
	// Namespace exists. Group is an API group that no other test uses.
	Namespace, Group string
	// Dir is the project's folder.
	Dir string
	// Kubeconfig and Env are what Start gives an operator. At first they are the
	// administrator's, and WATCH_NAMESPACE.
	Kubeconfig string
	Env        []string
	// Launcher, unless it is empty, is a command that executes its further arguments.
	Launcher []string

	t           testing.TB
	apiVersions map[string]string
}

// NewSandbox returns a sandbox with an empty project.
func NewSandbox(t testing.TB) *Sandbox {
	t.Helper()
	Binary(t) // before the control plane, which would compete with the compiler
	plane := controlplane.ForTest(t)
	admin, err := client.New(plane.Config, client.Options{})
	must(t, err)
	name := "t" + strings.ToLower(rand.Text()[:8])
	s := &Sandbox{
		Plane: plane, Client: admin, Namespace: name, Group: name + ".example.com", Dir: t.TempDir(),
		Kubeconfig: plane.Kubeconfig, Env: []string{"WATCH_NAMESPACE=" + name},
		t: t, apiVersions: map[string]string{},
	}
	s.Create("{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE}}")
	return s
}

// Expand replaces $NAMESPACE and $GROUP.
func (s *Sandbox) Expand(text string) string {
	return strings.NewReplacer("$NAMESPACE", s.Namespace, "$GROUP", s.Group).Replace(text)
}

// Write puts a file in the project.
func (s *Sandbox) Write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(s.t, os.WriteFile(path, []byte(s.Expand(text)), 0o600))
}

// Start runs the project.
func (s *Sandbox) Start(flags ...string) *Operator {
	s.t.Helper()
	return start(s.t, s.Launcher, s.Dir, append([]string{"KUBECONFIG=" + s.Kubeconfig}, s.Env...), flags)
}

// StartControllers is the plane's, for a test that cannot do without them.
func (s *Sandbox) StartControllers(names ...string) {
	s.t.Helper()
	err := s.Plane.StartControllers(names...)
	if errors.Is(err, controlplane.ErrNoControllerManager) {
		prerequisite.Met(s.t, err)
	}
	must(s.t, err)
}

// A Definition describes a kind of the sandbox's group, at version v1.
type Definition struct {
	Kind string
	// Subgroup, unless it is empty, puts the kind in <Subgroup>.$GROUP.
	Subgroup string
	// Schema is YAML in flow style. By default it keeps every field.
	Schema                             string
	ClusterScoped, NoStatusSubresource bool
}

// Define installs a CRD, and waits until it is served.
func (s *Sandbox) Define(d Definition) {
	s.t.Helper()
	scope, subresources := "Namespaced", "{status: {}}"
	if d.ClusterScoped {
		scope = "Cluster"
	}
	if d.NoStatusSubresource {
		subresources = "{}"
	}
	if d.Schema == "" {
		d.Schema = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
	}
	group := strings.TrimPrefix(d.Subgroup+"."+s.Group, ".")
	s.Create(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]ss.%[6]s},
  spec: {group: %[6]s, scope: %[2]s, names: {kind: %[3]s, plural: %[1]ss},
    versions: [{name: v1, served: true, storage: true, subresources: %[4]s, schema: {openAPIV3Schema: %[5]s}}]}}`,
		strings.ToLower(d.Kind), scope, d.Kind, subresources, d.Schema, group))
	s.apiVersions[d.Kind] = group + "/v1"
	s.AwaitServed(d.Kind)
}

// AwaitServed waits until a kind can be listed.
func (s *Sandbox) AwaitServed(kind string) {
	s.t.Helper()
	Eventually(s.t, kind+" is served", func() bool {
		_, err := s.list(kind)
		return err == nil
	})
}

// Restrict gives operators that start from now on only these RBAC rules, in the
// sandbox's namespace. rules is a YAML list in flow style.
func (s *Sandbox) Restrict(rules string) {
	s.t.Helper()
	s.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: operator}}")
	s.Create("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: operator}, rules: " + rules + "}")
	s.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: operator},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator},
  subjects: [{kind: ServiceAccount, name: operator, namespace: $NAMESPACE}]}`)
	var err error
	s.Kubeconfig, err = s.Plane.KubeconfigFor(s.t.Context(), s.Namespace, "operator")
	must(s.t, err)
}
