package preview

import (
	"fmt"
	"io"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/standin"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Diff writes a unified diff for each object that the runs would change, with
// secrets masked, and reports whether there is any.
func (p *Preview) Diff(output io.Writer) (differs bool, err error) {
	var text strings.Builder
	printer := &display.Printer{Output: &text, Color: p.Color}
	changes, former := p.Server.Changes(), &redact.Secrets{}
	p.keep(former)
	for _, change := range changes {
		if run := p.runOf(change.Ref); run != nil {
			for _, password := range run.schema.Passwords(change.Before.Object) {
				former.Add(password) // the run saw only the new ones
			}
		}
	}
	for _, change := range changes {
		before, after, err := bothAsYAML(p.masked(change.Ref, Authored(change.Before.Object), Authored(change.After.Object)))
		if err != nil {
			return false, fmt.Errorf("%s cannot be written as YAML: %w", change.Ref, err)
		}
		printer.Diff("live/"+nameOf(change), []byte(before), "merged/"+nameOf(change), []byte(after))
	}
	_, err = io.WriteString(output, text.String())
	return text.Len() > 0, err
}

// Compare returns a unified diff of two named forms of an object, of which one may be nil.
// Secrets are masked unless the cluster is in memory, where they are the test's own.
func (p *Preview) Compare(ref plugin.Ref, firstName string, first *value.Map, secondName string, second *value.Map) string {
	if p.Live != nil {
		first, second = p.masked(ref, first, second)
	} else if p.runOf(ref) != nil && first.Dig("kind") != nil {
		first, second = withoutCounts(first), withoutCounts(second)
	}
	before, after, err := bothAsYAML(first, second)
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	(&display.Printer{Output: &text, Color: p.Color}).Diff(firstName, []byte(before), secondName, []byte(after))
	return strings.TrimSuffix(text.String(), "\n")
}

// nameOf names an object as kubectl diff does.
func nameOf(change standin.Change) string {
	kind := change.Ref.Kind
	return strings.TrimPrefix(strings.Join([]string{kind.Group, kind.Version, kind.Kind, change.Ref.Namespace, change.Ref.Name}, "."), ".")
}

// masked returns both sides of a change with secrets hidden. That is done before
// they become YAML, which would fold a long secret beyond recognition.
func (p *Preview) masked(ref plugin.Ref, before, after *value.Map) (_, _ *value.Map) {
	if p.runOf(ref) != nil {
		before, after = withoutCounts(before), withoutCounts(after)
	}
	hide := func(path []string, text string) string {
		switch where := strings.Join(path, "."); {
		case where == "apiVersion", where == "kind", where == "metadata.name", where == "metadata.namespace":
			return text
		case patch.IsSecret(ref.Kind) && (path[0] == "data" || path[0] == "stringData" || strings.HasSuffix(where, "/last-applied-configuration")):
			return "***"
		}
		return p.maskField(text)
	}
	side := func(own, other *value.Map, name string) *value.Map {
		if own == nil {
			return nil
		}
		return maskSide(own, other, nil, name, hide).(*value.Map)
	}
	return side(before, after, "before"), side(after, before, "after")
}

// maskSide hides the secrets in own. Where that would also hide a difference from
// other, it adds the side's name, as kubectl diff does.
func maskSide(own, other value.Value, path []string, side string, hide func(path []string, text string) string) value.Value {
	switch own := own.(type) {
	case *value.Map:
		others, _ := other.(*value.Map)
		masked := value.NewMap(own.Len())
		for key, item := range own.All() {
			masked.Set(key, maskSide(item, others.Dig(value.Str(key)), append(path, value.Str(key)), side, hide))
		}
		return masked
	case *value.List:
		others, _ := other.(*value.List)
		masked := value.NewList()
		for i, item := range own.Items() {
			var counterpart value.Value
			if i < others.Len() {
				counterpart = others.Items()[i]
			}
			masked.Append(maskSide(item, counterpart, path, side, hide))
		}
		return masked
	}
	text, isText := value.AsString(own)
	if !isText {
		return own
	}
	masked := hide(path, text)
	if otherText, ok := value.AsString(other); ok && otherText != text && hide(path, otherText) == masked {
		return masked + " (" + side + ")"
	}
	return masked
}

// withoutCounts drops the task counts and the time of the run from a resource's
// conditions. They differ whenever anything else does, be it only a debug task.
func withoutCounts(resource *value.Map) *value.Map {
	conditions := value.NewList()
	for _, item := range resource.List("status", "conditions") {
		if condition, ok := item.(*value.Map); ok {
			item = condition.Without("ansibleResult")
		}
		conditions.Append(item)
	}
	if conditions.Len() == 0 {
		return resource
	}
	return resource.With(conditions, "status", "conditions")
}
