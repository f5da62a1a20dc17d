package model

import (
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const definitionKind = "CustomResourceDefinition"

// definitionsIn leaves out kustomize's patches for CRDs, which name no kind.
func definitionsIn(files []*file) []Manifest {
	return slices.DeleteFunc(ofKind(files, definitionKind), func(m Manifest) bool {
		spec := m.Object.Map("spec")
		return !spec.Bool("names") || !spec.Bool("versions") && !spec.Bool("version")
	})
}

// Definition returns the project's CRD of a kind. An empty group stands for any.
// Its Object is nil if there is none, and may be of apiextensions.k8s.io/v1beta1.
func (p *Project) Definition(kind schema.GroupKind) Manifest {
	found, asked := p.definitions.Load(kind)
	if !asked {
		found, _ = p.definitions.LoadOrStore(kind, p.findDefinition(kind))
	}
	return found.(Manifest)
}

func (p *Project) findDefinition(kind schema.GroupKind) Manifest {
	for _, f := range slices.Concat(p.deployed().files, p.files()) {
		if kind.Kind == "" || !strings.Contains(f.text(), kind.Kind) {
			continue
		}
		for _, m := range definitionsIn([]*file{f}) {
			if spec := m.Object.Map("spec"); spec.String("names", "kind") == kind.Kind && (kind.Group == "" || kind.Group == spec.String("group")) {
				return m
			}
		}
	}
	return Manifest{}
}

// Definitions returns the CRDs that are installed with an operator of some kinds: all
// those in config/crd, those of the kinds, and those of their groups that lie beside them.
func (p *Project) Definitions(kinds []schema.GroupKind) (found []Manifest) {
	add := func(m Manifest) {
		name := m.Object.String("metadata", "name")
		if m.IsDefinition() && !slices.ContainsFunc(found, func(old Manifest) bool { return old.Object.String("metadata", "name") == name }) {
			found = append(found, m)
		}
	}
	matching := func(wanted func(path string) bool) []Manifest {
		return definitionsIn(slices.DeleteFunc(slices.Clone(p.files()), func(f *file) bool { return !wanted(f.path) }))
	}
	var own []Manifest
	for _, kind := range kinds {
		if m := p.Definition(kind); m.Object != nil && kind.Group != "" {
			own = append(own, m)
			add(m)
		}
	}
	for _, m := range matching(func(path string) bool { return strings.HasPrefix(path, "config/crd/") }) {
		add(m)
	}
	for _, watched := range own {
		file, _ := watched.Position()
		for _, m := range matching(func(path string) bool { return filepath.Dir(path) == filepath.Dir(file) }) {
			if m.Object.String("spec", "group") == watched.Object.String("spec", "group") {
				add(m)
			}
		}
	}
	return found
}

// Versions returns the entries of a CRD's versions.
func Versions(definition *value.Map) []*value.Map {
	return mappings(definition.List("spec", "versions"))
}

// Version returns a CRD's entry for a version, or nil.
func Version(definition *value.Map, name string) *value.Map {
	for _, version := range Versions(definition) {
		if version.String("name") == name {
			return version
		}
	}
	return nil
}

// OpenAPI returns the schema that a CRD gives one of its versions, or nil.
func OpenAPI(definition *value.Map, version string) *value.Map {
	if own := Version(definition, version).Map("schema", "openAPIV3Schema"); own != nil {
		return own
	}
	return definition.Map("spec", "validation", "openAPIV3Schema")
}

// Samples returns the project's resources of a kind, those in config first.
func (p *Project) Samples(kind schema.GroupVersionKind) []Manifest {
	return slices.DeleteFunc(ofKind(p.files(), kind.Kind), func(m Manifest) bool {
		return m.Object.String("apiVersion") != kind.GroupVersion().String()
	})
}
