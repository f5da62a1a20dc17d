package hosting

import (
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Scope is a plugin.Scope with what the language's own filters, lookups and modules need.
type Scope interface {
	plugin.Scope

	// Registry holds the other plugins.
	Registry() *plugin.Registry
	// VariableNames lists the variables in scope.
	VariableNames() []string
	// PartialVariable is Variable for what goes back to a template. Under
	// release.LazyTemplating, the parts that are undefined or omitted are left in it.
	PartialVariable(name string) (value.Value, error)
	// Evaluate computes a bare expression, as for debug's var. Under
	// release.LazyTemplating, a note stands for each part that is undefined.
	Evaluate(expression value.Value) (value.Value, error)
	// Attr is the template expression v.name, and Item is v[key]. What is
	// missing comes back as a *value.Undefined.
	Attr(v value.Value, name string) (value.Value, error)
	Item(v, key value.Value) (value.Value, error)
	// Filter and Test find other plugins as a template in this place would.
	Filter(name string) (*plugin.Filter, error)
	Test(name string) (*plugin.Test, error)
	// Attribute gives the text that was read from a file its taint and its origin.
	Attribute(path, text string) value.Value
}

// ScopeOf returns the whole of a scope, or of the scope of a call, that the runtime handed out.
func ScopeOf(scope plugin.Scope) Scope {
	if call, ok := scope.(*plugin.Call); ok {
		scope = call.Scope
	}
	return scope.(Scope)
}
