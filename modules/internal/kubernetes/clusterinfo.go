package kubernetes

import (
	"context"
	"fmt"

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
	c := server.Connection
	t.Host().AddSecret(c.Password)
	return value.MapOf(
		"changed", false,
		"apis", describeAPIs(kinds),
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

// describeAPIs returns the kinds of each API version.
func describeAPIs(kinds []*plugin.Kind) *value.Map {
	apis := value.NewMap(0)
	for _, kind := range kinds {
		apiVersion := kind.APIVersion()
		if kind.Kind == "" && len(kind.Verbs) == 0 {
			apis.Set(apiVersion, unknownKinds{apiVersion})
			continue
		}
		if apis.Map(apiVersion) == nil {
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
	return apis
}

// unknownKinds is the value.Mapping of an API version whose server is down. It
// fails only the task that looks inside, to which an empty dict would say "not there".
type unknownKinds struct{ apiVersion string }

func (unknownKinds) TypeName() string { return "dict" }

func (u unknownKinds) Repr() string { return "<the unknown kinds of " + u.apiVersion + ">" }

func (u unknownKinds) Items() ([]value.Value, error) { return nil, u.failure() }

func (u unknownKinds) Lookup(value.Value) (value.Value, bool, error) { return nil, false, u.failure() }

func (u unknownKinds) failure() error {
	return fmt.Errorf("cannot tell which kinds the cluster serves: the discovery of %s failed; check its APIService", u.apiVersion)
}

func orNone(text string) value.Value {
	if text == "" {
		return nil
	}
	return text
}
