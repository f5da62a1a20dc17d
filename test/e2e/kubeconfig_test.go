package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

// writeOtherCluster adds other.kubeconfig, whose server refuses every request.
func (a app) writeOtherCluster() (path string) {
	server := httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, _ *http.Request) {
		http.Error(writer, "the other cluster", http.StatusBadRequest)
	}))
	a.t.Cleanup(server.Close)
	a.Write("other.kubeconfig", "{clusters: [{name: c, cluster: {server: '"+server.URL+"'}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}")
	return filepath.Join(a.Dir, "other.kubeconfig")
}

func TestTheOperatorIgnoresTheModulesKubeconfigVariable(t *testing.T) {
	a := newApp(t, "", keepChild+`
- {k8s: {kind: ConfigMap, name: elsewhere, namespace: $NAMESPACE, kubeconfig: other.kubeconfig}, register: other, ignore_errors: true}
- assert: {that: other is failed}
`)
	a.Env = append(a.Env, "K8S_AUTH_KUBECONFIG="+a.writeOtherCluster())
	a.run()
	a.add("shop", "")
	a.awaitConditions("shop", afterSuccess)
	expect(t, "the child's owners", len(a.Get("ConfigMap/shop").List("metadata", "ownerReferences")), 1)
}

func TestPlayFollowsARewrittenKubeconfig(t *testing.T) {
	a := newProject(t, "", doNothing)
	a.writeOtherCluster()
	a.Write("play.yml", `
- hosts: localhost
  gather_facts: false
  tasks:
    - file: {path: ~/.kube, state: directory}
    - {k8s: &child {kind: ConfigMap, name: child, namespace: $NAMESPACE}, register: missing, ignore_errors: true}
    - copy: {src: `+a.Kubeconfig+`, dest: ~/.kube/config}
    - k8s: *child
    - copy: {src: other.kubeconfig, dest: ~/.kube/config}
    - {k8s: *child, register: other, ignore_errors: true}
    - assert: {that: [missing is failed, other is failed]}
`)
	play := exec.Command(operatortest.Binary(t), "play", "play.yml")
	play.Dir, play.Env = a.Dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	if output, err := play.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
