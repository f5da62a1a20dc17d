package main

import (
	"context"
	"errors"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// tendOffspring lets playbook-operator reconcile each new resource of a kind that
// -after names, as a restore makes such a resource and waits for it. It does so
// until finish is called, which first attends to any that are left.
func (t *trial) tendOffspring(ctx context.Context, c *cluster, label string) (finish func() error, err error) {
	seen := map[types.UID]bool{}
	if _, err := c.unseen(ctx, seen); err != nil {
		return nil, err
	}
	finished, result := make(chan struct{}), make(chan error, 1)
	go func() {
		var err error
		for last := false; !last && err == nil; {
			select {
			case <-finished:
				last = true
			case <-time.After(200 * time.Millisecond):
			}
			var offspring []*cluster
			offspring, err = c.unseen(ctx, seen)
			for _, child := range offspring {
				_, failed := t.logged(label+"-"+child.resource.GetName(), func(log io.Writer) (outcome, error) {
					return t.ours.reconcile(ctx, child, log)
				})
				err = errors.Join(err, failed)
			}
		}
		result <- err
	}()
	return func() error {
		close(finished)
		return <-result
	}, nil
}

// unseen returns the cluster as each resource of the earlier kinds has it, but for
// those in seen, to which it adds them.
func (c *cluster) unseen(ctx context.Context, seen map[types.UID]bool) (views []*cluster, err error) {
	for _, earlier := range c.earlier {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(earlier.watch.GroupVersion().WithKind(earlier.watch.Kind + "List"))
		if err := c.api.List(ctx, list); err != nil {
			return nil, err
		}
		for _, resource := range list.Items {
			if !seen[resource.GetUID()] {
				seen[resource.GetUID()] = true
				s := *earlier
				s.resource = &resource
				views = append(views, c.of(&s))
			}
		}
	}
	return views, nil
}
