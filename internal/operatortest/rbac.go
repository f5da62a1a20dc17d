package operatortest

import (
	"os/exec"
	"strings"
)

// LeastRole returns what `playbook-operator rbac` prints for the project.
func (s *Sandbox) LeastRole(samples ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	command := exec.Command(Binary(s.t), append([]string{"rbac", "--name", s.Namespace}, samples...)...)
	command.Dir, command.Stderr = s.Dir, &stderr
	role, err := command.Output()
	if err != nil {
		s.t.Fatalf("playbook-operator rbac: %v\n%s", err, &stderr)
	}
	return string(role)
}

// RestrictTo gives operators that start from now on only the rights of a
// ClusterRole, in all namespaces. role is a manifest that is named as the sandbox's namespace.
func (s *Sandbox) RestrictTo(role string) {
	s.t.Helper()
	s.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: least}}")
	s.Create(role)
	s.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NAMESPACE},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NAMESPACE},
  subjects: [{kind: ServiceAccount, name: least, namespace: $NAMESPACE}]}`)
	var err error
	s.Kubeconfig, err = s.Plane.KubeconfigFor(s.t.Context(), s.Namespace, "least")
	must(s.t, err)
}
