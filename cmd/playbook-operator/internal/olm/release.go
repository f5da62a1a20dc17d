package olm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	// ReplacesNone is the Options.Replaces of a bundle that replaces no other.
	ReplacesNone = "none"

	skipRangeKey = "olm.skipRange"
)

var documentExtensions = []string{".yaml", ".yml", ".json"}

// A release is what a project's bundle/ holds. Its csv is nil before the first.
type release struct {
	annotations map[string]string
	csv         *v1alpha1.ClusterServiceVersion
	crds        []*apiextensionsv1.CustomResourceDefinition
	// betaCRDs names those that are in a form which Kubernetes no longer serves.
	betaCRDs []string
}

func readRelease(dir string) (*release, error) {
	var file annotationsFile
	if err := readOptional(dir, annotationsPath, &file); err != nil {
		return nil, err
	}
	r := &release{annotations: file.Annotations}
	entries, err := os.ReadDir(filepath.Join(dir, bundleManifests))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if !slices.Contains(documentExtensions, filepath.Ext(entry.Name())) {
			continue
		}
		if err := r.readManifest(dir, bundleManifests+entry.Name()); err != nil {
			return nil, fmt.Errorf("%w; restore bundle/ as it was last released, or delete it to start afresh", err)
		}
	}
	return r, nil
}

func (r *release) readManifest(dir, path string) error {
	var object metav1.PartialObjectMetadata
	if err := readOptional(dir, path, &object); err != nil {
		return err
	}
	switch {
	case object.Kind == v1alpha1.ClusterServiceVersionKind:
		return readOptional(dir, path, &r.csv)
	case object.Kind != "CustomResourceDefinition":
	case object.APIVersion != apiextensionsv1.SchemeGroupVersion.String():
		r.betaCRDs = append(r.betaCRDs, object.Name)
	default:
		crd := &apiextensionsv1.CustomResourceDefinition{}
		r.crds = append(r.crds, crd)
		return readOptional(dir, path, crd)
	}
	return nil
}

// readOptional decodes a YAML file of the project. A missing one leaves into as it is.
func readOptional(dir, path string, into any) error {
	content, err := os.ReadFile(filepath.Join(dir, path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := yaml.Unmarshal(content, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// predecessor returns the last bundle's ClusterServiceVersion, or nil if there is none of this package.
func (b *builder) predecessor() *v1alpha1.ClusterServiceVersion {
	if cmp.Or(b.last.annotations[packageKey], b.Package) != b.Package {
		return nil
	}
	return b.last.csv
}

// isRebuild reports whether the last bundle has this very version.
func (b *builder) isRebuild() bool {
	last := b.predecessor()
	return last != nil && last.Spec.Version.EQ(b.version)
}

// addUpgradePath says which versions OLM may upgrade to this one. The options
// win over the base, and the base over what follows from the last bundle.
func (b *builder) addUpgradePath(csv *v1alpha1.ClusterServiceVersion) error {
	var replaces, skipRange string
	switch last := b.predecessor(); {
	case last == nil:
	case b.isRebuild():
		replaces, skipRange = last.Spec.Replaces, last.Annotations[skipRangeKey]
	case last.Spec.Version.GT(b.version):
		return fmt.Errorf("version %s is lower than the last bundle's, %s, and OLM never downgrades: choose a higher one, "+
			"or restore bundle/ as it was in the release that this one follows", b.version, last.Spec.Version)
	default:
		replaces = last.Name
	}
	if b.Replaces == "" && isLeftOver(csv, replaces) {
		b.warn("the base ClusterServiceVersion still replaces %s, which would leave %s with no upgrade, so that is ignored: "+
			"remove spec.replaces, or pass --replaces if it is meant", csv.Spec.Replaces, replaces)
		csv.Spec.Replaces = ""
	}
	if err := b.setReplaces(csv, cmp.Or(b.Replaces, csv.Spec.Replaces, replaces, ReplacesNone)); err != nil {
		return err
	}
	return b.setSkipRange(csv, cmp.Or(b.SkipRange, csv.Annotations[skipRangeKey], skipRange))
}

// isLeftOver reports whether a base still names the predecessor of an earlier release, and does not skip the latest.
func isLeftOver(base *v1alpha1.ClusterServiceVersion, latest string) bool {
	written, isWritten := versionIn(base.Spec.Replaces)
	wanted, isKnown := versionIn(latest)
	return isWritten && isKnown && written.LT(wanted) && !slices.Contains(base.Spec.Skips, latest)
}

func (b *builder) setReplaces(csv *v1alpha1.ClusterServiceVersion, name string) error {
	if name == ReplacesNone {
		csv.Spec.Replaces = ""
		return nil
	}
	if version, err := parseVersion(name); err == nil {
		name = b.csvName(version)
		if last := b.predecessor(); last != nil && last.Spec.Version.EQ(version) {
			name = last.Name // another tool may have named it otherwise
		}
	}
	version, ok := versionIn(name)
	if !ok && b.Replaces != "" {
		return fmt.Errorf("--replaces %q must be a version such as 1.2.3, a name such as %s.v1.2.3, or %s", name, b.Package, ReplacesNone)
	}
	if ok && version.GTE(b.version) {
		return fmt.Errorf("version %s cannot replace %s, which is not older: name an earlier version with --replaces", b.version, name)
	}
	csv.Spec.Replaces = name
	return nil
}

func (b *builder) setSkipRange(csv *v1alpha1.ClusterServiceVersion, text string) error {
	if text == "" {
		return nil
	}
	includes, err := semver.ParseRange(text)
	if err != nil {
		return fmt.Errorf("skip range %q is not a range such as '>=1.0.0 <%s': %w", text, b.version, err)
	}
	if includes(b.version) {
		return fmt.Errorf("skip range %q includes this bundle's own version: end it with <%s", text, b.version)
	}
	csv.Annotations[skipRangeKey] = text
	return nil
}

func parseVersion(text string) (semver.Version, error) {
	return semver.Parse(strings.TrimPrefix(text, "v"))
}

// versionIn returns the version that ends a name such as shop.v1.2.3.
func versionIn(csvName string) (semver.Version, bool) {
	_, suffix, _ := strings.Cut(csvName, ".")
	version, err := parseVersion(suffix)
	return version, err == nil
}

func (b *builder) csvName(version semver.Version) string { return b.Package + ".v" + version.String() }
