package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:embed openshift.yaml
var openShiftObjects string

var openShiftKinds = []string{
	"apps.openshift.io/v1/DeploymentConfig",
	"build.openshift.io/v1/BuildConfig",
	"config.openshift.io/v1/ClusterOperator/Cluster",
	"config.openshift.io/v1/ClusterVersion/Cluster",
	"config.openshift.io/v1/Infrastructure/Cluster",
	"config.openshift.io/v1/Ingress/Cluster",
	"config.openshift.io/v1/Proxy/Cluster",
	"console.openshift.io/v1/ConsoleCLIDownload/Cluster",
	"console.openshift.io/v1/ConsoleLink/Cluster",
	"console.openshift.io/v1/ConsolePlugin/Cluster",
	"image.openshift.io/v1/ImageStream",
	"monitoring.coreos.com/v1/PrometheusRule",
	"monitoring.coreos.com/v1/ServiceMonitor",
	"oauth.openshift.io/v1/OAuthClient/Cluster",
	"operator.openshift.io/v1/Console/Cluster",
	"operators.coreos.com/v1alpha1/ClusterServiceVersion",
	"operators.coreos.com/v1alpha1/Subscription",
	route,
	"security.openshift.io/v1/SecurityContextConstraints/Cluster",
}

const route = "route.openshift.io/v1/Route"

// Defaults do the router's work, so that a Route has its host from the start.
const admittedRoute = `, properties: {
        spec: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {host: {type: string, default: route.apps.example.com}}},
        status: {type: object, x-kubernetes-preserve-unknown-fields: true,
          default: {ingress: [{host: route.apps.example.com, conditions: [{type: Admitted, status: "True"}]}]}}}`

const permissiveCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[1]s.%[2]s
  annotations: {api-approved.kubernetes.io: "unapproved, a stand-in"}
spec:
  group: %[2]s
  names: {plural: %[1]s, kind: %[4]s}
  scope: %[5]s
  versions:
    - {name: %[3]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true%[6]s}}%[7]s}
`

// permissiveCRDs defines kinds with schemas that take anything. Only the watched kinds
// have a status subresource, so that a set-up manifest can give the others a status.
func permissiveCRDs(kinds []string, watched []schema.GroupVersionKind) (string, error) {
	var manifests strings.Builder
	for _, kind := range kinds {
		parts := strings.Split(kind, "/")
		if len(parts) == 3 {
			parts = append(parts, "Namespaced")
		}
		if len(parts) != 4 {
			return "", fmt.Errorf("-crd %s: want group/version/Kind, or that and /Cluster", kind)
		}
		resource, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: parts[2]})
		plural, properties := strings.Replace(resource.Resource, "constraintses", "constraints", 1), ""
		if kind == route {
			properties = admittedRoute
		}
		subresources := ""
		if slices.Contains(watched, schema.GroupVersionKind{Group: parts[0], Version: parts[1], Kind: parts[2]}) {
			subresources = ", subresources: {status: {}}"
		}
		fmt.Fprintf(&manifests, permissiveCRD, plural, parts[0], parts[1], parts[2], parts[3], properties, subresources)
	}
	return manifests.String(), nil
}
