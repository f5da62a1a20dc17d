package kubernetes

import (
	"cmp"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func k8sLookup() *plugin.Lookup {
	return &plugin.Lookup{
		Name:    "kubernetes.core.k8s",
		Aliases: []string{"community.kubernetes.k8s"},
		Doc:     "Reads Kubernetes objects, or the cluster's version or API groups.",
		Options: kubeapi.Args([]plugin.Arg{
			{Name: "cluster_info", Type: plugin.String, Choices: []value.Value{"version", "api_groups"}},
			{Name: "api_version", Type: plugin.String, Default: "v1"},
			{Name: "kind", Type: plugin.String},
			{Name: "resource_name", Type: plugin.String},
			{Name: "namespace", Type: plugin.String},
			{Name: "label_selector", Type: plugin.String},
			{Name: "field_selector", Type: plugin.String},
			{Name: "resource_definition", Type: plugin.Dict},
			{Name: "src", Type: plugin.Path},
		}),
		// Real roles pass options that kubernetes.core has never read.
		OpenOptions:     true,
		PossibleEffects: []plugin.Effect{plugin.UseNetwork},
		Rights:          lookupRights,
		Run:             lookUp,
	}
}

func lookUp(scope plugin.Scope, _ []value.Value, options *value.Map) ([]value.Value, error) {
	ctx := scope.Context()
	cluster, err := kubeapi.Connect(ctx, scope, options, nil)
	if err != nil {
		return nil, err
	}
	switch options.String("cluster_info") {
	case "version":
		server, err := cluster.Server(ctx)
		if err != nil {
			return nil, err
		}
		return []value.Value{value.MapOf("kubernetes", server.Version)}, nil
	case "api_groups":
		groups, err := cluster.Groups(ctx)
		return []value.Value{value.Strings(append([]string{""}, groups...))}, err
	}

	like := options.Map("resource_definition")
	if src := options.String("src"); src != "" && like == nil {
		documents, err := readDocuments(ctx, scope, src)
		if err != nil {
			return nil, err
		}
		like = first(documents)
	}
	kind, err := kubeapi.Resolve(ctx, cluster,
		cmp.Or(like.String("apiVersion"), options.String("api_version")), cmp.Or(like.String("kind"), options.String("kind")))
	if err != nil {
		return nil, err
	}
	ref := refOf(kind, like)
	ref.Namespace = cmp.Or(ref.Namespace, options.String("namespace"))
	ref.Name = cmp.Or(ref.Name, options.String("resource_name"))
	query := selecting(ref, []string{options.String("label_selector")}, []string{options.String("field_selector")})
	objects, err := consult(ctx, hosting.Of(scope), cluster, query)
	return valuesOf(objects), err
}
