//go:build image && linux

package olm_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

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

	t.Run("what certification asks for", func(t *testing.T) {
		sandbox := operatortest.NewSandbox(t)
		var inspected struct {
			OCIv1 struct {
				Config struct{ Labels map[string]string }
			}
		}
		must(t, json.Unmarshal([]byte(shell(t, sandbox, "buildah inspect --type image localhost/examples")), &inspected))
		for _, name := range []string{"name", "vendor", "version", "release", "summary", "description", "maintainer"} {
			if inspected.OCIv1.Config.Labels[name] == "" {
				t.Errorf("there is no label %s", name)
			}
		}
		shell(t, sandbox, `cd "$(buildah mount "$(buildah from localhost/examples)")/licenses"; ls go/LICENSE k8s.io/client-go/LICENSE gopkg.in/yaml.v3/NOTICE`)
	})

	t.Run("ansible-operator's base and the author's own pip install, with the added line", testTheAddedLine)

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
		writeWheel(t, sandbox)
		sandbox.Write("playbooks/library/whoami.py", `
import os, extra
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
			printf '%s\n' 'USER 0' 'COPY `+wheel+` /tmp/' 'RUN HOME=/root pip3 install --no-index /tmp/`+wheel+`' 'USER 1001' 'RUN ansible-galaxy --version' >> Dockerfile
			chmod -R a+rX .
			make docker-build bundle CONTAINER_TOOL=buildah IMG=localhost/guest RUNTIME_IMAGE=localhost/playbook-operator-runtime:python`)
		in := install(t, sandbox)
		runImage(in, "localhost/guest")
		in.AwaitField(in.createExamples()[0], "status.said", fmt.Sprint(anyUser, " replace"))
	})
}

// testTheAddedLine lays a base out as ansible-operator v1.34's is, with the same Python and Ansible.
func testTheAddedLine(t *testing.T) {
	readme, err := os.ReadFile(filepath.Join(controlplane.Root(), "README.md"))
	must(t, err)
	added := regexp.MustCompile(`COPY --from=.*`).Find(readme)

	sandbox := operatortest.NewSandbox(t)
	writeWheel(t, sandbox)
	sandbox.Write("base.Dockerfile", `FROM localhost/base
ARG PYTHON
RUN mkdir -p /usr/local /etc/ansible /opt/ansible/.ansible/tmp ${PYTHON%/*} && cp -R /mnt/python/. /usr/local && ln -s /usr/local $PYTHON \
 && echo "localhost ansible_connection=local" > /etc/ansible/hosts \
 && printf '%s\n' '[defaults]' 'roles_path = /opt/ansible/roles' 'library = /usr/share/ansible/openshift' > /etc/ansible/ansible.cfg \
 && printf '%s\n' '#!/bin/sh' 'echo "the binary was not replaced"; exit 1' > /usr/local/bin/ansible-operator \
 && chmod +x /usr/local/bin/ansible-operator && chown -R 1001:0 /opt/ansible
COPY tini /
ENV HOME=/opt/ansible
WORKDIR /opt/ansible
USER 1001
ENTRYPOINT ["/tini", "--", "/usr/local/bin/ansible-operator", "run", "--watches-file=./watches.yaml"]`)
	sandbox.Write("Dockerfile", `FROM localhost/ansible-operator
USER 0
COPY `+wheel+` /tmp/
RUN HOME=/root pip3 install --no-index /tmp/`+wheel+`
USER 1001
COPY watches.yaml ${HOME}/watches.yaml
COPY roles/ ${HOME}/roles/
`+string(added))
	sandbox.Write("roles/kept/filter_plugins/mine.py", `
import extra
from ansible.release import __version__

class FilterModule:
    def filters(self):
        return {"signed": lambda text: " ".join([text, extra.WORD, __version__[:4]])}`)
	sandbox.Write("roles/kept/library/ask.py", `
import extra
from ansible.module_utils.basic import AnsibleModule

AnsibleModule(argument_spec={}).exit_json(word=extra.WORD)`)
	sandbox.Write("roles/kept/tasks/main.yml", `
- ask:
  register: asked
- operator_sdk.util.k8s_status: {status: {said: "{{ asked.word | signed }}"}}`)
	shell(t, sandbox, `
		playbook-operator init --domain=example.com --project-name $NAMESPACE --group $NAMESPACE --version v1 --kind Kept
		hack=`+filepath.Join(controlplane.Root(), "hack")+`
		python=$($hack/with-old-ansible.sh 3.9 python -c 'import sys; print(sys.prefix)')
		cp $hack/image/tini .
		chmod -R a+rX .
		buildah build -f base.Dockerfile -v $python:/mnt/python:ro --build-arg PYTHON=$python -t localhost/ansible-operator .
		make docker-build bundle CONTAINER_TOOL=buildah IMG=localhost/kept`)
	in := install(t, sandbox)
	runImage(in, "localhost/kept")
	in.AwaitField(in.createExamples()[0], "status.said", "installed installed 2.15")
}

const wheel = "extra-1.0-py3-none-any.whl"

// writeWheel gives a project a package for pip to install, whose module is extra.
func writeWheel(t *testing.T, sandbox *operatortest.Sandbox) {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	must(t, archive.AddFS(fstest.MapFS{
		"extra.py":                     {Data: []byte("WORD = 'installed'\n")},
		"extra-1.0.dist-info/METADATA": {Data: []byte("Metadata-Version: 2.1\nName: extra\nVersion: 1.0\n")},
		"extra-1.0.dist-info/WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		"extra-1.0.dist-info/RECORD":   {},
	}))
	must(t, archive.Close())
	must(t, os.WriteFile(filepath.Join(sandbox.Dir, wheel), content.Bytes(), 0o644))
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
