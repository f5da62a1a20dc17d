package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// workloads stands in for the controllers and containers that the cluster lacks:
// whatever should run is ready at once, and every Job has succeeded.
type workloads struct {
	api client.Client
	mu  sync.Mutex
}

// workloadLists ends with the Pods, which those before them make.
func workloadLists() []client.ObjectList {
	return []client.ObjectList{
		&corev1.PersistentVolumeClaimList{}, &appsv1.DeploymentList{}, &appsv1.StatefulSetList{},
		&appsv1.DaemonSetList{}, &batchv1.JobList{}, &corev1.PodList{},
	}
}

// follow settles the workloads after every change, until ctx ends.
func (w *workloads) follow(ctx context.Context, api client.WithWatch) {
	changed := make(chan struct{}, 1)
	for _, list := range workloadLists() {
		go func() {
			for ; ctx.Err() == nil; time.Sleep(time.Second) {
				if events, err := api.Watch(ctx, list); err == nil {
					for range events.ResultChan() {
						select {
						case changed <- struct{}{}:
						default:
						}
					}
				}
			}
		}()
	}
	for {
		select {
		case <-changed:
			_ = w.settle(ctx) // a lasting error comes up again before the next snapshot
		case <-ctx.Done():
			return
		}
	}
}

// settle brings every workload to its final state.
func (w *workloads) settle(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		wanted := map[client.ObjectKey]bool{}
		var errs []error
		for _, list := range workloadLists() {
			errs = append(errs, w.api.List(ctx, list), meta.EachListItem(list, func(item runtime.Object) error {
				errs = append(errs, client.IgnoreNotFound(w.settleOne(ctx, item.(client.Object), wanted)))
				return nil
			}))
		}
		return errors.Join(errs...)
	})
}

// settleOne adds the Pods that object should have to wanted, or for a Pod, consults it.
func (w *workloads) settleOne(ctx context.Context, object client.Object, wanted map[client.ObjectKey]bool) error {
	if pod, ok := object.(*corev1.Pod); ok {
		if pod.DeletionTimestamp != nil || pod.Annotations[standInManager] != "" && !wanted[client.ObjectKeyFromObject(pod)] {
			return w.api.Delete(ctx, pod, client.GracePeriodSeconds(0))
		}
		if pod.Spec.NodeName == "" {
			binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: nodeName}}
			return w.api.SubResource("binding").Create(ctx, pod, binding)
		}
	}
	before := object.DeepCopyObject()
	template, count := makeReady(object)
	for i := range count {
		pod := &corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy(), Spec: *template.Spec.DeepCopy()}
		pod.Namespace, pod.Name, pod.Spec.NodeName = object.GetNamespace(), fmt.Sprint(object.GetName(), "-", i), nodeName
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, standInManager, object.GetName())
		wanted[client.ObjectKeyFromObject(pod)] = true
		if w.api.Get(ctx, client.ObjectKeyFromObject(pod), &corev1.Pod{}) == nil {
			continue
		}
		pod.Spec.PriorityClassName, pod.Spec.RuntimeClassName = "", nil // these may name what only a real cluster has
		if set, ok := object.(*appsv1.StatefulSet); ok {
			for _, claim := range set.Spec.VolumeClaimTemplates {
				pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == claim.Name })
				pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim.Name})
			}
		}
		if err := w.api.Create(ctx, pod); err != nil {
			return err
		}
	}
	if equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	return w.api.Status().Update(ctx, object)
}

// makeReady fills in the status, and returns the Pods that go with it.
func makeReady(object client.Object) (template *corev1.PodTemplateSpec, count int32) {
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
