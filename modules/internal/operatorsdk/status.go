package operatorsdk

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func statusModule() *plugin.Module {
	return &plugin.Module{
		Name: "operator_sdk.util.k8s_status",
		Doc:  "Sets fields and conditions in an object's status, by default that of the resource being reconciled.",
		Args: kubeapi.Args([]plugin.Arg{
			{Name: "api_version", Aliases: []string{"api", "version"}, Type: plugin.String},
			{Name: "kind", Type: plugin.String, Is: plugin.OwnKind},
			{Name: "name", Type: plugin.String},
			{Name: "namespace", Type: plugin.String},
			{Name: "status", Type: plugin.Dict, Is: plugin.Status},
			conditionsArg,
			{Name: "replace", Aliases: []string{"force"}, Type: plugin.Bool},
			{Name: "replace_lists", Type: plugin.Bool},
		}),
		Rights: func(plan plugin.Plan) {
			for _, target := range plan.Targets() {
				if plan.MayBe("replace", true) {
					target.Allow("get", "update status")
				}
				if plan.MayBe("replace", false) {
					target.Allow("get", "patch status")
				}
			}
		},
		Run: setStatus,
	}
}

func setStatus(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	conditions, err := checkConditions(call.Args.List("conditions"))
	if err != nil {
		return value.MapOf("error", err.Error()), kubeapi.Failf("The specified conditions failed to validate: %v", err)
	}
	wanted := call.Args.Map("status")
	if conditions.Len() > 0 {
		if wanted.Bool("conditions") {
			return nil, kubeapi.Failf("You cannot specify conditions in both the 'status' and 'conditions' parameters")
		}
		wanted = wanted.With(conditions, "conditions")
	}
	if wanted == nil {
		wanted = value.NewMap(0)
	}
	if err := deep.CheckDepth(wanted); err != nil {
		return nil, err
	}
	wanted = withMaskedProse(wanted, "", &hosting.Of(call).Secrets).(*value.Map)
	cluster, err := kubeapi.Connect(ctx, call.Scope, call.Args, call.Environment)
	if err != nil {
		return nil, err
	}
	ref, err := statusTarget(ctx, call, cluster)
	if err != nil {
		return nil, err
	}
	if host := hosting.Of(call); host.OnStatus != nil && ref.Kind.Group == host.Resource.Kind.Group && ref.String() == host.Resource.String() {
		host.OnStatus(wanted)
	}
	result, err := retryConflicts(ctx, hosting.Of(call), func() (*value.Map, error) {
		object, err := cluster.Get(ctx, ref)
		if err != nil {
			return nil, kubeapi.Failed("retrieve requested object", err, nil)
		}
		return writeStatus(ctx, call, cluster, ref, object, wanted)
	})
	if details := kubeapi.Details(err); details != nil {
		result = value.MapOf("error", details)
	}
	return result, err
}

// statusTarget returns the object that the arguments name. Without a name, that
// is the resource being reconciled.
func statusTarget(ctx context.Context, call *plugin.Call, cluster hosting.Cluster) (plugin.Ref, error) {
	apiVersion, kind := call.Args.String("api_version"), call.Args.String("kind")
	ref := plugin.Ref{Namespace: call.Args.String("namespace"), Name: call.Args.String("name")}
	own := call.Host().ResourceRef()
	if own != nil && (kind == "" || kind == own.Kind.Kind) {
		apiVersion, kind = cmp.Or(apiVersion, own.Kind.APIVersion()), own.Kind.Kind
		ref.Namespace, ref.Name = cmp.Or(ref.Namespace, own.Namespace), cmp.Or(ref.Name, own.Name)
	}
	if ref.Name == "" {
		return ref, errors.New("no object is named: give api_version, kind, name and namespace, or, in an operator, none of them")
	}
	var err error
	if ref.Kind, err = kubeapi.Resolve(ctx, cluster, cmp.Or(apiVersion, "v1"), kind); err != nil {
		return ref, err
	}
	if !slices.Contains(ref.Kind.Subresources, "status") {
		return ref, kubeapi.Failf("Resource %s.%s does not support the status subresource: add `subresources: {status: {}}` to its CRD",
			ref.Kind.Version, ref.Kind.Kind)
	}
	return ref, nil
}

func writeStatus(ctx context.Context, call *plugin.Call, cluster hosting.Cluster, ref plugin.Ref, object, wanted *value.Map) (*value.Map, error) {
	current := object.Map("status")
	if current == nil {
		current = value.NewMap(0)
		object = object.With(current, "status")
	}
	warnings := value.NewList()
	options := plugin.WriteOptions{Subresource: "status", Warn: func(warning string) { warnings.Append(warning) }}
	var written value.Value
	var err error
	if call.Args.Bool("replace") {
		if value.Equal(current, wanted) {
			return value.MapOf("result", object, "changed", false), nil
		}
		written, err = cluster.Replace(ctx, ref, object.With(wanted, "status"), options)
		written = value.NewList(written) // As operator_sdk.util has it.
	} else {
		if merged := mergeConditions(current.List("conditions"), wanted.List("conditions")); merged != nil {
			wanted = wanted.With(merged, "conditions")
		}
		if holds(current, wanted, call.Args.Bool("replace_lists")) {
			return value.MapOf("result", object, "changed", false), nil
		}
		patch := value.MapOf("status", wanted)
		if wanted.Has("conditions") {
			// The list is written whole, so it must come from the latest version.
			patch.Set("metadata", value.MapOf("resourceVersion", object.Dig("metadata", "resourceVersion")))
		}
		written, err = cluster.Patch(ctx, ref, plugin.MergePatch, patch, options)
	}
	if err != nil {
		return nil, kubeapi.Failed("replace status", err, value.MapOf("status", wanted))
	}
	result := value.MapOf("result", written, "changed", true)
	if warnings.Len() > 0 {
		result.Set("warnings", warnings)
	}
	return result, nil
}

// holds reports whether current has all that wanted gives. A list holds its
// items in any order and among others, unless lists are to be replaced.
func holds(current, wanted *value.Map, replaceLists bool) bool {
	for key, want := range wanted.All() {
		have, _ := current.Lookup(key)
		haveMap, _ := have.(*value.Map)
		wantMap, _ := want.(*value.Map)
		haveList, _ := have.(*value.List)
		wantList, _ := want.(*value.List)
		var ok bool
		switch {
		case haveMap != nil && wantMap != nil:
			ok = holds(haveMap, wantMap, replaceLists)
		case haveList != nil && wantList != nil && (!replaceLists || value.Equal(key, "conditions")):
			ok = hasItems(haveList.Items(), wantList.Items())
		default:
			ok = value.Equal(have, want)
		}
		if !ok {
			return false
		}
	}
	return true
}

func hasItems(list, items []value.Value) bool {
	for i, item := range items {
		if i < len(list) && value.Equal(list[i], item) {
			continue
		}
		if !slices.ContainsFunc(list, func(other value.Value) bool { return value.Equal(other, item) }) {
			return false
		}
	}
	return true
}

const conflictRetries = 10

// retryConflicts repeats a read and write for as long as another writer gets between them.
func retryConflicts(ctx context.Context, host *hosting.Host, attempt func() (*value.Map, error)) (*value.Map, error) {
	for retry := 0; ; retry++ {
		result, err := attempt()
		if plugin.StatusCode(err) != http.StatusConflict || retry == conflictRetries {
			return result, err
		}
		if err := host.Sleep(ctx, time.Duration(retry*retry)*5*time.Millisecond); err != nil {
			return nil, err
		}
	}
}
