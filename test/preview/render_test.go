package preview_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func documents(t *testing.T, text string) (objects []*value.Map) {
	t.Helper()
	for _, document := range strings.Split(text, "---\n")[1:] {
		asJSON, err := yaml.YAMLToJSON([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		parsed, err := codec.ParseJSON(string(asJSON))
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, parsed.(*value.Map))
	}
	return objects
}

// varying matches uids, times and generated passwords, which differ between any two runs.
var varying = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|\d{4}-\d\d-\d\dT[0-9:.+Z]+|^[A-Za-z0-9]{32}$`)

// lacking returns the path of something in part that whole does not have, or "".
func lacking(part, whole value.Value) string {
	switch part := part.(type) {
	case *value.Map:
		fields, _ := whole.(*value.Map)
		for key, item := range part.All() {
			if path := lacking(item, fields.Dig(value.Str(key))); path != "" {
				return "." + value.Str(key) + path
			}
		}
	case *value.List:
		items, _ := whole.(*value.List)
		if items.Len() < part.Len() {
			return " (too few items)"
		}
		for i, item := range part.Items() {
			if path := lacking(item, items.Items()[i]); path != "" {
				return fmt.Sprintf("[%d]%s", i, path)
			}
		}
	default:
		if value.TypeName(part) != value.TypeName(whole) || varying.ReplaceAllString(value.Str(part), "") != varying.ReplaceAllString(value.Str(whole), "") {
			return fmt.Sprintf(" (%s, not %s)", value.Repr(whole), value.Repr(part))
		}
	}
	return ""
}

// TestRenderGivesWhatAnOperatorMakes holds each rendered object between two of a
// real run: what was sent to create it, and what the cluster has in the end.
func TestRenderGivesWhatAnOperatorMakes(t *testing.T) {
	const original = `{apiVersion: v1, kind: ConfigMap, data: {a: b}, metadata: {name: original, namespace: default, labels: {sample.example.com/copy: "true"}}}`
	for _, c := range []struct {
		dir, crds, resource string
		objects             int
	}{
		{"test/workloads/webapp", "crd.yaml", "cr.yaml", 5},
		{".", "config/crd", "config/samples/sample_v1_myapiname.yaml", 1},
		{".", "config/crd", "config/samples/sample_v1_kopfexample.yaml", 1},
		{".", "config/crd", "config/samples/sample_v1_appdeployment.yaml", 2},
		{".", "config/crd", "config/samples/sample_v1_demo.yaml", 2},
		{".", "config/crd", "config/samples/sample_v1_copyrator.yaml", -1},
	} {
		t.Run(filepath.Base(c.resource), func(t *testing.T) {
			s := operatortest.NewSandbox(t)
			s.Dir = filepath.Join(controlplane.Root(), c.dir)
			if err := s.Plane.Apply(t.Context(), filepath.Join(s.Dir, c.crds)); err != nil {
				t.Fatal(err)
			}
			s.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}")
			text, err := os.ReadFile(filepath.Join(s.Dir, c.resource))
			if err != nil {
				t.Fatal(err)
			}
			// Read back, the resource has the uid that some examples put in selectors.
			resource, err := codec.AppendJSON(nil, s.Create(strings.Replace(string(text), "\n  namespace: default\n", "\n", 1)))
			if err != nil {
				t.Fatal(err)
			}
			if c.objects < 0 {
				s.Create(original) // it is copied to every other namespace
				c.objects = len(s.List("Namespace")) - 1
			}
			existing := filepath.Join(t.TempDir(), "existing.yaml")
			kubectl(t, s, existing, "get", "namespaces,configmaps", "--all-namespaces", "--output=yaml")

			result := command(t, s, string(resource), "render", "-", "--existing", existing)
			result.expect(t, 0)
			rendered := documents(t, result.stdout)
			rendered, withStatus := rendered[:len(rendered)-1], rendered[len(rendered)-1]
			if len(rendered) != c.objects {
				t.Fatalf("got %d objects, want %d:\n%s", len(rendered), c.objects, result.stdout)
			}

			created := recordCreations(s)
			operator := s.Start()
			operator.Await("Run succeeded")
			operator.Stop()
			sent := created()
			if len(sent) != len(rendered) {
				t.Fatalf("the operator created %d objects, and %d were rendered", len(sent), len(rendered))
			}
			live := func(o *value.Map) *value.Map {
				return s.Get(fmt.Sprintf("%s %s/%s/%s", o.String("apiVersion"), o.String("kind"), o.String("metadata", "namespace"), o.String("metadata", "name")))
			}
			for i, object := range rendered {
				if path := lacking(sent[i].Without("stringData").Without("metadata", "uid"), object); path != "" {
					t.Errorf("the rendered %s lacks %s", object.String("kind"), path)
				}
				if path := lacking(object, live(object)); path != "" {
					t.Errorf("the live %s lacks %s", object.String("kind"), path)
				}
			}
			resourceNow := withoutCounts(live(withStatus))
			if path := lacking(withoutCounts(withStatus), resourceNow) + lacking(resourceNow.Without("metadata"), withStatus); path != "" {
				t.Errorf("the resource differs at %s", path)
			}

			manifests := filepath.Join(t.TempDir(), "rendered.yaml")
			if err := os.WriteFile(manifests, []byte(result.stdout), 0o600); err != nil {
				t.Fatal(err)
			}
			kubectl(t, s, os.DevNull, "apply", "--dry-run=server", "--filename", manifests)
		})
	}
}

// withoutCounts drops ansibleResult, which a second live run may have rewritten.
func withoutCounts(resource *value.Map) *value.Map {
	for _, item := range resource.List("status", "conditions") {
		item.(*value.Map).Delete("ansibleResult")
	}
	return resource
}

func kubectl(t *testing.T, s *operatortest.Sandbox, outputFile string, arguments ...string) {
	t.Helper()
	output, err := s.Plane.Kubectl(t.Context(), arguments...)
	if err == nil {
		err = os.WriteFile(outputFile, []byte(output), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// recordCreations returns a function that lists what operators have sent to be created.
func recordCreations(s *operatortest.Sandbox) func() []*value.Map {
	var mu sync.Mutex
	var bodies []*value.Map
	s.Proxy().Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if r.Method == http.MethodPost && !strings.HasSuffix(r.URL.Path, "/events") {
			parsed, _ := codec.ParseJSON(string(takeBody(r)))
			object, _ := parsed.(*value.Map)
			mu.Lock()
			bodies = append(bodies, object)
			mu.Unlock()
		}
		forward.ServeHTTP(w, r)
	})
	return func() []*value.Map {
		mu.Lock()
		defer mu.Unlock()
		return bodies
	}
}

func TestTheClusterInMemoryServesWhatARealOneDoes(t *testing.T) {
	s := operatortest.NewSandbox(t)
	appProject(s, "", `
- k8s_cluster_info:
  register: info
- k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: kinds, namespace: $NAMESPACE}
      data:
        kinds: |
          {% for version, kinds in info.apis | dictsort if 'example.com' not in version %}
          {% for kind, about in kinds | dictsort %}
          {{ version }} {{ kind }} {{ about.name }} {{ about.singular_name }} {{ about.namespaced }} {{ about.preferred }} {{ about.short_names }}
          {% endfor %}
          {% endfor %}
`)
	result := command(t, s, app("{}"), "render", "-")
	result.expect(t, 0)
	s.Create(app("{}"))
	s.Start()
	served := s.Await("ConfigMap/kinds", func(*value.Map) bool { return true }).String("data", "kinds")
	if difference := cmp.Diff(served, documents(t, result.stdout)[0].String("data", "kinds")); difference != "" {
		t.Errorf("-real +memory:\n%s", difference)
	}
}

// TestRefusalsNameTheFieldAndTheCure runs each trap in memory and on the real server.
func TestRefusalsNameTheFieldAndTheCure(t *testing.T) {
	s := operatortest.NewSandbox(t)
	appProject(s, "", "")
	const schema = `{type: object, properties: {spec: {type: object, required: [maxSize], properties: {
		maxSize: {type: integer, minimum: 1}, mode: {type: string, enum: [fast]}, enabled: {type: boolean}}}}}`
	s.Define(operatortest.Definition{Kind: "Cache", Schema: schema})
	kubectl(t, s, filepath.Join(s.Dir, "cache.yaml"), "get", "crd", "caches."+s.Group, "--output=yaml")
	for _, c := range []struct {
		kind, content string
		want          []string
	}{
		{"v1 Service", `spec: {ports: [{name: a, port: 80}, {name: b, port: "{{ port | int }}"}]}`, []string{"spec.ports[1].port is a string where a number is wanted"}},
		{"v1 Service", `spec: {ports: [{port: 80, targetPort: "{{ port | int }}"}]}`, []string{"spec.ports[0].targetPort is a string where a number is wanted"}},
		{"v1 ConfigMap", `data: {host: db, port: "{{ port }}"}`, []string{"data.port is a number or a boolean where a string is wanted"}},
		{"v1 ConfigMap", `data: {port: "{{ beaten }}"}`, []string{"The set_fact of beaten at roles/app/tasks/main.yml:1 had no effect"}},
		{"v1 ConfigMap", `data: {size: "{{ cache.maxSize }}"}`, []string{"write max_size for maxSize"}},
		{"v1 ConfigMap", `data: {size: "{{ replicaCount }}"}`, []string{"write replica_count for replicaCount"}},
		{"$GROUP/v1 Cache", `spec: {maxSize: "{{ port | int }}"}`, []string{`spec.maxSize in body must be of type integer: "string"`, "spec.maxSize is a string where a number is wanted"}},
		{"$GROUP/v1 Cache", `spec: {maxSize: 1, enabled: "yes"}`, []string{"spec.enabled is a string where a boolean is wanted"}},
		{"$GROUP/v1 Cache", `spec: "{{ cache }}"`, []string{"spec.maxSize: Required value", "spec.max_size looks like maxSize in snake_case"}},
		{"$GROUP/v1 Cache", `spec: {maxSize: 0, mode: slow}`, []string{
			"spec.maxSize: Invalid value: 0: spec.maxSize in body should be greater than or equal to 1", `spec.mode: Unsupported value: "slow": supported values: "fast"`}},
	} {
		apiVersion, kind, _ := strings.Cut(c.kind, " ")
		s.Write("roles/app/tasks/main.yml", fmt.Sprintf("- set_fact: {beaten: text}\n- k8s:\n    definition: {apiVersion: %s, kind: %s, metadata: {name: it, namespace: $NAMESPACE}, %s}",
			apiVersion, kind, c.content))
		resource := app("{port: 8080, beaten: 1, replicaCount: 2, cache: {maxSize: 3}}")
		want := append(slices.Clip(c.want), "Error: roles/app/tasks/main.yml:")
		t.Run(c.content, func(t *testing.T) {
			command(t, s, resource, "render", "-", "--existing", "cache.yaml").expect(t, 2, want...)
			command(t, s, resource, "diff", "-").expect(t, 2, want...)
		})
	}
}
