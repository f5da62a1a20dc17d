package watches_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var options = watches.Options{
	Dir:             "testdata/project",
	RolesPath:       []string{"shared"},
	CollectionsPath: []string{"collections"},
	LookupEnv: func(name string) (string, bool) {
		found, ok := map[string]string{"SHARD": "blue", "EMPTY": ""}[name]
		return found, ok
	},
}

var byRepr = cmp.Transformer("repr", func(m *value.Map) string { return value.Repr(m.Clone()) })

const minimal = "- version: v1\n  kind: Secret\n  role: app\n"

func parse(t *testing.T, text string) *watches.File {
	t.Helper()
	file, err := watches.Parse("watches.yaml", text, options)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func inProject(t *testing.T, path string) string {
	t.Helper()
	whole, err := filepath.Abs(filepath.Join(options.Dir, path))
	if err != nil {
		t.Fatal(err)
	}
	return whole
}

func TestDefaults(t *testing.T) {
	want := &watches.Watch{
		GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: "Secret"},
		Target:           watches.Target{Role: inProject(t, "roles/app")},
		Position:         "watches.yaml:1",
		ManageStatus:     true, SnakeCaseParameters: true, WatchDependentResources: true,
	}
	for name, text := range map[string]string{
		"clean":        minimal,
		"CRLF and BOM": "\ufeff" + strings.ReplaceAll(minimal, "\n", "\r\n"),
		"other case":   "- Version: v1\n  KIND: Secret\n  role: app\n",
		"empty values": minimal + "  group:\n  vars:\n  finalizer:\n  selector: {}\n  reconcilePeriod: 0s\n---\n",
		"bare zero":    minimal + "  reconcilePeriod: 0\n",
		"merge key":    "- <<: {version: v1, kind: Secret}\n  role: app\n",
	} {
		file := parse(t, text)
		if diff := cmp.Diff([]*watches.Watch{want}, file.Watches, byRepr); diff != "" || file.Warnings != nil {
			t.Errorf("%s: warnings %v, difference:\n%s", name, file.Warnings, diff)
		}
	}
}

func TestAnsibleVersion(t *testing.T) {
	for written, want := range map[string]release.Version{"": release.V218, `"2.18"`: release.V218, `"2.20"`: release.V220, "2.20": release.V220} {
		if got := parse(t, minimal+"  ansibleVersion: "+written+"\n").Watches[0].Ansible; got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
	for _, written := range []string{"2.2", `"2.19"`, "latest", "[2.20]"} {
		if _, err := watches.Parse("watches.yaml", minimal+"  ansibleVersion: "+written+"\n", options); err == nil || !strings.Contains(err.Error(), "watches.yaml:4") {
			t.Errorf("%s: got %v, want an error at its line", written, err)
		}
	}
}

func TestEveryKey(t *testing.T) {
	file := parse(t, `---
- group: example.com
  version: v1
  kind: App
  playbook: playbook.yml
  vars: {zone: $SHARD, at: 12:30, day: 2024-01-31, later: "${UNSET} $UNSET${EMPTY}", sure: yes}
  reconcilePeriod: 1h30m
  timeout: 5m
  manageStatus: False
  readyStatus: true
  snakeCaseParameters: no
  trackChanges: true
  watchAnnotationsChanges: true
  watchClusterScopedResources: true
  watchDependentResources: false
  watchReads: true
  markUnsafe: false
  maxRunnerArtifacts: 3
  selector:
    matchLabels: {shard: "${SHARD}", live: true}
    matchExpressions: [{key: tier, operator: In, values: [1, web]}]
  blacklist: [{version: v1, kind: ConfigMap}]
  finalizer: {name: example.com/finalizer, vars: {state: absent}}
`)
	playbook := inProject(t, "playbook.yml")
	want := &watches.Watch{
		GroupVersionKind: schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "App"},
		Target: watches.Target{
			Playbook: playbook,
			Vars:     value.MapOf("at", "12:30", "day", "2024-01-31", "later", "${UNSET} ${UNSET}", "sure", true, "zone", "blue"),
		},
		Position:        "watches.yaml:2",
		Finalizer:       &watches.Finalizer{Name: "example.com/finalizer", Target: watches.Target{Playbook: playbook, Vars: value.MapOf("state", "absent")}},
		ReconcilePeriod: 90 * time.Minute,
		Timeout:         5 * time.Minute,
		Selector:        "live=true,shard=blue,tier in (1,web)",
		Blacklist:       []schema.GroupVersionKind{{Version: "v1", Kind: "ConfigMap"}},
		Text:            watches.TextIsEvaluated,
		ReadyStatus:     true, TrackChanges: true, WatchAnnotationsChanges: true, WatchClusterScopedResources: true, WatchReads: true,
	}
	if diff := cmp.Diff(want, file.Watches[0], byRepr); diff != "" || file.Warnings != nil {
		t.Errorf("warnings %v, difference:\n%s", file.Warnings, diff)
	}
	if got := parse(t, minimal+"  markUnsafe: true\n").Watches[0].Text; got != watches.TextIsUnsafe {
		t.Errorf("markUnsafe: true gives text mode %d", got)
	}
}

func TestWebhooks(t *testing.T) {
	watch := parse(t, minimal+"  validate: {playbook: playbook.yml}\n  convert: {role: app, vars: {a: 1}}\n").Watches[0]
	want := []*watches.Target{{Role: inProject(t, "roles/app"), Vars: value.MapOf("a", 1)}, nil, {Playbook: inProject(t, "playbook.yml")}}
	if diff := cmp.Diff(want, []*watches.Target{watch.Convert, watch.Mutate, watch.Validate}, byRepr); diff != "" {
		t.Error(diff)
	}
	for text, want := range map[string]string{
		"  mutate: {vars: {a: 1}}":         "watches.yaml:4: 'playbook' is missing",
		"  mutate: playbook.yml":           "make it a mapping with playbook or role",
		"  validate: {playbook: none.yml}": "watches.yaml:4: there is no playbook at",
	} {
		if _, err := watches.Parse("watches.yaml", minimal+text, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestRolesAreFound(t *testing.T) {
	for name, want := range map[string]string{
		"app":                      "roles/app",
		"direct":                   "shared/direct",
		"nested":                   "shared/roles/nested",
		"acme.tools.app":           "collections/ansible_collections/acme/tools/roles/app",
		inProject(t, "roles/app/"): "roles/app",
	} {
		if got := parse(t, "- {version: v1, kind: Secret, role: "+name+"}").Watches[0].Role; got != inProject(t, want) {
			t.Errorf("role %s is at %s, want %s", name, got, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		minimal + "  reconcilPeriod: 1m\n":                     "watches.yaml:4: the unknown key 'reconcilPeriod' is ignored; did you mean 'reconcilePeriod'?",
		minimal + "  selector:\n    matchLabel: {}\n":          "watches.yaml:5: the unknown key 'matchLabel' is ignored; did you mean 'matchLabels'?",
		minimal + "  playbook: playbook.yml\n":                 "watches.yaml:3: 'role' is ignored, because 'playbook' is given too; remove one",
		minimal + "---\n" + minimal:                            "watches.yaml:4: only the first YAML document is read; remove this '---'",
		minimal + "  finalizer: {name: clean up, role: app}\n": `watches.yaml:4: Kubernetes refuses "clean up" as a finalizer's name; use the form example.com/finalizer`,
		"# Nothing yet.\n":                                     "watches.yaml:1: nothing is watched; add an entry with a group, version, kind and playbook",
	} {
		if got := errors.Join(parse(t, text).Warnings...); got == nil || got.Error() != want {
			t.Errorf("got warnings %v, want %s", got, want)
		}
	}
}

// Each fixture's first line gives the start of its error. "..." stands for any text.
func TestInvalidFiles(t *testing.T) {
	for name, text := range invalidFiles(t) {
		want, _, _ := strings.Cut(strings.TrimPrefix(text, "# "), "\n")
		pattern := strings.ReplaceAll(regexp.QuoteMeta(name+":"+want), ` \.\.\. `, ".*")
		if _, err := watches.Parse(name, text, options); err == nil || !regexp.MustCompile("^"+pattern).MatchString(err.Error()) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}

func invalidFiles(t testing.TB) map[string]string {
	t.Helper()
	entries, err := os.ReadDir("testdata/invalid")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join("testdata/invalid", entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(text)
	}
	return files
}

func TestMissingFile(t *testing.T) {
	_, err := watches.Load("watches.yaml", options)
	if err == nil || !strings.Contains(err.Error(), inProject(t, "watches.yaml")) || !strings.Contains(err.Error(), "--watches-file") {
		t.Errorf("got %v, want the path and the flag", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(minimal)
	for _, text := range invalidFiles(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := watches.Parse("watches.yaml", text, options)
		if err != nil {
			if problem, ok := errors.AsType[*watches.Error](err); !ok || problem.Line < 1 {
				t.Fatalf("the error has no line: %v", err)
			}
			return
		}
		for _, watch := range file.Watches {
			if watch.Version == "" || watch.Kind == "" || (watch.Playbook == "") == (watch.Role == "") {
				t.Fatalf("an incomplete watch was accepted: %#v", watch)
			}
		}
	})
}
