package main

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A condition is one of the three that ansible-operator keeps in a resource's status.
type condition struct{ name, status, reason, message string }

var (
	whileRunning = []condition{{"Running", "True", "Running", "Running reconciliation"}}
	afterSuccess = []condition{
		{"Running", "True", "Successful", "Awaiting next reconciliation"},
		{"Successful", "True", "Successful", "Last reconciliation succeeded"},
		{"Failure", "False", "", ""},
	}
)

func (o outcome) conditions() []condition {
	if o.Failure == "" {
		return afterSuccess
	}
	return []condition{{"Running", "False", "Running", "Running reconciliation"}, {"Failure", "True", "Failed", o.Failure}, {"Successful", "False", "", ""}}
}

// setConditions writes what ansible-operator would, for playbooks that read it.
func (c *cluster) setConditions(ctx context.Context, conditions []condition) error {
	if !onByDefault(c.watch.ManageStatus) {
		return nil
	}
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return c.writeConditions(ctx, conditions) })
	return client.IgnoreNotFound(err) // the resource may be gone, or its kind have no status
}

func (c *cluster) writeConditions(ctx context.Context, conditions []condition) error {
	object, err := c.live(ctx)
	if err != nil {
		return err
	}
	list, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions") // anything else is replaced
	list = without(list, conditions)
	for _, condition := range conditions {
		list = append(list, map[string]any{
			"type": condition.name, "status": condition.status, "reason": condition.reason, "message": condition.message,
			"lastTransitionTime": time.Now().UTC().Format(time.RFC3339),
		})
	}
	if err := unstructured.SetNestedSlice(object.Object, list, "status", "conditions"); err != nil {
		return err
	}
	return c.api.Status().Update(ctx, object)
}

// without drops the items that are of the conditions' types, or that a schema pruned to nothing.
func without(items []any, conditions []condition) []any {
	return slices.DeleteFunc(items, func(item any) bool {
		fields, _ := item.(map[string]any)
		return len(fields) == 0 || slices.ContainsFunc(conditions, func(c condition) bool { return fields["type"] == c.name })
	})
}
