package standin

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// completed returns object with what an API server adds to it and playbooks read.
func (s *Server) completed(e *entry, object *value.Map) *value.Map {
	kind := e.ref.Kind
	object = patch.Defaulted(kind, object)
	fill := func(v value.Value, path ...string) {
		if object.Dig(path...) == nil {
			object = object.With(v, path...)
		}
	}
	if hasStatus(kind) && e.Object.Has("status") {
		fill(e.Object.Dig("status"), "status")
	}
	switch kind.APIVersion() + " " + kind.Kind {
	case "v1 Namespace":
		fill(e.ref.Name, "metadata", "labels", "kubernetes.io/metadata.name")
		fill("Active", "status", "phase")
	case "v1 Service":
		if object.String("spec", "type") != "ExternalName" {
			fill(address("10.96", e.ref), "spec", "clusterIP")
		}
		fill(value.NewMap(0), "status", "loadBalancer")
	case "v1 Pod", "v1 PersistentVolumeClaim":
		fill("Pending", "status", "phase")
	case "apiextensions.k8s.io/v1 CustomResourceDefinition":
		fill(conditions("NamesAccepted", "Established"), "status", "conditions")
	case "route.openshift.io/v1 Route":
		host := cmp.Or(object.String("spec", "host"), e.ref.Name+"-"+e.ref.Namespace+"."+appsDomain)
		object = object.With(host, "spec", "host")
		fill(value.NewList(value.MapOf("host", host, "routerName", "default", "conditions", conditions("Admitted"))), "status", "ingress")
	}
	if hasStatus(kind) && patch.HasType(kind) {
		fill(value.NewMap(0), "status")
	}
	return sorted(object)
}

// address returns an IP address that follows from an object's name.
func address(network string, ref plugin.Ref) string {
	sum := crc32.ChecksumIEEE([]byte(ref.String()))
	return fmt.Sprintf("%s.%d.%d", network, sum>>8&0xff, sum%254+1)
}

func conditions(types ...string) *value.List {
	list := value.NewList()
	for _, name := range types {
		list.Append(value.MapOf("type", name, "status", "True"))
	}
	return list
}

// mostPods bounds the Pods that stand for one workload.
const mostPods = 100

// Settle does what controllers would while a playbook waits: the workloads that
// it has written get their Pods, and become ready. None of that counts as a change.
// What is on the live cluster stays as it is.
func (s *Server) Settle(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.written {
		if e.Object == nil || !patch.HasType(e.ref.Kind) || s.Live != nil && e.before.Object != nil {
			continue
		}
		count := 1
		if replicas, ok := value.AsInt(e.Object.Dig("spec", "replicas")); ok {
			count = replicas
		}
		if status := readyStatus(e, count); status != nil {
			e.State = s.stamped(e, State{e.Object.With(status, "status"), e.Written})
			if e.Object.Map("spec", "template") != nil {
				s.setPods(ctx, e, count)
			}
		}
	}
}

// readyStatus returns nil for a kind that is ready once it exists.
func readyStatus(e *entry, count int) *value.Map {
	generation := e.Object.Dig("metadata", "generation")
	switch e.ref.Kind.Kind {
	case "Deployment", "StatefulSet", "ReplicaSet", "ReplicationController":
		return value.MapOf("observedGeneration", generation, "replicas", count, "readyReplicas", count, "availableReplicas", count,
			"updatedReplicas", count, "conditions", conditions("Available", "Progressing"))
	case "DaemonSet":
		return value.MapOf("observedGeneration", generation, "desiredNumberScheduled", 1, "currentNumberScheduled", 1,
			"updatedNumberScheduled", 1, "numberReady", 1, "numberAvailable", 1)
	case "Job":
		return value.MapOf("succeeded", 1, "conditions", conditions("Complete"))
	case "PersistentVolumeClaim":
		return value.MapOf("phase", "Bound")
	case "Pod":
		return podStatus(e.ref, e.Object, "Running")
	}
	return nil
}

func podStatus(ref plugin.Ref, pod *value.Map, phase string) *value.Map {
	containers := value.NewList()
	for _, item := range pod.List("spec", "containers") {
		container, _ := item.(*value.Map)
		containers.Append(value.MapOf("name", container.Dig("name"), "image", container.Dig("image"), "ready", true, "started", true,
			"restartCount", 0, "state", value.MapOf("running", value.NewMap(0))))
	}
	return value.MapOf("phase", phase, "podIP", address("10.244", ref), "containerStatuses", containers,
		"conditions", conditions("PodScheduled", "Initialized", "ContainersReady", "Ready"))
}

// setPods gives a workload count Pods, named as a StatefulSet's are.
func (s *Server) setPods(ctx context.Context, workload *entry, count int) {
	kind, err := s.find(ctx, "v1", "Pod")
	if err != nil {
		return // the playbook meets the same error if it asks for Pods
	}
	phase := "Running"
	if workload.ref.Kind.Kind == "Job" {
		phase = "Succeeded"
	}
	for i := range mostPods {
		e := &entry{ref: plugin.Ref{Kind: kind.Kind, Namespace: workload.ref.Namespace, Name: fmt.Sprintf("%s-%d", workload.ref.Name, i)}}
		if old := s.entries[keyOf(e.ref)]; old != nil && old.Written != nil {
			continue // the playbook's own, or one that it was given
		}
		if delete(s.entries, keyOf(e.ref)); i >= count {
			continue
		}
		pod := (&call{kind: kind, Route: Route{Namespace: e.ref.Namespace}}).placed(workload.Object.Map("spec", "template")).With(e.ref.Name, "metadata", "name")
		if phase == "Succeeded" {
			pod = pod.With(workload.ref.Name, "metadata", "labels", "job-name")
		}
		pod = pod.With(podStatus(e.ref, pod, phase).With(s.timestamp(), "startTime"), "status")
		s.set(e, s.stamped(e, State{Object: pod}))
	}
}
