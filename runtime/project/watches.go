package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const defaultWatchesFile = "./watches.yaml"

// watches reads a watches file, by default the project's own.
func (p *Project) watches(path string) (*watches.File, error) {
	return watches.Load(cmp.Or(path, defaultWatchesFile), watches.Options{
		Dir: p.dir, RolesPath: p.settings.RolesPath, CollectionsPath: p.settings.CollectionsPath, Relocate: p.settings.Abs,
	})
}

func (p *Project) playbookOf(target watches.Target) (*playbook.Playbook, error) {
	if target.Playbook != "" {
		return p.loader.Playbook(target.Playbook)
	}
	return p.loader.RolePlaybook(target.Role)
}

// readResource reads a resource from a file as kubectl would, and puts it in the
// namespace "default" if it names none.
func (p *Project) readResource(path string) (*value.Map, error) {
	text, err := os.ReadFile(p.settings.Abs(path))
	if err != nil {
		return nil, fmt.Errorf("reading the resource: %w", err)
	}
	if text, err = yaml.YAMLToJSON(text); err != nil {
		return nil, fmt.Errorf("%s: invalid YAML: %w", path, err)
	}
	parsed, err := value.ParseUnsafeJSON(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	resource, _ := parsed.(*value.Map)
	if resource.String("apiVersion") == "" || resource.String("kind") == "" || resource.String("metadata", "name") == "" {
		return nil, fmt.Errorf("%s is not a resource; give it an apiVersion, a kind and a metadata.name", path)
	}
	return resource.With(cmp.Or(resource.String("metadata", "namespace"), "default"), "metadata", "namespace"), nil
}

// watchOf returns the watch of a resource. In a folder that has no watches file,
// that is one with every default and nothing to run.
func (p *Project) watchOf(resource *value.Map, watchesFile string) (*watches.Watch, error) {
	kind := schema.FromAPIVersionAndKind(resource.String("apiVersion"), resource.String("kind"))
	if _, err := os.Stat(p.settings.Abs(defaultWatchesFile)); watchesFile == "" && errors.Is(err, fs.ErrNotExist) {
		return watches.Default(kind), nil
	}
	file, err := p.watches(watchesFile)
	if err != nil {
		return nil, err
	}
	return file.Find(kind)
}
