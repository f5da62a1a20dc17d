package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
)

// A cluster is a control plane with its stand-ins, for one subject.
type cluster struct {
	*controlplane.Plane
	*subject
	api       client.WithWatch
	node      *node
	workloads *workloads
}

// withCluster calls use with a cluster whose data is in the given folder.
func withCluster(ctx context.Context, s *subject, data string, use func(*cluster) error) (err error) {
	c := &cluster{subject: s}
	if c.Plane, err = controlplane.StartWith(controlplane.Options{Data: data, NoWebhooks: true}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	c.Config.WarningHandlerWithContext = rest.NoWarnings{}
	if c.api, err = client.NewWithWatch(c.Config, client.Options{}); err != nil {
		return err
	}
	standIn := client.WithFieldOwner(c.api, standInManager)
	if c.node, err = startNode(ctx, standIn, s.Answers); err != nil {
		return err
	}
	defer c.node.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c.workloads = &workloads{api: standIn}
	go c.workloads.follow(ctx, c.api)
	return use(c)
}

// of returns the same cluster, for another subject.
func (c *cluster) of(s *subject) *cluster {
	same := *c
	same.subject = s
	return &same
}

// setUp applies the manifests that come before any resource.
func (c *cluster) setUp(ctx context.Context) error {
	for _, s := range append(c.earlier, c.subject) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.resource.GetNamespace()}}
		if err := c.api.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return c.Apply(ctx, slices.Concat(c.standIns, c.Setup)...)
}

func (c *cluster) createResource(ctx context.Context) error {
	err := c.api.Create(ctx, c.resource.DeepCopy())
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("%w; give the resource's CRD with -setup", err)
	}
	return err
}

// live returns the resource as the cluster has it.
func (c *cluster) live(ctx context.Context) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(c.watch.GroupVersionKind)
	return object, c.api.Get(ctx, client.ObjectKeyFromObject(c.resource), object)
}
