package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/variables"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// isGuarded reports whether a use expects that the variable may be undefined.
func isGuarded(use templar.Use) bool {
	return slices.Contains([]string{"default", "d", "defined", "undefined"}, use.Into)
}

// slips warns of a name that nothing gives, and that is one slip of the keyboard from one that is given.
// An unknown name alone is no sign of a mistake: a spec may be open, and a task may compute a fact's name.
func (c *checker) slips(s *analysis.Scope, t *analysis.Template, at analysis.Position, use templar.Use) {
	if len(s.Sources(use.Name)) > 0 {
		c.keySlip(s, t, at, use)
		return
	}
	supplied := append(variables.Names(), s.Spec.ObjectName, s.Spec.ObjectName+"_spec")
	// Where the spec is open, a guard is how an optional field is read.
	if engine.Reserved(use.Name) || slices.Contains(supplied, use.Name) || isGuarded(use) && !s.Spec.Closed {
		return
	}
	c.afterwards = append(c.afterwards, func() {
		known := slices.Concat(slices.Collect(maps.Keys(s.Defined)), slices.Collect(maps.Keys(s.Spec.Fields)), supplied)
		if meant := spell.Slip(use.Name, known); meant != "" {
			c.warnOnce(c.place(t, at, use, use.Name), "misspelt", "nothing defines '"+use.Name+"'", "did you mean '"+meant+"'?")
		}
	})
}

// keySlip is slips for the keys that follow a variable.
func (c *checker) keySlip(s *analysis.Scope, t *analysis.Template, at analysis.Position, use templar.Use) {
	if len(use.Path) == 0 {
		return
	}
	v := s.Variable(use.Name)
	for i, key := range use.Path {
		var keys []string
		for _, option := range possible.Options(v) {
			m, _ := option.(*value.Map)
			for key := range m.All() {
				keys = append(keys, value.Str(key))
			}
		}
		isMethod := strings.Contains(t.Text, "."+key+"(")
		if meant := spell.Slip(key, keys); meant != "" && !isMethod {
			parent := strings.Join(append([]string{use.Name}, use.Path[:i]...), ".")
			c.warnOnce(c.place(t, at, use, key), "misspelt", fmt.Sprintf("%s has no '%s'", parent, key), "did you mean '"+meant+"'?")
			return
		}
		v = possible.Item(v, key)
	}
}

// rewrittenKeys warns of a part of the spec that is passed on whole, after its keys have been put in snake_case.
func (c *checker) rewrittenKeys(s *analysis.Scope, t *analysis.Template, at analysis.Position, use templar.Use) {
	path, iterated := use.Path, use.Into == "dict2items" || use.Into == "dictsort"
	if len(path) > 0 && path[len(path)-1] == "items" {
		path, iterated = path[:len(path)-1], true
	}
	alone := len(t.Variables) == 1 && (use.Into == "" || isGuarded(use)) && isManifestField(s, t.Text)
	if !iterated && !alone && !strings.HasPrefix(use.Into, "to_") {
		return
	}
	name, schema := s.Spec.FieldAt(use.Name, path)
	what := "its keys are the user's, and arrive in snake_case: part-of becomes part_of"
	if key := rewrittenProperty(schema); key != "" && !iterated {
		what = "its keys arrive in snake_case, so " + key + " is lost"
	} else if !hasUsersKeys(name, schema) {
		return
	}
	if key := [2]string{s.Watch.Kind, name}; !c.said[key] {
		c.said[key] = true
		c.add(c.place(t, at, use, use.Name), analysis.Warning, "snake-case-keys", "spec."+name+" is passed on whole, but "+what,
			"read it from "+s.Spec.ObjectName+"_spec."+name)
	}
}

// isManifestField reports whether text is the whole of a field in a manifest that the task holds.
func isManifestField(s *analysis.Scope, text string) (found bool) {
	if s.Task == nil || s.Task.Kind != playbook.Module {
		return false
	}
	module, err := s.Engine.Module(s.Task.Action, s.Collections)
	if err != nil {
		return false
	}
	for _, arg := range module.Args {
		if raw, _ := (analysis.Call{Scope: s, Module: module}).Raw(arg.Name); arg.Is == plugin.Manifest {
			eachField(raw, nil, func(_ *value.Map, _ []string, field value.Value) { found = found || value.Str(field) == text })
		}
	}
	return found
}

// hasUsersKeys reports whether a field is a map of texts, as labels are. Quantities have few keys, and plain ones.
func hasUsersKeys(name string, schema *openapi.Schema) bool {
	name = strings.ToLower(name)
	if strings.HasSuffix(name, "limits") || strings.HasSuffix(name, "requests") {
		return false
	}
	isLabels := strings.HasSuffix(name, "selector") || strings.HasSuffix(name, "labels") || strings.HasSuffix(name, "annotations")
	return schema.Others().Type() == stringField || isLabels && schema.Type() == "object"
}

// rewrittenProperty returns a field at any depth of a schema whose name is in camelCase, or "".
func rewrittenProperty(schema *openapi.Schema) string {
	for _, name := range schema.Element().Names() {
		if isCamel(name) {
			return name
		} else if name = rewrittenProperty(schema.Element().Field(name)); name != "" {
			return name
		}
	}
	return ""
}
