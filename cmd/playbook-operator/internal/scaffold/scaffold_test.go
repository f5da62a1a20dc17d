package scaffold_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

var (
	project   = scaffold.Project{Name: "shop", Domain: "example.com"}
	memcached = scaffold.API{Group: "cache", Version: "v1", Kind: "Memcached"}
)

func newProject(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if _, err := scaffold.Init(dir, scaffold.InitOptions{Project: project}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func write(t *testing.T, dir, path, content string) {
	t.Helper()
	path = filepath.Join(dir, path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// snapshot returns the text of every file under dir.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestInitNamesTheProjectAfterItsFolder(t *testing.T) {
	for folder, want := range map[string]string{"shop": "shop", "My_Shop.Operator": "my-shop-operator", "001": "operator-001"} {
		dir := filepath.Join(t.TempDir(), folder)
		if _, err := scaffold.Init(dir, scaffold.InitOptions{Project: scaffold.Project{Domain: "example.com"}}); err != nil {
			t.Fatal(err)
		}
		if got, err := scaffold.ReadProject(dir); err != nil || got.Name != want {
			t.Errorf("%s: got %q, %v; want %q", folder, got.Name, err, want)
		}
	}
}

func TestTheAuthorsFilesAreKept(t *testing.T) {
	dir := t.TempDir()
	own := []string{"README.md", "Dockerfile", "playbooks/memcached.yml", "config/samples/cache_v1_memcached.yaml"}
	for _, path := range own {
		write(t, dir, path, "mine\n")
	}
	write(t, dir, "watches.yaml", "# Mine.\n")
	result, err := scaffold.Init(dir, scaffold.InitOptions{Project: project, API: &memcached})
	if err != nil {
		t.Fatal(err)
	}
	files := snapshot(t, dir)
	for _, path := range own {
		if files[path] != "mine\n" || !slices.Contains(result.Changes, scaffold.Change{Action: scaffold.Kept, Path: path}) {
			t.Errorf("%s holds %q; want it kept, and reported in %v", path, files[path], result.Changes)
		}
	}
	if got := files["watches.yaml"]; !strings.HasPrefix(got, "# Mine.\n- group: cache.example.com\n") {
		t.Errorf("watches.yaml holds:\n%s", got)
	}
}

func TestWhatTheWatchRuns(t *testing.T) {
	const playbook, tasks = "playbooks/memcached.yml", "roles/memcached/tasks/main.yml"
	tests := []struct {
		name                    string
		playbook, role, hasRole bool
		watch                   string
		want                    map[string]string // what each file contains; "" if there is none
	}{
		{"neither", false, false, false, "playbook: " + playbook, map[string]string{playbook: "kubernetes.core.k8s", tasks: ""}},
		{"playbook", true, false, false, "playbook: " + playbook, map[string]string{playbook: "kubernetes.core.k8s", tasks: ""}},
		{"role", false, true, false, "role: memcached", map[string]string{playbook: "", tasks: "kubernetes.core.k8s"}},
		{"both", true, true, false, "playbook: " + playbook, map[string]string{playbook: "roles:\n    - memcached", tasks: "kubernetes.core.k8s"}},
		{"the author's role", false, false, true, "role: memcached", map[string]string{playbook: "", tasks: ""}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := newProject(t)
			if test.hasRole {
				write(t, dir, "roles/memcached/tasks/main.yaml", "[]\n")
			}
			api := memcached
			api.Playbook, api.Role = test.playbook, test.role
			if _, err := scaffold.CreateAPI(dir, api); err != nil {
				t.Fatal(err)
			}
			files := snapshot(t, dir)
			test.want["watches.yaml"] = test.watch
			for path, want := range test.want {
				if got := files[path]; !strings.Contains(got, want) || (want == "" && got != "") {
					t.Errorf("%s holds:\n%s\nwant %q", path, got, want)
				}
			}
		})
	}
}

func TestPlurals(t *testing.T) {
	dir := newProject(t)
	for kind, plural := range map[string]string{"Policy": "policies", "Gateway": "gateways", "Ingress": "ingresses", "Batch": "batches"} {
		if _, err := scaffold.CreateAPI(dir, scaffold.API{Version: "v1", Kind: kind}); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(filepath.Join(dir, "config/crd/bases/example.com_"+plural+".yaml")); err != nil {
			t.Error(err)
		}
	}
}

func TestARefusalChangesNothing(t *testing.T) {
	createAPI := func(group, version, kind, plural string) func(string) error {
		return func(dir string) error {
			_, err := scaffold.CreateAPI(dir, scaffold.API{Group: group, Version: version, Kind: kind, Plural: plural})
			return err
		}
	}
	createWebhook := func(webhook scaffold.Webhook) func(string) error {
		return func(dir string) error {
			_, err := scaffold.CreateWebhook(dir, webhook)
			return err
		}
	}
	initIn := func(folder string, options scaffold.InitOptions) func(string) error {
		return func(dir string) error {
			_, err := scaffold.Init(filepath.Join(dir, folder), options)
			return err
		}
	}
	tests := map[string]func(dir string) error{
		"has a PROJECT file already": initIn(".", scaffold.InitOptions{Project: project}),
		`plugin "helm"`:              initIn("new", scaffold.InitOptions{Project: project, Plugins: []string{"helm"}}),
		`domain "Example"`:           initIn("new", scaffold.InitOptions{Project: scaffold.Project{Domain: "Example"}}),
		"--project-name":             initIn("___", scaffold.InitOptions{Project: scaffold.Project{Domain: "example.com"}}),
		`kind ""`:                    initIn("new", scaffold.InitOptions{Project: project, API: &scaffold.API{Version: "v1"}}),
		`kind "redis"`:               createAPI("cache", "v1", "redis", ""),
		`version "1.0"`:              createAPI("cache", "1.0", "Redis", ""),
		`group "../x.example.com"`:   createAPI("../x", "v1", "Redis", ""),
		`plural "a/b"`:               createAPI("cache", "v1", "Redis", "a/b"),
		"has version v1 already":     createAPI("cache", "v1", "Memcached", ""),
		"whose plural is memcacheds": createAPI("cache", "v2", "Memcached", "caches"),
		"does not define Redis":      createAPI("cache", "v1", "Redis", "memcacheds"),
		"watches.yaml has Foreign":   createAPI("cache", "v1", "Foreign", ""),
		"has no Redis in cache":      createWebhook(scaffold.Webhook{Group: "cache", Kind: "Redis"}),
		"no CRD of Foreign":          createWebhook(scaffold.Webhook{Group: "cache", Kind: "Foreign"}),
		"has no version v9":          createWebhook(scaffold.Webhook{Group: "cache", Version: "v9", Kind: "Memcached"}),
		"default/kustomization.yaml": createWebhook(scaffold.Webhook{Group: "cache", Kind: "Memcached"}),
		"playbook-operator init":     func(dir string) error { return createAPI("cache", "v1", "Redis", "")(filepath.Join(dir, "roles")) },
		"role.yaml: yaml: line":      createAPI("cache", "v1", "Redis", ""),
	}
	dir := newProject(t)
	if _, err := scaffold.CreateAPI(dir, memcached); err != nil {
		t.Fatal(err)
	}
	write(t, dir, "config/rbac/role.yaml", "kind: ClusterRole\nrules: [\n")
	write(t, dir, "config/default/kustomization.yaml", "resources: [\n")
	write(t, dir, "watches.yaml", snapshot(t, dir)["watches.yaml"]+"- {group: cache.example.com, version: v1, kind: Foreign}\n")
	before := snapshot(t, dir)
	for want, attempt := range tests {
		if err := attempt(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
		if diff := cmp.Diff(before, snapshot(t, dir)); diff != "" {
			t.Fatalf("%s: files changed:\n%s", want, diff)
		}
	}
}
