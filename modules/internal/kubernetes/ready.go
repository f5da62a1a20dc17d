package kubernetes

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// isReady is the rule of wait: true. A kind without one is ready once it exists.
func isReady(object *value.Map) bool {
	status := object.Map("status")
	replicas := object.Int("spec", "replicas")
	observed := status.Has("observedGeneration") && status.Int("observedGeneration") == object.Int("metadata", "generation")
	switch object.String("kind") {
	case "Pod":
		return status.Dig("containerStatuses") != nil &&
			!slices.ContainsFunc(mapsAt(status, "containerStatuses"), func(container *value.Map) bool { return !container.Bool("ready") })
	case "Deployment":
		return observed && allAre(status, replicas, "replicas", "availableReplicas") && status.Int("unavailableReplicas") == 0
	case "DaemonSet":
		return observed && allAre(status, status.Int("desiredNumberScheduled"), "updatedNumberScheduled", "numberReady")
	case "StatefulSet":
		if object.String("spec", "updateStrategy", "type") == "OnDelete" {
			return observed && allAre(status, replicas, "replicas")
		}
		return observed && allAre(status, replicas, "replicas", "updatedReplicas", "readyReplicas") &&
			status.String("updateRevision") == status.String("currentRevision")
	case "ClusterOperator":
		return condition(object, "Available").String("status") == "True" &&
			condition(object, "Progressing").String("status") == "False" &&
			condition(object, "Degraded").String("status") == "False"
	}
	return true
}

// hasEnded is the rule for a Job. As in kubernetes.core, one that has failed ends the wait, and not the task.
func hasEnded(job *value.Map) bool {
	return condition(job, "Complete").String("status") == "True" || condition(job, "Failed").String("status") == "True"
}

func allAre(status *value.Map, want int, counts ...string) bool {
	return !slices.ContainsFunc(counts, func(count string) bool { return status.Int(count) != want })
}

func condition(object *value.Map, conditionType string) *value.Map {
	for _, found := range mapsAt(object, "status", "conditions") {
		if found.String("type") == conditionType {
			return found
		}
	}
	return nil
}

func meetsCondition(object, wanted *value.Map) bool {
	found := condition(object, wanted.String("type"))
	if found == nil || wanted.Bool("reason") && found.String("reason") != wanted.String("reason") {
		return false
	}
	status := found.String("status")
	if status != "True" && status != "Unknown" {
		status = "False"
	}
	return status == wanted.String("status")
}
