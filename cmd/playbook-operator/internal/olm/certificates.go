package olm

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	certManagerGroup = "cert-manager.io"
	injectAnnotation = certManagerGroup + "/inject-ca-from"
	certDirFlag      = "--webhook-cert-dir"
)

// dropCertificates leaves out what cert-manager does for the webhooks' Services.
// A Pod would wait for ever for a Secret that only cert-manager makes. Its other
// objects cannot be installed either, but OLM does not replace them, so they get a warning.
func (b *builder) dropCertificates(c *config, services map[*unstructured.Unstructured]bool) {
	replaced := map[string]bool{}
	for _, object := range c.certManager {
		if !isCertificateOf(object, services) {
			continue
		}
		issuer, _, _ := unstructured.NestedString(object.Object, "spec", "issuerRef", "name")
		replaced["Certificate/"+object.GetName()], replaced["Issuer/"+issuer] = true, true
		secret, _, _ := unstructured.NestedString(object.Object, "spec", "secretName")
		for _, deployment := range c.deployments {
			unmount(&deployment.Spec.Template.Spec, secret)
		}
	}
	for _, object := range c.certManager {
		if !replaced[object.GetKind()+"/"+object.GetName()] {
			b.leaveOut(object)
		}
	}
	for _, object := range c.manifests {
		if object.GetKind() == "CustomResourceDefinition" {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", injectAnnotation)
		}
	}
}

func isCertificateOf(object *unstructured.Unstructured, services map[*unstructured.Unstructured]bool) bool {
	hosts, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "dnsNames")
	for service := range services {
		if slices.ContainsFunc(hosts, func(host string) bool { return strings.HasPrefix(host, service.GetName()+".") }) {
			return true
		}
	}
	return false
}

// unmount removes a Secret's volumes from a Pod. A container that had one loses
// the flag that named its folder, since OLM mounts a certificate in the default one.
func unmount(pod *corev1.PodSpec, secret string) {
	removed := map[string]bool{}
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(volume corev1.Volume) bool {
		removed[volume.Name] = volume.Secret != nil && volume.Secret.SecretName == secret
		return removed[volume.Name]
	})
	for _, containers := range [][]corev1.Container{pod.Containers, pod.InitContainers} {
		for i := range containers {
			container, mounts := &containers[i], len(containers[i].VolumeMounts)
			container.VolumeMounts = slices.DeleteFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return removed[mount.Name] })
			if len(container.VolumeMounts) < mounts {
				container.Args = withoutFlag(container.Args, certDirFlag)
			}
		}
	}
}

func withoutFlag(arguments []string, flag string) []string {
	if i := slices.Index(arguments, flag); i >= 0 {
		arguments = slices.Delete(arguments, i, min(i+2, len(arguments)))
	}
	return slices.DeleteFunc(arguments, func(argument string) bool { return strings.HasPrefix(argument, flag+"=") })
}
