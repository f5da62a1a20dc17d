package core

import (
	"context"
	"errors"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var amendModule = &plugin.Module{
	Name:           "playbook_operator.core.amend",
	Doc:            "Applies a JSON merge patch to the object of a mutate or convert webhook.",
	Args:           []plugin.Arg{{Name: "merge", Type: plugin.Dict, Required: true}},
	ControllerOnly: true,
	Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
		admission := hosting.Of(call).Admission
		if admission == nil {
			return nil, errors.New("amend works only in a watch's mutate and convert; elsewhere, change the resource with kubernetes.core.k8s")
		}
		changed, err := admission.Amend(call.Args.Map("merge"))
		return value.MapOf("changed", changed), err
	},
}

var warnModule = &plugin.Module{
	Name:           "playbook_operator.core.warn",
	Doc:            "Shows a warning to whoever made a webhook's request, or elsewhere logs it.",
	Args:           []plugin.Arg{{Name: "msg", Type: plugin.String, Required: true}},
	CheckMode:      true,
	ControllerOnly: true,
	KeepsTaint:     true,
	Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
		message := taint.Inert(call.Args.Dig("msg"))
		if admission := hosting.Of(call).Admission; admission != nil {
			admission.Warn(message)
			return value.MapOf("msg", message), nil
		}
		return value.MapOf("msg", message, "warnings", value.NewList(message)), nil
	},
}
