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

// A catalog is the file that holds one package of a file-based catalog. It may hold others too.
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
	path, err := c.read(dir)
	if err != nil {
		return "", nil, err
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
	name, _, _ := strings.Cut(image, "@")
	tagged, err := parseVersion(name[strings.LastIndex(name, ":")+1:])
	// A tag may add to the version, as v1.2.0-amd64 does.
	if err == nil && !strings.HasPrefix(tagged.String()+"-", csv.Spec.Version.String()+"-") {
		return fmt.Errorf("bundle/ holds %s, but %s is tagged as another version: bundle that version first, or name this one's image", csv.Name, image)
	}
	return nil
}

// read loads the file that holds the package, wherever in catalog/ opm or the author has put it,
// and returns its path. A second file would declare the package twice.
func (c *catalog) read(dir string) (path string, err error) {
	var holders []string
	path = "catalog/" + c.pkg + "/catalog.yaml"
	err = fs.WalkDir(os.DirFS(dir), "catalog", func(file string, entry fs.DirEntry, err error) error {
		if file == "catalog" && errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(file)) {
			return err
		}
		blobs, err := readBlobs(filepath.Join(dir, file))
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		holds := slices.ContainsFunc(blobs, func(b blob) bool { return packageOf(b) == c.pkg && slices.Contains(schemas, b["schema"]) })
		if holds {
			holders = append(holders, file)
		}
		if holds || file == path {
			path, c.blobs = file, blobs
		}
		return nil
	})
	if err == nil && (len(holders) > 1 || filepath.Ext(path) == ".json") {
		err = fmt.Errorf("package %s must be in one YAML file, and is in %s: replace that with what `opm render --output yaml` makes of it", c.pkg, strings.Join(holders, ", "))
	}
	return path, err
}

func readBlobs(path string) (blobs []blob, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var decoder interface{ Decode(any) error } = yamlstream.NewYAMLToJSONDecoder(bytes.NewReader(content))
	if filepath.Ext(path) == ".json" {
		decoder = json.NewDecoder(bytes.NewReader(content))
	}
	for {
		var next blob
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return blobs, nil
		} else if err != nil {
			return nil, err
		}
		if next != nil {
			blobs = append(blobs, next)
		}
	}
}

// schemas are those of the blobs that we write, in opm's order.
var schemas = []any{"olm.package", "olm.channel", "olm.bundle"}

func packageOf(b blob) any {
	if b["schema"] == "olm.package" {
		return b["name"]
	}
	return b["package"]
}

func (c *catalog) write(path string) error {
	// As a uint, any other schema sorts last.
	rank := func(b blob) uint { return uint(slices.Index(schemas, b["schema"])) }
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

// find returns the package's first blob of a schema that matches, or nil.
func (c *catalog) find(schema string, matches func(blob) bool) blob {
	for _, b := range c.blobs {
		if b["schema"] == schema && packageOf(b) == c.pkg && matches(b) {
			return b
		}
	}
	return nil
}

func named(name string) func(blob) bool { return func(b blob) bool { return b["name"] == name } }

// blob returns the one with a schema and a name, which it adds if need be.
func (c *catalog) blob(schema, name string) blob {
	if found := c.find(schema, named(name)); found != nil {
		return found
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
	if other := c.find("olm.bundle", func(b blob) bool { return b["image"] == image && b["name"] != csv.Name }); other != nil {
		return fmt.Errorf("%s is the image of %s already: give each version's bundle a tag of its own, and push it before you pin it", image, other["name"])
	}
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

	entry := c.blob("olm.bundle", csv.Name)
	entry["image"], entry["properties"] = image, properties
	entry["relatedImages"] = append([]v1alpha1.RelatedImage{{Image: image}}, csv.Spec.RelatedImages...)
	return c.describePackage(bundle)
}

// describePackage takes the default channel and the icon from a bundle, unless it is a fix to an older release.
func (c *catalog) describePackage(bundle *release) error {
	pkg := c.blob("olm.package", c.pkg)
	known, _ := pkg["defaultChannel"].(string)
	newer := c.find("olm.bundle", func(b blob) bool {
		version, ok := versionIn(fmt.Sprint(b["name"]))
		return ok && len(version.Pre) == 0 && version.GT(bundle.csv.Spec.Version.Version)
	})
	if newer != nil && known != "" {
		return nil
	}
	defaultChannel := cmp.Or(bundle.annotations[defaultChannelKey], known, splitChannels(bundle.annotations[channelsKey])[0])
	if c.find("olm.channel", named(defaultChannel)) == nil {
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
