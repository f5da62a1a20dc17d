package safety_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

// A pod is an operator with the memory of the Pod that the project ships.
type pod struct {
	*operatortest.Sandbox
	t *testing.T
}

const podMiB = 256

// newPod has the kinds App and Other, which run tasks, and Small, which does next to nothing.
func newPod(t *testing.T, tasks string) pod {
	t.Helper()
	if runtime.GOOS != "linux" || strings.Contains(os.Getenv("GOFLAGS"), "-race") {
		t.Skip("this measures the memory of an ordinary build, as Linux counts it")
	}
	s := operatortest.NewSandbox(t)
	for _, kind := range []string{"App", "Other", "Small"} {
		s.Define(operatortest.Definition{Kind: kind})
	}
	s.Write("watches.yaml", `
- {group: $GROUP, version: v1, kind: App, role: app, finalizer: {name: example.com/clean, role: clean}}
- {group: $GROUP, version: v1, kind: Other, role: app}
- {group: $GROUP, version: v1, kind: Small, role: small}`)
	s.Write("roles/app/tasks/main.yml", tasks)
	s.Write("roles/clean/tasks/main.yml", `
- k8s: {definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: cleaned, namespace: $NAMESPACE}, data: {note: "{{ note | default('') }}"}}}`)
	// It copies far more than it keeps.
	s.Write("roles/small/tasks/main.yml", `
- set_fact: {x: "{% set ns = namespace(all=[]) %}{% for i in range(3000) %}{% set ns.all = ns.all + [i] %}{% endfor %}{{ ns.all }}"}
- assert: {that: x | length == 3000}`)
	s.Env = append(s.Env, "GOMEMLIMIT=204MiB")
	// The data size also counts what is mapped and never used, such as most of each thread's stack.
	s.Launcher = []string{"sh", "-c", `ulimit -s 1024 && ulimit -d 393216 && exec "$@"`, "sh"}
	return pod{s, t}
}

func (p pod) object(kind, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(p.Group + "/v1")
	if kind == "ConfigMap" {
		object.SetAPIVersion("v1")
	}
	object.SetKind(kind)
	object.SetNamespace(p.Namespace)
	object.SetName(name)
	return object
}

// create takes the object's fields as JSON, since they may be too much for a value.
func (p pod) create(kind, name, fields string) {
	p.t.Helper()
	object := p.object(kind, name)
	must(p.t, object.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": %q, "kind": %q, "metadata": {"name": %q, "namespace": %q}, %s}`,
		object.GetAPIVersion(), kind, name, p.Namespace, fields)))
	must(p.t, p.Client.Create(p.t.Context(), object))
}

// createMany spreads resources over two kinds.
func (p pod) createMany(count int, spec string) {
	p.t.Helper()
	for i := range count {
		p.create([]string{"App", "Other"}[i%2], "r"+strconv.Itoa(i), `"spec": `+spec)
	}
}

func (p pod) patch(kind, name, patch string) {
	p.t.Helper()
	must(p.t, p.Client.Patch(p.t.Context(), p.object(kind, name), client.RawPatch(types.MergePatchType, []byte(patch))))
}

// awaitFailure returns the message of a resource's Failure, once it has no Successful beside it.
func (p pod) awaitFailure(kind, name string) (message string) {
	p.t.Helper()
	operatortest.Eventually(p.t, name+" has failed", func() bool {
		object := p.object(kind, name)
		must(p.t, p.Client.Get(p.t.Context(), client.ObjectKeyFromObject(object), object))
		conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
		holding := map[any]any{}
		for _, item := range conditions {
			if condition := item.(map[string]any); condition["status"] == "True" {
				holding[condition["type"]] = condition["message"]
			}
		}
		message, _ = holding["Failure"].(string)
		return message != "" && holding["Successful"] == nil
	})
	return message
}

// awaitSuccess waits for so many resources of App and Other. None may fail first.
func (p pod) awaitSuccess(operator *operatortest.Operator, count int) {
	p.t.Helper()
	for i := range count {
		operator.Await("Run succeeded", "name", "r"+strconv.Itoa(i))
	}
	if failed := operator.Logged("Run failed"); len(failed) > 0 {
		p.t.Errorf("a run failed: %v", failed[0])
	}
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// checkAlive runs a small resource, and checks that the operator has kept within its Pod.
func (p pod) checkAlive(operator *operatortest.Operator) {
	p.t.Helper()
	name := "small" + strconv.Itoa(operator.PID())
	p.create("Small", name, `"spec": {}`)
	operator.Await("Run succeeded", "name", name)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", operator.PID()))
	must(p.t, err)
	peak, err := strconv.Atoi(string(peakMemory.FindSubmatch(status)[1]))
	must(p.t, err)
	p.t.Logf("the peak was %d MiB, and %d runs started again", peak>>10, len(operator.Logged("Run abandoned")))
	if peak>>10 >= podMiB {
		p.t.Errorf("the operator took %d MiB, want under %d", peak>>10, podMiB)
	}
}

func repeated(item string, count int) string {
	return "[" + strings.Repeat(item+",", count-1) + item + "]"
}

var allShapes = flag.Bool("all-shapes", false, "try the memory budget with the loads that take minutes too")

// All the resources are there at the start, as after a restart.
func TestRunsThatFitOneAtATimeTakeTurns(t *testing.T) {
	const pause = "\n- pause: {seconds: 1}"
	setting := func(template string) string { return "- set_fact: {x: " + strconv.Quote(template) + "}" }
	for _, test := range []struct {
		name        string
		slow        bool
		count       int
		spec, tasks string
	}{
		{"specs of empty maps", false, 8, `{"items": ` + repeated("{}", 200_000) + `}`, pause},
		{"long lists", false, 24, "{}", setting("{{ range(300000) | list }}") + pause},
		{"lists of texts", true, 24, "{}", setting("{{ range(300000) | map('string') | list }}") + pause},
		{"passes of a loop", false, 40, "{}", `- {set_fact: {x: "{{ 'x' * 20000 }}{{ item }}"}, loop: "{{ range(1000) | list }}", register: all}`},
		{"specs of small maps", true, 8, `{"items": ` + repeated(`{"a":1}`, 100_000) + `}`, pause},
		{"more than the cache holds", true, 240, `{"text": "` + strings.Repeat("x", 1_000_000) + `"}`, "- assert: {that: text | length == 1000000}"},
		{"long texts", true, 48, "{}", setting("{{ 'x' * 12000000 }}") + pause},
		{"passes of a template", true, 24, "{}", setting("{% set all = [] %}{% for i in range(300000) %}{% set _ = all.append({'n': i}) %}{% endfor %}{{ all }}")},
		{"printed lists", true, 24, "{}", setting("[{% for i in range(300000) %}'item-{{ i }}',{% endfor %}]")},
		{"parsed text", true, 24, "{}", setting("{{ ('[' ~ '[1],' * 200000 ~ '1]') | from_json }}")},
		{"program output", true, 24, "{}", "- {command: seq 400000, register: out}"},
		{"sequences", true, 24, "{}", setting("{{ query('sequence', 'end=300000') }}")},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.slow && !*allShapes {
				t.Skip("it needs -all-shapes")
			}
			p := newPod(t, test.tasks)
			p.createMany(test.count, test.spec)
			operator := p.Start()
			p.awaitSuccess(operator, test.count)
			p.checkAlive(operator)
		})
	}
}

// Each is within the limit on a text, and would take many times that as a list.
func TestATextOfManyPiecesStaysWithinThePod(t *testing.T) {
	for template, stoppedBy := range map[string]string{
		"query('lines', 'yes | head -5500000')":      "sequence-length",
		"('[' ~ '{},' * 3500000 ~ '1]') | from_json": "run-memory",
		"('a ' * 6000000) | wordcount":               "",
		"('a ' * 6000000) | striptags":               "",
	} {
		t.Run(template, func(t *testing.T) {
			p := newPod(t, "- set_fact: {x: "+strconv.Quote("{{ "+template+" }}")+"}")
			p.createMany(1, "{}")
			operator := p.Start()
			if stoppedBy == "" {
				p.awaitSuccess(operator, 1)
			} else if got := p.awaitFailure("App", "r0"); !strings.Contains(got, "the "+stoppedBy+" limit") {
				t.Errorf("it failed with %q", got)
			}
			p.checkAlive(operator)
		})
	}
}

func TestListsStreamWithinTheBudget(t *testing.T) {
	p := newPod(t, `
- {k8s_info: {kind: ConfigMap, namespace: $NAMESPACE, label_selectors: "{{ selectors }}"}, register: found}
- assert: {that: "found.resources | length == count and found.resources[-1].data.text | length == 500000"}`)
	data := map[string]any{"text": strings.Repeat("x", 500_000)}
	for i := range 250 {
		object := p.object("ConfigMap", "c"+strconv.Itoa(i))
		object.SetLabels(map[string]string{"some": strconv.FormatBool(i < 80)})
		object.Object["data"] = data
		must(t, p.Client.Create(t.Context(), object))
	}
	p.createMany(4, `{"selectors": ["some=true"], "count": 80}`)
	operator := p.Start()
	p.awaitSuccess(operator, 4)

	p.create("Other", "all", `"spec": {"selectors": [], "count": 250}`)
	if got := p.awaitFailure("Other", "all"); !strings.Contains(got, "the data-size limit") {
		t.Errorf("the list of all failed with %q", got)
	}
	p.checkAlive(operator)
}

func TestASmallRunPassesLargeOnesThatWait(t *testing.T) {
	p := newPod(t, `
- {set_fact: {x: "{{ 'x' * 100000 }}{{ item }}"}, loop: "{{ range(400) | list }}", register: all}
- pause: {minutes: 60}`)
	p.createMany(60, "{}")
	operator := p.Start()
	operator.AwaitMany(60, "Run started")
	operator.Await("Task is waiting", "action", "pause")
	p.checkAlive(operator)
}

func TestAResourceThatCannotBeDecodedHarmsNobodyElse(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	for name, test := range map[string]struct{ data, limit string }{
		"deep":           {nested(250), "data-depth"},
		"nearly as deep": {nested(197), "data-depth"},
		"very deep":      {strings.Repeat("[", 9000) + strings.Repeat("]", 9000), "data-depth"},
		"large":          {repeated("[[[[1]]]]", 120_000), "run-memory"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPod(t, `
- {k8s_info: {api_version: $GROUP/v1, kind: App, namespace: $NAMESPACE}, register: found}
- set_fact: {all: "{{ found.resources }}", printed: "{{ found | to_nice_yaml }}"}
- assert: {that: "'kept' in all | map(attribute='spec.note')"}`)
			p.create("App", "bad", `"spec": {"note": "kept"}`)
			operator := p.Start()
			operator.Await("Run succeeded", "name", "bad")

			p.patch("App", "bad", `{"spec": {"data": `+test.data+`}}`)
			if got := p.awaitFailure("App", "bad"); !strings.Contains(got, "the "+test.limit+" limit") {
				t.Errorf("it failed with %q", got)
			}
			p.create("Other", "reader", `"spec": {}`)
			operator.Await("Run succeeded", "name", "reader")

			p.Delete("App/bad")
			operator.Await("Run succeeded", "name", "bad", "cause", "delete")
			p.AwaitGone("App/bad")
			p.AwaitField("ConfigMap/cleaned", "data.note", "kept")
			p.checkAlive(operator)
		})
	}
}

func TestWhatWasOmittedIsWrittenBack(t *testing.T) {
	p := newPod(t, `
- k8s:
    definition:
      apiVersion: $GROUP/v1
      kind: Small
      metadata: {name: copy, namespace: $NAMESPACE}
      spec: "{{ lookup('k8s', api_version='$GROUP/v1', kind='Small', namespace='$NAMESPACE', resource_name='deep').spec }}"`)
	spec := strings.Repeat(`{"a":`, 250) + "1" + strings.Repeat("}", 250)
	p.create("Small", "deep", `"spec": `+spec)
	p.create("Other", "copier", `"spec": {}`)
	p.Start().Await("Run succeeded", "name", "copier")
	copied := p.object("Small", "copy")
	must(t, p.Client.Get(t.Context(), client.ObjectKeyFromObject(copied), copied))
	text, err := copied.MarshalJSON()
	if must(t, err); !strings.Contains(string(text), `"spec":`+spec) {
		t.Errorf("the copy is %s", text)
	}
}
