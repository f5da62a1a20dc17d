package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func drainModule() *plugin.Module {
	return define("k8s_drain", plugin.Module{
		Doc: "Cordons or uncordons a Node, or cordons it and evicts its Pods.",
		Args: kubeapi.Args([]plugin.Arg{
			{Name: "name", Type: plugin.String, Required: true},
			{Name: "state", Type: plugin.String, Default: "drain", Choices: []value.Value{"cordon", "drain", "uncordon"}},
			{Name: "pod_selectors", Aliases: []string{"label_selectors"}, Type: plugin.List, Elements: plugin.String},
			{Name: "delete_options", Type: plugin.Dict, Options: []plugin.Arg{
				{Name: "terminate_grace_period", Type: plugin.Int},
				{Name: "force", Type: plugin.Bool},
				{Name: "ignore_daemonsets", Type: plugin.Bool},
				{Name: "delete_emptydir_data", Type: plugin.Bool},
				{Name: "disable_eviction", Type: plugin.Bool},
				{Name: "wait_timeout", Type: plugin.Int},
				{Name: "wait_sleep", Type: plugin.Int, Default: 5},
			}},
		}),
		Rights: drainRights,
	}, (*task).drain)
}

func (t *task) drain(ctx context.Context) (*value.Map, error) {
	n, err := t.node(ctx, "Node %s not found.")
	if err != nil {
		return refusalFields(err), err
	}
	state := t.Args.String("state")
	changed, report, err := n.cordon(ctx, state != "uncordon")
	if err != nil || state != "drain" {
		return value.MapOf("changed", changed, "result", report), err
	}
	// The Pods are listed only now, so that none can arrive unseen.
	query, pods, err := n.podsToRemove(ctx)
	if err != nil {
		if changed {
			_, _, undoErr := n.cordon(context.WithoutCancel(ctx), false)
			err = errors.Join(err, undoErr)
		}
		return refusalFields(err), err
	}
	switch {
	case len(pods) == 0:
	case t.CheckMode:
		report += fmt.Sprintf(" Would have deleted %d Pod(s) from node if not in check mode.", len(pods))
	default:
		if err := n.remove(ctx, query, pods); err != nil {
			return nil, err
		}
		report += fmt.Sprintf(" %d Pod(s) deleted from node.", len(pods))
	}
	return value.MapOf("changed", changed || len(pods) > 0, "result", report), nil
}

func (n *node) cordon(ctx context.Context, unschedulable bool) (changed bool, report string, err error) {
	state := "schedulable"
	if unschedulable {
		state = "unschedulable"
	}
	if n.object.Bool("spec", "unschedulable") == unschedulable {
		return false, fmt.Sprintf("node %s already marked %s.", n.ref.Name, state), nil
	}
	if err := n.patch(ctx, value.MapOf("spec", value.MapOf("unschedulable", unschedulable))); err != nil {
		return false, "", err
	}
	return true, fmt.Sprintf("node %s marked %s.", n.ref.Name, state), nil
}

// An obstacle is a reason not to remove a running Pod, unless one of delete_options consents.
type obstacle struct {
	option, complaint string
	applies           func(pod *value.Map) bool
	// stays says that with consent the Pod is left where it is.
	stays bool
}

// obstacles are tried in order, and only the first that applies to a Pod counts.
var obstacles = []obstacle{
	{"ignore_daemonsets", "DaemonSet-managed Pods (use option ignore_daemonset set to yes)", func(pod *value.Map) bool {
		return slices.ContainsFunc(mapsAt(pod, "metadata", "ownerReferences"), func(owner *value.Map) bool { return owner.String("kind") == "DaemonSet" })
	}, true},
	{"delete_emptydir_data", "Pods with local storage", func(pod *value.Map) bool {
		return slices.ContainsFunc(mapsAt(pod, "spec", "volumes"), func(volume *value.Map) bool { return volume.Has("emptyDir") })
	}, false},
	{"force", "Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or StatefulSet (use option force set to yes)", func(pod *value.Map) bool {
		return !pod.Bool("metadata", "ownerReferences")
	}, false},
}

// podsToRemove fails if any Pod may not go, so that a drain is all or nothing.
func (n *node) podsToRemove(ctx context.Context) (query plugin.Query, pods []*value.Map, err error) {
	kind, err := kubeapi.Resolve(ctx, n.cluster, "v1", "Pod")
	if err != nil {
		return query, nil, err
	}
	query = selecting(plugin.Ref{Kind: kind}, n.Args.Strings("pod_selectors"), []string{"spec.nodeName=" + n.ref.Name})
	all, err := n.cluster.List(ctx, query)
	if err != nil {
		return query, nil, failedDueTo("list pod from node "+n.ref.Name, err)
	}
	var mirrors []string
	held := make([][]string, len(obstacles))
	for _, pod := range all {
		phase := pod.String("status", "phase")
		switch i := slices.IndexFunc(obstacles, func(o obstacle) bool { return o.applies(pod) }); {
		case pod.Map("metadata", "annotations").Has("kubernetes.io/config.mirror"):
			mirrors = append(mirrors, podName(pod))
		case i < 0, phase == "Succeeded", phase == "Failed":
			pods = append(pods, pod)
		case !n.Args.Bool("delete_options", obstacles[i].option):
			held[i] = append(held[i], podName(pod))
		case !obstacles[i].stays:
			pods = append(pods, pod)
		}
	}
	var complaints []string
	for i, names := range slices.Backward(held) {
		if names != nil {
			complaints = append(complaints, fmt.Sprintf("cannot delete %s: %s.", obstacles[i].complaint, strings.Join(names, ",")))
		}
	}
	if complaints != nil {
		return query, nil, kubeapi.Failf("Pod deletion errors: %s", strings.Join(complaints, " "))
	}
	if mirrors != nil {
		n.warn("cannot delete mirror Pods using API server: " + strings.Join(mirrors, ",") + ".")
	}
	return query, pods, nil
}

func podName(pod *value.Map) string {
	return pod.String("metadata", "namespace") + "/" + pod.String("metadata", "name")
}

// remove evicts or deletes pods, which query found, and waits for them to go if wait_timeout is given.
func (n *node) remove(ctx context.Context, query plugin.Query, pods []*value.Map) error {
	given := n.Args.Map("delete_options")
	leaving := map[string]bool{}
	for _, pod := range pods {
		// A StatefulSet's next Pod has the same name, and may be on another Node by now.
		uid := pod.String("metadata", "uid")
		options := value.MapOf("apiVersion", "v1", "kind", "DeleteOptions", "preconditions", value.MapOf("uid", uid))
		if grace := given.Dig("terminate_grace_period"); grace != nil {
			options.Set("gracePeriodSeconds", grace)
		}
		if err := n.removeOne(ctx, refOf(query.Kind, pod), options); err != nil && !isGone(err) {
			return failedDueTo("delete pod "+podName(pod), err)
		}
		leaving[uid] = true
	}
	if given.Dig("wait_timeout") == nil {
		return nil
	}
	timeout := given.Int("wait_timeout")
	if timeout == 0 {
		timeout = math.MaxInt32
	}
	waiter := &task{Call: new(*n.Call), cluster: n.cluster}
	waiter.Args = given.With(timeout, "wait_timeout")
	end, err := waiter.wait(ctx, query, func(left []*value.Map) bool {
		return !slices.ContainsFunc(left, func(pod *value.Map) bool { return leaving[pod.String("metadata", "uid")] })
	})
	if end.timedOut {
		n.warn("timeout reached while pods were still running.")
	}
	return err
}

func (n *node) removeOne(ctx context.Context, pod plugin.Ref, options *value.Map) (err error) {
	write := n.writeOptions()
	if n.Args.Bool("delete_options", "disable_eviction") {
		_, err = n.cluster.Delete(ctx, pod, options, write)
		return err
	}
	write.Subresource = "eviction"
	_, err = n.cluster.Create(ctx, pod, value.MapOf("apiVersion", "policy/v1", "kind", "Eviction",
		"metadata", value.MapOf("name", pod.Name, "namespace", pod.Namespace), "deleteOptions", options), write)
	return err
}

// isGone reports whether a Pod was not there to remove, or another had taken its name.
func isGone(err error) bool {
	return plugin.IsNotFound(err) || strings.Contains(err.Error(), "UID in the precondition") || strings.Contains(err.Error(), "UID in precondition")
}
