package kube_test

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

func (w *world) kubeconfigOf(s *kube.Session) string {
	env, err := s.ProgramEnv()
	w.ok(err)
	path := strings.TrimPrefix(env[0], "KUBECONFIG=")
	w.equal("environment", env, []string{"KUBECONFIG=" + path, "K8S_AUTH_KUBECONFIG=" + path})
	info, err := os.Stat(path)
	w.ok(err)
	w.equal("mode", info.Mode(), "-rw-------")
	return path
}

func (w *world) kubectl(kubeconfig string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(w.Context(), filepath.Join(w.plane.Assets, "kubectl"), arguments...)
	command.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + w.TempDir()}
	return command
}

func (w *world) runKubectl(kubeconfig, input string, arguments ...string) string {
	w.Helper()
	command := w.kubectl(kubeconfig, append(arguments, "--namespace", w.namespace)...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		w.Fatalf("kubectl %v: %v\n%s", arguments, err, output)
	}
	return string(output)
}

func TestProgramsActAsTheRun(t *testing.T) {
	o := newWorld(t).startOperator()
	owner := o.newOwner("Widget", "a")
	o.create(o.user, `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {word: opensesame}}`)
	o.catchUp(anyConfigMap)
	release := o.holdWatches()
	var secrets redact.Secrets
	record := o.run(owner, func(s *kube.Session) {
		kubeconfig := o.kubeconfigOf(s)
		made, applied := o.ref("ConfigMap", "made"), o.ref("ConfigMap", "applied")
		o.runKubectl(kubeconfig, "", "create", "configmap", "made", "--from-literal=v=one")
		o.equal("created", o.marks(made), referenceTo(owner))
		o.runKubectl(kubeconfig, configMap("made", "data: {v: two}"), "replace", "--validate=false", "-f-")
		o.equal("replaced", o.marks(made), referenceTo(owner))
		o.equal("cached", o.get(s, made).String("data", "v"), "two")
		for _, v := range []string{"one", "two"} {
			o.runKubectl(kubeconfig, configMap("applied", "data: {v: "+v+"}"), "apply", "--server-side", "--validate=false", "-f-")
			o.equal("applied", o.marks(applied), referenceTo(owner))
		}
		o.runKubectl(kubeconfig, "", "delete", "configmap", "made", "--wait=false")
		_, err := s.Get(t.Context(), made)
		o.equal("deleted", plugin.IsNotFound(err), true)
		o.equal("a Secret that it read", secrets.Mask(o.runKubectl(kubeconfig, "", "get", "secret", "s", "-ojsonpath={.data.word}")), "********")
	}, func(options *kube.SessionOptions) { options.Secrets = &secrets })
	release()
	o.expectTriggers("its programs' writes", anyConfigMap)
	o.equal("the record", slices.DeleteFunc(summary(record), func(line string) bool { return !strings.Contains(line, "child") }),
		[]string{"deleted made child [data.v]", "updated applied child [data.v]"})
}

func TestAProgramsApplyKeepsItsText(t *testing.T) {
	o := newWorld(t).startOperator()
	o.run(o.newOwner("Widget", "a"), func(s *kube.Session) {
		config, err := kube.LoadConfig(o.kubeconfigOf(s))
		o.ok(err)
		program, body := o.connect(config, kube.Options{}).anonymous(), o.yaml(configMap("a", `data: {v: "a\x85b"}`))
		applied := o.must(program.Patch(t.Context(), o.ref("ConfigMap", "a"), plugin.ApplyPatch, body, plugin.WriteOptions{FieldManager: "program"}))
		o.equal("text", applied.String("data", "v"), "a\u0085b")
	})
}

func TestAccessEndsWithTheRun(t *testing.T) {
	o := newWorld(t).startOperator()
	env, err := o.anonymous().ProgramEnv()
	o.equal("without an owner", []any{env, err}, "[[] <nil>]")

	s := o.client.Session(kube.SessionOptions{Owner: o.newOwner("Widget", "a")})
	kubeconfig := o.kubeconfigOf(s)
	config, err := kube.LoadConfig(kubeconfig)
	o.ok(err)
	program := o.connect(config, kube.Options{}).anonymous()
	ref := o.create(program, configMap("first", ""))
	config.BearerToken = ""
	_, err = o.connect(config, kube.Options{}).anonymous().Get(t.Context(), ref)
	o.equal("without the token", plugin.StatusCode(err), http.StatusUnauthorized)

	watch := o.kubectl(kubeconfig, "get", "configmaps", "--watch", "-oname", "--namespace", o.namespace)
	output, err := watch.StdoutPipe()
	o.ok(err)
	o.ok(watch.Start())
	lines := bufio.NewScanner(output)
	lines.Scan()
	o.create(o.user, configMap("second", ""))
	lines.Scan()
	o.equal("a watch streams", lines.Text(), "configmap/second")

	s.Close()
	_ = watch.Wait() // that it ends is the point
	_, err = program.Get(t.Context(), ref)
	o.equal("after the run", plugin.StatusCode(err), http.StatusUnauthorized)
	_, err = os.Stat(kubeconfig)
	o.equal("the kubeconfig is gone", os.IsNotExist(err), true)
}

func TestProgramsWithoutAWritableDisk(t *testing.T) {
	o := newWorld(t).startOperator()
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	o.run(o.newOwner("Widget", "a"), func(s *kube.Session) {
		if runtime.GOOS != "linux" {
			_, err := s.ProgramEnv()
			o.equal("the cure is named", err != nil && strings.Contains(err.Error(), "TMPDIR"), true)
			return
		}
		o.equal("output", o.runKubectl(o.kubeconfigOf(s), "", "get", "widgets.test.example.com", "-oname"), "widget.test.example.com/a\n")
	})
}

// A job that outlives its run still holds the path.
func TestAKubeconfigsPathIsNeverAnotherRuns(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can do without a temporary folder")
	}
	o := newWorld(t).startOperator()
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	var earlier []string
	for _, name := range []string{"a", "b", "c"} {
		o.run(o.newOwner("Widget", name), func(s *kube.Session) {
			own := o.kubeconfigOf(s)
			for _, path := range earlier {
				_, err := os.Stat(path)
				o.equal(path+" is gone", os.IsNotExist(err), true)
			}
			earlier = append(earlier, own)
		})
	}
}

func TestAProgramsKubeconfigNamesNoNamespace(t *testing.T) {
	o := newWorld(t).startOperator()
	o.run(o.newOwner("Widget", "a"), func(s *kube.Session) {
		_, namespace, err := kube.LoadContext(o.kubeconfigOf(s), "")
		o.ok(err)
		o.equal("namespace", namespace, "")
	})
}
