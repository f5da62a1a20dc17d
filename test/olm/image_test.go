//go:build image && linux

package olm_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

// These tests need root, buildah and micromamba: `make image-test` runs them.

// anyUser is from the range that OpenShift gives a namespace.
const anyUser = 1000680000

func TestImages(t *testing.T) {
	store := t.TempDir()
	configuration := filepath.Join(store, "storage.conf")
	must(t, os.WriteFile(configuration, fmt.Appendf(nil, "[storage]\ndriver = \"vfs\"\ngraphroot = \"%[1]s/graph\"\nrunroot = \"%[1]s/run\"\n", store), 0o600))
	t.Setenv("CONTAINERS_STORAGE_CONF", configuration)
	t.Setenv("BUILDAH_ISOLATION", "chroot")
	build := exec.Command(filepath.Join(controlplane.Root(), "hack", "build-images-offline.sh"))
	build.Stdout, build.Stderr = os.Stdout, os.Stderr
	must(t, build.Run())

	t.Run("the examples, from the bundle's image", func(t *testing.T) {
		sandbox := operatortest.NewSandbox(t)
		shell(t, sandbox, `cp -R "$(buildah mount "$(buildah from localhost/bundle)")" bundle`)
		in := install(t, sandbox)
		runImage(in, "localhost/examples")
		in.createExamples()
	})

	t.Run("a scaffolded project, whose task leaves an orphan", func(t *testing.T) {
		sandbox := operatortest.NewSandbox(t)
		sandbox.Write("playbooks/parent.yml", `
- hosts: localhost
  tasks:
    - shell: "sh -c : & echo $!"
      register: orphan
    - shell: kill -0 {{ orphan.stdout }}
      register: zombie
      until: zombie.rc != 0
      retries: 30
      delay: 1
      failed_when: zombie.rc == 0
    - shell: echo $PPID $(id -u)
      register: who
    - operator_sdk.util.k8s_status: {status: {who: "{{ who.stdout }}"}}`)
		shell(t, sandbox, `
			playbook-operator init --domain=example.com --project-name $NAMESPACE --group $NAMESPACE --version v1 --kind Parent
			chmod -R a+rX .
			make docker-build bundle bundle-build CONTAINER_TOOL=buildah IMG=localhost/mine`)
		in := install(t, sandbox)
		runImage(in, "localhost/mine")
		in.AwaitField(in.createExamples()[0], "status.who", fmt.Sprint("1 ", anyUser))
	})

	t.Run("a Dockerfile for ansible-operator, with only its first line changed", func(t *testing.T) {
		sandbox := operatortest.NewSandbox(t)
		sandbox.Write("Dockerfile", `FROM localhost/playbook-operator-runtime
USER 0
RUN echo 'jinja2_extensions = jinja2.ext.do' >> /etc/ansible/ansible.cfg
USER ${USER_UID}
COPY requirements.yml ${HOME}/requirements.yml
RUN ansible-galaxy collection install -r ${HOME}/requirements.yml && chmod -R ug+rwx ${HOME}/.ansible
COPY watches.yaml ${HOME}/watches.yaml
COPY roles/ ${HOME}/roles/
ENTRYPOINT ["/tini", "--", "/usr/local/bin/ansible-operator", "run", "--watches-file=./watches.yaml"]`)
		shell(t, sandbox, `
			playbook-operator init --domain=example.com --project-name $NAMESPACE --group $NAMESPACE --version v1 --kind Old --generate-role
			make docker-build bundle CONTAINER_TOOL=buildah IMG=localhost/old`)
		in := install(t, sandbox)
		runImage(in, "localhost/old")
		in.createExamples()
	})

	t.Run("Python plugins that import Ansible", func(t *testing.T) {
		sandbox := operatortest.NewSandbox(t)
		sandbox.Write("playbooks/filter_plugins/mine.py", `
from ansible import constants

class FilterModule:
    def filters(self):
        return {"setting": lambda name: getattr(constants, name)}`)
		sandbox.Write("playbooks/library/whoami.py", `
import os
from ansible.module_utils.basic import AnsibleModule

AnsibleModule(argument_spec={}).exit_json(uid=os.getuid())`)
		sandbox.Write("playbooks/guest.yml", `
- hosts: localhost
  tasks:
    - whoami:
      register: who
    - operator_sdk.util.k8s_status: {status: {said: "{{ who.uid }} {{ 'DEFAULT_HASH_BEHAVIOUR' | setting }}"}}`)
		shell(t, sandbox, `
			playbook-operator init --domain=example.com --project-name $NAMESPACE --group $NAMESPACE --version v1 --kind Guest
			chmod -R a+rX .
			make docker-build bundle CONTAINER_TOOL=buildah IMG=localhost/guest RUNTIME_IMAGE=localhost/playbook-operator-runtime:python`)
		in := install(t, sandbox)
		runImage(in, "localhost/guest")
		in.AwaitField(in.createExamples()[0], "status.said", fmt.Sprint(anyUser, " replace"))
	})
}

// runImage starts an image's entry point as its pod would: as process 1, in the
// image's root, as a user that the image does not know and who can write only to /tmp and /dev/shm.
func runImage(in *installation, image string) {
	t := in.t
	t.Helper()
	var inspected struct {
		OCIv1 struct {
			Config struct {
				Entrypoint, Env []string
				WorkingDir      string
			}
		}
	}
	must(t, json.Unmarshal([]byte(shell(t, in.Sandbox, "buildah inspect --type image "+image)), &inspected))
	config := inspected.OCIv1.Config
	root := strings.TrimSpace(shell(t, in.Sandbox, `buildah mount "$(buildah from `+image+`)"`))
	shell(t, in.Sandbox, "cd "+root+"; chmod -R go-w opt/ansible; mkdir -p dev/shm; chmod 1777 dev/shm; rm -f dev/null; mknod -m 666 dev/null c 1 3; install -m 644 "+in.Kubeconfig+" kubeconfig")

	arguments, env, _ := in.container()
	var log bytes.Buffer
	command := &exec.Cmd{
		Path: config.Entrypoint[0], Args: append(config.Entrypoint, arguments...), Dir: config.WorkingDir,
		Env: slices.Concat(config.Env, env, []string{"KUBECONFIG=/kubeconfig"}), Stdout: &log, Stderr: &log,
		SysProcAttr: &syscall.SysProcAttr{Chroot: root, Cloneflags: syscall.CLONE_NEWPID, Credential: &syscall.Credential{Uid: anyUser}},
	}
	must(t, command.Start())
	t.Cleanup(func() {
		if err := errors.Join(command.Process.Signal(syscall.SIGTERM), command.Wait()); err != nil || t.Failed() {
			t.Errorf("the operator ended with %v, and logged:\n%s", err, &log)
		}
	})
}
