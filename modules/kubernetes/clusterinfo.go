package kubernetes

import (
	"context"

	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func clusterInfoModule() *plugin.Module {
	return define("k8s_cluster_info", plugin.Module{
		Doc:  "Describes the API server, the connection to it and the kinds that it serves.",
		Args: kubeapi.Args([]plugin.Arg{{Name: "invalidate_cache", Type: plugin.Bool, Default: true}}),
	}, (*task).clusterInfo)
}

// clientVersion is the Python client whose behaviour these modules have. Roles
// compare it with a minimum.
const clientVersion = "33.1.0"

func (t *task) clusterInfo(ctx context.Context) (*value.Map, error) {
	server, err := t.cluster.Server(ctx)
	if err != nil {
		return nil, kubeapi.Failed("describe the cluster", err, nil)
	}
	kinds, err := t.cluster.Kinds(ctx)
	if err != nil {
		return nil, kubeapi.Failed("describe the cluster", err, nil)
	}
	apis := value.NewMap(0)
	for _, kind := range kinds {
		apiVersion := kind.APIVersion()
		if !apis.Has(apiVersion) {
			apis.Set(apiVersion, value.NewMap(0))
		}
		if kind.Kind == "" {
			continue // `render` knows of the API version, but of no kind in it
		}
		apis.Map(apiVersion).Set(kind.Kind, value.MapOf(
			"categories", value.Strings(kind.Categories),
			"name", kind.Plural,
			"namespaced", kind.Namespaced,
			"preferred", kind.Preferred,
			"short_names", value.Strings(kind.ShortNames),
			"singular_name", kind.Singular,
		))
	}
	c := server.Connection
	t.Host().Secrets.Add(c.Password)
	return value.MapOf(
		"changed", false,
		"apis", apis,
		"connection", value.MapOf(
			"cert_file", orNone(c.CertFile),
			"host", c.Host,
			"password", orNone(c.Password),
			"proxy", orNone(c.Proxy),
			"ssl_ca_cert", orNone(c.CAFile),
			"username", orNone(c.Username),
			"verify_ssl", !c.Insecure,
		),
		"version", value.MapOf("client", clientVersion, "server", value.MapOf("kubernetes", server.Version)),
	), nil
}

func orNone(text string) value.Value {
	if text == "" {
		return nil
	}
	return text
}
