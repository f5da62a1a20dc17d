package builtin

import (
	"context"
	"errors"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var debugModule = &plugin.Module{
	Name: "ansible.builtin.debug",
	Doc:  "Prints a message or the value of an expression.",
	Args: []plugin.Arg{
		{Name: "msg"},
		{Name: "var", Is: plugin.Expression},
		{Name: "verbosity", Type: plugin.Int, Default: 0},
	},
	Rules:          plugin.Rules{Exclusive: [][]string{{"msg", "var"}}},
	CheckMode:      true,
	Talks:          true,
	OpenResult:     true,
	ControllerOnly: true,
	Run:            debug,
}

func debug(_ context.Context, call *plugin.Call) (*value.Map, error) {
	if call.Args.Int("verbosity") > call.Verbosity {
		return value.MapOf("skipped_reason", "Verbosity threshold not met.", "skipped", true, "failed", false), nil
	}
	if expression := call.Args.Dig("var"); value.Truth(expression) {
		return debugVariable(call, expression)
	}
	message, given := call.Args.Get("msg")
	if !given {
		message = "Hello world!"
	}
	return value.MapOf("msg", taint.Inert(message), "failed", false), nil
}

func debugVariable(call *plugin.Call, expression value.Value) (*value.Map, error) {
	const notDefined = "VARIABLE IS NOT DEFINED!"
	if _, isText := value.AsString(expression); !isText && hosting.Of(call).Ansible.Has(release.NewerPlugins) {
		return nil, failf("argument 'var' is of type %s, want an expression: write it without {{ }}, or use msg", value.TypeName(expression))
	}
	switch expression.(type) {
	case string, value.Text:
	case *value.List, *value.Map:
		return value.MapOf("<class '"+value.TypeName(expression)+"'>", notDefined, "failed", false), nil
	default:
		return value.MapOf(expression, notDefined, "failed", false), nil
	}
	if deep.TraitsOf(expression)&trait.HasUnsafe != 0 { // a lookup's or a module's text is not evaluated
		return value.MapOf(expression, taint.Inert(taint.Derive("{{"+value.Str(expression)+"}}", expression)), "failed", false), nil
	}
	shown, err := hosting.ScopeOf(call).Evaluate(expression)
	if err == nil {
		err = deep.Defined(shown)
	}
	if undefined, ok := errors.AsType[*value.UndefinedError](err); ok {
		shown = notDefined
		if call.Verbosity > 0 {
			shown = taint.Unsafe(notDefined + ": " + undefined.Error())
		}
	} else if err != nil {
		return nil, err
	}
	return value.MapOf(expression, taint.Inert(shown), "failed", false), nil
}

var failModule = &plugin.Module{
	Name:           "ansible.builtin.fail",
	Doc:            "Fails the task with a message.",
	Args:           []plugin.Arg{{Name: "msg", Default: "Failed as requested from task"}},
	CheckMode:      true,
	ControllerOnly: true,
	Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
		return value.MapOf("failed", true, "msg", taint.Inert(call.Args.Dig("msg"))), nil
	},
}

var pingModule = &plugin.Module{
	Name:      "ansible.builtin.ping",
	Doc:       "Answers pong.",
	Args:      []plugin.Arg{{Name: "data", Type: plugin.String, Default: "pong"}},
	CheckMode: true,
	Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
		if call.Args.String("data") == "crash" {
			return nil, errors.New("boom: ping was asked to crash")
		}
		return value.MapOf("ping", call.Args.Dig("data")), nil
	},
}
