package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func k8sModule(run func(*task, context.Context) (*value.Map, error)) *plugin.Module {
	return define("k8s", plugin.Module{
		Doc: "Creates, changes or deletes Kubernetes objects.",
		Args: kubeapi.Args(nameArgs, definitionArgs, waitArgs, []plugin.Arg{
			{Name: "template", Is: plugin.Template},
			{Name: "state", Type: plugin.String, Default: "present", Choices: []value.Value{"present", "absent", "patched"}},
			{Name: "generate_name", Type: plugin.String},
			{Name: "append_hash", Type: plugin.Bool},
			{Name: "force", Type: plugin.Bool},
			{Name: "merge_type", Type: plugin.List, Elements: plugin.String, Choices: []value.Value{"json", "merge", "strategic-merge"}},
			{Name: "apply", Type: plugin.Bool},
			{Name: "server_side_apply", Type: plugin.Dict, Options: []plugin.Arg{
				{Name: "field_manager", Type: plugin.String, Required: true},
				{Name: "force_conflicts", Type: plugin.Bool},
			}},
			{Name: "validate", Type: plugin.Dict, Options: []plugin.Arg{
				{Name: "fail_on_error", Type: plugin.Bool},
				{Name: "version", Type: plugin.String},
				{Name: "strict", Type: plugin.Bool, Default: true},
			}},
			{Name: "delete_all", Aliases: []string{"all"}, Type: plugin.Bool},
			{Name: "delete_options", Type: plugin.Dict, Options: []plugin.Arg{
				{Name: "propagationPolicy", Type: plugin.String, Choices: []value.Value{"Foreground", "Background", "Orphan"}},
				{Name: "gracePeriodSeconds", Type: plugin.Int},
				{Name: "preconditions", Type: plugin.Dict, Options: []plugin.Arg{
					{Name: "resourceVersion", Type: plugin.String},
					{Name: "uid", Type: plugin.String},
				}},
			}},
			{Name: "continue_on_error", Type: plugin.Bool},
			labelSelectorsArg,
			hiddenFieldsArg,
		}),
		Rules: plugin.Rules{Exclusive: [][]string{
			{"resource_definition", "src"},
			{"template", "src"},
			{"merge_type", "apply"},
			{"name", "generate_name"},
		}},
		Rights: k8sRights,
	}, run)
}

func (t *task) k8s(ctx context.Context) (*value.Map, error) {
	// This is no rule, because an empty definition may stand beside a template.
	if t.Args.Bool("resource_definition") && t.Args.Dig("template") != nil {
		return nil, errors.New("parameters are mutually exclusive: template|resource_definition")
	}
	definitions, err := t.targets(ctx)
	if err != nil {
		return nil, err
	}
	results := make([]*value.Map, len(definitions))
	changed, incomplete := false, false
	for i, definition := range definitions {
		result, err := t.manage(ctx, definition)
		if err != nil {
			for key, field := range refusalFields(err).All() {
				result = result.With(field, value.Str(key))
			}
			if !t.Args.Bool("continue_on_error") || endsRun(ctx, err) {
				return result, err
			}
			result, incomplete = unchanged().With(result.With(err.Error(), "msg"), "error"), true
		}
		results[i] = t.withWarnings(result)
		changed = changed || result.Bool("changed")
	}
	result := value.MapOf("changed", changed, "result", value.MapOf("results", value.NewList(valuesOf(results)...)))
	if len(results) == 1 {
		result = results[0]
	}
	if incomplete {
		result = result.With(true, "_ansible_incomplete")
	}
	return result, nil
}

// endsRun tells the errors that are not about one object.
func endsRun(ctx context.Context, err error) bool {
	var requeue *plugin.Requeue
	return errors.As(err, &requeue) || ctx.Err() != nil
}

func unchanged() *value.Map { return value.MapOf("changed", false, "result", value.NewMap(0)) }

// targets returns the task's definitions, or the objects that delete_all means.
func (t *task) targets(ctx context.Context) ([]*value.Map, error) {
	names := func(arg string) bool { return t.Args.Dig(arg) != nil }
	if !t.Args.Bool("delete_all") || t.Args.String("state") != "absent" ||
		names("name") || names("resource_definition") || names("src") || names("template") {
		return t.definitions(ctx)
	}
	ref, err := t.named(ctx)
	if err != nil {
		return nil, err
	}
	return t.retrieve(ctx, selecting(ref, t.Args.Strings("label_selectors"), nil))
}

// manage brings one object to the task's state. A result that comes with an
// error says how far it got.
func (t *task) manage(ctx context.Context, definition *value.Map) (*value.Map, error) {
	if t.Args.String("state") == "absent" && !definition.Bool("kind") && !definition.Bool("metadata", "name") && !t.Args.Bool("label_selectors") {
		t.warn("nothing was deleted: the definition is empty")
		return unchanged().With("delete", "method"), nil
	}
	kind, err := kubeapi.KindOf(ctx, t.cluster, definition)
	if err != nil {
		return nil, err
	}
	if definition.String("kind") != kind.Kind {
		definition = definition.With(kind.Kind, "kind")
	}
	if apiVersion := kind.APIVersion(); definition.String("apiVersion") != apiVersion {
		definition = definition.With(apiVersion, "apiVersion")
	}
	if t.Args.Bool("append_hash") && isHashable(definition) {
		if definition, err = withHashedName(definition); err != nil {
			return nil, err
		}
	}
	ref := refOf(kind, definition)
	if t.Args.String("state") == "absent" {
		return t.absent(ctx, ref)
	}
	if selected, err := isSelected(definition, t.Args.Strings("label_selectors")); err != nil {
		return nil, err
	} else if !selected {
		return unchanged().With(fmt.Sprintf("resource 'kind=%s,name=%s,namespace=%s' filtered by label_selectors.",
			kind.Kind, ref.Name, value.Str(definition.Dig("metadata", "namespace"))), "msg"), nil
	}
	return t.present(ctx, ref, definition)
}

// isSelected applies label_selectors to a definition. One without labels matches none.
func isSelected(definition *value.Map, selectors []string) (bool, error) {
	if len(selectors) == 0 {
		return true, nil
	}
	selector, err := labels.Parse(strings.Join(selectors, ","))
	if err != nil {
		return false, fmt.Errorf("label_selectors: %w", err)
	}
	given := definition.Map("metadata", "labels")
	return given != nil && selector.Matches(stringMap(given)), nil
}

func stringMap(m *value.Map) labels.Set {
	set := make(labels.Set, m.Len())
	for key, v := range m.All() {
		set[value.Str(key)] = value.Str(v)
	}
	return set
}

func timedOut(ref plugin.Ref) error {
	return kubeapi.Failf(`"%s" "%s": Timed out waiting on resource`, ref.Kind.Kind, ref.Name)
}
