package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// inlineTypes warns of the templates in a task's manifest whose type the API server will refuse.
//
// Classic templating makes text of every result, unless the template is one
// variable alone, and that variable is written as a number.
func (c *checker) inlineTypes(call analysis.Call) {
	raw, _ := call.Raw("resource_definition")
	if call.Name() != "k8s" || c.native {
		return
	}
	for _, item := range playbook.AsList(raw) {
		manifest, _ := item.(*value.Map)
		apiVersion, _ := call.Arg("api_version").(string)
		kind, _ := call.Arg("kind").(string)
		apiVersion, kind = cmp.Or(manifest.String("apiVersion"), apiVersion), cmp.Or(manifest.String("kind"), kind)
		eachField(manifest, nil, func(parent *value.Map, path []string, text string) {
			at := call.Task.Source.Value(parent, path[len(path)-1])
			c.inlineType(call.Scope, at, strings.Join(path, "."), c.fieldType(apiVersion, kind, path), text)
		})
	}
}

// eachField calls visit for each field inside v that is a template.
func eachField(v value.Value, path []string, visit func(parent *value.Map, path []string, text string)) {
	for _, item := range playbook.AsList(v) {
		m, _ := item.(*value.Map)
		for key, field := range m.All() {
			inner := append(slices.Clip(path), value.Str(key))
			if text, ok := field.(string); ok && analysis.IsComputed(text) {
				visit(m, inner, text)
			} else if analysis.IsComputed(field) {
				eachField(field, inner, visit)
			}
		}
	}
}

func (c *checker) inlineType(s *analysis.Scope, at analysis.Position, field, want, text string) {
	name, last := c.shapeOf(text)
	switch {
	case want == integerField && (name == "" && !strings.Contains(text, "omit") || c.mayBeText(s, name, 0)),
		want == intOrStringField && last == "int":
		c.add(at, analysis.Warning, "number-as-string",
			fmt.Sprintf("%s must be a number, and classic templating makes a string of %s", field, strings.Join(strings.Fields(text), " ")),
			"move the manifest to a template file and leave the value unquoted, or build the enclosing dict in one expression")
	case want == stringField && name != "" && isNumber(s, name):
		c.add(at, analysis.Warning, "number-for-string", fmt.Sprintf("%s must be a string, and '%s' stays a number", field, name), "write {{ "+name+" | string }}")
	}
}

// shapeOf returns the variable of a template that is one variable alone, or the filter that ends one expression.
func (c *checker) shapeOf(text string) (variable, lastFilter string) {
	o := c.Parse(strings.TrimSuffix(text, "\n"), templar.Argument).Outline
	for o.Op == jinja.OpText && len(o.Parts) == 1 {
		o = o.Parts[0]
	}
	switch o.Op {
	case jinja.OpVariable:
		return o.Name, ""
	case jinja.OpFilter:
		return "", o.Name
	default:
		return "", ""
	}
}

// mayBeText reports whether the project gives a variable a value that is text by the time it is used.
func (c *checker) mayBeText(s *analysis.Scope, name string, depth int) bool {
	const deepest = 8
	return name != "" && depth < deepest && slices.ContainsFunc(s.Sources(name), func(source analysis.Source) bool {
		text, isText := source.Raw.(string)
		if !isText || text == "" { // an empty default stands for none
			return source.Field.String("type") == stringField
		}
		if inner, _ := c.shapeOf(text); inner != "" && source.Scope != nil {
			return c.mayBeText(source.Scope, inner, depth+1)
		}
		return true
	})
}

// isNumber reports whether every source of a variable gives a number.
func isNumber(s *analysis.Scope, name string) bool {
	sources := s.Sources(name)
	return len(sources) > 0 && !slices.ContainsFunc(sources, func(source analysis.Source) bool {
		_, isInt := source.Raw.(int)
		return !isInt && source.Field.String("type") != integerField
	})
}

// quotedNumbers warns of a number in quotes in a template file's manifests. It
// follows the indentation, since the file is not YAML before it is rendered.
func (c *checker) quotedNumbers(t *analysis.Template, at analysis.Position) {
	type level struct {
		indent int
		key    string
	}
	var levels []level
	header := map[string]string{}
	for i, line := range strings.Split(t.Text, "\n") {
		content := strings.TrimLeft(line, " -")
		key, text, isField := strings.Cut(strings.TrimSpace(content), ":")
		if strings.HasPrefix(line, "---") {
			clear(header)
		}
		if !isField || key == "" || strings.ContainsAny(key, "#{} ") {
			continue
		}
		indent := len(line) - len(content)
		levels = append(slices.DeleteFunc(levels, func(l level) bool { return l.indent >= indent }), level{indent, key})
		if text = strings.TrimSpace(text); indent == 0 {
			header[key] = strings.Trim(text, `"'`)
		}
		if !strings.HasPrefix(text, `"{{`) && !strings.HasPrefix(text, "'{{") {
			continue
		}
		var path []string
		for _, l := range levels {
			path = append(path, l.key)
		}
		if c.fieldType(header["apiVersion"], header["kind"], path) == integerField {
			at.Line, at.Column = i+1, strings.Index(line, text)+1
			c.add(at, analysis.Warning, "number-as-string", strings.Join(path, ".")+" must be a number, and the quotes make a string of it", "remove the quotes")
		}
	}
}
