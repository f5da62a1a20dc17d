package variables_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/snakecase"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/variables"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestSnakeCaseMatchesTheIncumbent(t *testing.T) {
	text, err := os.ReadFile("../../../../test/conformance/testdata/snake-case.json")
	if err != nil {
		t.Fatal(err)
	}
	var recorded map[string]string
	if err := json.Unmarshal(text, &recorded); err != nil {
		t.Fatal(err)
	}
	recorded[""], recorded[" "] = "", "" // these crash it
	for key, want := range recorded {
		if got := snakecase.Of(key); got != want {
			t.Errorf("%q becomes %q, want %q", key, got, want)
		}
	}
}

func appWatch() *watches.Watch {
	return watches.Default(schema.GroupVersionKind{Group: "my-apps.example.com", Version: "v1", Kind: "WebApp"})
}

func app(t *testing.T, spec string) *value.Map {
	t.Helper()
	object, err := codec.ParseUnsafeJSON([]byte(`{"metadata": {"namespace": "team", "name": "shop"}, "spec": ` + spec + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return object.(*value.Map)
}

func expect(t *testing.T, vars *value.Map, want map[string]string) {
	t.Helper()
	for name, repr := range want {
		if got := value.Repr(vars.Dig(name)); got != repr {
			t.Errorf("%s is %s, want %s", name, got, repr)
		}
	}
}

func TestNamesAndOrder(t *testing.T) {
	object := app(t, `{"extraEnv": [{"valueFrom": 1, "a": 2}], "limits": {"maxA": 1, "maxZ": 2, "max_m": 3}}`)
	set := variables.For(appWatch(), object, variables.Run{})
	expect(t, set.Extra, map[string]string{
		"extra_env":                        "[{'a': 2, 'value_from': 1}]",
		"limits":                           "{'max_a': 1, 'max_m': 3, 'max_z': 2}",
		"ansible_operator_meta":            "{'name': 'shop', 'namespace': 'team'}",
		"ansible_operator_event":           "{'cause': 'create'}",
		"_my_apps_example_com_webapp_spec": "{'extraEnv': [{'a': 2, 'valueFrom': 1}], 'limits': {'maxA': 1, 'maxZ': 2, 'max_m': 3}}",
	})
	expect(t, set.Weak, map[string]string{
		"meta":           "{'name': 'shop', 'namespace': 'team'}",
		"inventory_file": "'/tmp/ansible-operator/runner/my-apps.example.com/v1/WebApp/team/shop/inventory/hosts'",
	})

	verbatim := appWatch()
	verbatim.SnakeCaseParameters = false
	expect(t, variables.For(verbatim, object, variables.Run{}).Extra, map[string]string{"extraEnv": "[{'a': 2, 'valueFrom': 1}]", "extra_env": "None"})
	expect(t, variables.For(verbatim, object.Without("spec"), variables.Run{}).Extra, map[string]string{
		"_my_apps_example_com_webapp":      "{'metadata': {'name': 'shop', 'namespace': 'team'}, 'spec': {}}",
		"_my_apps_example_com_webapp_spec": "{}",
	})
}

func TestPrecedence(t *testing.T) {
	watch := appWatch()
	watch.Vars = value.MapOf("c", "watch", "d", "watch")
	watch.Finalizer = &watches.Finalizer{Target: watches.Target{Vars: value.MapOf("d", "finalizer")}}
	object := app(t, `{"b": "spec", "c": "spec"}`)
	run := variables.Run{Given: value.MapOf("a", "flag", "b", "flag")}
	expect(t, variables.For(watch, object, run).Extra, map[string]string{"a": "'flag'", "b": "'spec'", "c": "'watch'", "d": "'watch'"})
	run.Finalizing = true
	expect(t, variables.For(watch, object, run).Extra, map[string]string{"c": "'watch'", "d": "'finalizer'"})
}

func TestTaintFollowsMarkUnsafe(t *testing.T) {
	for mode, want := range map[watches.TextMode]value.Value{
		watches.TextIsData:      taint.Data("{{ 1 }}"),
		watches.TextIsUnsafe:    taint.Unsafe("{{ 1 }}"),
		watches.TextIsEvaluated: "{{ 1 }}",
	} {
		watch := appWatch()
		watch.Text = mode
		extra := variables.For(watch, app(t, `{"word": "{{ 1 }}", "table": {"{{ 2 }}": 0}}`), variables.Run{}).Extra
		if extra.Dig("word") != want || extra.Dig("_my_apps_example_com_webapp", "spec", "word") != want {
			t.Errorf("mode %d: word is %#v, want %#v", mode, extra.Dig("word"), want)
		}
		if evaluated := deep.TraitsOf(extra.Dig("table"))&trait.HasTemplate != 0; evaluated != (mode == watches.TextIsEvaluated) {
			t.Errorf("mode %d: keys are evaluated: %v", mode, evaluated)
		}
	}
}

func TestSpecCannotSteerTheRuntime(t *testing.T) {
	object := app(t, `{"ansiblePythonInterpreter": "x", "ansible_connection": "x", "ansibleOperatorMeta": {"namespace": "x"},
		"ansible_operator_event": "x", "ansibleSupport": "kept", "omit": "x"}`)
	set := variables.For(appWatch(), object, variables.Run{})
	want := []string{"ansible_connection", "ansible_operator_event", "ansible_operator_meta", "ansible_python_interpreter", "omit"}
	if !slices.Equal(set.Refused, want) {
		t.Errorf("refused %v, want %v", set.Refused, want)
	}
	expect(t, set.Extra, map[string]string{"ansible_support": "'kept'", "ansible_connection": "None"})

	trusting := appWatch()
	trusting.Text = watches.TextIsEvaluated
	expect(t, variables.For(trusting, object, variables.Run{}).Extra, map[string]string{
		"ansible_connection":     "'x'",
		"ansible_operator_meta":  "{'name': 'shop', 'namespace': 'team'}",
		"ansible_operator_event": "{'cause': 'create'}",
	})
}

func TestSpecSetsNoMagicVariable(t *testing.T) {
	set := variables.For(appWatch(), app(t, `{"ansibleFacts": {"env": {}}, "ansibleEnv": {}, "ansibleUserUid": 0, "inventoryDir": "/",
		"vars": {}, "hostvars": 1, "meta": {"namespace": "kube-system"}, "environment": "prod", "query": "q", "roleName": "admin"}`), variables.Run{})
	want := []string{"ansible_env", "ansible_facts", "ansible_user_uid", "hostvars", "inventory_dir", "meta", "vars"}
	if !slices.Equal(set.Refused, want) {
		t.Errorf("refused %v, want %v", set.Refused, want)
	}
	expect(t, set.Extra, map[string]string{"environment": "'prod'", "query": "'q'", "role_name": "'admin'", "meta": "None"})
	expect(t, variables.For(appWatch(), app(t, `{"meta": {"owner": "me"}}`), variables.Run{}).Extra, map[string]string{"meta": "{'owner': 'me'}"})
}
