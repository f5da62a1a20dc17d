package olm

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"
	yamlstream "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

//go:embed catalog.Dockerfile
var catalogDockerfile []byte

// CatalogOptions say where the bundle that AddToCatalog adds is published.
type CatalogOptions struct {
	BundleImage     string
	UseImageDigests bool
}

// A blob is one document of a file-based catalog. It is untyped so that what an author adds to it is kept.
type blob = map[string]any

// A catalog is the file-based catalog of one package.
type catalog struct {
	pkg   string
	blobs []blob
}

// AddToCatalog adds the project's bundle to catalog/PACKAGE/catalog.yaml, or
// updates it there, and returns its name. Other versions stay as they are.
func AddToCatalog(ctx context.Context, dir string, options CatalogOptions) (name string, changes []scaffold.Change, err error) {
	if err := checkImage(options.BundleImage); err != nil {
		return "", nil, err
	}
	bundle, err := readRelease(dir)
	if err != nil {
		return "", nil, err
	}
	c := &catalog{pkg: bundle.annotations[packageKey]}
	if bundle.csv == nil || checkPackage(c.pkg) != nil || bundle.annotations[channelsKey] == "" {
		return "", nil, errors.New("there is no complete bundle in bundle/: write one with `playbook-operator bundle`")
	}
	if err := checkTag(options.BundleImage, bundle.csv); err != nil {
		return "", nil, err
	}
	image := pinned{name: options.BundleImage}
	if options.UseImageDigests {
		if image, err = pin(ctx, image.name); err != nil {
			return "", nil, err
		}
	}
	properties, err := propertiesOf(dir, bundle)
	if err != nil {
		return "", nil, err
	}
	path, err := catalogPath(dir, c.pkg)
	if err != nil {
		return "", nil, err
	}
	if err := c.read(filepath.Join(dir, path)); err != nil {
		return "", nil, fmt.Errorf("%s: %w", path, err)
	}
	action := scaffold.Extended
	if len(c.blobs) == 0 {
		action = scaffold.Created
	}
	if err := c.add(bundle, image.name, properties); err != nil {
		return "", nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := c.write(filepath.Join(dir, path)); err != nil {
		return "", nil, err
	}
	changes = []scaffold.Change{{Action: action, Path: path}}
	if _, err = os.Lstat(filepath.Join(dir, "catalog.Dockerfile")); errors.Is(err, fs.ErrNotExist) {
		changes = append(changes, scaffold.Change{Action: scaffold.Created, Path: "catalog.Dockerfile"})
		err = os.WriteFile(filepath.Join(dir, "catalog.Dockerfile"), catalogDockerfile, 0o644)
	}
	return bundle.csv.Name, changes, err
}

// checkTag refuses an image that is tagged as another version than the bundle's, as it is when make is not told VERSION.
func checkTag(image string, csv *v1alpha1.ClusterServiceVersion) error {
	tagged, err := parseVersion(image[strings.LastIndex(image, ":")+1:])
	if err == nil && tagged.FinalizeVersion() != csv.Spec.Version.FinalizeVersion() {
		return fmt.Errorf("bundle/ holds %s, but %s is tagged as another version: bundle that version first, or name this one's image", csv.Name, image)
	}
	return nil
}

// catalogPath returns the package's file. One that opm wrote under another name
// is used, since a second file would declare the package twice.
func catalogPath(dir, pkg string) (string, error) {
	folder := "catalog/" + pkg + "/"
	entries, _ := os.ReadDir(filepath.Join(dir, folder)) // it is missing at first
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name()))
	})
	switch {
	case len(entries) == 0:
		return folder + "catalog.yaml", nil
	case len(entries) > 1 || filepath.Ext(entries[0].Name()) == ".json":
		return "", fmt.Errorf("%s must hold one YAML file: replace its files with the output of `opm render %[1]s --output yaml`", folder)
	}
	return folder + entries[0].Name(), nil
}

func (c *catalog) read(path string) error {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for decoder := yamlstream.NewYAMLToJSONDecoder(bytes.NewReader(content)); ; {
		var next blob
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if next != nil {
			c.blobs = append(c.blobs, next)
		}
	}
}

func (c *catalog) write(path string) error {
	// As opm has them, with the package first. As a uint, any other schema sorts last.
	rank := func(b blob) uint {
		return uint(slices.Index([]any{"olm.package", "olm.channel", "olm.bundle"}, b["schema"]))
	}
	slices.SortStableFunc(c.blobs, func(a, b blob) int { return cmp.Compare(rank(a), rank(b)) })
	var content []byte
	for _, b := range c.blobs {
		document, err := yaml.Marshal(b)
		if err != nil {
			return err
		}
		content = append(append(content, "---\n"...), document...)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}

// blob returns the one with a schema and a name, which it adds if need be.
func (c *catalog) blob(schema, name string) blob {
	if i := slices.IndexFunc(c.blobs, func(b blob) bool { return b["schema"] == schema && b["name"] == name }); i >= 0 {
		return c.blobs[i]
	}
	added := blob{"schema": schema, "name": name}
	if schema != "olm.package" {
		added["package"] = c.pkg
	}
	c.blobs = append(c.blobs, added)
	return added
}

func (c *catalog) add(bundle *release, image string, properties []property) error {
	csv := bundle.csv
	channels := splitChannels(bundle.annotations[channelsKey])
	for _, name := range channels {
		stored := c.blob("olm.channel", name)
		var ch channel
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &ch); err != nil {
			return fmt.Errorf("channel %s: %w", name, err)
		}
		if err := ch.add(csv); err != nil {
			return fmt.Errorf("channel %s: %w", name, err)
		}
		stored["entries"] = ch.Entries
	}

	pkg := c.blob("olm.package", c.pkg)
	known, _ := pkg["defaultChannel"].(string)
	defaultChannel := cmp.Or(bundle.annotations[defaultChannelKey], known, channels[0])
	if !slices.ContainsFunc(c.blobs, func(b blob) bool { return b["schema"] == "olm.channel" && b["name"] == defaultChannel }) {
		return fmt.Errorf("the default channel, %s, has no bundle: add it to the bundle's --channels, or choose another --default-channel", defaultChannel)
	}
	pkg["defaultChannel"] = defaultChannel
	if len(csv.Spec.Icon) > 0 {
		pkg["icon"] = csv.Spec.Icon[0]
	}

	entry := c.blob("olm.bundle", csv.Name)
	entry["image"], entry["properties"] = image, properties
	entry["relatedImages"] = append([]v1alpha1.RelatedImage{{Image: image}}, csv.Spec.RelatedImages...)
	return nil
}

// A property is one of a bundle's, which OLM resolves dependencies by.
type property struct {
	Type  string `json:"type"`
	Value any    `json:"value"`
}

// propertiesOf returns what `opm render` derives from a bundle, in the form that OpenShift 4.17 and later ask for.
func propertiesOf(dir string, bundle *release) ([]property, error) {
	csv := bundle.csv
	properties := []property{{"olm.package", blob{"packageName": bundle.annotations[packageKey], "version": csv.Spec.Version.String()}}}
	addKinds := func(propertyType string, crds []v1alpha1.CRDDescription, services []v1alpha1.APIServiceDescription) {
		for _, crd := range crds {
			_, group, _ := strings.Cut(crd.Name, ".")
			properties = append(properties, property{propertyType, blob{"group": group, "version": crd.Version, "kind": crd.Kind}})
		}
		for _, service := range services {
			properties = append(properties, property{propertyType, blob{"group": service.Group, "version": service.Version, "kind": service.Kind}})
		}
	}
	addKinds("olm.gvk", csv.Spec.CustomResourceDefinitions.Owned, csv.Spec.APIServiceDefinitions.Owned)
	addKinds("olm.gvk.required", csv.Spec.CustomResourceDefinitions.Required, csv.Spec.APIServiceDefinitions.Required)

	var written struct{ Dependencies, Properties []property }
	var annotated []property
	if err := errors.Join(readOptional(dir, "bundle/metadata/dependencies.yaml", &written), readOptional(dir, "bundle/metadata/properties.yaml", &written)); err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(cmp.Or(csv.Annotations["olm.properties"], "[]")), &annotated); err != nil {
		return nil, fmt.Errorf("the annotation olm.properties: %w", err)
	}
	for _, dependency := range written.Dependencies {
		switch needed, _ := dependency.Value.(blob); dependency.Type {
		case "olm.package":
			dependency = property{"olm.package.required", blob{"packageName": needed["packageName"], "versionRange": needed["version"]}}
		case "olm.gvk":
			dependency.Type = "olm.gvk.required"
		}
		annotated = append(annotated, dependency)
	}
	for _, p := range slices.Concat(written.Properties, annotated) {
		if p.Type != "olm.package" && !contains(properties, p) { // opm refuses one that repeats
			properties = append(properties, p)
		}
	}

	spec := csv.Spec
	return append(properties, property{"olm.csv.metadata", blob{
		"annotations": csv.Annotations, "labels": csv.Labels,
		"apiServiceDefinitions": spec.APIServiceDefinitions, "crdDescriptions": spec.CustomResourceDefinitions, "nativeAPIs": spec.NativeAPIs,
		"displayName": spec.DisplayName, "description": spec.Description, "keywords": spec.Keywords, "maturity": spec.Maturity,
		"links": spec.Links, "maintainers": spec.Maintainers, "provider": spec.Provider,
		"installModes": spec.InstallModes, "minKubeVersion": spec.MinKubeVersion,
	}}), nil
}
