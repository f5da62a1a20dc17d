package charts_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

const (
	playbook  = "- hosts: localhost\n  gather_facts: false\n  tasks:\n    "
	chartYAML = "{apiVersion: v2, name: app, version: 1.0.0}"
)

func write(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// play runs play.yml, and returns all that it printed.
func play(t testing.TB, ctx context.Context, files map[string]string) (string, error) { //nolint:revive // t comes first in a helper
	loaded, err := project.Load(write(t, files), project.Options{Registry: modules.Registry()})
	if err != nil {
		t.Fatal(err)
	}
	defer loaded.Close()
	var output strings.Builder
	recap, err := loaded.Play(ctx, "play.yml", project.PlayOptions{Output: &output})
	if err == nil && recap.Failed > 0 {
		err = fmt.Errorf("%+v", recap)
	}
	return fmt.Sprint(output.String(), err), err
}

func tasks(lines ...string) string { return playbook + strings.Join(lines, "\n    ") }

func wantIn(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

// evaluating returns a project whose chart evaluates text, as a chart may a resource's.
func evaluating(text string) map[string]string {
	return map[string]string{
		"app/Chart.yaml": chartYAML, "app/templates/a.yaml": "a: {{ tpl .Values.text . }}",
		"play.yml": tasks("- helm_template: {chart_ref: app, values: {text: !unsafe '" + text + "'}}"),
	}
}

const forEver = `{{ range 1000000000000 }}{{ end }}`

func TestLimits(t *testing.T) {
	// A process reads its limits as it starts.
	if os.Getenv("PLAYBOOK_OPERATOR_MAX_RENDER_SECONDS") == "" {
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestLimits$")
		again.Env = append(os.Environ(), "PLAYBOOK_OPERATOR_MAX_RENDER_SECONDS=2", "PLAYBOOK_OPERATOR_MAX_RUN_MEMORY=24000000",
			"PLAYBOOK_OPERATOR_MAX_RENDERED_BYTES=100000", "PLAYBOOK_OPERATOR_MAX_ARCHIVE_BYTES=50000")
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	large := evaluating("")
	large["app/large"] = strings.Repeat("x", 60_000)
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a loop":        {evaluating(forEver), "the render-seconds limit"},
		"a long list":   {evaluating(`{{ len (until 2000000000) }}`), "the run-memory limit"},
		"a huge text":   {evaluating(`{{ len (repeat 100000000000 "x") }}`), "the run-memory limit"},
		"recursion":     {evaluating(`{{ tpl .Values.text . }}`), "the run-memory limit"},
		"a cycle":       {evaluating(`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $d }}`), "the run-memory limit"},
		"much output":   {evaluating(`{{ repeat 200000 "x" }}`), "the rendered-bytes limit"},
		"a large chart": {large, "50000"},
		"a large kustomization": {map[string]string{
			"kustomization.yaml": "configMapGenerator: [{name: a, files: [large]}]", "large": strings.Repeat("x", 200_000),
			"play.yml": tasks(`- debug: {msg: "{{ lookup('kustomize') }}"}`),
		}, "the rendered-bytes limit"},
	} {
		t.Run(name, func(t *testing.T) {
			output, _ := play(t, t.Context(), c.files)
			wantIn(t, output, c.want)
		})
	}
}

func TestALargeChartGetsMoreMemory(t *testing.T) {
	if output, err := play(t, t.Context(), evaluating(`{{ len (repeat 50000000 "x") }}{{ range 300000 }}{{ end }}`)); err != nil {
		t.Error(output)
	}
}

func TestARenderEndsWithItsRun(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	output, err := play(t, ctx, evaluating(forEver))
	if err == nil || strings.Contains(output, "render-seconds") {
		t.Errorf("it went on:\n%s", output)
	}
}

func TestNoNetwork(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	chart := evaluating("")
	chart["app/values.schema.json"] = `{"$ref": "` + server.URL + `/schema.json"}`
	output, _ := play(t, t.Context(), chart)
	wantIn(t, output, "the network is not used", "copy that schema")

	for _, remote := range []string{
		"resources: [" + server.URL + "/a.yaml]", "components: [" + server.URL + "/org/repo.git//base]", "patches: [{path: " + server.URL + "/p.yaml}]",
	} {
		output, _ = play(t, t.Context(), map[string]string{"kustomization.yaml": remote, "play.yml": tasks(`- debug: {msg: "{{ lookup('kustomize') }}"}`)})
		wantIn(t, output, "copy the remote resources into the project")
	}
	if requests.Load() > 0 {
		t.Errorf("the server had %d requests", requests.Load())
	}
}

func TestSecretsStayMasked(t *testing.T) {
	output, err := play(t, t.Context(), map[string]string{
		"app/Chart.yaml": chartYAML,
		"app/templates/a.yaml": `kind: ConfigMap
metadata: {name: shown}
data:
  url: {{ printf "db://admin:%s@host" .Values.password | b64enc }}
  reversed: {{ splitList "" .Values.password | reverse | join "" }}
  colour: {{ .Values.colour }}
---
kind: Secret
data:
  made: {{ printf "made-%s-chart" "by-the" | b64enc }}
`,
		"play.yml": tasks(
			`- set_fact: {password: "{{ lookup('password', '/dev/null', seed='a', chars=['ascii_letters']) }}"}`,
			`- {helm_template: {chart_ref: app, values: {password: "{{ password }}", colour: blue}}, register: chart}`,
			`- set_fact: {data: "{{ (chart.stdout | from_yaml_all | last).data }}"}`,
			`- assert: {that: ["data.reversed == password[::-1]", "data.url | b64decode == 'db://admin:' ~ password ~ '@host'"]}`,
			`- debug: {msg: ["{{ chart.stdout }}", "{{ chart.stdout_lines }}", "{{ data }}", "{{ data.url | b64decode }}"]}`),
	})
	if err != nil {
		t.Fatal(output)
	}
	wantIn(t, output, `url: ********\n  reversed: ********\n  colour: blue`, `"  url: ********"`, "name: shown", `"reversed": "********"`, `"colour": "blue"`, "made: ********")
	if strings.Contains(output, "db://admin") || strings.Contains(output, base64.StdEncoding.EncodeToString([]byte("made-by-the-chart"))) {
		t.Errorf("a secret is shown:\n%s", output)
	}
}

func TestASecretThatLosesItsQuotesStaysMasked(t *testing.T) {
	files := evaluating("")
	files["play.yml"] = tasks(
		`- set_fact: {password: "{{ lookup('community.general.random_string', override_all='ZQ\"', seed='a', length=7) }}"}`,
		`- assert: {that: ["'\"' in password"]}`,
		`- {helm_template: {chart_ref: app, name: web, set_values: [{value: "text={{ password }}{{ password }}"}]}, register: chart, check_mode: true}`,
		`- debug: {var: chart.command}`)
	output, _ := play(t, t.Context(), files)
	wantIn(t, output, "helm template", "********")
	if strings.ContainsAny(output, "ZQ") {
		t.Errorf("the secret is shown:\n%s", output)
	}
}

func TestKustomizeNamesItselfInAValidLabel(t *testing.T) {
	output, err := play(t, t.Context(), map[string]string{
		"kustomization.yaml": "{buildMetadata: [managedByLabel], configMapGenerator: [{name: a}]}",
		"play.yml": tasks(
			`- set_fact: {manager: "{{ (lookup('kustomize') | from_yaml).metadata.labels['app.kubernetes.io/managed-by'] }}"}`,
			`- assert: {that: "manager is match('kustomize-v5[.0-9]*$')"}`),
	})
	if err != nil {
		t.Error(output)
	}
}

func TestWhatIsNotInTheImageNeedsTheProgram(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	missing := evaluating("")
	missing["app/Chart.yaml"] = "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: db, version: 1.0.0}]}"
	output, _ := play(t, t.Context(), missing)
	wantIn(t, output, "missing in charts/ directory: db", "helm dependency build")

	output, _ = play(t, t.Context(), map[string]string{"play.yml": tasks("- helm_template: {chart_ref: stable/app}")})
	wantIn(t, output, "Failed to find required executable", "is no folder or archive here")

	const echo = "#!/bin/sh\nread -r input\necho \"$* $input $COLOUR\"\n"
	output, err := play(t, t.Context(), map[string]string{"helm": echo, "kubectl": echo, "play.yml": tasks(
		`- {helm_template: {chart_ref: stable/app, name: --help, chart_version: "2", values: {a: 1}, binary_path: "{{ playbook_dir }}/helm"}, register: ran}`,
		`- assert: {that: ["ran.stdout | trim == 'template --version=2 --values=- -- --help stable/app {\"a\":1}'"]}`,
		`- set_fact: {built: "{{ lookup('kustomize', dir='elsewhere', enable_helm=true, opt_dirs=playbook_dir, environment='COLOUR=red') }}"}`,
		`- assert: {that: ["built | trim == 'kustomize --enable-helm -- elsewhere  red'"]}`)})
	if err != nil {
		t.Error(output)
	}
}
