package olm

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

//go:embed catalog.Dockerfile
var catalogDockerfile []byte

// CatalogOptions say where the bundle that AddToCatalog adds is published.
type CatalogOptions struct {
	BundleImage     string
	UseImageDigests bool
}

// AddToCatalog adds the project's bundle to its catalog/, or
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
	if err := c.read(dir); err != nil {
		return "", nil, err
	}
	if err := c.add(bundle, image.name, properties); err != nil {
		return "", nil, fmt.Errorf("catalog: %w", err)
	}
	if changes, err = c.write(dir); err != nil {
		return "", changes, err
	}
	if _, err = os.Lstat(filepath.Join(dir, "catalog.Dockerfile")); errors.Is(err, fs.ErrNotExist) {
		changes = append(changes, scaffold.Change{Action: scaffold.Created, Path: "catalog.Dockerfile"})
		err = os.WriteFile(filepath.Join(dir, "catalog.Dockerfile"), catalogDockerfile, 0o644)
	}
	return bundle.csv.Name, changes, err
}

// checkTag refuses an image that is tagged as another version than the bundle's, as it is when make is not told VERSION.
func checkTag(image string, csv *v1alpha1.ClusterServiceVersion) error {
	name, _, _ := strings.Cut(image, "@")
	tagged, err := parseVersion(name[strings.LastIndex(name, ":")+1:])
	// A tag may add to the version, as v1.2.0-amd64 does.
	if err == nil && !strings.HasPrefix(tagged.String()+"-", csv.Spec.Version.String()+"-") {
		return fmt.Errorf("bundle/ holds %s, but %s is tagged as another version: bundle that version first, or name this one's image", csv.Name, image)
	}
	return nil
}

func (c *catalog) add(bundle *release, image string, properties []property) error {
	csv := bundle.csv
	if other, _ := c.find("olm.bundle", func(b blob) bool { return b["image"] == image && b["name"] != csv.Name }); other != nil {
		return fmt.Errorf("%s is the image of %s already: give each version's bundle a tag of its own, and push it before you pin it", image, other["name"])
	}
	channels := splitChannels(bundle.annotations[channelsKey])
	for _, name := range channels {
		stored := c.edit("olm.channel", name)
		var ch channel
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &ch); err != nil {
			return fmt.Errorf("channel %s: %w", name, err)
		}
		if err := ch.add(csv); err != nil {
			return fmt.Errorf("channel %s: %w", name, err)
		}
		stored["entries"] = ch.Entries
	}

	entry := c.edit("olm.bundle", csv.Name)
	entry["image"], entry["properties"] = image, properties
	entry["relatedImages"] = append([]v1alpha1.RelatedImage{{Image: image}}, csv.Spec.RelatedImages...)
	return c.describePackage(bundle)
}

// describePackage takes the default channel and the icon from a bundle, unless it is a fix to an older release.
func (c *catalog) describePackage(bundle *release) error {
	pkg := c.edit("olm.package", c.pkg)
	known, _ := pkg["defaultChannel"].(string)
	newer, _ := c.find("olm.bundle", func(b blob) bool {
		version, ok := versionIn(fmt.Sprint(b["name"]))
		return ok && len(version.Pre) == 0 && version.GT(bundle.csv.Spec.Version.Version)
	})
	if newer != nil && known != "" {
		return nil
	}
	defaultChannel := cmp.Or(bundle.annotations[defaultChannelKey], known, splitChannels(bundle.annotations[channelsKey])[0])
	if found, _ := c.find("olm.channel", named(defaultChannel)); found == nil {
		return fmt.Errorf("the default channel, %s, has no bundle: add it to the bundle's --channels, or choose another --default-channel", defaultChannel)
	}
	pkg["defaultChannel"] = defaultChannel
	if icons := bundle.csv.Spec.Icon; len(icons) > 0 {
		pkg["icon"] = icons[0]
	}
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
