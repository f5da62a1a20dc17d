package scaffold

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/flosch/pongo2/v6"
	"gopkg.in/yaml.v3"
)

// addVersion gives a kind a version that starts as a copy of the stored one, so
// that it works with no conversion until the author changes it. The watch stays:
// the API server shows it every resource, in whichever version that was written.
func (p *plan) addVersion(project Project, api API, crd *definition) {
	stored := crd.version("storage", "true")
	switch {
	case crd.version("name", api.Version) != nil:
		p.fail(fmt.Errorf("%s has version %s already: edit it in %s, or choose another --version", api.Kind, api.Version, crd.path))
	case api.Plural != crd.Spec.Names.Plural:
		p.fail(fmt.Errorf("%s defines %s, whose plural is %s in every version: leave out --plural", crd.path, api.Kind, crd.Spec.Names.Plural))
	case api.ClusterScoped && crd.Spec.Scope != "Cluster":
		p.fail(fmt.Errorf("%s defines %s, which has a namespace in every version: leave out --cluster-scoped", crd.path, api.Kind))
	case stored == nil:
		p.fail(fmt.Errorf("%s has no version with storage: true to copy: mark one", crd.path))
	case p.firstCRDIsNot(crd):
		p.fail(fmt.Errorf("%s holds several CRDs: give %s a file of its own", crd.path, api.Kind))
	}
	if p.err != nil {
		return
	}
	group, old := crd.Spec.Group, lookUp(stored, "name").Value
	api.ClusterScoped = crd.Spec.Scope == "Cluster"
	data := pongo2.Context{"project": project, "api": api, "group": group, "singular": strings.ToLower(api.Kind)}

	for key, text := range map[string]string{"name": api.Version, "served": "true", "storage": "false"} {
		lookUp(stored, key).Value = text
	}
	p.extend(crd.path, "spec.versions", p.encode(without(stored, "deprecated", "deprecationWarning")))

	sample := api.sampleName(group, api.Version)
	p.createWith("config/samples/"+sample, p.copySample("config/samples/"+api.sampleName(group, old), group, api.Version, data))
	p.extend(p.kustomization("config/samples"), "resources", []byte(sample))
	p.extend("PROJECT", "resources", p.render("api/project.yaml", data))

	p.next = fmt.Sprintf(`edit %[1]s in %[2]s. It is a copy of %[3]s, which is still the one that is stored.
The kind keeps its one watch, which sees the resources of every version.
Once the fields of %[1]s differ from those of %[3]s, convert between them, or they are lost:
  playbook-operator create webhook --group=%[4]s --kind=%[5]s --conversion`, api.Version, crd.path, old, api.Group, api.Kind)
}

// firstCRDIsNot reports whether extending the CRD's file would reach another CRD.
func (p *plan) firstCRDIsNot(crd *definition) bool {
	content, _ := p.read(crd.path)
	text, _ := normalize(content)
	found, _, _ := findList(text, "spec.versions")
	return found.node == nil || len(found.node.Content) == 0 || found.node.Content[0].Line != crd.Spec.Versions[0].Line
}

// copySample returns the sample at path, or else the starter, in another version.
// It has another name, since one name is one resource in every version.
func (p *plan) copySample(path, group, version string, data pongo2.Context) []byte {
	var document yaml.Node
	content, _ := p.read(path)
	if yaml.Unmarshal(content, &document) != nil || len(document.Content) == 0 {
		p.fail(yaml.Unmarshal(p.render("api/sample.yaml", data), &document))
	}
	if p.err != nil {
		return nil
	}
	lookUp(document.Content[0], "apiVersion").Value = group + "/" + version
	lookUp(document.Content[0], "metadata", "name").Value += "-" + version
	return p.encode(&document)
}

// without returns a mapping that lacks some keys, and the comments around it.
func without(mapping *yaml.Node, keys ...string) *yaml.Node {
	kept := &yaml.Node{Kind: yaml.MappingNode, Style: mapping.Style}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if !slices.Contains(keys, pair[0].Value) {
			kept.Content = append(kept.Content, pair...)
		}
	}
	return kept
}

func (p *plan) encode(node *yaml.Node) []byte {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	p.fail(encoder.Encode(node))
	return text.Bytes()
}
