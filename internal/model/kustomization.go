package model

import (
	"path/filepath"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A deployedTree is what the kustomization of `make deploy` lists. It is followed, not built: findings need
// each object's own file and name, and a build would fetch remote bases.
type deployedTree struct {
	files []*file
	// patches are in the order in which they apply.
	patches []types.Patch
	// namespace is the outermost that is set.
	namespace string
	// partial says that something that is listed could not be read.
	partial bool
	seen    []string
}

func (p *Project) followKustomization() *deployedTree {
	tree := &deployedTree{}
	if exists(filepath.Join(p.Dir, "config/default")) {
		tree.follow(p, "config/default")
	}
	return tree
}

func (t *deployedTree) follow(p *Project, path string) {
	whole := filepath.Join(p.Dir, path)
	switch {
	case slices.Contains(t.seen, path):
	case !exists(whole) || len(t.seen) > mostFiles:
		t.partial = true
	case isDir(whole):
		t.seen = append(t.seen, path)
		t.followFolder(p, path)
	default:
		t.seen, t.files = append(t.seen, path), append(t.files, p.file(path))
	}
}

func (t *deployedTree) followFolder(p *Project, dir string) {
	read := func(name string) string { return p.file(filepath.Join(dir, name)).text() }
	var kustomization types.Kustomization
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if text := read(name); text != "" && yaml.Unmarshal([]byte(text), &kustomization) != nil {
			t.partial = true
		}
	}
	kustomization.FixKustomization()
	for _, entry := range slices.Concat(kustomization.Resources, kustomization.Components) {
		t.follow(p, filepath.Join(dir, entry))
	}
	var patches []types.Patch
	for _, entry := range kustomization.PatchesStrategicMerge { //nolint:staticcheck // the SDK's scaffolds wrote it for years
		patches = append(patches, types.Patch{Path: string(entry), Patch: string(entry)})
	}
	for _, patch := range slices.Concat(patches, kustomization.Patches, kustomization.PatchesJson6902) { //nolint:staticcheck // as above
		if text := read(patch.Path); text != "" {
			patch.Patch = text
		}
		t.patches = append(t.patches, patch)
	}
	if kustomization.Namespace != "" {
		t.namespace = kustomization.Namespace
	}
}

// patched returns a Deployment or a role after the patches that are meant for it.
func (t *deployedTree) patched(object *value.Map) *value.Map {
	for _, patch := range t.patches {
		for _, document := range documents(patch.Patch) {
			// kustomize itself reports a patch that does not apply.
			if result, err := applyPatch(object, patch.Target, document); err == nil {
				object = result
			}
		}
	}
	return object
}

func applyPatch(object *value.Map, target *types.Selector, document string) (*value.Map, error) {
	patch, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		return nil, err
	}
	parsed, _ := codec.ParseJSON(string(patch)) // it is JSON
	merge, isMerge := parsed.(*value.Map)
	kind, name := merge.String("kind"), merge.String("metadata", "name")
	if target != nil {
		kind, name = target.Kind, target.Name
	}
	if parsed == nil || kind != object.String("kind") || name != "" && !sameName(name, object.String("metadata", "name")) {
		return object, nil
	}
	text, err := codec.AppendJSON(nil, object)
	switch {
	case err != nil:
	case isMerge && kind == "Deployment":
		text, err = strategicpatch.StrategicMergePatch(text, patch, appsv1.Deployment{})
	case isMerge:
		text, err = jsonpatch.MergePatch(text, patch)
	default:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(patch); err == nil {
			text, err = operations.Apply(text)
		}
	}
	if err != nil {
		return nil, err
	}
	parsed, err = codec.ParseUnsafeJSON(text)
	result, _ := parsed.(*value.Map)
	return result, err
}

// sameName reports whether a reference means an object, with or without the prefix that kustomize gives its name.
func sameName(reference, name string) bool {
	return reference == name || strings.HasSuffix(reference, "-"+name)
}
