package scaffold

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/model"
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

// findCRD returns the CRD of a kind in config, to be edited, or nil. One elsewhere is a copy, as in a bundle.
func (p *plan) findCRD(group, kind string) *definition {
	dir, err := filepath.Abs(p.dir)
	p.fail(err)
	found := model.Open(dir).Definition(schema.GroupKind{Group: group, Kind: kind})
	path, line := found.Position()
	if !strings.HasPrefix(path, "config/") {
		return nil
	}
	content, _ := p.read(path)
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if err == nil && document.Content[0].Line < line {
			continue
		}
		crd := &definition{path: path}
		if err = cmp.Or(err, document.Decode(crd)); err != nil {
			p.fail(fmt.Errorf("%s: %w", found.Place, err))
		}
		return crd
	}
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
