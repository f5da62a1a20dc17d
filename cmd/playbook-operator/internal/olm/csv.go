package olm

import (
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

//go:embed icon.svg
var defaultIcon []byte

const featurePrefix = "features.operators.openshift.io/"

// features are what the console lets people filter operators by.
var features = []string{
	"cnf", "cni", "csi", "disconnected", "fips-compliant", "proxy-aware", "tls-profiles",
	"token-auth-aws", "token-auth-azure", "token-auth-gcp",
}

// completeCSV adds to the author's ClusterServiceVersion all that follows from
// the rest of config/.
func (b *builder) completeCSV(c *config) error {
	csv := c.csv
	csv.Name, csv.Namespace = b.csvName(b.version), "placeholder"
	csv.Spec.Version.Version = b.version
	metav1.SetMetaDataAnnotation(&csv.ObjectMeta, "containerImage", b.Image)
	for _, feature := range features {
		if !metav1.HasAnnotation(csv.ObjectMeta, featurePrefix+feature) {
			csv.Annotations[featurePrefix+feature] = "false" // only the author can claim one
		}
	}
	b.describeCRDs(c)
	// The webhooks go first, because they take a volume from the Deployments.
	err := errors.Join(b.addWebhooks(c), b.addDeployments(c), b.addPermissions(c), b.addIcon(csv), addExamples(c),
		b.addUpgradePath(csv), b.addCreatedAt(csv))
	addResources(csv)
	return err
}

// addExamples seeds the console's Create page with the samples. Without any,
// the author's own examples stay.
func addExamples(c *config) error {
	if len(c.samples) == 0 {
		return nil
	}
	for _, sample := range c.samples {
		sample.SetNamespace("")
	}
	examples, err := json.MarshalIndent(c.samples, "", "  ")
	c.csv.Annotations["alm-examples"] = string(examples)
	return err
}

// addIcon prefers the icon in the base, then a file beside it, then ours.
func (b *builder) addIcon(csv *v1alpha1.ClusterServiceVersion) error {
	// operator-sdk leaves an empty one, which OperatorHub refuses.
	csv.Spec.Icon = slices.DeleteFunc(csv.Spec.Icon, func(icon v1alpha1.Icon) bool { return icon.Data == "" })
	if len(csv.Spec.Icon) > 0 {
		return nil
	}
	image, mediaType := defaultIcon, "image/svg+xml"
	for _, file := range []struct{ name, mediaType string }{{"icon.png", "image/png"}, {"icon.svg", "image/svg+xml"}} {
		content, err := os.ReadFile(filepath.Join(b.dir, basesFolder, file.name))
		if err == nil {
			image, mediaType = content, file.mediaType
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	csv.Spec.Icon = []v1alpha1.Icon{{Data: base64.StdEncoding.EncodeToString(image), MediaType: mediaType}}
	return nil
}
