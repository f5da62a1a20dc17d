package kubernetes

import (
	"context"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func serviceModule() *plugin.Module {
	return define("k8s_service", plugin.Module{
		Doc: "Creates, changes or deletes a Service that is described by arguments.",
		Args: kubeapi.Args(definitionArgs, []plugin.Arg{
			{Name: "name", Type: plugin.String, Required: true},
			{Name: "namespace", Type: plugin.String, Required: true},
			{Name: "state", Type: plugin.String, Default: "present", Choices: []value.Value{"present", "absent"}},
			{Name: "force", Type: plugin.Bool},
			{Name: "apply", Type: plugin.Bool},
			{Name: "merge_type", Type: plugin.List, Elements: plugin.String, Choices: []value.Value{"json", "merge", "strategic-merge"}},
			{Name: "type", Type: plugin.String, Choices: []value.Value{"NodePort", "ClusterIP", "LoadBalancer", "ExternalName"}},
			{Name: "ports", Type: plugin.List, Elements: plugin.Dict},
			{Name: "selector", Type: plugin.Dict},
		}),
		Rights: serviceRights,
	}, (*task).service)
}

func (t *task) service(ctx context.Context) (*value.Map, error) {
	definitions, err := t.definitions(ctx)
	if err != nil {
		return nil, err
	}
	base := orEmpty(first(definitions))
	spec := value.NewMap(3)
	for _, field := range []string{"type", "ports", "selector"} {
		// A field that neither gives is sent as null, which resets it.
		if given := t.Args.Dig(field); value.Truth(given) || !base.Map("spec").Has(field) {
			spec.Set(field, given)
		}
	}
	return t.manage(ctx, py.Merge(base, value.MapOf(
		"apiVersion", "v1",
		"kind", "Service",
		"metadata", value.MapOf("name", t.Args.Dig("name"), "namespace", t.Args.Dig("namespace")),
		"spec", spec,
	), true))
}
