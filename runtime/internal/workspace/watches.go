package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/model"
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
	manifests, err := model.ReadManifests(p.Settings.Abs(path), path)
	if err != nil {
		return nil, err
	} else if len(manifests) == 0 {
		return nil, fmt.Errorf("%s holds no resource", path)
	}
	// Objects that stand beside the resource are not it.
	at := slices.IndexFunc(manifests, func(m model.Manifest) bool {
		_, err := p.WatchOf(m.Object, "")
		return err == nil
	})
	resource := manifests[max(at, 0)].Object
	return resource.With(cmp.Or(resource.String("metadata", "namespace"), "default"), "metadata", "namespace"), nil
}

// AsRun returns a resource as its CRD leaves it, with defaults and without unknown fields,
// and its playbook, which has no play if the watch has nothing to run. p is from ForImage.
func (p *Project) AsRun(resource *value.Map, watch *watches.Watch) (_ *value.Map, book *playbook.Playbook, err error) {
	definition := p.Model.Definition(watch.GroupKind())
	own, err := model.NewSchema(definition.Object, watch.Version)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", definition.Place, err)
	}
	if resource, _ = own.Decode(resource); watch.Playbook+watch.Role == "" {
		return resource, &playbook.Playbook{}, nil
	}
	book, err = p.playbookOf(watch.Target)
	return resource, book, err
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
