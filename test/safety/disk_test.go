package safety_test

import (
	"os"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func TestAnOperatorWritesNothingToDisk(t *testing.T) {
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "App"})
	s.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: App, role: app}")
	s.Write("roles/app/templates/child.j2", "{apiVersion: v1, kind: ConfigMap, metadata: {name: child, namespace: $NAMESPACE}, data: {a: '{{ ansible_system }}'}}")
	s.Write("roles/app/tasks/main.yml", "- k8s: {template: child.j2}")
	scratch := t.TempDir()
	s.Env = append(s.Env, "HOME="+scratch, "TMPDIR="+scratch)
	// A folder's time shows even a file that was removed again.
	times := func() (all [2]int64) {
		for i, dir := range []string{scratch, s.Dir} {
			info, err := os.Stat(dir)
			must(t, err)
			all[i] = info.ModTime().UnixNano()
		}
		return all
	}
	before := times()
	operator := s.Start()
	s.Create("{apiVersion: $GROUP/v1, kind: App, metadata: {name: shop}}")
	operator.Await("Run succeeded")
	operator.Stop()
	if after := times(); after != before {
		t.Errorf("the times of the scratch and project folders went from %v to %v", before, after)
	}
}
