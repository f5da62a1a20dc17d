package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
)

// A snapshot holds the objects of a cluster, by kind and name.
type snapshot map[string]fields

// fields holds the leaves of an object, by path. Text is in quotes, unescaped.
type fields map[string]string

const (
	uidPath        = ".metadata.uid"
	generationPath = ".metadata.generation"
)

// snapshot reads the files in Pods, and every object of every kind but for the cluster's own.
func (c *cluster) snapshot(ctx context.Context) (snapshot, error) {
	if err := c.workloads.settle(ctx); err != nil {
		return nil, fmt.Errorf("standing in for containers: %w", err)
	}
	finder, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return nil, err
	}
	groups, err := finder.ServerPreferredResources()
	if err != nil {
		return nil, err
	}
	objects := snapshot{}
	c.node.volume.addTo(objects)
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "create"}}, groups) {
		if strings.HasPrefix(group.GroupVersion, "events.k8s.io/") {
			continue // the core group has the same Events
		}
		for _, kind := range group.APIResources {
			list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": group.GroupVersion, "kind": kind.Kind + "List"}}
			if err := c.api.List(ctx, list); err != nil {
				return nil, err
			}
			for _, object := range list.Items {
				if !isInfrastructure(&object) {
					managed := object.GroupVersionKind() == c.watch.GroupVersionKind && onByDefault(c.watch.ManageStatus)
					objects[nameOf(&object)] = fieldsOf(&object, managed)
				}
			}
		}
	}
	return objects, nil
}

func nameOf(object *unstructured.Unstructured) string {
	return object.GroupVersionKind().GroupKind().String() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

// isInfrastructure says that no playbook has had a hand in object: it is the API
// server's, a stand-in, or an Event with which the runtime tells of a failure.
func isInfrastructure(object *unstructured.Unstructured) bool {
	writers := object.GetManagedFields()
	return object.GetKind() == "Node" && object.GetName() == nodeName || object.GetKind() == "ServiceCIDR" && object.GetName() == "kubernetes" ||
		object.GetKind() == "Event" && object.Object["reportingComponent"] == "playbook-operator" ||
		len(writers) > 0 && !slices.ContainsFunc(writers, func(writer metav1.ManagedFieldsEntry) bool {
			return writer.Manager != "kube-apiserver" && writer.Manager != standInManager && !strings.HasPrefix(writer.Manager, "api-priority-and-fairness")
		})
}

// fieldsOf leaves out the server's bookkeeping, a status that the stand-ins
// wrote, and if managed, the conditions that tell of runs.
func fieldsOf(object *unstructured.Unstructured, managed bool) fields {
	switch object.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch", "Pod", "PersistentVolumeClaim", "CustomResourceDefinition.apiextensions.k8s.io":
		delete(object.Object, "status")
	case "Secret":
		data, _ := object.Object["data"].(map[string]any)
		for key, encoded := range data {
			decoded, _ := base64.StdEncoding.DecodeString(fmt.Sprint(encoded)) // the server encoded it
			data[key] = string(decoded)
		}
	}
	for _, name := range []string{"resourceVersion", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", name)
	}
	if status, ok := object.Object["status"].(map[string]any); ok && managed {
		conditions, _ := status["conditions"].([]any)
		conditions = without(conditions, afterSuccess)
		if status["conditions"] = conditions; len(conditions) == 0 {
			delete(status, "conditions")
		}
		if len(status) == 0 {
			delete(object.Object, "status")
		}
	}
	leaves := fields{}
	leaves.add("", object.Object)
	return leaves
}

func (f fields) add(path string, v any) {
	items, _ := v.([]any)
	for i, item := range items {
		f.add(fmt.Sprintf("%s[%d]", path, i), item)
	}
	entries, _ := v.(map[string]any)
	for key, entry := range entries {
		if strings.ContainsAny(key, ".[") {
			f.add(fmt.Sprintf("%s[%q]", path, key), entry)
		} else {
			f.add(path+"."+key, entry)
		}
	}
	if text, ok := v.(string); ok {
		f[path] = `"` + text + `"`
	} else if len(items)+len(entries) == 0 {
		literal, _ := json.Marshal(v) // it came as JSON
		f[path] = string(literal)
	}
}
