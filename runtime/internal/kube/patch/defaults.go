package patch

import (
	"reflect"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A fallback returns what the server stores for a field that is left out of
// parent, or nil.
type fallback func(parent *value.Map) value.Value

func always(v value.Value) fallback { return func(*value.Map) value.Value { return v } }

func sameAs(sibling string) fallback {
	return func(parent *value.Map) value.Value { return parent.Dig(sibling) }
}

// The server's defaulting code is not in any library. These are the defaults of
// stable APIs that are met where a write replaces a whole list or object. One
// that is missing here costs a request, never a wrong answer.
var defaults = map[reflect.Type]map[string]fallback{
	reflect.TypeFor[corev1.PodSpec](): {
		"dnsPolicy": always("ClusterFirst"), "restartPolicy": always("Always"), "schedulerName": always("default-scheduler"),
		"securityContext": always(empty), "terminationGracePeriodSeconds": always(30), "serviceAccount": sameAs("serviceAccountName"),
	},
	reflect.TypeFor[corev1.Container](): {
		"terminationMessagePath": always("/dev/termination-log"), "terminationMessagePolicy": always("File"), "imagePullPolicy": pullPolicy,
	},
	reflect.TypeFor[corev1.Probe](): {
		"timeoutSeconds": always(1), "periodSeconds": always(10), "successThreshold": always(1), "failureThreshold": always(3),
	},
	reflect.TypeFor[corev1.ContainerPort]():                 tcp,
	reflect.TypeFor[corev1.EndpointPort]():                  tcp,
	reflect.TypeFor[corev1.HTTPGetAction]():                 {"path": always("/"), "scheme": always("HTTP")},
	reflect.TypeFor[corev1.GRPCAction]():                    {"service": always("")},
	reflect.TypeFor[corev1.ObjectFieldSelector]():           {"apiVersion": always("v1")},
	reflect.TypeFor[corev1.ResourceFieldSelector]():         {"divisor": always("0")},
	reflect.TypeFor[corev1.ConfigMapVolumeSource]():         readable,
	reflect.TypeFor[corev1.SecretVolumeSource]():            readable,
	reflect.TypeFor[corev1.DownwardAPIVolumeSource]():       readable,
	reflect.TypeFor[corev1.ProjectedVolumeSource]():         readable,
	reflect.TypeFor[corev1.HostPathVolumeSource]():          {"type": always("")},
	reflect.TypeFor[corev1.ServiceAccountTokenProjection](): {"expirationSeconds": always(3600)},
	reflect.TypeFor[corev1.PersistentVolumeClaim]():         {"apiVersion": always("v1"), "kind": always("PersistentVolumeClaim")},
	reflect.TypeFor[corev1.PersistentVolumeClaimSpec]():     {"volumeMode": always("Filesystem")},
	reflect.TypeFor[corev1.PersistentVolumeClaimStatus]():   {"phase": always("Pending")},
	reflect.TypeFor[corev1.Secret]():                        {"type": always("Opaque")},
	reflect.TypeFor[corev1.ServicePort]():                   {"protocol": always("TCP"), "targetPort": sameAs("port")},
	reflect.TypeFor[corev1.ServiceSpec]():                   {"type": always("ClusterIP"), "sessionAffinity": always("None")},

	reflect.TypeFor[appsv1.DeploymentSpec]():          {"replicas": always(1), "revisionHistoryLimit": always(10), "progressDeadlineSeconds": always(600)},
	reflect.TypeFor[appsv1.StatefulSetSpec]():         {"podManagementPolicy": always("OrderedReady")},
	reflect.TypeFor[appsv1.DeploymentStrategy]():      {"type": always("RollingUpdate"), "rollingUpdate": rollingUpdate},
	reflect.TypeFor[appsv1.RollingUpdateDeployment](): {"maxUnavailable": always("25%"), "maxSurge": always("25%")},

	reflect.TypeFor[rbacv1.RoleRef]():                 {"apiGroup": always(rbacv1.GroupName)},
	reflect.TypeFor[rbacv1.Subject]():                 {"apiGroup": subjectGroup},
	reflect.TypeFor[networkingv1.NetworkPolicyPort](): tcp,
	reflect.TypeFor[discoveryv1.EndpointPort]():       {"protocol": always("TCP"), "name": always("")},
	reflect.TypeFor[admissionv1.Rule]():               {"scope": always("*")},
	reflect.TypeFor[admissionv1.ServiceReference]():   {"port": always(443)},
}

var (
	empty    = deep.Freeze(value.NewMap(0))
	tcp      = map[string]fallback{"protocol": always("TCP")}
	readable = map[string]fallback{"defaultMode": always(0o644)}
)

func pullPolicy(container *value.Map) value.Value {
	name, _, pinned := strings.Cut(container.String("image"), "@")
	_, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || !tagged && !pinned {
		return "Always"
	}
	return "IfNotPresent"
}

func rollingUpdate(strategy *value.Map) value.Value {
	if strategy.String("type") == "RollingUpdate" {
		return empty
	}
	return nil
}

func subjectGroup(subject *value.Map) value.Value {
	if subject.String("kind") == rbacv1.ServiceAccountKind {
		return nil
	}
	return rbacv1.GroupName
}
