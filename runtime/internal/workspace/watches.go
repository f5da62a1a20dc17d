package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// The defaults of an operator, and so of what models one.
const (
	DefaultWatchesFile = "./watches.yaml"
	DefaultVerbosity   = 2
)

// watches reads a watches file, by default the project's own.
func (p *Project) watches(path string) (*watches.File, error) {
	return watches.Load(p.watchesFile(path), watches.Options{
		Dir: p.dir, RolesPath: p.Settings.RolesPath, CollectionsPath: p.Settings.CollectionsPath, Relocate: p.Settings.Abs, LookupEnv: p.lookupEnv,
	})
}

// watchesFile returns path, or else the file that the operator is deployed with, if that is here.
func (p *Project) watchesFile(path string) string {
	if path == "" && p.Model != nil {
		deployed := p.Settings.Abs(p.Model.Flag("watches-file"))
		if info, err := os.Stat(deployed); err == nil && !info.IsDir() {
			return strings.TrimPrefix(deployed, p.dir+"/")
		}
	}
	return cmp.Or(path, DefaultWatchesFile)
}

func (p *Project) playbookOf(target watches.Target) (*playbook.Playbook, error) {
	if target.Playbook != "" {
		return p.Loader.Playbook(target.Playbook)
	}
	return p.Loader.RolePlaybook(target.Role)
}

// ReadResource reads a resource from a file as kubectl would, and puts it in the
// namespace "default" if it names none.
func (p *Project) ReadResource(path string) (*value.Map, error) {
	text, err := os.ReadFile(p.Settings.Abs(path))
	if err != nil {
		return nil, fmt.Errorf("reading the resource: %w", err)
	}
	if text, err = yaml.YAMLToJSON(text); err != nil {
		return nil, fmt.Errorf("%s: invalid YAML: %w", path, err)
	}
	parsed, err := codec.ParseUnsafeJSON(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	resource, _ := parsed.(*value.Map)
	if resource.String("apiVersion") == "" || resource.String("kind") == "" || resource.String("metadata", "name") == "" {
		return nil, fmt.Errorf("%s is not a resource; give it an apiVersion, a kind and a metadata.name", path)
	}
	return resource.With(cmp.Or(resource.String("metadata", "namespace"), "default"), "metadata", "namespace"), nil
}

// WatchOf returns the watch of a resource. In a folder that has no watches file,
// that is one with every default and nothing to run.
func (p *Project) WatchOf(resource *value.Map, watchesFile string) (*watches.Watch, error) {
	kind := schema.FromAPIVersionAndKind(resource.String("apiVersion"), resource.String("kind"))
	if _, err := os.Stat(p.Settings.Abs(p.watchesFile(""))); watchesFile == "" && errors.Is(err, fs.ErrNotExist) {
		return watches.Default(kind), nil
	}
	file, err := p.watches(watchesFile)
	if err != nil {
		return nil, err
	}
	return file.Find(kind)
}
