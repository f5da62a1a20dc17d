package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/playbook-operator/playbook-operator/internal/kubelet"
)

// workloads stands in for the controllers and containers that the cluster lacks:
// whatever should run is ready at once, and every Job has succeeded.
type workloads struct {
	api client.Client
	mu  sync.Mutex
}

// follow settles the workloads after every change, until ctx ends.
func (w *workloads) follow(ctx context.Context, api client.WithWatch) {
	changed := make(chan struct{}, 1)
	for _, list := range kubelet.Workloads() {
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
		for _, list := range kubelet.Workloads() {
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
	template, count := kubelet.MakeReady(object)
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
