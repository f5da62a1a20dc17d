package main

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// WebApp is the workload's resource.
type WebApp struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              WebAppSpec   `json:"spec"`
	Status            WebAppStatus `json:"status"`
}

// WebAppSpec holds the role's variables.
type WebAppSpec struct {
	ReplicaCount *int32          `json:"replicaCount,omitempty"`
	Image        string          `json:"image"`
	Port         int32           `json:"port,omitempty"`
	ExtraEnv     []corev1.EnvVar `json:"extraEnv,omitempty"`
	Settings     map[string]any  `json:"settings,omitempty"`
	IngressHost  string          `json:"ingressHost,omitempty"`
}

// WebAppStatus is written once, with the address and the outcome together.
type WebAppStatus struct {
	URL        string             `json:"url,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// WebAppList is a list of WebApp.
type WebAppList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []WebApp `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (w *WebApp) DeepCopyObject() runtime.Object {
	c := *w
	w.DeepCopyInto(&c.ObjectMeta)
	c.Spec.ExtraEnv, c.Spec.Settings = slices.Clone(w.Spec.ExtraEnv), maps.Clone(w.Spec.Settings)
	c.Status.Conditions = slices.Clone(w.Status.Conditions)
	return &c
}

// DeepCopyObject implements runtime.Object.
func (l *WebAppList) DeepCopyObject() runtime.Object {
	c := *l
	c.Items = make([]WebApp, len(l.Items))
	for i := range l.Items {
		c.Items[i] = *l.Items[i].DeepCopyObject().(*WebApp)
	}
	return &c
}
