package preview_test

import (
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func TestPreviewsShowWhatWouldBePruned(t *testing.T) {
	t.Parallel()
	s := operatortest.NewSandbox(t)
	appProject(s, "prune: true", `[{k8s: {kind: ConfigMap, name: "{{ item }}", namespace: $NAMESPACE}, loop: "{{ names }}"}]`)
	first := command(t, s, app("{names: [kept, dropped]}"), "render", "-")
	first.expect(t, 0, "name: dropped")
	s.Write("existing.yaml", first.stdout)
	command(t, s, app("{names: [kept]}"), "render", "-", "--existing", "existing.yaml").expect(t, 0, s.Expand("# Deleted: ConfigMap $NAMESPACE/dropped"), "!/kept")

	operator := s.Start()
	s.Create(app("{names: [kept, dropped]}"))
	operator.Await("Run succeeded")
	operator.Stop()
	command(t, s, app("{names: [kept]}"), "diff", "-").expect(t, 1, "-  name: dropped", "!-  name: kept")
	if s.Get("ConfigMap/dropped") == nil {
		t.Error("diff has pruned")
	}
}
