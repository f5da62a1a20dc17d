package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const (
	revisionAnnotation   = "deployment.kubernetes.io/revision"
	generationAnnotation = "deprecated.daemonset.template.generation"
)

// historyKinds gives the kind in which a workload's revisions are kept.
var historyKinds = map[string]string{"Deployment": "ReplicaSet", "DaemonSet": "ControllerRevision"}

func rollbackModule() *plugin.Module {
	return define("k8s_rollback", plugin.Module{
		Doc: "Takes Deployments or DaemonSets back to their previous revision.",
		Args: kubeapi.Args(nameArgs, []plugin.Arg{
			labelSelectorsArg,
			{Name: "field_selectors", Type: plugin.List, Elements: plugin.String},
		}),
		Rights: rollbackRights,
	}, (*task).rollback)
}

func (t *task) rollback(ctx context.Context) (*value.Map, error) {
	reports := value.NewList()
	result := value.MapOf("changed", false, "rollback_info", reports)
	ref, err := t.named(ctx)
	if errors.Is(err, plugin.ErrUnknownKind) {
		return result, nil
	} else if err != nil {
		return nil, err
	}
	workloads, err := t.retrieve(ctx, selecting(ref, t.Args.Strings("label_selectors"), t.Args.Strings("field_selectors")))
	if err != nil {
		return refusalFields(err), err
	}
	for _, workload := range workloads {
		report, err := t.rollBackOne(ctx, refOf(ref.Kind, workload), workload)
		if err != nil {
			return refusalFields(err), err
		}
		reports.Append(report)
		result.Set("changed", result.Bool("changed") || report.Bool("changed"))
	}
	return result, nil
}

func (t *task) rollBackOne(ctx context.Context, ref plugin.Ref, workload *value.Map) (*value.Map, error) {
	history, err := t.history(ctx, ref, workload)
	if err != nil {
		return nil, err
	}
	undo, patchType := undoDeployment, plugin.JSONPatch
	if ref.Kind.Kind == "DaemonSet" {
		undo, patchType = undoDaemonSet, plugin.StrategicMergePatch
	}
	patch := undo(workload, history)
	if patch == nil {
		t.warn(fmt.Sprintf("No rollout history found for resource %s/%s", ref.Kind.Kind, ref.Name))
		return value.MapOf("changed", false), nil
	}
	if !t.CheckMode {
		if workload, err = t.cluster.Patch(ctx, ref, patchType, patch, t.writeOptions()); err != nil {
			return nil, kubeapi.Failed("patch object", err, nil)
		}
	}
	return value.MapOf("changed", true, "method", "patch", "body", patch, "resources", workload), nil
}

// history returns a workload's revisions, the newest first.
func (t *task) history(ctx context.Context, ref plugin.Ref, workload *value.Map) ([]*value.Map, error) {
	if historyKinds[ref.Kind.Kind] == "" {
		return nil, kubeapi.Failf("Cannot perform rollback on resource of kind %s", ref.Kind.Kind)
	}
	kind, err := kubeapi.Resolve(ctx, t.cluster, "apps/v1", historyKinds[ref.Kind.Kind])
	if err != nil {
		return nil, err
	}
	selector := labels.FormatLabels(stringMap(workload.Map("spec", "selector", "matchLabels")))
	if !workload.Bool("spec", "selector", "matchLabels") {
		selector = ""
	}
	found, err := t.retrieve(ctx, plugin.Query{Ref: plugin.Ref{Kind: kind, Namespace: ref.Namespace}, Labels: selector})
	revisions := slices.DeleteFunc(slices.Clone(found), func(revision *value.Map) bool {
		owners := mapsAt(revision, "metadata", "ownerReferences")
		isOurs := slices.ContainsFunc(owners, func(owner *value.Map) bool { return owner.String("uid") == workload.String("metadata", "uid") })
		return !isOurs && (owners != nil || selector == "") // an orphan that the selector matches will be adopted
	})
	slices.SortFunc(revisions, func(a, b *value.Map) int { return cmp.Compare(revisionOf(b), revisionOf(a)) })
	return revisions, err
}

func revisionOf(object *value.Map) int {
	return cmp.Or(object.Int("revision"), numberIn(object, revisionAnnotation))
}

// numberIn returns the number in an annotation, or 0.
func numberIn(object *value.Map, annotation string) int {
	n, _ := strconv.Atoi(object.String("metadata", "annotations", annotation))
	return n
}

// undoDeployment returns the patch to the previous revision, or nil if there is none.
func undoDeployment(deployment *value.Map, history []*value.Map) value.Value {
	for _, replicaSet := range history {
		if revision := revisionOf(replicaSet); revision > 0 && revision < revisionOf(deployment) {
			template := replicaSet.Map("spec", "template").Without("metadata", "labels", "pod-template-hash")
			annotations := deployment.Map("metadata", "annotations").With(strconv.Itoa(revision), revisionAnnotation)
			return value.NewList(
				value.MapOf("op", "replace", "path", "/spec/template", "value", template),
				value.MapOf("op", "replace", "path", "/metadata/annotations", "value", annotations))
		}
	}
	return nil
}

// undoDaemonSet is undoDeployment for revisions that each hold their own patch.
func undoDaemonSet(daemonSet *value.Map, history []*value.Map) value.Value {
	unseen := daemonSet.Int("status", "observedGeneration") < daemonSet.Int("metadata", "generation")
	if unseen && numberIn(first(history), generationAnnotation) < numberIn(daemonSet, generationAnnotation) {
		return first(history).Dig("data") // the present template has no revision yet
	}
	if len(history) < 2 {
		return nil
	}
	return history[1].Dig("data")
}
