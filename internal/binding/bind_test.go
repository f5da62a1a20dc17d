package binding_test

import (
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestBind(t *testing.T) {
	module := &plugin.Module{
		Args: []plugin.Arg{
			{Name: "path", Aliases: []string{"dest"}, Type: plugin.Path, Required: true},
			{Name: "count", Type: plugin.Int},
			{Name: "force", Type: plugin.Bool, Default: false},
			{Name: "ports", Type: plugin.List, Elements: plugin.Int},
			{Name: "status", Type: plugin.String, Choices: []value.Value{"True", "False", "Unknown"}},
			{Name: "wait", Type: plugin.Dict, Options: []plugin.Arg{{Name: "for", Type: plugin.String}, {Name: "every", Type: plugin.Float, Default: 5.0}}},
			{Name: "selevel", Unsupported: "there is no SELinux"},
		},
		Rules: plugin.Rules{Exclusive: [][]string{{"count", "ports"}}},
	}
	t.Setenv("PLACE", "/srv")
	for given, want := range map[string]string{
		`{dest: $PLACE/$UNSET, count: "3", force: "YES"}`: `{'path': '/srv/$UNSET', 'count': 3, 'force': True}`,
		`{path: a, ports: "80,443", count: null}`:         `{'path': 'a', 'ports': [80, 443], 'force': False}`,
		`{path: a, status: yes, wait: "for='a b'"}`:       `{'path': 'a', 'status': 'True', 'wait': {'for': 'a b', 'every': 5.0}, 'force': False}`,
		`{}`:                              "missing required arguments: path",
		`{path: a, cuont: 1}`:             "unsupported argument 'cuont'; did you mean 'count'?",
		`{path: a, count: 1.5}`:           "argument 'count': this value is of type 'float' and we were unable to convert to int",
		`{path: a, count: 1, ports: [1]}`: "parameters are mutually exclusive: count|ports",
		`{path: a, status: maybe}`:        "argument 'status': value of status must be one of: True, False, Unknown",
		`{path: a, selevel: s0}`:          "the argument 'selevel' is not supported: there is no SELinux",
	} {
		args, err := codec.ParseYAML(given)
		if err != nil {
			t.Fatal(err)
		}
		bound, err := binding.ModuleArgs(module, args.(*value.Map), nil)
		got := value.Repr(bound)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", given, got, want)
		}
	}
}
