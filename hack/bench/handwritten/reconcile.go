package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha1"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var app WebApp
	if err := r.Get(ctx, request.NamespacedName, &app); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	w := newWorkload(&app)
	err := ensure(ctx, r, w, "-credentials", &corev1.Secret{}, w.secret)
	if err == nil {
		err = cmp.Or(
			ensure(ctx, r, w, "", &corev1.ServiceAccount{}, func(*corev1.ServiceAccount) {}),
			ensure(ctx, r, w, "", &corev1.ConfigMap{}, func(c *corev1.ConfigMap) { c.Data = map[string]string{"app.conf": w.settings} }),
			ensure(ctx, r, w, "", &appsv1.Deployment{}, w.deployment),
			ensure(ctx, r, w, "", &corev1.Service{}, w.service),
		)
	}
	if err == nil && app.Spec.IngressHost != "" {
		err = ensure(ctx, r, w, "", &networkingv1.Ingress{}, w.ingress)
	}
	if err != nil {
		return ctrl.Result{}, err
	}

	before := app.DeepCopyObject().(*WebApp)
	app.Status.URL = fmt.Sprintf("http://%s.%s.svc:%d", app.Name, app.Namespace, w.port)
	changed := meta.SetStatusCondition(&app.Status.Conditions, metav1.Condition{Type: "Successful", Status: metav1.ConditionTrue, Reason: "Successful"})
	if !changed && app.Status.URL == before.Status.URL {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, r.Status().Patch(ctx, &app, client.MergeFrom(before))
}

func ensure[O client.Object](ctx context.Context, r reconciler, w workload, suffix string, child O, shape func(O)) error {
	child.SetNamespace(w.app.Namespace)
	child.SetName(w.app.Name + suffix)
	_, err := controllerutil.CreateOrUpdate(ctx, r, child, func() error {
		child.SetLabels(w.labels)
		shape(child)
		return controllerutil.SetControllerReference(w.app, child, r.Scheme())
	})
	return err
}

// A workload shapes the children of one WebApp. It sets only its own fields, so
// that the server's defaults cause no write.
type workload struct {
	app      *WebApp
	labels   map[string]string
	port     int32
	settings string
}

func newWorkload(app *WebApp) workload {
	settings := map[string]any{"workers": 1, "timeout": 30, "verbose": true}
	maps.Copy(settings, app.Spec.Settings)
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(&text, "%s = %v\n", key, settings[key])
	}
	labels := map[string]string{"app.kubernetes.io/name": "webapp", "app.kubernetes.io/instance": app.Name}
	return workload{app: app, labels: labels, port: cmp.Or(app.Spec.Port, 8080), settings: text.String()}
}

func (workload) secret(s *corev1.Secret) {
	if s.Data == nil {
		s.Data = map[string][]byte{"password": []byte(rand.Text()[:24])}
	}
}

func (w workload) deployment(d *appsv1.Deployment) {
	d.Spec.Replicas = cmp.Or(w.app.Spec.ReplicaCount, new(int32(1)))
	d.Spec.Selector = &metav1.LabelSelector{MatchLabels: w.labels}
	d.Spec.Template.Labels = w.labels
	d.Spec.Template.Annotations = map[string]string{"checksum/settings": fmt.Sprintf("%x", sha1.Sum([]byte(w.settings)))}
	pod := &d.Spec.Template.Spec
	pod.ServiceAccountName = w.app.Name
	pod.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
		LocalObjectReference: corev1.LocalObjectReference{Name: w.app.Name}, DefaultMode: new(corev1.ConfigMapVolumeSourceDefaultMode),
	}}}}
	if len(pod.Containers) == 0 {
		pod.Containers = []corev1.Container{{Name: "web"}}
	}
	web := &pod.Containers[0]
	web.Image = w.app.Spec.Image
	web.Ports = []corev1.ContainerPort{{ContainerPort: w.port, Protocol: corev1.ProtocolTCP}}
	web.VolumeMounts = []corev1.VolumeMount{{Name: "config", MountPath: "/etc/app"}}
	web.Env = append([]corev1.EnvVar{{Name: "PASSWORD", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
		LocalObjectReference: corev1.LocalObjectReference{Name: w.app.Name + "-credentials"}, Key: "password",
	}}}}, w.app.Spec.ExtraEnv...)
}

func (w workload) service(s *corev1.Service) {
	s.Spec.ClusterIP, s.Spec.Selector = corev1.ClusterIPNone, w.labels
	s.Spec.Ports = []corev1.ServicePort{{Name: "http", Port: w.port, Protocol: corev1.ProtocolTCP, TargetPort: intstr.FromInt32(w.port)}}
}

func (w workload) ingress(i *networkingv1.Ingress) {
	backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: w.app.Name, Port: networkingv1.ServiceBackendPort{Name: "http"}}}
	i.Spec.Rules = []networkingv1.IngressRule{{Host: w.app.Spec.IngressHost, IngressRuleValue: networkingv1.IngressRuleValue{
		HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{Path: "/", PathType: new(networkingv1.PathTypePrefix), Backend: backend}}},
	}}}
}
