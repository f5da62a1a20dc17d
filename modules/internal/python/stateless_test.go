package python_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/internal/prerequisite"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// keepers each define a filter f that returns all that it has been given so far.
var keepers = map[string]string{
	"global":             "S = ''\ndef f(v):\n    global S\n    S += v\n    return S",
	"list":               "S = []\ndef f(v):\n    S.append(v)\n    return ''.join(S)",
	"list_in_tuple":      "S = ([],)\ndef f(v):\n    S[0].append(v)\n    return ''.join(S[0])",
	"default":            "def f(v, s=[]):\n    s.append(v)\n    return ''.join(s)",
	"keyword_default":    "def f(v, *, s=[]):\n    s.append(v)\n    return ''.join(s)",
	"closure":            "def make(s):\n    return lambda v: s.append(v) or ''.join(s)\nf = make([])",
	"helper":             "S = []\ndef add(v):\n    S.append(v)\n    return S\ndef f(v):\n    return ''.join(add(v))",
	"comprehension":      "S = []\ndef f(v):\n    return ''.join(next(S.append(c) or S for c in v))",
	"attribute":          "def f(v):\n    f.s.append(v)\n    return ''.join(f.s)\nf.s = []",
	"new_attribute":      "def f(v):\n    f.s = (f.s if hasattr(f, 's') else '') + v\n    return f.s",
	"own_dict":           "def f(v):\n    s = f.__dict__.setdefault('s', [])\n    s.append(v)\n    return ''.join(s)",
	"globals":            "def f(v):\n    s = globals().setdefault('S', [])\n    s.append(v)\n    return ''.join(s)",
	"environment":        "import os\ndef f(v):\n    os.environ['S'] = os.environ.get('S', '') + v\n    return os.environ['S']",
	"inner_import":       "def f(v):\n    from os import environ as e\n    e['S'] = e.get('S', '') + v\n    return e['S']",
	"cache":              "import functools\n@functools.lru_cache()\ndef s():\n    return []\ndef f(v):\n    s().append(v)\n    return ''.join(s())",
	"library_object":     "import collections\nS = collections.deque()\ndef f(v):\n    S.append(v)\n    return ''.join(S)",
	"library_method":     "import collections\nS = collections.UserList()\nadd, show = S.append, S.copy\ndef f(v):\n    add(v)\n    return ''.join(show())",
	"in_library":         "import json\njson.s = []\ndef f(v):\n    json.s.append(v)\n    return ''.join(json.s)",
	"library_by_alias":   "import json\njson.t = []\ndef f(v):\n    m = json\n    m.t.append(v)\n    return ''.join(m.t)",
	"through_library":    "import fnmatch\ndef f(v):\n    e = fnmatch.os.environ\n    e['T'] = e.get('T', '') + v\n    return e['T']",
	"patched_library":    "import functools, string\nS = []\n@functools.wraps(string.capwords)\ndef g(v):\n    S.append(v)\n    return ''.join(S)\nstring.capwords = g\ndef f(v):\n    return string.capwords(v)",
	"instance":           "class C:\n    def __init__(self):\n        self.s = []\n    def f(self, v):\n        self.s.append(v)\n        return ''.join(self.s)\nf = C().f",
	"class":              "class C:\n    s = []\n    def f(self, v):\n        self.s.append(v)\n        return ''.join(self.s)\nf = C().f",
	"base_class":         "class B:\n    s = []\nclass C(B):\n    def f(self, v):\n        self.s.append(v)\n        return ''.join(self.s)\nf = C().f",
	"own_exception":      "class E(Exception):\n    s = []\ndef f(v):\n    E.s.append(v)\n    return ''.join(E.s)",
	"shadows_a_built_in": "max = []\ndef f(v):\n    max.append(v)\n    return ''.join(max)",
}

const statelessFilters = `import re
from copy import deepcopy
from ansible.errors import AnsibleFilterError
WORD = re.compile(r"\w+")
def strip(v, drop=(None,)):
    if not isinstance(v, dict):
        raise AnsibleFilterError("no dict")
    return {k: strip(i) if isinstance(i, dict) else deepcopy(i) for k, i in v.items() if i not in drop}
class FilterModule:
    def filters(self):
        return {"strip": strip, "words": self.words}
    def words(self, v):
        return WORD.findall(re.sub("-", " ", v, flags=re.I))
`

func evalIn(t *testing.T, p *project.Project, template string) string {
	t.Helper()
	result, err := p.Eval(t.Context(), template, project.EvalOptions{})
	if err != nil {
		return "error: " + err.Error()
	}
	return value.Str(result)
}

func TestWhatAFilterKeepsEndsWithItsTask(t *testing.T) {
	prerequisite.Program(t, "python3")
	files := map[string]string{"filter_plugins/stateless.py": statelessFilters}
	for name, source := range keepers {
		files["filter_plugins/keep_"+name+".py"] = fmt.Sprintf("%s\nclass FilterModule:\n    def filters(self):\n        return {'keep_%s': f}\n", source, name)
	}
	p := load(t, files)
	for name := range keepers {
		// A stateless call before, between and after must neither end the task's state nor pass it on.
		template := strings.ReplaceAll("{{ 'x' | words | first }} {{ 'a' | F }} {{ 'x' | words | first }} {{ 'b' | F }} {{ 'x' | words | first }}", "F", "keep_"+name)
		for range 2 {
			if got, want := evalIn(t, p, template), "x a x ab x"; got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
}

func TestStatelessFiltersNeedNoFork(t *testing.T) {
	prerequisite.Program(t, "python3")
	p := load(t, map[string]string{"filter_plugins/stateless.py": statelessFilters, "filter_plugins/own.py": filters})
	parent := evalIn(t, p, "{{ 0 | importer }}")
	newestWorker := func() int {
		children, err := os.ReadFile("/proc/" + parent + "/task/" + parent + "/children")
		if err != nil {
			t.Skip(err)
		}
		pids := strings.Fields(string(children))
		pid, _ := strconv.Atoi(pids[len(pids)-1])
		return pid
	}
	call := func() {
		wantIn(t, evalIn(t, p, "{{ {'a': none, 'b': {'c': 1}} | strip }} {{ 'a-b' | words }}"), "{'b': {'c': 1}} ['a', 'b']")
		wantIn(t, evalIn(t, p, "{{ 0 | strip }}"), "no dict")
	}
	call()
	spare := newestWorker()
	if call(); newestWorker() != spare {
		t.Error("a later task got a new worker")
	}

	if err := syscall.Kill(spare, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	operatortest.Eventually(t, "the spare has died", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", spare))
		return strings.Contains(string(stat), ") Z ")
	})
	call()
}

func TestWhatAFilterWritesIsNotTheAuthors(t *testing.T) {
	prerequisite.Program(t, "python3")
	p := load(t, map[string]string{"filter_plugins/stateless.py": statelessFilters, "filter_plugins/save.py": `
def save(path):
    with open(path, "w") as file:
        file.write("{{ 6 * 7 }}")
    return path
class FilterModule:
    def filters(self):
        return {"save": save}
`})
	for _, name := range []string{"first", "second"} { // the second call imports nothing
		wantIn(t, evalIn(t, p, "{{ lookup('template', (playbook_dir ~ '/"+name+".j2') | save) }}"), "{{ 6 * 7 }}")
	}
}
