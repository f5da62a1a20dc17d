package olm

import (
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flosch/pongo2/v6"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

const (
	bundleManifests = "bundle/manifests/"
	annotationsPath = "bundle/metadata/annotations.yaml"

	bundlePrefix = "operators.operatorframework.io.bundle."
	testPrefix   = "operators.operatorframework.io.test."

	packageKey        = bundlePrefix + "package.v1"
	channelsKey       = bundlePrefix + "channels.v1"
	defaultChannelKey = bundlePrefix + "channel.default.v1"
)

//go:embed bundle.Dockerfile.tmpl
var dockerfileTemplate string

// annotationsFile is bundle/metadata/annotations.yaml.
type annotationsFile struct {
	Annotations map[string]string `json:"annotations"`
}

// files returns the bundle's contents by path.
func (b *builder) files(c *config) (map[string][]byte, error) {
	csv, err := runtime.DefaultUnstructuredConverter.ToUnstructured(c.csv)
	if err != nil {
		return nil, err
	}
	delete(csv, "status")
	annotations := b.annotations(c)
	documents := map[string]any{
		bundleManifests + b.Package + ".clusterserviceversion.yaml": csv,
		annotationsPath: annotationsFile{annotations},
	}
	if c.scorecard != nil {
		documents["bundle/tests/scorecard/config.yaml"] = c.scorecard
	}
	for _, object := range c.manifests {
		object.SetNamespace("") // OLM supplies it
		path := bundleManifests + fileName(object)
		if documents[path] != nil {
			return nil, fmt.Errorf("there are two of %s %s, and OLM installs into one namespace: rename one", object.GetKind(), object.GetName())
		}
		documents[path] = object
	}

	files := map[string][]byte{}
	for path, document := range documents {
		if files[path], err = yaml.Marshal(document); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	files["bundle.Dockerfile"], err = dockerfile(annotations, c.scorecard != nil)
	return files, err
}

// fileName is the one that operator-sdk gives, so that switching renames nothing.
func fileName(object *unstructured.Unstructured) string {
	if object.GetKind() == "CustomResourceDefinition" {
		plural, group, _ := strings.Cut(object.GetName(), ".")
		return group + "_" + plural + ".yaml"
	}
	name := object.GetName() + "_" + object.GetAPIVersion() + "_" + strings.ToLower(object.GetKind()) + ".yaml"
	return strings.NewReplacer("/", "_", ":", "_").Replace(name)
}

// annotations returns ours, and those that the author added to the last bundle.
func (b *builder) annotations(c *config) map[string]string {
	annotations := map[string]string{
		bundlePrefix + "mediatype.v1": "registry+v1",
		bundlePrefix + "manifests.v1": "manifests/",
		bundlePrefix + "metadata.v1":  "metadata/",
		packageKey:                    b.Package,
		channelsKey:                   strings.Join(b.Channels, ","),
	}
	if b.DefaultChannel != "" {
		annotations[defaultChannelKey] = b.DefaultChannel
	}
	if c.scorecard != nil {
		annotations[testPrefix+"mediatype.v1"] = "scorecard+v1"
		annotations[testPrefix+"config.v1"] = "tests/scorecard/"
	}
	if was, now := b.last.annotations[channelsKey], annotations[channelsKey]; was != "" && was != now {
		b.warn("the bundle moves from channel %s to %s: to stay, pass --channels %[1]s", was, now)
	}
	for name, annotation := range b.last.annotations {
		if !strings.HasPrefix(name, "operators.operatorframework.io.") && name != openShiftVersionsKey {
			annotations[name] = annotation
		}
	}
	if versions := b.openShiftVersions(c.csv); versions != "" {
		annotations[openShiftVersionsKey] = versions
	}
	return annotations
}

func dockerfile(annotations map[string]string, scorecard bool) ([]byte, error) {
	labels := map[string]string{}
	for name, label := range annotations {
		if label == "" || strings.ContainsAny(label, " \t\n\"'\\=$") {
			label = strings.ReplaceAll(strconv.Quote(label), "$", `\$`)
		}
		labels[name] = label
	}
	template, err := pongo2.FromString(dockerfileTemplate)
	if err != nil {
		return nil, err
	}
	return template.ExecuteBytes(pongo2.Context{"labels": labels, "scorecard": scorecard})
}

// Write puts the bundle into its project. It removes whatever else
// bundle/manifests holds, because OLM would install that too. The changes are
// those that an author might not expect.
func (b *Bundle) Write() ([]scaffold.Change, error) {
	changes := slices.Clone(b.scaffolded)
	for _, path := range slices.Sorted(maps.Keys(b.Files)) {
		target := filepath.Join(b.dir, path)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(target, b.Files[path], 0o644); err != nil {
			return nil, err
		}
	}
	entries, err := os.ReadDir(filepath.Join(b.dir, bundleManifests))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if path := bundleManifests + entry.Name(); b.Files[path] == nil {
			if err := os.Remove(filepath.Join(b.dir, path)); err != nil {
				return changes, err
			}
			changes = append(changes, scaffold.Change{Action: scaffold.Removed, Path: path})
		}
	}
	return changes, nil
}
