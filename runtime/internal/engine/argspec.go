package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/intrinsic"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var validateArgumentSpec = func() *plugin.Module {
	module := new(*intrinsic.ValidateArgumentSpec)
	module.Run = validateArguments
	return module
}()

// validationTask returns the task that Ansible puts first in a role that has an argument specification.
func validationTask(r *roleRun) *playbook.Task {
	entry := cmp.Or(r.Entry.Tasks, "main")
	name := "Validating arguments against arg spec '" + entry + "'"
	if description := r.ArgumentSpec.String("short_description"); description != "" {
		name += " - " + description
	}
	return &playbook.Task{
		Definition: playbook.Definition{Position: r.ArgumentSpecAt},
		Keywords:   playbook.Keywords{Tags: []value.Value{"always"}},
		Name:       name,
		Action:     validateArgumentSpec.Name,
		Args: deep.Freeze(value.MapOf(
			"argument_spec", r.ArgumentSpec.Map("options").Clone(),
			"provided_arguments", r.use.Params.Clone(),
			"validate_args_context", value.MapOf("type", "role", "name", r.Name, "argument_spec_name", entry, "path", r.Dir),
		)),
	}
}

func validateArguments(_ context.Context, call *plugin.Call) (*value.Map, error) {
	spec, given := call.Args.Map("argument_spec"), value.NewMap(0)
	host, known := hosting.Of(call), sync.OnceValue(hosting.ScopeOf(call).VariableNames)
	for name := range spec.All() {
		v, err := call.Variable(value.Str(name))
		if value.Defined(v) != nil && !slices.Contains(known(), value.Str(name)) {
			continue // one that is given by way of something undefined is an error
		}
		if err = cmp.Or(err, value.Defined(v)); err != nil {
			return nil, err
		}
		if !templar.IsOmit(v) || !host.Ansible.Has(release.LazyTemplating) {
			given.Set(name, v)
		}
	}
	given.Update(call.Args.Map("provided_arguments"))
	result := value.MapOf("validate_args_context", call.Args.Map("validate_args_context").Clone())
	check := &specCheck{host: host}
	check.options(spec, nil, given, nil)
	if faults := slices.Concat(check.faults, check.unsupported()); len(faults) > 0 {
		result.Set("argument_spec_data", spec)
		result.Set("argument_errors", value.Strings(faults))
		return result, fmt.Errorf("Validation of arguments failed:\n%s", strings.Join(faults, "\n")) //nolint:staticcheck // Ansible's words
	}
	result.Set("msg", "The arg spec validation passed")
	return result, nil
}
