// Package kubernetes implements the kubernetes.core collection: its modules,
// its lookup and its filter.
package kubernetes

import (
	"context"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Register adds the collection's plugins to registry.
func Register(registry *plugin.Registry) {
	registry.Modules.Add(
		openShiftModule(), // first, so that the short name is the next one's
		k8sModule((*task).k8s), infoModule(), scaleModule(), jsonPatchModule(), serviceModule(), clusterInfoModule(),
		logModule(), execModule(), copyModule(), drainModule(), taintModule(), rollbackModule(),
	)
	registry.Lookups.Add(k8sLookup())
	registry.Filters.Add(configNameFilter())
	connections := hosting.ConnectionsOf(registry)
	connections.Connectors = append(connections.Connectors,
		podConnector("kubectl", "kubernetes.core.kubectl", "community.kubernetes.kubectl"),
		podConnector("oc", "community.okd.oc", "redhat.openshift.oc", "community.general.oc"),
	)
}

// A task is one call of a module, connected to its cluster.
type task struct {
	*plugin.Call
	cluster hosting.Cluster
	// openShift says that the module is community.okd's.
	openShift bool
	// warnings are those not yet put in a result.
	warnings []string
}

// define completes a module's declaration with what the whole collection shares.
func define(name string, module plugin.Module, run func(*task, context.Context) (*value.Map, error)) *plugin.Module {
	module.Name = "kubernetes.core." + name
	module.Aliases = append(module.Aliases, "community.kubernetes."+name)
	module.Groups = []string{"kubernetes.core.k8s", "community.kubernetes.k8s", "k8s"}
	module.CheckMode = true
	module.Run = func(ctx context.Context, call *plugin.Call) (*value.Map, error) {
		cluster, err := kubeapi.Connect(ctx, call.Scope, call.Args, call.Environment)
		if err != nil {
			return nil, err
		}
		t := &task{Call: call, cluster: cluster}
		result, err := run(t, ctx)
		return t.withWarnings(result), err
	}
	return &module
}

func (t *task) warn(warning string) { t.warnings = append(t.warnings, warning) }

// withWarnings moves the pending warnings into result.
func (t *task) withWarnings(result *value.Map) *value.Map {
	if t.warnings == nil {
		return result
	}
	result = result.With(value.Strings(t.warnings), "warnings")
	t.warnings = nil
	return result
}

func (t *task) writeOptions() plugin.WriteOptions {
	return plugin.WriteOptions{DryRun: t.CheckMode, Warn: t.warn}
}

// named returns what the api_version, kind, namespace and name arguments name.
func (t *task) named(ctx context.Context) (plugin.Ref, error) {
	kind, err := kubeapi.Resolve(ctx, t.cluster, t.Args.String("api_version"), t.Args.String("kind"))
	return plugin.Ref{Kind: kind, Namespace: t.Args.String("namespace"), Name: t.Args.String("name")}, err
}

var (
	apiVersionArg     = plugin.Arg{Name: "api_version", Aliases: []string{"api", "version"}, Type: plugin.String, Default: "v1"}
	labelSelectorsArg = plugin.Arg{Name: "label_selectors", Type: plugin.List, Elements: plugin.String}
	hiddenFieldsArg   = plugin.Arg{Name: "hidden_fields", Type: plugin.List, Elements: plugin.String}

	nameArgs = []plugin.Arg{
		apiVersionArg,
		{Name: "kind", Type: plugin.String},
		{Name: "name", Type: plugin.String},
		{Name: "namespace", Type: plugin.String},
	}
)
