package conformance_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// unrecorded gives, for each plugin without a case here, the reason and where it is tested instead.
var unrecorded = map[string]string{
	"test playbook_operator.core.touching":           "ours; see modules/internal/core",
	"module playbook_operator.core.amend":            "ours; see test/admission",
	"module playbook_operator.core.warn":             "ours; see test/admission",
	"module playbook_operator.core.not_ready":        "ours; see test/e2e",
	"module playbook_operator.core.fail_permanently": "ours; see modules/internal/core",
	"module operator_sdk.util.osdk_metric":           "Ansible's needs ansible-operator's own endpoint; see modules/internal/operatorsdk",

	"lookup ansible.builtin.url":      needsServer,
	"module ansible.builtin.get_url":  needsServer,
	"module ansible.builtin.uri":      needsServer,
	"module kubernetes.core.k8s_cp":   "needs a kubelet; see TestCopy in modules/internal/kubernetes",
	"module kubernetes.core.k8s_exec": needsKubelet,
	"module kubernetes.core.k8s_log":  needsKubelet,
}

const (
	needsServer  = "needs a web server; TestHTTP in modules/internal/builtin has one, and with -ansible runs its playbook on real Ansible"
	needsKubelet = "needs a kubelet; the tests in modules/internal/kubernetes have one, and with -ansible run their playbooks on real Ansible"
)

func TestEveryPluginHasARecordedCase(t *testing.T) {
	used, registry := usedByCases(t), modules.Registry()
	declared := map[string]bool{}
	require := func(kind, name string) {
		key := kind + " " + name
		declared[key] = true
		switch _, exempt := unrecorded[key]; {
		case !exempt && !used[kind+"/"+lastPart(name)]:
			t.Errorf("the %s has no recorded case; write one and run make record", key)
		case exempt && used[kind+"/"+lastPart(name)]:
			t.Errorf("the %s has a recorded case; take it off the list of the unrecorded", key)
		}
	}
	for _, filter := range registry.Filters.All() {
		require("filter", filter.Name)
	}
	for _, test := range registry.Tests.All() {
		require("test", test.Name)
	}
	for _, lookup := range registry.Lookups.All() {
		require("lookup", lookup.Name)
	}
	for _, module := range registry.Modules.All() {
		require("module", module.Name)
	}
	for key := range unrecorded {
		if !declared[key] {
			t.Errorf("there is no %s; take it off the list of the unrecorded", key)
		}
	}
}

func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// uses is a set of "kind/name", with names less their collections.
type uses map[string]bool

// usedByCases finds the plugins that templating cases are named after, and those that playbooks call.
func usedByCases(t *testing.T) uses {
	used := uses{}
	err := filepath.WalkDir("testdata", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "play.yml" && filepath.Ext(path) != ".jsonl" {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if entry.Name() == "play.yml" {
			return used.addPlaybook(string(text))
		}
		return used.addCaseNames(string(text))
	})
	if err != nil {
		t.Fatal(err)
	}
	return used
}

// caseName matches filter/to_json/3 and lookup/dict-2.
var caseName = regexp.MustCompile(`^((?:filter|test|lookup)/\w+)(?:/|-\d)`)

func (u uses) addCaseNames(lines string) error {
	for line := range strings.Lines(lines) {
		var c templateCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			return err
		}
		if match := caseName.FindStringSubmatch(c.Name); match != nil {
			u[match[1]] = true
		}
	}
	return nil
}

var callsByKind = map[string]*regexp.Regexp{
	"filter": regexp.MustCompile(`\| ([\w.]+)`),
	"test":   regexp.MustCompile(`\bis (?:not )?([\w.]+)`),
	"lookup": regexp.MustCompile(`(?:\b(?:lookup|query|q)\(['"]|\bwith_)([\w.]+)`),
}

func (u uses) addPlaybook(text string) error {
	for kind, calls := range callsByKind {
		for _, call := range calls.FindAllStringSubmatch(text, -1) {
			u[kind+"/"+lastPart(call[1])] = true
		}
	}
	anyTag := func(_ string, v value.Value) (value.Value, error) { return v, nil }
	plays, _, err := codec.YAMLSource{Tag: anyTag}.Parse(text)
	u.addTasks(plays)
	return err
}

// addTasks takes every key of a play, block or task for a module's name. A keyword is none, and so does no harm.
func (u uses) addTasks(v value.Value) {
	list, _ := v.(*value.List)
	for _, item := range list.Items() {
		task, _ := item.(*value.Map)
		for key := range task.All() {
			u["module/"+lastPart(value.Str(key))] = true
		}
		for _, section := range []string{"pre_tasks", "tasks", "post_tasks", "block", "rescue", "always"} {
			u.addTasks(task.Dig(section))
		}
	}
}
