package safety_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/internal/prerequisite"
	"github.com/playbook-operator/playbook-operator/modules"
)

var defaultLimits = flag.Bool("default-limits", false, "try the limits at their defaults, and log what each case costs")

// lowered are divided by 32, unless -default-limits is given, to keep the test quick.
var lowered = []*limit.Limit{
	limit.RenderedBytes, limit.SequenceLength, limit.TemplateSteps, limit.DataSize, limit.AliasNodes, limit.RunTasks, limit.RunMemory,
	limit.ProgramOutput, limit.HTTPBody, limit.ArchiveBytes, limit.ArchiveEntries, limit.PythonSeconds, limit.AddedHosts,
}

func inForce(l *limit.Limit) int {
	if *defaultLimits || !slices.Contains(lowered, l) {
		return l.Default
	}
	return l.Default / 32
}

// An excess is a small playbook that asks for too much. It may use the variables
// big, a text of a quarter of the largest size, and many, half the longest length.
type excess struct {
	limits string // any of which may stop it
	tasks  string
	files  files
}

func printing(limits, template string) excess {
	return excess{limits: limits, tasks: "- set_fact: {got: " + strconv.Quote(template) + "}"}
}

func growing(limits, first, next string) excess {
	return excess{limits: limits, tasks: fmt.Sprintf("- set_fact: {x: %s}\n- {set_fact: {x: %q}, loop: '{{ range(300) | list }}'}", first, next)}
}

func looping(limits, passes, body string) excess {
	return printing(limits, "{% set ns = namespace(x=[1], y=[1], text=big, list=range(many | int) | list) %}{% for i in range("+passes+" | int) %}"+body+"{% endfor %}{{ ns.x == ns.y }}")
}

func excesses(t *testing.T, server string) []excess {
	t.Helper()
	aliases, variables := "a0: &a0 [x, x]\n", ""
	for i := 1; i < 150; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		variables += fmt.Sprintf("v%d: '{{ v%d }}'\n", i, i+1)
	}
	return []excess{
		growing("rendered-bytes", "ab", "{{ x ~ x }}"),
		growing("rendered-bytes", "abcd", "{{ x | b64encode }}"),
		growing("rendered-bytes", `'"'`, "{{ x | to_json }}"),
		growing("sequence-length", "[1]", "{{ x + x }}"),
		growing("data-size", "[1]", "{{ [x, x] }}"),
		growing("data-depth", "[1]", "{{ [x] }}"),
		growing("integer-bits", "3", "{{ (x | int) ** 2 }}"),

		printing("rendered-bytes", "{{ 'x' * 10**12 }}"),
		printing("rendered-bytes", "{{ '%999999999999d' % 1 }}"),
		printing("rendered-bytes", "{{ '{:>999999999999}'.format(1) }}"),
		printing("rendered-bytes", "{{ 'x' | center(10**12) }}"),
		printing("rendered-bytes", "{{ ('x\n' * 1000) | indent(big | length) }}"),
		printing("rendered-bytes", "{{ big | replace('x', big) }}"),
		printing("rendered-bytes", "{{ ('x' * 1000) | regex_replace('x', big) }}"),
		printing("rendered-bytes", "{{ range(1000) | join(big) }}"),
		printing("rendered-bytes", "{{ [[1, 2]] | to_nice_json(indent=10**9) }}"),
		printing("rendered-bytes", "{{ range(1000) | map('center', big | length) }}"),
		printing("rendered-bytes", "{{ ('x ' * 1000) | wordwrap(1, wrapstring=big) }}"),
		printing("rendered-bytes", "{{ ([big] * 5) | to_yaml }}"),
		printing("data-size", "{{ ([big] * 1000) | to_json }}"),
		printing("data-size", "{{ ('[' ~ '1,' * (big | length) ~ '1]') | from_json }}"),
		printing("data-size", "{{ ('[' ~ '1,' * (big | length) ~ '1]') | from_yaml }}"),
		printing("data-size", "{{ range(9999) | groupby('absent', big | upper) }}"),
		printing("sequence-length", "{{ range(10**12) | list }}"),
		printing("sequence-length", "{{ [1] * 10**12 }}"),
		printing("sequence-length", "{{ big.encode() | list }}"),
		printing("sequence-length", "{{ range(999) | product(range(999), range(999)) }}"),
		printing("sequence-length", "{{ range(99) | permutations }}"),
		printing("sequence-length", "{{ range(99) | combinations(50) }}"),
		printing("sequence-length", "{{ lookup('password', '/dev/null length=999999999999') }}"),
		printing("integer-bits", "{{ 9 ** (9 ** 9) }}"),
		printing("data-depth", "{{ ('[' * 9000) | from_json }}"),
		printing("data-depth", "{{ ('[' * 9000 ~ ']' * 9000) | from_yaml }}"),
		printing("expression-depth", "{{ "+strings.Repeat("(", 9000)+"1"+strings.Repeat(")", 9000)+" }}"),
		printing("macro-depth", "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}"),
		printing("run-memory rendered-bytes", "{% macro m() %}{{ big }}{{ big }}{{ m() }}{% endmacro %}{{ m() }}"),
		printing("regexp-millis", `{{ ('a' * 99 ~ '!') is match('(?=a)(a+)+$') }}`),
		printing("template-steps", "{{ 'x' | password_hash('sha512', 'salt', rounds=999999999) }}"),
		printing("template-steps", "{{ range(many | int) | select('in', range(-(many | int), 0) | list) }}"),

		looping("template-steps", "many", "{% for j in range(many | int) %}{% endfor %}"),
		looping("template-steps", "many", "{% if -1 in ns.list %}{% endif %}"),
		looping("template-steps", "many", "{% set copy = ns.text ~ i %}"),
		looping("run-memory", "many", "{% set ns.x = [ns.x, ns.text ~ i] %}"),
		looping("data-size", "100", "{% set ns.x = [ns.x, ns.x] %}{% set ns.y = [ns.y, ns.y] %}"),
		looping("data-depth run-memory", "many", "{% set ns.x = [[[[[[[[ns.x]]]]]]]] %}"),

		{limits: "run-memory", tasks: "- {set_fact: {x: '{{ big ~ item }}'}, loop: '{{ range(1000) | list }}', ignore_errors: '{{ item < 0 }}'}"},
		{limits: "sequence-length", tasks: "- {debug: , with_sequence: end=999999999999}"},
		{limits: "sequence-length", tasks: "- {debug: , with_nested: ['{{ range(2000) | list }}', '{{ range(2000) | list }}']}"},
		{limits: "run-tasks", tasks: "- {set_fact: {x: 1}, until: false, retries: 999999999, delay: 0}"},
		{limits: "run-tasks", tasks: "- {include_tasks: twice.yml, vars: {n: 0}}", files: files{
			"twice.yml": "- {include_tasks: twice.yml, loop: '{{ [item | default(0) + 1] * 2 }}', when: item < 40}",
		}},
		{limits: "added-hosts", tasks: "- {add_host: {name: 'h{{ item }}'}, with_sequence: count=" + strconv.Itoa(inForce(limit.AddedHosts)+1) + "}"},
		{limits: "include-depth", tasks: "- include_tasks: self.yml", files: files{"self.yml": "- include_tasks: self.yml"}},
		{limits: "include-depth", tasks: "- import_role: {name: r}", files: files{"roles/r/tasks/main.yml": "- import_role: {name: r}"}},
		{limits: "include-depth", tasks: "- include_role: {name: r}", files: files{
			"roles/r/tasks/main.yml":    "- {debug: , changed_when: true, notify: again}",
			"roles/r/handlers/main.yml": "- {name: again, include_tasks: h.yml}",
			"roles/r/tasks/h.yml":       "- {debug: , changed_when: true, notify: again}\n- include_tasks: h.yml",
		}},
		{limits: "include-depth", tasks: "- template: {src: t.j2, dest: out}", files: files{"t.j2": "{% include 't.j2' %}"}},
		{limits: "include-depth", tasks: "- template: {src: t.j2, dest: out}", files: files{"t.j2": "{{ lookup('template', 't.j2') }}"}},
		{limits: "variable-depth", tasks: "- include_vars: v.yml\n- debug: {var: v1}", files: files{"v.yml": variables}},
		{limits: "alias-nodes", tasks: "- include_vars: v.yml", files: files{"v.yml": aliases}},
		{limits: "program-output", tasks: "- command: yes a"},
		{limits: "sequence-length", tasks: "- shell: yes a | head -c {{ big | length }}"},
		{limits: "python-seconds", tasks: "- debug: {msg: '{{ 999 | nap }}'}", files: files{
			"filter_plugins/nap.py": "import time\nclass FilterModule:\n    def filters(self):\n        return {'nap': time.sleep}\n",
		}},
		{limits: "http-body", tasks: "- get_url: {url: " + server + ", dest: out}"},
		{limits: "rendered-bytes", tasks: "- uri: {url: " + server + ", return_content: true}"},
		printing("rendered-bytes", "{{ lookup('url', '"+server+"') }}"),
		{limits: "archive-bytes", tasks: "- unarchive: {src: a.tgz, dest: .}", files: files{"a.tgz": archive(t, 1, inForce(limit.ArchiveBytes)+1)}},
		{limits: "archive-entries", tasks: "- unarchive: {src: a.tgz, dest: .}", files: files{"a.tgz": archive(t, inForce(limit.ArchiveEntries)+1, 0)}},
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func archive(t *testing.T, entries, size int) string {
	t.Helper()
	var packed bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	must(t, err)
	w := tar.NewWriter(zipped)
	for i := range entries {
		must(t, w.WriteHeader(&tar.Header{Name: strconv.Itoa(i), Mode: 0o600, Size: int64(size)}))
		_, err := io.CopyN(w, zeros{}, int64(size))
		must(t, err)
	}
	must(t, w.Close())
	must(t, zipped.Close())
	return packed.String()
}

func TestEachLimitStopsItsRun(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, zeros{}) }))
	defer server.Close()
	tried := []string{limit.Programs.Name, limit.LivePrograms.Name, limit.ConditionMessage.Name} // these fail no run
	tried = append(tried, limit.RenderSeconds.Name)                                              // too small to lower here; see TestLimits in modules/internal/charts
	for _, e := range excesses(t, server.URL) {
		tried = append(tried, e.limits)
		t.Run(e.limits, func(t *testing.T) {
			if e.limits == limit.PythonSeconds.Name {
				prerequisite.Program(t, "python3")
			}
			message := e.play(t)
			if !slices.ContainsFunc(strings.Fields(e.limits), func(name string) bool { return strings.Contains(message, "the "+name+" limit") }) {
				t.Errorf("%.200s\nended with: %.600s", e.tasks, message)
			}
		})
	}
	for _, l := range limit.All() {
		if !slices.Contains(tried, l.Name) {
			t.Errorf("no case tries %s", l.Name)
		}
	}
}

func TestOthersGoOnInASmallContainer(t *testing.T) {
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "App"})
	s.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: App, role: app}")
	s.Write("roles/app/tasks/main.yml", "- {set_fact: {x: \"{{ 'x' * size }}{{ item }}\"}, loop: '{{ range(count) | list }}'}")
	s.Env = append(s.Env, "GOMEMLIMIT=100MiB")
	operator := s.Start()
	for _, r := range []struct{ name, spec, message string }{
		{"wide", "size: 60000000, count: 1", "the rendered-bytes limit of 6553600"},
		{"long", "size: 1, count: 999999999", "the sequence-length limit"},
		{"both", "size: 5000000, count: 1000", "memory of 104857600 bytes is nearly used up"},
	} {
		s.Create("{apiVersion: $GROUP/v1, kind: App, metadata: {name: " + r.name + "}, spec: {" + r.spec + "}}")
		if got := operatortest.Condition(s.AwaitCondition("App/"+r.name, "Failure"), "Failure").String("message"); !strings.Contains(got, r.message) {
			t.Errorf("%s failed with %q, want %q in it", r.name, got, r.message)
		}
	}
	s.Create("{apiVersion: $GROUP/v1, kind: App, metadata: {name: modest}, spec: {size: 1000, count: 100}}")
	operator.Await("Run succeeded", "name", "modest")
}

func TestGarbageDoesNotCountAsMemory(t *testing.T) {
	e := looping("", "100", "{% set copy = ns.text ~ i %}")
	if message := e.play(t, "GOGC=off"); message != "" {
		t.Errorf("it ended with: %.600s", message)
	}
}

// play runs the binary with its memory and CPU time capped, and returns its errors.
func (e excess) play(t *testing.T, env ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -d 2500000 && ulimit -t 60 && exec "$@"`, "sh", operatortest.Binary(t), "play", "play.yml",
		"-e", fmt.Sprintf(`{big: "{{ 'x' * %d }}", many: %d}`, inForce(limit.RenderedBytes)/4, inForce(limit.SequenceLength)/2))
	command.Dir, command.Env = e.files.write(t, e.tasks), []string{"PATH=" + os.Getenv("PATH")}
	for _, l := range lowered {
		command.Env = append(command.Env, l.Variable()+"="+strconv.Itoa(inForce(l)))
	}
	command.Env = append(command.Env, env...)
	var message strings.Builder
	command.Stderr = &message
	if err := command.Run(); err != nil {
		fmt.Fprint(&message, err)
	}
	if used := command.ProcessState; *defaultLimits {
		t.Logf("%.1f s of CPU, %d MiB: %.150q", (used.UserTime() + used.SystemTime()).Seconds(), used.SysUsage().(*syscall.Rusage).Maxrss>>10, e.tasks[max(0, len(e.tasks)-110):])
	}
	return message.String()
}

// Whatever an operation makes of huge arguments, the process outlives it.
func TestNoOperationAmplifiesWithoutBound(t *testing.T) {
	var uses []string
	for _, operation := range operations(modules.Registry()) {
		for _, input := range []string{`('a\tb http://c.d\n' * 999)`, "(range(999) | list)", "{'a': [{'b': 1}] * 999}", "(9)"} {
			for given := range strings.SplitSeq("10**11;1,10**11;10**11,'a';wide;'a',wide;1,wide;wide,wide,wide,wide;indent=10**9", ";") {
				uses = append(uses, "("+input+operation+"("+given+")) is defined")
			}
		}
	}
	listed, err := json.Marshal(map[string]any{"uses": uses, "wide": strings.Repeat("x", 100_000)})
	must(t, err)
	e := excess{files: files{"uses.json": string(listed)}, tasks: `
- include_vars: uses.json
- {assert: {that: "{{ item }}", quiet: true}, loop: "{{ uses }}", ignore_errors: true, register: tried}
- assert: {that: tried.results | length == uses | length}`}
	if message := e.play(t, limit.DataSize.Variable()+"="); message != "" {
		t.Errorf("it ended with: %.3000s", message)
	}
}
