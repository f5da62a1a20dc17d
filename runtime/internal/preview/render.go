package preview

import (
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v2"
	"sigs.k8s.io/json"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Render writes, as YAML documents, the objects that the runs have created or
// changed, and then the resources. A deletion is a comment.
func (p *Preview) Render(output io.Writer) error {
	var objects, deletions strings.Builder
	var resources []string
	for _, change := range p.Server.Changes() {
		run := p.runOf(change.Ref)
		if run != nil {
			change.After.Written = withoutCounts(change.After.Written)
		}
		before, after, err := bothAsYAML(Authored(change.Before.Written), Authored(change.After.Written))
		switch {
		case err != nil:
			return fmt.Errorf("%s cannot be written as YAML: %w", change.Ref, err)
		case change.After.Object == nil && change.Before.Object != nil:
			fmt.Fprintf(&deletions, "# Deleted: %s\n", strings.Join(strings.Fields(change.Ref.String()), " "))
		case after == "":
		case run != nil && run.applied:
			resources = append(resources, "---\n# The resource, with its status\n"+after)
		case before == "":
			objects.WriteString("---\n# Created\n" + after)
		case before != after:
			objects.WriteString("---\n# Changed\n" + after)
		}
	}
	// The scratch folder's name is new each time, whatever the seed.
	_, err := io.WriteString(output, strings.ReplaceAll(deletions.String()+objects.String()+strings.Join(resources, ""), p.scratch, "/tmp"))
	return err
}

func bothAsYAML(a, b *value.Map) (first, second string, err error) {
	if first, err = toYAML(a); err == nil {
		second, err = toYAML(b)
	}
	return first, second, err
}

// Authored leaves out a server's bookkeeping. object may be nil.
func Authored(object *value.Map) *value.Map {
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		object = object.Without("metadata", name)
	}
	return object
}

// toYAML writes as kubectl does, whose idea of what needs quotes differs from Ansible's.
func toYAML(object *value.Map) (string, error) {
	if object == nil {
		return "", nil
	}
	text, err := codec.AppendJSON(nil, object)
	if err != nil {
		return "", err
	}
	var plain any
	if err := json.UnmarshalCaseSensitivePreserveInts(text, &plain); err != nil {
		return "", err
	}
	text, err = yaml.Marshal(plain)
	return string(text), err
}
