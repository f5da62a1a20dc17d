package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func infoModule() *plugin.Module {
	return define("k8s_info", plugin.Module{
		Aliases: []string{"kubernetes.core.k8s_facts", "community.kubernetes.k8s_facts"},
		Doc:     "Reads Kubernetes objects, by name or by selector.",
		Args: kubeapi.Args(waitArgs, []plugin.Arg{
			apiVersionArg,
			{Name: "kind", Type: plugin.String, Required: true},
			{Name: "name", Type: plugin.String},
			{Name: "namespace", Type: plugin.String},
			labelSelectorsArg,
			{Name: "field_selectors", Type: plugin.List, Elements: plugin.String},
			hiddenFieldsArg,
			{Name: "metadata_only", Type: plugin.Bool},
		}),
		Rights: infoRights,
		Lists:  "resources",
	}, (*task).info)
}

func (t *task) info(ctx context.Context) (*value.Map, error) {
	ref, err := t.named(ctx)
	if errors.Is(err, plugin.ErrUnknownKind) {
		return value.MapOf("changed", false, "resources", value.NewList(), "api_found", false, "msg", fmt.Sprintf(
			`Failed to find API for resource with apiVersion "%s" and kind "%s"`, t.Args.String("api_version"), t.Args.String("kind"))), nil
	}
	if err != nil {
		return nil, err
	}
	query := selecting(ref, t.Args.Strings("label_selectors"), t.Args.Strings("field_selectors"))
	objects, err := consult(ctx, hosting.Of(t), t.cluster, query)
	if err == nil && t.Args.Bool("wait") {
		objects, err = t.waitForAll(ctx, query)
		noteAnswer(hosting.Of(t), query, objects)
	}
	if plugin.StatusCode(err) == http.StatusBadRequest && asksForTheImpossible(query) {
		t.warn(err.Error())
	} else if err != nil {
		return nil, err
	}
	resources := make([]value.Value, len(objects))
	for i, object := range objects {
		if t.Args.Bool("metadata_only") {
			object = value.MapOf("kind", "PartialObjectMetadata", "apiVersion", "meta.k8s.io/v1", "metadata", object.Dig("metadata"))
		}
		resources[i] = t.hide(object)
	}
	return value.MapOf("changed", false, "resources", value.NewList(resources...), "api_found", true), nil
}

// asksForTheImpossible reports whether a query that the API server has refused
// wants a name or a label's value that no object can have. Nothing is then the
// true answer. To any other refused selector, it would be a guess.
func asksForTheImpossible(query plugin.Query) bool {
	for term := range strings.SplitSeq(query.Labels, ",") {
		if parts := labelEquality.FindStringSubmatch(term); parts != nil && len(validation.IsValidLabelValue(parts[1])) > 0 {
			return true
		}
	}
	return query.Name != "" || len(rest.IsValidPathSegmentName(query.Namespace)) > 0
}

var labelEquality = regexp.MustCompile(`^\s*[-\w./]+\s*==?\s*([^\s=]+)\s*$`)

// consult is a read whose answer goes to the playbook.
func consult(ctx context.Context, host *hosting.Host, cluster hosting.Cluster, query plugin.Query) ([]*value.Map, error) {
	cluster.Observe(ctx, query)
	objects, err := read(ctx, cluster, query)
	if err != nil {
		return nil, kubeapi.Failed("retrieve requested object", err, nil)
	}
	noteAnswer(host, query, objects)
	return objects, nil
}

// waitForAll waits for something to match, then for each match to be ready.
// Finding nothing in time is an answer, not a failure.
func (t *task) waitForAll(ctx context.Context, query plugin.Query) ([]*value.Map, error) {
	found, err := t.wait(ctx, query, func(objects []*value.Map) bool { return len(objects) > 0 })
	if err != nil {
		return nil, err
	}
	var ready []*value.Map
	for _, object := range found.objects {
		ref := refOf(query.Kind, object)
		end, err := t.waitUntilReady(ctx, ref)
		if err != nil {
			return nil, err
		}
		if end.timedOut {
			return nil, kubeapi.Failf("Failed to gather information about %s(s) even after waiting for %d seconds: %s is not ready",
				ref.Kind.Kind, end.seconds, ref)
		}
		ready = append(ready, end.objects...)
	}
	return ready, nil
}
