package kubelet

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const loopback = "127.0.0.1"

// ReportReady gives every workload the status that the kubelet and the workload
// controllers would, if all went well. It makes no Pods. One that changes
// meanwhile is left for the next call.
func ReportReady(ctx context.Context, api client.Client, options ...client.ListOption) error {
	var errs []error
	for _, list := range Workloads() {
		errs = append(errs, api.List(ctx, list, options...), meta.EachListItem(list, func(item runtime.Object) error {
			object, before := item.(client.Object), item.DeepCopyObject()
			if MakeReady(object); equality.Semantic.DeepEqual(before, object) {
				return nil
			}
			if err := api.Status().Update(ctx, object); !apierrors.IsConflict(err) {
				return client.IgnoreNotFound(err)
			}
			return nil
		}))
	}
	return errors.Join(errs...)
}

// Workloads returns an empty list of each kind that MakeReady knows. It ends with
// the Pods, which those before them make.
func Workloads() []client.ObjectList {
	return []client.ObjectList{
		&corev1.PersistentVolumeClaimList{}, &appsv1.DeploymentList{}, &appsv1.StatefulSetList{},
		&appsv1.DaemonSetList{}, &batchv1.JobList{}, &corev1.PodList{},
	}
}

// MakeReady fills in a workload's status, and returns the Pods that go with it.
func MakeReady(object client.Object) (template *corev1.PodTemplateSpec, count int32) {
	const yes = corev1.ConditionTrue
	since := object.GetCreationTimestamp()
	switch o := object.(type) {
	case *corev1.PersistentVolumeClaim:
		o.Status.Phase = corev1.ClaimBound
	case *appsv1.Deployment:
		n := *o.Spec.Replicas
		o.Status = appsv1.DeploymentStatus{
			ObservedGeneration: o.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
			Conditions: []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentAvailable, Status: yes, Reason: "MinimumReplicasAvailable"},
				{Type: appsv1.DeploymentProgressing, Status: yes, Reason: "NewReplicaSetAvailable"},
			},
		}
		return &o.Spec.Template, n
	case *appsv1.StatefulSet:
		n := *o.Spec.Replicas
		o.Status = appsv1.StatefulSetStatus{
			ObservedGeneration: o.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
			CurrentReplicas: n, CurrentRevision: o.Name, UpdateRevision: o.Name,
		}
		return &o.Spec.Template, n
	case *appsv1.DaemonSet:
		o.Status = appsv1.DaemonSetStatus{
			ObservedGeneration: o.Generation, DesiredNumberScheduled: 1, CurrentNumberScheduled: 1,
			UpdatedNumberScheduled: 1, NumberReady: 1, NumberAvailable: 1,
		}
		return &o.Spec.Template, 1
	case *batchv1.Job:
		if o.Status.Failed > 0 {
			break // a test has made it fail
		}
		o.Status = batchv1.JobStatus{
			StartTime: &since, CompletionTime: &since, Succeeded: 1,
			Conditions: []batchv1.JobCondition{{Type: batchv1.JobSuccessCriteriaMet, Status: yes}, {Type: batchv1.JobComplete, Status: yes}},
		}
	case *corev1.Pod:
		o.Status.Phase, o.Status.StartTime, o.Status.ContainerStatuses = corev1.PodRunning, &since, nil
		o.Status.PodIP, o.Status.PodIPs = loopback, []corev1.PodIP{{IP: loopback}}
		o.Status.Conditions = []corev1.PodCondition{{Type: corev1.ContainersReady, Status: yes}, {Type: corev1.PodReady, Status: yes}}
		for _, container := range o.Spec.Containers {
			o.Status.ContainerStatuses = append(o.Status.ContainerStatuses, corev1.ContainerStatus{
				Name: container.Name, Image: container.Image, Ready: true, Started: new(true),
				State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: since}},
			})
		}
	}
	return nil, 0
}
