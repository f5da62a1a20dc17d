package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
)

// isNative reports whether a template's result keeps its type.
func (c *checker) isNative(s *analysis.Scope) bool {
	return c.Loader.Settings().Native || s.Watch.Ansible.Has(release.NativeTypes)
}

// filterTypes has what common filters return, whatever they are given.
var filterTypes = map[string]string{
	"length": integerField, "count": integerField, "int": integerField, "float": integerField,
	"string": stringField, "trim": stringField, "lower": stringField, "upper": stringField, "b64decode": stringField, "join": stringField,
	"regex_search": stringField, "regex_replace": stringField, "list": "array", "regex_findall": "array", "intersect": "array", "difference": "array",
}

// typesOf lists the types that an expression is known to have in some run.
func (c *checker) typesOf(s *analysis.Scope, o *jinja.Outline) (types []string) {
	switch {
	case o.Op == jinja.OpText && len(o.Parts) == 1, o.Op == jinja.OpEither:
		for _, part := range o.Parts {
			types = append(types, c.typesOf(s, part)...)
		}
	case o.Op == jinja.OpFilter && (o.Name == "default" || o.Name == "d") && len(o.Parts) > 1:
		types = append(c.typesOf(s, o.Parts[0]), c.typesOf(s, o.Parts[1])...)
	case o.Op == jinja.OpFilter:
		types = append(types, filterTypes[o.Name])
	case o.Op == jinja.OpConstant:
		types = append(types, alike(openapi.TypeOf(o.Value)))
	case o.Op == jinja.OpVariable:
		for _, source := range s.Sources(o.Name) {
			if types = append(types, source.Field.String("type")); !analysis.IsComputed(source.Raw) {
				types = append(types, alike(openapi.TypeOf(source.Raw)))
			}
		}
	}
	return slices.DeleteFunc(types, func(name string) bool { return name == "" })
}

var quotedText = regexp.MustCompile(`'[^']*'|"[^"]*"`)

// conditions warns of those that a release with strict conditions refuses.
func (c *checker) conditions(s *analysis.Scope) {
	if !s.Watch.Ansible.Has(release.StrictConditions) {
		return
	}
	task, under := s.Task, "under Ansible "+s.Watch.Ansible.String()
	for _, condition := range slices.Concat(task.When, task.ChangedWhen, task.FailedWhen, task.Until) {
		text, _ := condition.Expression.(string)
		if text = strings.TrimSpace(text); strings.Contains(quotedText.ReplaceAllString(text, ""), "{{") && !strings.HasPrefix(text, "{{") {
			c.add(condition.Position, analysis.Warning, "strict-condition", under+", a template inside a condition is a syntax error", "leave out the braces")
		}
		if strings.Contains(text, "{{") {
			continue
		}
		types := c.typesOf(s, c.Parse(text, templar.Expression).Outline)
		if i := slices.IndexFunc(types, func(name string) bool { return name != "boolean" }); i >= 0 {
			c.add(condition.Position, analysis.Warning, "strict-condition",
				under+", a condition must give a boolean, and this may give a value of type "+types[i], "compare it, or add | bool or 'is truthy'")
		}
	}
}

// readBack warns, of a watch that is moving to native types, where it writes a list or a dict as text.
func (c *checker) readBack(s *analysis.Scope, t *analysis.Template, at analysis.Position) {
	if !c.moving[s.Watch] || t.Form != templar.Argument || c.Loader.Settings().Native || !s.Watch.Ansible.Has(release.NativeTypes) {
		return
	}
	text := strings.TrimSpace(t.Text)
	isList := strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]")
	isDict := strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") && !strings.ContainsAny(text[1:2], "{%#")
	if isList || isDict {
		c.add(at, analysis.Warning, "stays-text", "under Ansible "+s.Watch.Ansible.String()+", this stays text, where now it is read back as a list or a dict",
			"build the value in one expression, or parse it with from_yaml")
	}
}
