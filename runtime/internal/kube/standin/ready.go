package standin

import (
	"context"
	"strconv"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// mostPods bounds the Pods that stand for one workload.
const mostPods = 100

// Ready returns the status that Kubernetes' controllers give an object when all goes
// well, and the Pods that go with it. The status is nil for an object that is ready once
// it exists. A real API server accepts both. Their times are the object's own, so they are stable.
func Ready(ref plugin.Ref, object *value.Map) (status *value.Map, pods []*value.Map) {
	if ref.Kind.Group == "route.openshift.io" && hasStatus(ref.Kind) {
		return value.MapOf("ingress", admitted(ref, object)), nil
	}
	if !patch.HasType(ref.Kind) && ref.Kind.Group != "apps.openshift.io" {
		return nil, nil
	}
	generation, since, count := object.Dig("metadata", "generation"), object.Dig("metadata", "creationTimestamp"), 1
	if replicas, ok := value.AsInt(object.Dig("spec", "replicas")); ok {
		count = replicas
	}
	status = value.MapOf("observedGeneration", generation, "replicas", count, "readyReplicas", count, "availableReplicas", count)
	switch ref.Kind.Kind {
	case "ReplicaSet", "ReplicationController":
		status.Set("fullyLabeledReplicas", count)
	case "Deployment", "DeploymentConfig":
		status.Update(value.MapOf("updatedReplicas", count, "conditions", value.NewList(
			value.MapOf("type", "Available", "status", "True", "reason", "MinimumReplicasAvailable", "lastTransitionTime", since),
			value.MapOf("type", "Progressing", "status", "True", "reason", "NewReplicaSetAvailable", "lastTransitionTime", since))))
	case "StatefulSet":
		revision := ref.Name + "-" + value.Str(generation)
		status.Update(value.MapOf("updatedReplicas", count, "currentReplicas", count, "currentRevision", revision, "updateRevision", revision))
	case "DaemonSet":
		status = value.MapOf("observedGeneration", generation, "desiredNumberScheduled", 1, "currentNumberScheduled", 1,
			"updatedNumberScheduled", 1, "numberReady", 1, "numberAvailable", 1, "numberMisscheduled", 0)
	case "Job":
		status = value.MapOf("succeeded", max(object.Int("spec", "completions"), 1), "ready", 0, "startTime", since, "completionTime", since,
			"conditions", conditions("SuccessCriteriaMet", "Complete"))
	case "PersistentVolumeClaim":
		return claimStatus(object), nil
	case "Pod":
		return podStatus(ref, object, since, false), nil
	case "Service", "Ingress":
		if ref.Kind.Kind == "Service" && object.String("spec", "type") != "LoadBalancer" {
			return nil, nil
		}
		return value.NewMap(1).With(value.NewList(value.MapOf("ip", address("198.18", ref))), "loadBalancer", "ingress"), nil
	default:
		return nil, nil
	}
	for i := range min(count, mostPods) {
		pods = append(pods, podOf(ref, object, i))
	}
	return status, pods
}

// PodName names a workload's Pods, as a StatefulSet does.
func PodName(workload string, index int) string { return workload + "-" + strconv.Itoa(index) }

func podOf(workload plugin.Ref, object *value.Map, index int) *value.Map {
	ref := plugin.Ref{Kind: workload.Kind, Namespace: workload.Namespace, Name: PodName(workload.Name, index)}
	template := object.Map("spec", "template")
	metadata := template.Map("metadata").Clone()
	metadata.Update(value.MapOf("name", ref.Name, "namespace", ref.Namespace, "ownerReferences", value.NewList(value.MapOf(
		"apiVersion", workload.Kind.APIVersion(), "kind", workload.Kind.Kind, "name", workload.Name, "uid", object.Dig("metadata", "uid"), "controller", true))))
	pod := value.MapOf("apiVersion", "v1", "kind", "Pod", "metadata", metadata, "spec", template.Map("spec"))
	switch workload.Kind.Kind {
	case "Job":
		pod = pod.With(workload.Name, "metadata", "labels", "job-name").With(workload.Name, "metadata", "labels", "batch.kubernetes.io/job-name")
	case "StatefulSet":
		pod = pod.With(ref.Name, "metadata", "labels", "statefulset.kubernetes.io/pod-name")
		for _, item := range object.List("spec", "volumeClaimTemplates") {
			claim, _ := item.(*value.Map)
			name := claim.String("metadata", "name")
			volume := value.MapOf("name", name, "persistentVolumeClaim", value.MapOf("claimName", name+"-"+ref.Name))
			pod = pod.With(value.NewList(append([]value.Value{volume}, pod.List("spec", "volumes")...)...), "spec", "volumes")
		}
	}
	return pod.With(podStatus(ref, pod, object.Dig("metadata", "creationTimestamp"), workload.Kind.Kind == "Job"), "status")
}

// Claims returns the bound claims that a StatefulSet's templates give its Pods.
func Claims(set *value.Map, pods []*value.Map) (claims []*value.Map) {
	for _, pod := range pods {
		for _, item := range set.List("spec", "volumeClaimTemplates") {
			template, _ := item.(*value.Map)
			labels := template.Map("metadata", "labels").Clone()
			labels.Update(set.Map("spec", "selector", "matchLabels"))
			name := template.String("metadata", "name") + "-" + pod.String("metadata", "name")
			claims = append(claims, value.MapOf("apiVersion", "v1", "kind", "PersistentVolumeClaim",
				"metadata", value.MapOf("name", name, "namespace", pod.Dig("metadata", "namespace"), "labels", labels),
				"spec", template.Dig("spec"), "status", claimStatus(template)))
		}
	}
	return claims
}

func claimStatus(claim *value.Map) *value.Map {
	return value.MapOf("phase", "Bound", "accessModes", claim.Dig("spec", "accessModes"), "capacity", claim.Dig("spec", "resources", "requests"))
}

func podStatus(ref plugin.Ref, pod *value.Map, since value.Value, ended bool) *value.Map {
	phase, state := "Running", value.MapOf("running", value.MapOf("startedAt", since))
	if ended {
		phase, state = "Succeeded", value.MapOf("terminated", value.MapOf("exitCode", 0, "reason", "Completed", "startedAt", since, "finishedAt", since))
	}
	containers := value.NewList()
	for _, item := range pod.List("spec", "containers") {
		container, _ := item.(*value.Map)
		containers.Append(value.MapOf("name", container.Dig("name"), "image", container.Dig("image"), "imageID", "", "ready", !ended, "started", !ended,
			"restartCount", 0, "state", state))
	}
	podIP := address("10.244", ref)
	return value.MapOf("phase", phase, "startTime", since, "hostIP", "10.0.0.1", "podIP", podIP, "podIPs", value.NewList(value.MapOf("ip", podIP)),
		"containerStatuses", containers, "conditions", conditions("PodScheduled", "Initialized", "ContainersReady", "Ready"))
}

// MakeReady gives an object in memory what Ready and Claims return. Changes does not report that.
func (s *Server) MakeReady(ctx context.Context, ref plugin.Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[keyOf(ref)]
	if e == nil || e.Object == nil {
		return
	}
	if status, pods := Ready(ref, e.Object); status != nil {
		e.State = s.stamped(e, State{e.Object.With(status, "status"), e.Written})
		s.setPods(ctx, e, pods)
		for _, claim := range Claims(e.Object, pods) {
			s.addClaim(ctx, claim)
		}
	}
}

// addClaim leaves a claim that exists as it is.
func (s *Server) addClaim(ctx context.Context, claim *value.Map) {
	kind, err := s.find(ctx, "v1", "PersistentVolumeClaim")
	if err != nil {
		return // the playbook meets the same error if it asks for claims
	}
	ref := plugin.Ref{Kind: kind.Kind, Namespace: claim.String("metadata", "namespace"), Name: claim.String("metadata", "name")}
	if e, err := s.entryOf(ctx, kind, ref); err == nil && e.Object == nil {
		s.set(e, s.stamped(e, State{Object: claim}))
	}
}

// setPods replaces the Pods that stand for a workload.
func (s *Server) setPods(ctx context.Context, workload *entry, pods []*value.Map) {
	if workload.Object.Map("spec", "template") == nil {
		return
	}
	kind, err := s.find(ctx, "v1", "Pod")
	if err != nil {
		return // the playbook meets the same error if it asks for Pods
	}
	for i := range mostPods {
		ref := plugin.Ref{Kind: kind.Kind, Namespace: workload.ref.Namespace, Name: PodName(workload.ref.Name, i)}
		e := s.entries[keyOf(ref)]
		switch {
		case e != nil && e.Written != nil: // the playbook's own, or one that it was given
		case i < len(pods):
			if e == nil {
				e = &entry{ref: ref}
			}
			s.set(e, s.stamped(e, State{Object: pods[i]}))
		case e != nil && e.Object != nil:
			s.set(e, State{})
		}
	}
}
