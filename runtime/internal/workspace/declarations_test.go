package workspace_test

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/internal/workspace"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// withOwnPlugins loads a project whose plugins are not ours, and returns what they were called with.
func withOwnPlugins(t *testing.T, tasks string) (p *workspace.Project, dir string, calls *[]string) {
	t.Helper()
	dir, calls = t.TempDir(), new([]string)
	for name, text := range map[string]string{
		"watches.yaml":                   "- {group: example.com, version: v1, kind: Shop, role: shop}",
		"shop.yaml":                      "{apiVersion: example.com/v1, kind: Shop, metadata: {name: shop}}",
		"roles/shop/tasks/main.yml":      tasks,
		"roles/shop/templates/web.j2":    "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n",
		"roles/shop/templates/broken.j2": "{{ name | no_such_filter }}",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	record := func(_ context.Context, call *plugin.Call) (*value.Map, error) {
		*calls = append(*calls, value.Repr(call.Args))
		return nil, nil
	}
	registry := modules.Registry()
	registry.Modules.Add(
		&plugin.Module{
			Name: "acme.tools.deploy", Args: []plugin.Arg{{Name: "chart", Is: plugin.Template}, {Name: "resize", Type: plugin.Bool}}, Run: record,
			Rights: func(plan plugin.Plan) {
				for _, target := range plan.Targets("chart") {
					if target.Allow("create"); plan.MayBe("resize", true) {
						target.Allow("patch scale")
					}
				}
			},
		},
		&plugin.Module{Name: "acme.tools.launch", FreeForm: "line", Args: []plugin.Arg{{Name: "line", Is: plugin.Command}}, Run: record},
		&plugin.Module{Name: "acme.tools.page", CertainEffects: []plugin.Effect{plugin.UseNetwork}, Run: record},
		&plugin.Module{Name: "acme.tools.download", Args: []plugin.Arg{{Name: "to", Is: plugin.Output}}, Run: record},
	)
	registry.Lookups.Add(
		&plugin.Lookup{Name: "acme.tools.stencil", Terms: plugin.Template},
		&plugin.Lookup{Name: "acme.tools.leader", Rights: func(plan plugin.Plan) { plan.Target("coordination.k8s.io/v1", "Lease").Allow("get") }},
	)
	p, err := workspace.Load(dir, workspace.Options{Registry: registry})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p, dir, calls
}

func TestCheckReadsDeclarations(t *testing.T) {
	p, _, _ := withOwnPlugins(t, `
- deploy: {chart: absent.j2}
- debug: {msg: "{{ lookup('stencil', 'broken.j2') }}"}
- download: {to: fetched.j2}
- deploy: {chart: fetched.j2}
- launch: terraform apply
`)
	report, err := p.Check(workspace.CheckOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, finding := range report.Findings {
		got = append(got, fmt.Sprintf("%s:%d %s %s", filepath.Base(finding.File), finding.Line, finding.Severity, finding.Code))
	}
	want := []string{"broken.j2:1 error unknown-filter", "main.yml:2 error missing-file", "main.yml:6 note needs-program"}
	if slices.Sort(got); !slices.Equal(got, want) || !slices.Equal(report.Programs, []string{"terraform"}) {
		t.Errorf("got %q and the programs %q, want %q and terraform", got, report.Programs, want)
	}
}

func TestRBACReadsDeclarations(t *testing.T) {
	p, _, _ := withOwnPlugins(t, `
- deploy: {chart: web.j2, resize: "{{ large }}"}
- debug: {msg: "{{ lookup('leader') }}"}
`)
	rights, err := p.RBAC(t.Context(), workspace.RBACOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, rule := range rights.Rules {
		if group := rule.APIGroups[0]; group != "" && group != "example.com" {
			got = append(got, fmt.Sprint(rule.Resources, rule.Verbs))
		}
	}
	want := []string{"[deployments] [list watch create]", "[deployments/scale] [patch]", "[leases] [get]"}
	if !slices.Equal(got, want) || len(rights.Findings) > 0 {
		t.Errorf("got %q and %v, want %q", got, rights.Findings, want)
	}
}

func TestRenderReadsDeclarations(t *testing.T) {
	for allow, want := range map[string]string{"programs": "{'line': 'make TARGET=all'}", "network": "{'line': 'make TARGET=all'} {}"} {
		p, dir, calls := withOwnPlugins(t, "- launch: make TARGET=all\n- page: {}\n")
		err := p.Render(t.Context(), filepath.Join(dir, "shop.yaml"), workspace.RenderOptions{PreviewOptions: workspace.PreviewOptions{Allow: []string{allow}}})
		if want := map[string]error{"programs": workspace.ErrIncomplete}[allow]; !errors.Is(err, want) {
			t.Fatalf("with --allow %s: got the error %v, want %v", allow, err, want)
		}
		if got := strings.Join(*calls, " "); got != want {
			t.Errorf("calls with --allow %s: got %s, want %s", allow, got, want)
		}
	}
}

// partOfTheLanguage are a play's keyword, and the module that it stands for.
var partOfTheLanguage = []string{"gather_facts", "ansible.builtin.setup"}

var readsAName = regexp.MustCompile(`\bAction\b|\b[mM]odule\.Name\b|\b(c|call)\.Name\(\)`)

func TestRuntimeNamesNoModule(t *testing.T) {
	// A name such as "file" is a plain word too, so it counts only beside a task's action.
	distinct, plain := map[string]bool{}, map[string]bool{}
	for _, module := range modules.Registry().Modules.All() {
		for _, name := range append([]string{module.Name}, module.Aliases...) {
			short := name[strings.LastIndexByte(name, '.')+1:]
			distinct[name], distinct[short], plain[short] = true, strings.ContainsAny(short, "_8"), true
		}
	}
	files := token.NewFileSet()
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, 0)
		if err != nil {
			return err
		}
		ast.PreorderStack(file, nil, func(node ast.Node, around []ast.Node) bool {
			literal, ok := node.(*ast.BasicLit)
			if !ok {
				return true
			}
			text, _ := strconv.Unquote(literal.Value) // a number gives ""
			named := distinct[text] || plain[text] && isBesideAName(around)
			if named && !slices.Contains(partOfTheLanguage, text) {
				t.Errorf("%s names the module %s; read a field of its declaration instead", files.Position(literal.Pos()), text)
			}
			return true
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// isBesideAName reports whether the nearest comparison, call or switch around a literal reads a module's name.
func isBesideAName(around []ast.Node) bool {
	for _, node := range slices.Backward(around) {
		switch node := node.(type) {
		case *ast.BinaryExpr, *ast.CallExpr:
			return readsAName.MatchString(types.ExprString(node.(ast.Expr)))
		case *ast.SwitchStmt:
			return node.Tag != nil && readsAName.MatchString(types.ExprString(node.Tag))
		case *ast.AssignStmt, *ast.ReturnStmt:
			return false
		}
	}
	return false
}
