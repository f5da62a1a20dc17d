package builtin

import (
	"context"
	"fmt"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var assertModule = &plugin.Module{
	Name: "ansible.builtin.assert",
	Doc:  "Fails the task unless every condition holds.",
	Args: []plugin.Arg{
		{Name: "that", Required: true, Untemplated: true},
		{Name: "fail_msg", Aliases: []string{"msg"}},
		{Name: "success_msg"},
		{Name: "quiet", Type: plugin.Bool, Default: false},
	},
	CheckMode:      true,
	Talks:          true,
	ControllerOnly: true,
	Run:            assert,
}

func assert(_ context.Context, call *plugin.Call) (*value.Map, error) {
	onFailure, err := assertMessage(call.Args, "fail_msg", "Assertion failed")
	if err != nil {
		return nil, err
	}
	onSuccess, err := assertMessage(call.Args, "success_msg", "All assertions passed")
	if err != nil {
		return nil, err
	}
	conditions, err := conditionsOf(call)
	if err != nil {
		return nil, err
	}
	for _, condition := range conditions {
		holds, err := call.Condition(condition)
		if err != nil {
			return nil, hosting.WithPhrase(err, hosting.Of(call).Ansible.ConditionPhrase(value.Str(condition)))
		}
		if !holds {
			return value.MapOf("failed", true, "evaluated_to", false, "assertion", taint.Inert(condition), "msg", onFailure), nil
		}
	}
	return value.MapOf("changed", false, "msg", onSuccess), nil
}

// conditionsOf returns the conditions as written, unless one template yields them all.
func conditionsOf(call *plugin.Call) ([]value.Value, error) {
	that := call.Args.Dig("that")
	if text, ok := that.(string); ok && deep.IsTemplate(text) {
		expanded, err := call.Template(that)
		if err != nil {
			return nil, err
		}
		if _, isText := value.AsString(expanded); !isText {
			that = expanded
		}
	}
	if list, ok := that.(*value.List); ok {
		return list.Items(), nil
	}
	return []value.Value{that}, nil
}

func assertMessage(args *value.Map, name, fallback string) (value.Value, error) {
	message := args.Dig(name)
	if message == nil {
		return taint.Inert(fallback), nil
	}
	lines := []value.Value{message}
	if list, ok := message.(*value.List); ok {
		lines = list.Items()
	}
	for _, line := range lines {
		if _, ok := value.AsString(line); !ok {
			return nil, fmt.Errorf("%s holds a value of type %s, want a string or a list of strings", name, value.TypeName(line))
		}
	}
	return taint.Inert(message), nil
}
