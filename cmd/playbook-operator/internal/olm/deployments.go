package olm

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/playbook-operator/playbook-operator/internal/model"
)

const relatedImagePrefix = "RELATED_IMAGE_"

// addDeployments moves the Deployments into the ClusterServiceVersion, with the
// operator's image and the namespaces that OLM will choose.
func (b *builder) addDeployments(c *config) error {
	if len(c.deployments) == 0 {
		return errors.New(manifestsFolder + " holds no Deployment: list ../default in its kustomization")
	}
	manager := findManager(c.deployments, model.Open(b.dir).Deployment())
	if manager == nil {
		return errors.New("cannot tell which container is the operator: name it manager")
	}
	watchTargetNamespaces(manager)

	placeholder := manager.Image
	install := &c.csv.Spec.InstallStrategy
	install.StrategyName = v1alpha1.InstallStrategyNameDeployment
	install.StrategySpec.DeploymentSpecs = nil
	for _, deployment := range c.deployments {
		for _, container := range containersOf(&deployment.Spec) {
			if container.Image == placeholder {
				container.Image = b.Image
			}
		}
		install.StrategySpec.DeploymentSpecs = append(install.StrategySpec.DeploymentSpecs,
			v1alpha1.StrategyDeploymentSpec{Name: deployment.Name, Label: deployment.Labels, Spec: deployment.Spec})
	}
	b.addRelatedImages(c)
	return nil
}

func containersOf(deployment *appsv1.DeploymentSpec) []*corev1.Container {
	var all []*corev1.Container
	pod := &deployment.Template.Spec
	for _, containers := range [][]corev1.Container{pod.Containers, pod.InitContainers} {
		for i := range containers {
			all = append(all, &containers[i])
		}
	}
	return all
}

// findManager returns the operator's container, or nil if nothing tells which it is.
// modelled is the Deployment as check and render see it, or nil.
func findManager(deployments []*appsv1.Deployment, modelled *model.Deployment) *corev1.Container {
	var containers []*corev1.Container
	for _, deployment := range deployments {
		containers = append(containers, containersOf(&deployment.Spec)[:len(deployment.Spec.Template.Spec.Containers)]...)
	}
	for _, isManager := range []func(*corev1.Container) bool{
		func(c *corev1.Container) bool { return c.Name == "manager" },
		func(c *corev1.Container) bool { return c.Image == "controller:latest" },
		func(c *corev1.Container) bool { return modelled != nil && c.Name == modelled.Container.String("name") },
		func(*corev1.Container) bool { return len(containers) == 1 },
	} {
		if i := slices.IndexFunc(containers, isManager); i >= 0 {
			return containers[i]
		}
	}
	return nil
}

// watchTargetNamespaces makes the operator obey the install mode. OLM passes it
// on only as an annotation of the pod.
func watchTargetNamespaces(manager *corev1.Container) {
	variable := corev1.EnvVar{Name: "WATCH_NAMESPACE", ValueFrom: &corev1.EnvVarSource{
		FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['olm.targetNamespaces']"},
	}}
	if i := slices.IndexFunc(manager.Env, func(v corev1.EnvVar) bool { return v.Name == variable.Name }); i >= 0 {
		manager.Env[i] = variable
	} else {
		manager.Env = append(manager.Env, variable)
	}
}

// addRelatedImages lists what a mirror must hold: after the author's own
// entries, each container's image and each RELATED_IMAGE_* variable.
func (b *builder) addRelatedImages(c *config) {
	images := c.csv.Spec.RelatedImages
	add := func(name, image string) {
		if image == "" || slices.ContainsFunc(images, func(r v1alpha1.RelatedImage) bool { return r.Image == image }) {
			return
		}
		if slices.ContainsFunc(images, func(r v1alpha1.RelatedImage) bool { return r.Name == name }) {
			name = "" // names are optional, and must not repeat
		}
		images = append(images, v1alpha1.RelatedImage{Name: name, Image: image})
	}
	for _, deployment := range c.deployments {
		for _, container := range containersOf(&deployment.Spec) {
			add(container.Name, container.Image)
			for _, variable := range container.Env {
				if name, ok := strings.CutPrefix(variable.Name, relatedImagePrefix); ok {
					add(strings.ReplaceAll(strings.ToLower(name), "_", "-"), variable.Value)
				}
			}
		}
	}
	c.csv.Spec.RelatedImages = images
}

// serviceAccountsOf returns the accounts that the Deployments run as, sorted.
func serviceAccountsOf(deployments []*appsv1.Deployment) []string {
	var names []string
	for _, deployment := range deployments {
		names = append(names, cmp.Or(deployment.Spec.Template.Spec.ServiceAccountName, "default"))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
