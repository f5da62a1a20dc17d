package scaffold

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"

	"gopkg.in/yaml.v3"
)

// A definition is a CRD of the project.
type definition struct {
	path string
	Spec struct {
		Group, Scope string
		Names        struct{ Kind, Plural string }
		// Versions keep their comments, so that one can be copied.
		Versions []yaml.Node
	}
}

// findCRD returns the first CRD of a kind in config/crd/bases, or nil.
func (p *plan) findCRD(group, kind string) *definition {
	paths, _ := fs.Glob(os.DirFS(p.dir), "config/crd/bases/*.y*ml") // the pattern is valid
	for _, path := range paths {
		content, _ := p.read(path)
		decoder := yaml.NewDecoder(bytes.NewReader(content))
		for crd := new(definition); decoder.Decode(crd) == nil; crd = new(definition) {
			if crd.Spec.Group == group && crd.Spec.Names.Kind == kind {
				crd.path = path
				return crd
			}
		}
	}
	return nil
}

// version returns the first version whose field has the given text, or nil.
func (d *definition) version(field, text string) *yaml.Node {
	for i := range d.Spec.Versions {
		if version := &d.Spec.Versions[i]; lookUp(version, field).Value == text {
			return version
		}
	}
	return nil
}

// lookUp returns the node at a path of keys, or else an empty node of no document.
func lookUp(node *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return node
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == keys[0] {
			return lookUp(node.Content[i+1], keys[1:]...)
		}
	}
	return &yaml.Node{}
}

// A watch is an entry of watches.yaml.
type watch struct {
	index                int
	Group, Version, Kind string
	Others               map[string]any `yaml:",inline"`
}

// findWatch returns a kind's watch, or nil.
func (p *plan) findWatch(group, kind string) *watch {
	content, _ := p.read("watches.yaml")
	var watches []watch
	if err := yaml.Unmarshal(content, &watches); err != nil {
		p.fail(fmt.Errorf("watches.yaml: %w", err))
	}
	for i, watch := range watches {
		if watch.Group == group && watch.Kind == kind {
			watch.index = i
			return &watch
		}
	}
	return nil
}
