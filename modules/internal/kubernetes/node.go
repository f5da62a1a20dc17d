package kubernetes

import (
	"context"
	"fmt"
	"net/http"

	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A node is the one that a task's name argument names, as it was last seen.
type node struct {
	*task
	ref    plugin.Ref
	object *value.Map
}

// node reads the task's Node. absent is the message for one that does not exist, with a place for its name.
func (t *task) node(ctx context.Context, absent string) (*node, error) {
	kind, err := kubeapi.Resolve(ctx, t.cluster, "v1", "Node")
	if err != nil {
		return nil, err
	}
	n := &node{task: t, ref: plugin.Ref{Kind: kind, Name: t.Args.String("name")}}
	if n.object, err = t.cluster.Get(ctx, n.ref); plugin.IsNotFound(err) {
		return nil, kubeapi.Failf(absent, n.ref.Name)
	} else if err != nil {
		return nil, failedDueTo(fmt.Sprintf("retrieve node '%s'", n.ref.Name), err)
	}
	return n, nil
}

// patch merges a patch into the Node, unless the task is in check mode.
func (n *node) patch(ctx context.Context, patch *value.Map) error {
	if n.CheckMode {
		return nil
	}
	patched, err := n.cluster.Patch(ctx, n.ref, plugin.MergePatch, patch, n.writeOptions())
	if err != nil {
		return failedDueTo("patch node", err)
	}
	n.object = patched
	return nil
}

// failedDueTo is kubeapi.Failed in the words of the modules for Nodes.
func failedDueTo(action string, err error) error {
	cause := err.Error()
	if code := plugin.StatusCode(err); code != 0 {
		cause += " (" + http.StatusText(code) + ")"
	}
	return &kubeapi.Failure{Message: "Failed to " + action + " due to: " + cause, Cause: err}
}
