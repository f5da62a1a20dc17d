package kubeapi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Resolve finds a kind, and says what to check when the cluster has none such.
// A blank apiVersion means the preferred version of any group.
func Resolve(ctx context.Context, cluster hosting.Cluster, apiVersion, kind string) (*plugin.Kind, error) {
	return resolve(apiVersion, kind, func(apiVersion string) (*plugin.Kind, error) { return cluster.Resolve(ctx, apiVersion, kind) })
}

// KindOf is Resolve for an object that is about to be written.
func KindOf(ctx context.Context, cluster hosting.Cluster, object *value.Map) (*plugin.Kind, error) {
	return resolve(object.String("apiVersion"), object.String("kind"), func(apiVersion string) (*plugin.Kind, error) {
		return cluster.KindOf(ctx, object.With(apiVersion, "apiVersion"))
	})
}

func resolve(apiVersion, kind string, find func(apiVersion string) (*plugin.Kind, error)) (*plugin.Kind, error) {
	if kind == "" {
		return nil, errors.New("no kind is given: set the kind argument, or give a definition that has one")
	}
	// "{{ group }}/{{ version }}" starts with a slash for the core group.
	found, err := find(strings.TrimPrefix(apiVersion, "/"))
	if errors.Is(err, plugin.ErrUnknownKind) {
		return nil, &Failure{Cause: err, Message: fmt.Sprintf(
			"Failed to find exact match for %s.%s by [kind, name, singularName, shortNames]: check the apiVersion, or install the kind's CRD",
			apiVersion, kind)}
	}
	return found, err
}
