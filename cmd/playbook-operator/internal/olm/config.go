package olm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

const (
	manifestsFolder = "config/manifests"
	basesFolder     = manifestsFolder + "/bases"
)

// bundledKinds are those that OLM installs from a bundle, beside its CRDs and
// its ClusterServiceVersion.
var bundledKinds = []string{
	"ClusterRole", "ClusterRoleBinding", "ConfigMap", "ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin",
	"ConsoleQuickStart", "ConsoleYAMLSample", "NetworkPolicy", "PodDisruptionBudget", "PodMonitor", "PriorityClass",
	"PrometheusRule", "Role", "RoleBinding", "Secret", "Service", "ServiceAccount", "ServiceMonitor", "VerticalPodAutoscaler",
}

// A config is what kustomize made of config/manifests, sorted by where each
// object goes in a bundle.
type config struct {
	csv         *v1alpha1.ClusterServiceVersion
	crds        []*apiextensionsv1.CustomResourceDefinition
	deployments []*appsv1.Deployment
	samples     []*unstructured.Unstructured
	scorecard   *unstructured.Unstructured
	// webhooks are admission's configurations, and certManager the objects of that group.
	webhooks, certManager []*unstructured.Unstructured
	// manifests each become a file. The CRDs are among them.
	manifests []*unstructured.Unstructured
}

func (b *builder) readConfig() (*config, error) {
	objects, err := kustomize(filepath.Join(b.dir, manifestsFolder))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", manifestsFolder, err)
	}
	c := &config{}
	// CRDs go first, because they tell which of the other objects are samples.
	owned := map[schema.GroupKind]bool{}
	for _, object := range objects {
		if object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		if object.GetAPIVersion() != apiextensionsv1.SchemeGroupVersion.String() {
			return nil, fmt.Errorf("CRD %s is %s, which Kubernetes no longer serves: convert it to %s",
				object.GetName(), object.GetAPIVersion(), apiextensionsv1.SchemeGroupVersion)
		}
		crd, err := decode[apiextensionsv1.CustomResourceDefinition](b, object)
		if err != nil {
			return nil, err
		}
		c.crds = append(c.crds, crd)
		owned[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}] = true
	}
	for _, object := range objects {
		if owned[object.GroupVersionKind().GroupKind()] {
			c.samples = append(c.samples, object)
		} else if err := b.place(c, object); err != nil {
			return nil, err
		}
	}
	if c.csv == nil {
		// Older projects keep the base without listing it in the kustomization.
		c.csv, err = b.readBase()
	}
	return c, err
}

// place puts an object that is not a sample where it belongs.
func (b *builder) place(c *config, object *unstructured.Unstructured) (err error) {
	switch kind := object.GetKind(); {
	case kind == v1alpha1.ClusterServiceVersionKind:
		if c.csv != nil {
			return errors.New(manifestsFolder + " lists two ClusterServiceVersions: keep one")
		}
		c.csv, err = decode[v1alpha1.ClusterServiceVersion](b, object)
	case kind == "Deployment":
		var deployment *appsv1.Deployment
		deployment, err = decode[appsv1.Deployment](b, object)
		c.deployments = append(c.deployments, deployment)
	case object.GroupVersionKind().Group == "scorecard.operatorframework.io":
		c.scorecard = object
	case kind == "CustomResourceDefinition" || slices.Contains(bundledKinds, kind):
		c.manifests = append(c.manifests, object)
	case kind == "Namespace": // whoever installs the operator chooses it
	case kind == "ValidatingWebhookConfiguration" || kind == "MutatingWebhookConfiguration":
		c.webhooks = append(c.webhooks, object)
	case object.GroupVersionKind().Group == certManagerGroup:
		c.certManager = append(c.certManager, object)
	default:
		b.leaveOut(object)
	}
	return err
}

func (b *builder) leaveOut(object *unstructured.Unstructured) {
	b.warn("%s %s is left out: OLM does not install that kind from a bundle", object.GetKind(), object.GetName())
}

func (b *builder) readBase() (*v1alpha1.ClusterServiceVersion, error) {
	path := scaffold.BasePath(b.Package)
	content, err := os.ReadFile(filepath.Join(b.dir, path))
	if err != nil {
		return nil, err
	}
	base := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(content, base); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return decode[v1alpha1.ClusterServiceVersion](b, base)
}

func kustomize(dir string) ([]*unstructured.Unstructured, error) {
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, resource := range resources.Resources() {
		content, err := resource.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(content); err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// decode gives object its Go type, and warns of fields that the type lacks.
func decode[T any](b *builder, object *unstructured.Unstructured) (*T, error) {
	content, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	typed := new(T)
	unknown, err := strictjson.UnmarshalStrict(content, typed)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
	}
	for _, field := range unknown {
		b.warn("%s %s: %v has no effect", object.GetKind(), object.GetName(), field)
	}
	return typed, nil
}
