package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
)

// workload is the folder of the operator that is measured.
var workload = filepath.Join(controlplane.Root(), "test", "workloads", "webapp")

// A cluster is a fresh control plane with the workload's CRD.
type cluster struct {
	*controlplane.Plane
	apps, deployments, secrets dynamic.ResourceInterface
	sample                     unstructured.Unstructured
}

// withCluster runs measure on a cluster of its own, for at most two hours.
func withCluster(ctx context.Context, measure func(context.Context, *cluster) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Hour)
	defer cancel()
	plane, err := controlplane.Start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plane.Stop()) }()
	client := dynamic.NewForConfigOrDie(plane.Config)
	resource := func(group, plural string) dynamic.ResourceInterface {
		return client.Resource(schema.GroupVersionResource{Group: group, Version: "v1", Resource: plural}).Namespace("default")
	}
	c := &cluster{Plane: plane, apps: resource("bench.example.com", "webapps"), deployments: resource("apps", "deployments"), secrets: resource("", "secrets")}
	sample, err := os.ReadFile(filepath.Join(workload, "cr.yaml"))
	if err = errors.Join(err, yaml.Unmarshal(sample, &c.sample), plane.Apply(ctx, filepath.Join(workload, "crd.yaml"))); err != nil {
		return err
	}
	return measure(ctx, c)
}

// createAll makes count copies of an object, named prefix-0 and so on, eight at a time.
func createAll(ctx context.Context, client dynamic.ResourceInterface, object *unstructured.Unstructured, prefix string, count int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error {
			named := object.DeepCopy()
			named.SetName(fmt.Sprint(prefix, "-", i))
			_, err := client.Create(ctx, named, metav1.CreateOptions{})
			return err
		})
	}
	return group.Wait()
}

// watchFromNow is kept apart from what is timed: even a list of one object may make the server go through all of them.
func watchFromNow(ctx context.Context, client dynamic.ResourceInterface) (watch.Interface, error) {
	now, err := client.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	return watchtools.NewRetryWatcherWithContext(ctx, now.GetResourceVersion(), &cache.ListWatch{WatchFuncWithContext: client.Watch})
}

// timeUntil runs act, and returns how long it is until done accepts a changed object.
func timeUntil(ctx context.Context, watcher watch.Interface, act func() error, done func(*unstructured.Unstructured) bool) (time.Duration, error) {
	time.Sleep(20 * time.Millisecond) // for the watch to connect and the last run to end, off the clock
	start := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(act)
	for {
		select {
		case event, open := <-watcher.ResultChan():
			if !open {
				return 0, errors.Join(group.Wait(), watchtools.ErrWatchClosed)
			} else if object, ok := event.Object.(*unstructured.Unstructured); ok && done(object) {
				return time.Since(start), group.Wait()
			}
		case <-ctx.Done():
			return 0, errors.Join(group.Wait(), ctx.Err())
		}
	}
}

// converge makes count resources, and returns how long it is until all have their address.
func (c *cluster) converge(ctx context.Context, prefix string, count int) (time.Duration, error) {
	ready := map[string]bool{}
	ours := regexp.MustCompile("^" + prefix + "-")
	watcher, err := watchFromNow(ctx, c.apps)
	if err != nil {
		return 0, err
	}
	defer watcher.Stop()
	return timeUntil(ctx, watcher, func() error { return createAll(ctx, c.apps, &c.sample, prefix, count) }, func(app *unstructured.Unstructured) bool {
		if url, _, _ := unstructured.NestedString(app.Object, "status", "url"); url != "" && ours.MatchString(app.GetName()) && !ready[app.GetName()] {
			if ready[app.GetName()] = true; len(ready)%250 == 0 {
				fmt.Fprint(os.Stderr, ".")
			}
		}
		return len(ready) == count
	})
}

var requestCounter = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(?:webapps|secrets|serviceaccounts|configmaps|deployments|services|ingresses|events)".*verb="(\w+)".*\} (\S+)$`)

// requests reads the API server's own counts for the workload's kinds.
func (c *cluster) requests(ctx context.Context) (all, writes float64, err error) {
	metrics, err := c.Kubectl(ctx, "get", "--raw=/metrics")
	for _, match := range requestCounter.FindAllStringSubmatch(metrics, -1) {
		count, _ := strconv.ParseFloat(match[2], 64)
		switch match[1] {
		case "WATCH":
		case "GET", "LIST":
			all += count
		default:
			all, writes = all+count, writes+count
		}
	}
	return all, writes, err
}
