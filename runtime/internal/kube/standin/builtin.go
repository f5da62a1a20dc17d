package standin

import (
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// The tables are text, so that an operator, which never reads them, pays nothing.
//
// A line that is not indented names an API version. Each line under it has a
// kind, its scope, and then any short names, subresources after a slash, and
// "verbs=" for a kind that is not stored.

// kubernetesKinds is what Kubernetes serves by default.
const kubernetesKinds = `
v1
	Binding Namespaced verbs=create
	ComponentStatus Cluster cs verbs=get,list
	ConfigMap Namespaced cm
	Endpoints Namespaced ep
	Event Namespaced ev
	LimitRange Namespaced limits
	Namespace Cluster ns /finalize /status
	Node Cluster no /proxy /status
	PersistentVolumeClaim Namespaced pvc /status
	PersistentVolume Cluster pv /status
	Pod Namespaced po /attach /binding /ephemeralcontainers /eviction /exec /log /portforward /proxy /resize /status
	PodTemplate Namespaced
	ReplicationController Namespaced rc /scale /status
	ResourceQuota Namespaced quota /status
	Secret Namespaced
	ServiceAccount Namespaced sa /token
	Service Namespaced svc /proxy /status
apiregistration.k8s.io/v1
	APIService Cluster /status
apps/v1
	ControllerRevision Namespaced
	DaemonSet Namespaced ds /status
	Deployment Namespaced deploy /scale /status
	ReplicaSet Namespaced rs /scale /status
	StatefulSet Namespaced sts /scale /status
events.k8s.io/v1
	Event Namespaced ev
authentication.k8s.io/v1
	SelfSubjectReview Cluster verbs=create
	TokenReview Cluster verbs=create
authorization.k8s.io/v1
	LocalSubjectAccessReview Namespaced verbs=create
	SelfSubjectAccessReview Cluster verbs=create
	SelfSubjectRulesReview Cluster verbs=create
	SubjectAccessReview Cluster verbs=create
autoscaling/v2
	HorizontalPodAutoscaler Namespaced hpa /status
autoscaling/v1
	HorizontalPodAutoscaler Namespaced hpa /status
batch/v1
	CronJob Namespaced cj /status
	Job Namespaced /status
certificates.k8s.io/v1
	CertificateSigningRequest Cluster csr /approval /status
networking.k8s.io/v1
	IngressClass Cluster
	Ingress Namespaced ing /status
	IPAddress Cluster ip
	NetworkPolicy Namespaced netpol
	ServiceCIDR Cluster /status
policy/v1
	PodDisruptionBudget Namespaced pdb /status
rbac.authorization.k8s.io/v1
	ClusterRoleBinding Cluster
	ClusterRole Cluster
	RoleBinding Namespaced
	Role Namespaced
storage.k8s.io/v1
	CSIDriver Cluster
	CSINode Cluster
	CSIStorageCapacity Namespaced
	StorageClass Cluster sc
	VolumeAttachment Cluster /status
	VolumeAttributesClass Cluster vac
admissionregistration.k8s.io/v1
	MutatingWebhookConfiguration Cluster
	ValidatingAdmissionPolicy Cluster /status
	ValidatingAdmissionPolicyBinding Cluster
	ValidatingWebhookConfiguration Cluster
apiextensions.k8s.io/v1
	CustomResourceDefinition Cluster crd crds /status
scheduling.k8s.io/v1
	PriorityClass Cluster pc
coordination.k8s.io/v1
	Lease Namespaced
node.k8s.io/v1
	RuntimeClass Cluster
discovery.k8s.io/v1
	EndpointSlice Namespaced
resource.k8s.io/v1
	DeviceClass Cluster
	ResourceClaim Namespaced /status
	ResourceClaimTemplate Namespaced
	ResourceSlice Cluster
flowcontrol.apiserver.k8s.io/v1
	FlowSchema Cluster /status
	PriorityLevelConfiguration Cluster /status
`

// openShiftKinds has the groups that OpenShift adds, with the kinds that operators commonly use.
const openShiftKinds = `
apps.openshift.io/v1
	DeploymentConfig Namespaced dc /scale /status
authorization.openshift.io/v1
	RoleBindingRestriction Namespaced
build.openshift.io/v1
	BuildConfig Namespaced bc
	Build Namespaced
config.openshift.io/v1
	APIServer Cluster /status
	Authentication Cluster /status
	ClusterOperator Cluster co /status
	ClusterVersion Cluster /status
	Console Cluster /status
	DNS Cluster /status
	Infrastructure Cluster /status
	Ingress Cluster /status
	Network Cluster
	OAuth Cluster /status
	Proxy Cluster /status
console.openshift.io/v1
	ConsoleCLIDownload Cluster
	ConsoleLink Cluster
	ConsolePlugin Cluster
	ConsoleQuickStart Cluster
	ConsoleYAMLSample Cluster
image.openshift.io/v1
	ImageStream Namespaced is /status
	ImageStreamTag Namespaced istag
oauth.openshift.io/v1
	OAuthClient Cluster
operator.openshift.io/v1
	Console Cluster /status
	IngressController Namespaced /status
project.openshift.io/v1
	Project Cluster
	ProjectRequest Cluster verbs=create,list
route.openshift.io/v1
	Route Namespaced /status
security.openshift.io/v1
	SecurityContextConstraints Cluster scc
template.openshift.io/v1
	Template Namespaced
user.openshift.io/v1
	Group Cluster
	User Cluster
monitoring.coreos.com/v1
	PodMonitor Namespaced pmon
	PrometheusRule Namespaced promrule
	ServiceMonitor Namespaced smon
operators.coreos.com/v1alpha1
	ClusterServiceVersion Namespaced csv /status
	Subscription Namespaced sub /status
`

// openShiftObjects are the settings that every OpenShift cluster has.
const openShiftObjects = `
- {apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, spec: {},
   status: {desired: {version: 4.21.0}, history: [{state: Completed, version: 4.21.0}]}}
- {apiVersion: config.openshift.io/v1, kind: Ingress, metadata: {name: cluster}, spec: {domain: ` + appsDomain + `}}
- {apiVersion: config.openshift.io/v1, kind: DNS, metadata: {name: cluster}, spec: {baseDomain: example.com}}
- {apiVersion: config.openshift.io/v1, kind: Authentication, metadata: {name: cluster}, spec: {type: IntegratedOAuth, serviceAccountIssuer: ""}}
- {apiVersion: config.openshift.io/v1, kind: Infrastructure, metadata: {name: cluster}, spec: {platformSpec: {type: None}},
   status: {infrastructureName: example, apiServerURL: "https://api.example.com:6443", platform: None, platformStatus: {type: None},
            controlPlaneTopology: HighlyAvailable, infrastructureTopology: HighlyAvailable}}
- {apiVersion: config.openshift.io/v1, kind: APIServer, metadata: {name: cluster}, spec: {}}
- {apiVersion: config.openshift.io/v1, kind: Proxy, metadata: {name: cluster}, spec: {trustedCA: {name: ""}}, status: {}}
- {apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: kube-apiserver}, spec: {},
   status: {versions: [{name: raw-internal, version: 4.21.0}, {name: operator, version: 4.21.0}, {name: kube-apiserver, version: 1.34.0}]}}
- {apiVersion: config.openshift.io/v1, kind: Console, metadata: {name: cluster}, spec: {},
   status: {consoleURL: "https://console-openshift-console.` + appsDomain + `"}}
- {apiVersion: operator.openshift.io/v1, kind: Console, metadata: {name: cluster}, spec: {managementState: Managed}}
`

const appsDomain = "apps.example.com"

// KnownKinds lists the kinds of Kubernetes, and then those of OpenShift.
func KnownKinds() (kinds []*plugin.Kind) {
	for _, kind := range parseKinds(kubernetesKinds + openShiftKinds) {
		kinds = append(kinds, kind.Kind)
	}
	return kinds
}

// GuessKind returns a custom kind as it most likely is, for want of its CRD.
func GuessKind(apiVersion, name string) *plugin.Kind { return newKind(apiVersion, name, true) }

func parseKinds(table string) (kinds []*served) {
	var apiVersion string
	for line := range strings.Lines(table) {
		words := strings.Fields(line)
		if len(words) == 1 {
			apiVersion = words[0]
		}
		if len(words) < 2 {
			continue
		}
		kind := newKind(apiVersion, words[0], words[1] == "Namespaced")
		for _, word := range words[2:] {
			if subresource, ok := strings.CutPrefix(word, "/"); ok {
				kind.Subresources = append(kind.Subresources, subresource)
			} else if verbs, ok := strings.CutPrefix(word, "verbs="); ok {
				kind.Verbs = strings.Split(verbs, ",")
			} else {
				kind.ShortNames = append(kind.ShortNames, word)
			}
		}
		kinds = append(kinds, &served{Kind: kind})
	}
	return kinds
}

func storedVerbs() []string {
	return []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}
}

func newKind(apiVersion, name string, namespaced bool) *plugin.Kind {
	kind := &plugin.Kind{Kind: name, Singular: strings.ToLower(name), Namespaced: namespaced, Verbs: storedVerbs()}
	kind.Group, kind.Version = splitAPIVersion(apiVersion)
	kind.Plural = pluralOf(kind.Singular)
	return kind
}

func splitAPIVersion(apiVersion string) (group, version string) {
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		return group, version
	}
	return "", apiVersion
}

func pluralOf(singular string) string {
	switch ends := func(suffix string) bool { return strings.HasSuffix(singular, suffix) }; {
	case singular == "", ends("ts"):
		return singular // as Endpoints is
	case ends("s"), ends("x"), ends("ch"), ends("sh"):
		return singular + "es"
	case ends("y") && !ends("ay") && !ends("ey") && !ends("oy"):
		return strings.TrimSuffix(singular, "y") + "ies"
	}
	return singular + "s"
}
