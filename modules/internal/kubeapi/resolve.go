package kubeapi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Resolve finds a kind, and says what to check when the cluster has none such.
// A blank apiVersion means the preferred version of any group.
func Resolve(ctx context.Context, cluster plugin.Cluster, apiVersion, kind string) (*plugin.Kind, error) {
	if kind == "" {
		return nil, errors.New("no kind is given: set the kind argument, or give a definition that has one")
	}
	// "{{ group }}/{{ version }}" starts with a slash for the core group.
	found, err := cluster.Resolve(ctx, strings.TrimPrefix(apiVersion, "/"), kind)
	if errors.Is(err, plugin.ErrUnknownKind) {
		return nil, &Failure{Cause: err, Message: fmt.Sprintf(
			"Failed to find exact match for %s.%s by [kind, name, singularName, shortNames]: check the apiVersion, or install the kind's CRD",
			apiVersion, kind)}
	}
	return found, err
}
