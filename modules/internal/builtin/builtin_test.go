package builtin_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/modules/internal/builtin"
	"github.com/playbook-operator/playbook-operator/modules/internal/crypto"
	"github.com/playbook-operator/playbook-operator/modules/internal/lookups"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const casesFolder = "../../../test/conformance/testdata"

// A run calls modules directly, to see what a playbook cannot. It is the part
// of a Scope that they need for that.
type run struct {
	hosting.Scope
	ctx  context.Context
	host *hosting.Host
	dir  string
}

func newRun(t *testing.T) *run {
	return &run{ctx: t.Context(), host: &hosting.Host{}, dir: t.TempDir()}
}

func (r *run) Context() context.Context { return r.ctx }

func (r *run) Host() plugin.Host { return r.host }

func (r *run) Variable(name string) (value.Value, error) {
	return map[string]string{"playbook_dir": r.dir, "inventory_hostname": "localhost"}[name], nil
}

func (r *run) FindFile(_, name string) (string, error) { return filepath.Join(r.dir, name), nil }

func (*run) Attribute(_, text string) value.Value { return text }

func (r *run) call(name string, pairs ...value.Value) (*value.Map, error) {
	module, err := modules.Registry().Modules.Find(name)
	if err != nil {
		return nil, err
	}
	args, err := binding.ModuleArgs(module, value.MapOf(pairs...), r.host)
	if err != nil {
		return nil, err
	}
	return module.Run(r.ctx, &plugin.Call{Scope: r, Args: args})
}

func (r *run) write(t *testing.T, name string, content []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(r.dir, name), content, 0o644); err != nil {
		t.Fatal(err)
	}
}

// list returns the paths under a folder of the run.
func (r *run) list(t *testing.T, folder string) (paths []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(filepath.Join(r.dir, folder)), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths[1:]
}

func TestEveryModuleAndLookupHasACase(t *testing.T) {
	var cases strings.Builder
	for _, pattern := range []string{casesFolder + "/engine/*/play.yml", casesFolder + "/templating/*.jsonl", "testdata/*/play.yml"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			cases.Write(data)
		}
	}
	registry := &plugin.Registry{}
	builtin.Register(registry)
	crypto.Register(registry)
	lookups.Register(registry)
	check := func(name, usage string) {
		short := name[strings.LastIndexByte(name, '.')+1:]
		if !regexp.MustCompile(fmt.Sprintf(usage, short)).MatchString(cases.String()) {
			t.Errorf("no recorded case uses %s", name)
		}
	}
	for _, module := range registry.Modules.All() {
		check(module.Name, `- ([\w.]+\.)?%s:`)
	}
	for _, lookup := range registry.Lookups.All() {
		check(lookup.Name, `(lookup|query)\('([\w.]+\.)?%s'`)
	}
}

func TestEffectsWaitForTheHostsPermission(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
	defer server.Close()
	for _, task := range [][]value.Value{
		{"command", "cmd", "touch new"},
		{"shell", "cmd", "touch new"},
		{"raw", "cmd", "touch new"},
		{"script", "cmd", "old"},
		{"file", "path", "new/deep", "state", "directory"},
		{"file", "path", "old", "state", "absent"},
		{"file", "path", "old", "mode", "0600"},
		{"file", "path", "new", "src", "old", "state", "link"},
		{"copy", "content", "x", "dest", "new"},
		{"fetch", "src", "old", "dest", "new"},
		{"tempfile", "path", "."},
		{"lineinfile", "path", "old", "line", "x"},
		{"blockinfile", "path", "old", "block", "x"},
		{"replace", "path", "old", "regexp", "new"},
		{"unarchive", "src", "old.tar", "dest", "."},
		{"uri", "url", server.URL},
		{"get_url", "url", server.URL, "dest", "new"},
		{"wait_for", "port", server.Listener.Addr().(*net.TCPAddr).Port},
		{"openssl_privatekey", "path", "new", "type", "Ed25519"},
	} {
		run := newRun(t)
		run.write(t, "old", []byte("touch new\n"))
		run.write(t, "old.tar", tarOf(t, regular("new")))
		run.host.Gate = func(effect plugin.Effect, target string) error {
			return &hosting.Withheld{Effect: effect, Target: target}
		}
		_, err := run.call(task[0].(string), task[1:]...)
		if _, withheld := errors.AsType[*hosting.Withheld](err); !withheld {
			t.Errorf("%v: got %v, want an effect withheld", task, err)
		}
		if left := run.list(t, "."); !slices.Equal(left, []string{"old", "old.tar"}) {
			t.Errorf("%v left %v", task, left)
		}
	}
}

func TestWaitsEndWithTheirContext(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	stopped := errors.New("stopped")
	for _, task := range [][]value.Value{
		{"pause", "minutes", 60},
		{"wait_for", "path", "never", "timeout", 3600},
		{"shell", "cmd", "sleep 3600"},
		{"uri", "url", server.URL, "timeout", 3600},
	} {
		run := newRun(t)
		ctx, stop := context.WithCancelCause(t.Context())
		run.ctx = ctx
		run.host.OnIdle = func() func() {
			stop(stopped)
			return func() {}
		}
		run.host.OnWait = run.host.OnIdle
		if _, err := run.call(task[0].(string), task[1:]...); !errors.Is(err, stopped) {
			t.Errorf("%v: got %v", task, err)
		}
	}
}

func TestRefusedWriteLeavesNothingBehind(t *testing.T) {
	run := newRun(t)
	run.write(t, "old", []byte("kept"))
	_, err := run.call("copy", "content", "x", "dest", "old", "validate", "false %s", "backup", true)
	kept, _ := os.ReadFile(filepath.Join(run.dir, "old"))
	if left := run.list(t, "."); err == nil || string(kept) != "kept" || len(left) != 1 {
		t.Errorf("got %v, with %q in the file and %v in its folder", err, kept, left)
	}
}

func TestEmptyPathIsNotThePlaybooksFolder(t *testing.T) {
	run := newRun(t)
	run.write(t, "play.yml", nil)
	if result, err := run.call("file", "path", "", "state", "absent"); err != nil || result.Bool("changed") || len(run.list(t, ".")) != 1 {
		t.Errorf("got %s, %v", value.Repr(result), err)
	}
}

func TestPrivateKeysAreSecret(t *testing.T) {
	run := newRun(t)
	result, err := run.call("openssl_privatekey_pipe", "type", "Ed25519")
	if shown := run.host.Secrets.Mask(result.String("privatekey")); err != nil || shown != "********\n" {
		t.Errorf("got %q, %v", shown, err)
	}
}

func TestWarnOfOldPlaybooksIsAccepted(t *testing.T) {
	for _, module := range []string{"command", "shell"} {
		if result, err := newRun(t).call(module, "cmd", "echo open", "warn", false); err != nil || result.String("stdout") != "open" {
			t.Errorf("%s: got %v, %v", module, result, err)
		}
	}
}
