package olm

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	containerv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"go.podman.io/image/v5/docker/reference"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A pinned image is named by its digest.
type pinned struct {
	name string
	// architectures are those of a manifest list's Linux images, and nil for any other image.
	architectures []string
}

// pin asks an image's registry what its tag means, with the login that Docker
// or Podman has saved. An image that has a digest is left as it is.
func pin(ctx context.Context, image string) (pinned, error) {
	if strings.Contains(image, "@") {
		return pinned{name: image}, nil
	}
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return pinned{}, fmt.Errorf("image %q cannot be pinned: %w", image, err)
	}
	tag, err := name.NewTag(reference.TagNameOnly(named).String())
	if err != nil {
		return pinned{}, fmt.Errorf("image %q cannot be pinned: %w", image, err)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	found, err := remote.Get(tag, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return pinned{}, fmt.Errorf("the digest of %s is not known: %w; push the image first, and log in to its registry", image, err)
	}
	result := pinned{name: named.Name() + "@" + found.Digest.String()}
	if !found.MediaType.IsIndex() {
		return result, nil
	}
	index, err := containerv1.ParseIndexManifest(bytes.NewReader(found.Manifest))
	if err != nil {
		return pinned{}, fmt.Errorf("the manifest list of %s: %w", image, err)
	}
	for _, manifest := range index.Manifests {
		if platform := manifest.Platform; platform != nil && platform.OS == "linux" {
			result.architectures = append(result.architectures, platform.Architecture)
		}
	}
	return result, nil
}

// pinImages names every image of a ClusterServiceVersion by digest.
func (b *builder) pinImages(ctx context.Context, csv *v1alpha1.ClusterServiceVersion) error {
	known := map[string]pinned{}
	for _, image := range imagesOf(csv) {
		if _, ok := known[*image]; !ok {
			found, err := pin(ctx, *image)
			if err != nil {
				return err
			}
			known[*image] = found
		}
		*image = known[*image].name
	}
	operator := known[b.Image]
	csv.Annotations["containerImage"] = operator.name

	// Without these labels, the console offers an operator on amd64 only.
	const archPrefix = "operatorframework.io/arch."
	for label := range csv.Labels {
		if strings.HasPrefix(label, archPrefix) {
			return nil // the author knows whether the other images run there too
		}
	}
	for _, architecture := range operator.architectures {
		metav1.SetMetaDataLabel(&csv.ObjectMeta, archPrefix+architecture, "supported")
	}
	return nil
}

// imagesOf returns each place that names an image which a cluster will pull.
func imagesOf(csv *v1alpha1.ClusterServiceVersion) []*string {
	var images []*string
	deployments := csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs
	for i := range deployments {
		for _, container := range containersOf(&deployments[i].Spec) {
			images = append(images, &container.Image)
			for j, variable := range container.Env {
				if strings.HasPrefix(variable.Name, relatedImagePrefix) && variable.Value != "" {
					images = append(images, &container.Env[j].Value)
				}
			}
		}
	}
	for i := range csv.Spec.RelatedImages {
		images = append(images, &csv.Spec.RelatedImages[i].Image)
	}
	return images
}

// checkDisconnected holds an operator that claims to work from a mirror to what a mirror needs.
func (b *builder) checkDisconnected(csv *v1alpha1.ClusterServiceVersion) {
	if csv.Annotations[featurePrefix+"disconnected"] != "true" {
		return
	}
	for _, related := range csv.Spec.RelatedImages {
		if !strings.Contains(related.Image, "@") {
			b.warn("the operator claims to work disconnected, but a mirror needs digests: pin %s, or pass --use-image-digests", related.Image)
		}
	}
}
