package olm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

// A webhook is one that config/ declares, with the Service that it is called through.
type webhook struct {
	v1alpha1.WebhookDescription
	// service is nil for a webhook that has a URL.
	service *admissionv1.ServiceReference
}

// addWebhooks describes the webhooks in the ClusterServiceVersion, after those
// that the author wrote there. OLM makes their configurations, Service and
// certificate itself, so the ones in config/ are left out.
func (b *builder) addWebhooks(c *config) error {
	admission, err := b.admissionWebhooks(c)
	if err != nil {
		return err
	}
	written := c.csv.Spec.WebhookDefinitions
	services := map[*unstructured.Unstructured]bool{}
	for _, hook := range append(admission, conversionWebhooks(c)...) {
		service, err := b.route(c, &hook)
		if err != nil {
			return err
		}
		if service == nil {
			b.warn("webhook %s is left out: OLM can call only one whose Service, in config/, leads to a Deployment of the bundle", hook.GenerateName)
			continue
		}
		services[service] = true
		if !slices.ContainsFunc(written, hook.isDescribedBy) {
			hook.GenerateName = uniqueName(hook.WebhookDescription, c.csv.Spec.WebhookDefinitions)
			c.csv.Spec.WebhookDefinitions = append(c.csv.Spec.WebhookDefinitions, hook.WebhookDescription)
		}
	}
	b.dropCertificates(c, services)
	c.manifests = slices.DeleteFunc(c.manifests, func(object *unstructured.Unstructured) bool {
		if !services[object] {
			return false
		}
		ports, _, _ := unstructured.NestedSlice(object.Object, "spec", "ports")
		return len(ports) == 1 // with more, it serves something else too
	})
	b.narrowInstallModes(c.csv)
	return nil
}

func (b *builder) admissionWebhooks(c *config) ([]webhook, error) {
	var hooks []webhook
	for _, object := range c.webhooks {
		// A mutating webhook has all the fields of a validating one.
		configuration, err := decode[admissionv1.MutatingWebhookConfiguration](b, object)
		if err != nil {
			return nil, err
		}
		kind := v1alpha1.WebhookAdmissionType(strings.TrimSuffix(object.GetKind(), "WebhookConfiguration") + "AdmissionWebhook")
		for _, hook := range configuration.Webhooks {
			if hook.NamespaceSelector != nil || len(hook.MatchConditions) > 0 {
				b.warn("webhook %s loses its namespaceSelector and matchConditions: OLM calls it in all of the operator's target namespaces", hook.Name)
			}
			hooks = append(hooks, webhook{service: hook.ClientConfig.Service, WebhookDescription: v1alpha1.WebhookDescription{
				GenerateName: hook.Name, Type: kind, Rules: hook.Rules, ObjectSelector: hook.ObjectSelector,
				FailurePolicy: hook.FailurePolicy, MatchPolicy: hook.MatchPolicy, ReinvocationPolicy: hook.ReinvocationPolicy,
				SideEffects: hook.SideEffects, TimeoutSeconds: hook.TimeoutSeconds, AdmissionReviewVersions: hook.AdmissionReviewVersions,
			}})
		}
	}
	return hooks, nil
}

// conversionWebhooks leaves each CRD its conversion, which OLM points at its own
// Service. Without it, an upgrade would serve resources unconverted until then.
func conversionWebhooks(c *config) []webhook {
	var hooks []webhook
	for _, crd := range c.crds {
		conversion := cmp.Or(crd.Spec.Conversion, &apiextensionsv1.CustomResourceConversion{}).Webhook
		if conversion == nil || conversion.ClientConfig == nil {
			continue
		}
		if service := conversion.ClientConfig.Service; service != nil {
			hooks = append(hooks, webhook{service: (*admissionv1.ServiceReference)(service), WebhookDescription: v1alpha1.WebhookDescription{
				GenerateName: "convert." + crd.Name, Type: v1alpha1.ConversionWebhook, ConversionCRDs: []string{crd.Name},
				SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: conversion.ConversionReviewVersions,
			}})
		}
	}
	return hooks
}

// route follows a webhook's Service to a Deployment and a port, and notes them.
// It returns that Service, or nil if the webhook is served outside the bundle.
func (b *builder) route(c *config, hook *webhook) (*unstructured.Unstructured, error) {
	if hook.service == nil {
		return nil, nil
	}
	object := c.find("Service", hook.service.Name)
	if object == nil {
		return nil, nil
	}
	service, err := decode[corev1.Service](b, object)
	if err != nil {
		return nil, err
	}
	port := *cmp.Or(hook.service.Port, new(int32(443)))
	at := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port })
	if at < 0 {
		return nil, fmt.Errorf("webhook %s calls port %d of Service %s, which has no such port: correct one of them", hook.GenerateName, port, service.Name)
	}
	selector := labels.SelectorFromSet(service.Spec.Selector)
	for _, deployment := range c.deployments {
		if !selector.Empty() && selector.Matches(labels.Set(deployment.Spec.Template.Labels)) {
			hook.DeploymentName, hook.WebhookPath, hook.ContainerPort = deployment.Name, hook.service.Path, port
			hook.TargetPort = new(cmp.Or(service.Spec.Ports[at].TargetPort, intstr.FromInt32(port)))
			return object, nil
		}
	}
	return nil, nil
}

func (w webhook) isDescribedBy(written v1alpha1.WebhookDescription) bool {
	if written.Type != w.Type {
		return false
	}
	if w.Type == v1alpha1.ConversionWebhook {
		return slices.Contains(written.ConversionCRDs, w.ConversionCRDs[0])
	}
	samePath := written.WebhookPath != nil && w.WebhookPath != nil && *written.WebhookPath == *w.WebhookPath
	return samePath || written.GenerateName == w.GenerateName
}

// uniqueName returns a webhook's name, unless OLM would refuse it: it makes a
// label of the name, and wants no two alike. The API server wants three parts.
func uniqueName(hook v1alpha1.WebhookDescription, others []v1alpha1.WebhookDescription) string {
	name := hook.GenerateName
	taken := slices.ContainsFunc(others, func(other v1alpha1.WebhookDescription) bool { return other.GenerateName == name })
	if !taken && len(name) <= validation.LabelValueMaxLength {
		return name
	}
	digest := sha256.Sum256(fmt.Append(nil, name, len(others)))
	return fmt.Sprintf("%.40s-%x.webhook.olm", strings.ReplaceAll(name, ".", "-"), digest[:4])
}

// narrowInstallModes obeys OLM's rule that there is only one operator to convert a kind.
func (b *builder) narrowInstallModes(csv *v1alpha1.ClusterServiceVersion) {
	if !slices.ContainsFunc(csv.Spec.WebhookDefinitions, func(w v1alpha1.WebhookDescription) bool { return w.Type == v1alpha1.ConversionWebhook }) {
		return
	}
	for i, mode := range csv.Spec.InstallModes {
		if mode.Supported && mode.Type != v1alpha1.InstallModeTypeAllNamespaces {
			csv.Spec.InstallModes[i].Supported = false
			b.warn("with a conversion webhook OLM allows only the install mode AllNamespaces, so the others are off: set them to false in %s",
				scaffold.BasePath(b.Package))
		}
	}
}
