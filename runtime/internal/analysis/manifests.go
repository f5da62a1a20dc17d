package analysis

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A manifestFile is a YAML file of the project, outside its roles.
type manifestFile struct {
	// path is relative.
	path, text string
	objects    []*value.Map
}

const (
	mostManifests   = 2000
	deepestManifest = 5
	largestManifest = 8 << 20
)

// notForManifests are folders whose YAML is not what the operator is deployed with.
var notForManifests = []string{"vendor", "node_modules", "molecule", "roles", "collections", "test", "tests", "testdata", "docs"}

// manifestFiles lists the likeliest first: those in config, then the shallowest.
func (p *Project) manifestFiles() []manifestFile {
	if p.manifests != nil {
		return p.manifests
	}
	p.manifests = []manifestFile{}
	// What cannot be read only leaves less known.
	_ = fs.WalkDir(os.DirFS(p.Dir()), ".", func(path string, entry fs.DirEntry, err error) error {
		switch name := filepath.Base(path); {
		case err != nil || path == ".":
		case len(p.manifests) >= mostManifests:
			return fs.SkipAll
		case entry.IsDir() && (name[0] == '.' || slices.Contains(notForManifests, name) || strings.Count(path, "/") >= deepestManifest-1):
			return fs.SkipDir
		case entry.Type().IsRegular() && (isYAML(name) || strings.Contains(name, "Dockerfile") || name == "Containerfile"):
			if info, err := entry.Info(); err == nil && info.Size() <= largestManifest {
				text, _ := os.ReadFile(filepath.Join(p.Dir(), path))
				p.manifests = append(p.manifests, manifestFile{path: path, text: string(text)})
			}
		}
		return nil
	})
	rank := func(file manifestFile) int {
		if strings.HasPrefix(file.path, "config/") {
			return 0
		}
		return 1 + strings.Count(file.path, "/")
	}
	slices.SortStableFunc(p.manifests, func(a, b manifestFile) int { return cmp.Compare(rank(a), rank(b)) })
	return p.manifests
}

// holding returns the objects of a file, if it has a field kind with each of kinds.
func (f *manifestFile) holding(kinds ...string) []*value.Map {
	for _, kind := range kinds {
		if !strings.Contains(f.text, "kind: "+kind) && !strings.Contains(f.text, `kind: "`+kind) && !strings.Contains(f.text, "kind: '"+kind) {
			return nil
		}
	}
	if f.objects == nil && !strings.Contains(f.text, "\nkind: ClusterServiceVersion") {
		f.objects = []*value.Map{}
		documents, _ := codec.ParseYAMLAll(f.text) // it may be a template
		for _, document := range documents {
			if object, ok := document.(*value.Map); ok {
				f.objects = append(f.objects, object)
			}
		}
	}
	return f.objects
}

// CRD returns the project's definition of a kind, or nil. group is empty for any.
func (p *Project) CRD(group, kind string) *value.Map {
	key := [2]string{group, kind}
	if crd, asked := p.crds[key]; asked {
		return crd
	}
	if p.crds == nil {
		p.crds = map[[2]string]*value.Map{}
	}
	p.crds[key] = nil
	for i := range p.manifestFiles() {
		for _, object := range p.manifests[i].holding("CustomResourceDefinition", kind) {
			if object.String("kind") == "CustomResourceDefinition" && object.String("spec", "names", "kind") == kind && cmp.Or(group, object.String("spec", "group")) == object.String("spec", "group") {
				p.crds[key] = object
				return object
			}
		}
	}
	return nil
}

// samples returns the project's resources of a watched kind.
func (p *Project) samples(watch *watches.Watch) (samples []*value.Map) {
	for i := range p.manifestFiles() {
		if strings.Contains(p.manifests[i].text, "kind: CustomResourceDefinition") && !strings.Contains(p.manifests[i].text, "\nkind: "+watch.Kind) {
			continue
		}
		for _, object := range p.manifests[i].holding(watch.Kind) {
			if object.String("kind") == watch.Kind && object.String("apiVersion") == watch.GroupVersion().String() {
				samples = append(samples, object)
			}
		}
	}
	return samples
}

// Mentions reports whether the project's manifests or Dockerfile hold text, such as a variable of the environment.
func (p *Project) Mentions(text string) bool {
	return slices.ContainsFunc(p.manifestFiles(), func(file manifestFile) bool { return strings.Contains(file.text, text) })
}
