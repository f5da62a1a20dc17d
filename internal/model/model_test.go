package model

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func open(t *testing.T, archive, folder string) *Project {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(archive)), dir); err != nil {
		t.Fatal(err)
	}
	return Open(filepath.Join(dir, folder))
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestFilesAreFoundWhereTheImageHasThem(t *testing.T) {
	const dockerfile = `ARG TAG=v1
FROM example.com/tools AS tools
COPY extra /work/extra
FROM example.com/operator:${TAG} AS base
ENV DATA=/srv/data OLD=$DATA
copy --chown=1001:0 watches.yaml \
  # a comment
  settings.cfg ${HOME}
FROM base
ARG TAG
ARG UNSET
ENV VERSION="$TAG" FALLBACK=${UNSET:-none}
ENV SPACED a b
COPY playbooks/ ${HOME}/
COPY ["vars", "./vars"]
COPY *.json $DATA/
COPY --from=tools /work /usr/share/work
RUN dnf install -y git && cp -p settings.cfg /etc/ansible/ansible.cfg \
 && echo 'jinja2_native = true' >> /etc/ansible/ansible.cfg
`
	const files = "-- watches.yaml --\n-- settings.cfg --\n-- a.json --\n-- playbooks/main.yml --\n-- vars/v.yml --\n-- extra/e --\n"
	for _, text := range []string{dockerfile, "\ufeff" + strings.ReplaceAll(dockerfile, "\n", "\r\n")} {
		p := open(t, files+"-- build/Dockerfile --\n"+text, "")
		image := p.Image()
		for path, want := range map[string]string{
			"/opt/ansible/main.yml": "playbooks/main.yml", p.Dir + "/main.yml": "playbooks/main.yml",
			p.Dir + "/playbooks/vars/v.yml": "vars/v.yml", "/srv/data/a.json": "a.json", "/usr/share/work/extra/e": "extra/e",
			"/opt/ansible/absent": "absent", "/srv/absent": "/srv/absent",
		} {
			equal(t, path, strings.TrimPrefix(image.Locate(path), p.Dir+"/"), want)
		}
		config, _ := image.Source("/etc/ansible/ansible.cfg")
		equal(t, "settings", config, p.Dir+"/settings.cfg")
		equal(t, "additions", image.Appended["/etc/ansible/ansible.cfg"], []Instruction{{"jinja2_native = true", 18, 19}})
		equal(t, "base", image.Base, Instruction{"example.com/operator:v1", 4, 4})
		equal(t, "ENV", image.Env, map[string]string{"HOME": Home, "DATA": "/srv/data", "OLD": "", "VERSION": "v1", "FALLBACK": "none", "SPACED": "a b"})
	}
}

func TestTheDockerfileMayBeAboveTheOperator(t *testing.T) {
	p := open(t, `-- .git/HEAD --
-- build/api/Containerfile --
FROM scratch
-- build/operator/Containerfile --
FROM example.com/operator
WORKDIR /app
COPY operator/watches.yaml watches.yaml
COPY operator/roles shipped
-- operator/watches.yaml --
-- operator/roles/app/tasks/main.yml --
`, "operator")
	equal(t, "file", p.Image().File, "../build/operator/Containerfile")
	equal(t, "role", p.Image().Locate("/app/shipped/app"), p.Dir+"/roles/app")
}

func TestABrokenDockerfileHasALine(t *testing.T) {
	if image := open(t, "-- Dockerfile --\nFROM a\nENV LONELY\n", "").Image(); image.Err == nil || image.ErrLine != 2 {
		t.Errorf("got %v at line %d, want an error at line 2", image.Err, image.ErrLine)
	}
}

func TestTheDeploymentIsReadAsKustomizeListsIt(t *testing.T) {
	p := open(t, `-- Dockerfile --
FROM example.com/operator
ENV A=image B=image PASSWORD=image
ENTRYPOINT ["ansible-operator", "run", "--watches-file=./watches.yaml"]
-- config/default/kustomization.yaml --
namespace: system
bases: [../manager, ../rbac]
patchesStrategicMerge: [env.yaml]
patches:
- target: {kind: Deployment}
  patch: '[{op: add, path: /spec/template/spec/containers/0/args/-, value: "$(FILE)"}]'
-- config/default/env.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec: {template: {spec: {containers: [{name: manager, env: [{name: FILE, value: other.yaml}]}]}}}
-- config/manager/kustomization.yaml --
resources: [manager.yaml]
-- config/manager/manager.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  template:
    spec:
      serviceAccountName: manager
      containers:
      - name: manager
        args: [--leader-elect, --watches-file]
        env:
        - {name: B, value: "$(A)-$$(A)"}
        - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        - {name: PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password}}}
        - {name: IMAGE, value: "${RELEASE_IMAGE}"}
        - {name: C, valueFrom: {configMapKeyRef: {name: settings, key: c}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {c: see}}
-- config/rbac/kustomization.yaml --
resources: [all.yaml]
-- config/rbac/all.yaml --
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: own}
rules: [{apiGroups: [""], resources: [pods, "*/scale"], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: editor}
rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: own}
roleRef: {kind: Role, name: own}
subjects: [{kind: ServiceAccount, name: manager}]
`, "")
	equal(t, "env", p.Env("shop"), map[string]string{"HOME": Home, "A": "image", "B": "image-$(A)", "C": "see", "FILE": "other.yaml", "POD_NAMESPACE": "system"})
	equal(t, "flags", []string{p.Flag("watches-file"), p.Flag("leader-elect"), p.Flag("absent")}, []string{"other.yaml", "true", ""})
	access := p.Access()
	equal(t, "main role", access.Main.Kind+" "+access.Main.Name, "Role own")
	equal(t, "open", access.Open, false)
	for request, want := range map[Request]bool{
		{Resource: "pods", Verb: "get"}: true, {Resource: "replicationcontrollers/scale", Verb: "get"}: true,
		{Resource: "pods", Verb: "delete"}: false, {Resource: "pods/exec", Verb: "get"}: false, {Resource: "pods", Verb: "get", ClusterScoped: true}: false,
	} {
		equal(t, request.Verb+" "+request.Resource, access.Allows(request), want)
	}
}

func TestASchemaDoesWhatTheAPIServerDoes(t *testing.T) {
	p := open(t, `-- deploy/crd.yml --
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: apps.example.com}
spec:
  group: example.com
  names: {kind: App, plural: apps}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations: [{rule: self.least <= self.most, message: least is above most}]
            properties:
              least: {type: integer, default: 1}
              most: {type: integer}
              address: {type: string, format: ipv4}
              zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: it is fixed}]}
`, "")
	s, err := NewSchema(p.Definition(schema.GroupKind{Group: "example.com", Kind: "App"}).Object, "v1")
	if err != nil {
		t.Fatal(err)
	}
	app := func(spec ...value.Value) *value.Map {
		return value.MapOf("apiVersion", "example.com/v1", "kind", "App", "spec", value.MapOf(spec...))
	}
	decoded, unknown := s.Decode(app("most", 0, "sise", 1, "zone", nil))
	equal(t, "spec", value.Repr(decoded.Dig("spec")), "{'least': 1, 'most': 0}")
	equal(t, "unknown", unknown, []string{"spec.sise"})
	for want, objects := range map[string][2]*value.Map{
		"spec: least is above most":                                     {decoded},
		`spec.address: spec.address in body must be of type ipv4: "no"`: {app("least", 1, "most", 1, "address", "no")},
		"spec.zone: it is fixed":                                        {app("least", 1, "most", 1, "zone", "b"), app("least", 1, "most", 1, "zone", "a")},
		"":                                                              {decoded, decoded},
	} {
		var got []string
		for _, problem := range s.Validate(objects[0], objects[1]) {
			got = append(got, problem.Field+": "+problem.Detail)
		}
		equal(t, "problems", strings.Join(got, "; "), want)
	}
}
