package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// inlineTypes warns of the fields in a task's manifest whose type the API server will refuse.
//
// Classic templating makes text of every result, unless the template is one
// variable alone, and that variable is written as a number.
func (c *checker) inlineTypes(call analysis.Call) {
	var manifests []value.Value
	for _, arg := range call.Module.Args {
		if raw, _ := call.Raw(arg.Name); arg.Is == plugin.Manifest {
			manifests = append(manifests, playbook.AsList(raw)...)
		} else if arg.Is == plugin.Status {
			c.status(call, arg)
		}
	}
	for _, item := range manifests {
		manifest, _ := item.(*value.Map)
		apiVersion, _ := call.Arg("api_version").(string)
		kind, _ := call.Arg("kind").(string)
		apiVersion, kind = cmp.Or(manifest.String("apiVersion"), apiVersion), cmp.Or(manifest.String("kind"), kind)
		eachField(manifest, nil, func(parent *value.Map, path []string, field value.Value) {
			at := call.Task.Source.Value(parent, path[len(path)-1])
			name, want := strings.Join(path, "."), c.fieldType(apiVersion, kind, path)
			if !analysis.IsComputed(field) {
				c.literalType(at, name, want, field)
			} else {
				c.inlineType(call.Scope, at, name, want, value.Str(field))
			}
		})
	}
}

// eachField calls visit for each field inside v that is neither a mapping nor a list.
func eachField(v value.Value, path []string, visit func(parent *value.Map, path []string, field value.Value)) {
	for _, item := range playbook.AsList(v) {
		m, _ := item.(*value.Map)
		for key, field := range m.All() {
			inner := append(slices.Clip(path), value.Str(key))
			switch field.(type) {
			case *value.Map, *value.List:
				eachField(field, inner, visit)
			default:
				visit(m, inner, field)
			}
		}
	}
}

// literalType warns of a constant that has quotes where it must not, or lacks them.
func (c *checker) literalType(at analysis.Position, field, want string, literal value.Value) {
	text, _ := literal.(string)
	if _, err := strconv.Atoi(text); want == integerField && err == nil {
		c.quoted(at, field)
	} else if got := literalKind(literal); want == stringField && got != "" {
		c.unquoted(at, field, "this", got)
	}
}

func (c *checker) quoted(at analysis.Position, field string) {
	c.add(at, analysis.Warning, "number-as-string", field+" must be a number, and the quotes make a string of it", "remove the quotes")
}

func (c *checker) unquoted(at analysis.Position, field, what, kind string) {
	c.add(at, analysis.Warning, "number-for-string", fmt.Sprintf("%s must be a string, and YAML reads %s as a %s", field, what, kind), "put it in quotes")
}

func (c *checker) inlineType(s *analysis.Scope, at analysis.Position, field, want, text string) {
	name, last := c.shapeOf(text)
	switch {
	case c.isNative(s) && want == stringField && filterTypes[last] == integerField:
		c.add(at, analysis.Warning, "number-for-string", fmt.Sprintf("%s must be a string, and with native types '%s' gives a number", field, last), "add | string")
	case c.isNative(s) && want != stringField:
	case want == integerField && (name == "" && !strings.Contains(text, "omit") || c.mayBeText(s, name, 0)),
		want == intOrStringField && last == "int":
		c.add(at, analysis.Warning, "number-as-string",
			fmt.Sprintf("%s must be a number, and classic templating makes a string of %s", field, strings.Join(strings.Fields(text), " ")),
			"move the manifest to a template file and leave the value unquoted, or build the enclosing dict in one expression")
	case want == stringField && variableKind(s, name) != "":
		c.add(at, analysis.Warning, "number-for-string", fmt.Sprintf("%s must be a string, and '%s' stays a %s", field, name, variableKind(s, name)), "write {{ "+name+" | string }}")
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

// unquotedKinds are what YAML makes of a text that lacks its quotes, by their types in a schema.
var unquotedKinds = map[string]string{"integer": "number", "number": "number", "boolean": "boolean"}

// literalKind returns "number", "boolean" or nothing.
func literalKind(v value.Value) string { return unquotedKinds[openapi.TypeOf(v)] }

// variableKind returns the literalKind that every source of a variable has, or nothing.
func variableKind(s *analysis.Scope, name string) string {
	var kinds []string
	for _, source := range s.Sources(name) {
		kinds = append(kinds, cmp.Or(literalKind(source.Raw), unquotedKinds[source.Field.String("type")]))
	}
	if kinds = slices.Compact(kinds); len(kinds) != 1 {
		return ""
	}
	return kinds[0]
}

// fileTypes warns of quotes too many or too few in a template file's manifests.
// It follows the indentation, since the file is not YAML before it is rendered.
func (c *checker) fileTypes(s *analysis.Scope, t *analysis.Template, at analysis.Position) {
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
		if text == "" {
			continue
		}
		var path []string
		for _, l := range levels {
			path = append(path, l.key)
		}
		at.Line, at.Column = i+1, len([]rune(line[:strings.LastIndex(line, text)]))+1
		c.fileType(s, at, strings.Join(path, "."), c.fieldType(header["apiVersion"], header["kind"], path), text)
	}
}

// fileType judges the text after a field's colon.
func (c *checker) fileType(s *analysis.Scope, at analysis.Position, field, want, text string) {
	switch {
	case want != integerField && want != stringField:
	case !analysis.IsComputed(text):
		if documents, err := codec.ParseYAMLAll(text); err == nil && len(documents) == 1 {
			c.literalType(at, field, want, documents[0])
		}
	case want == stringField:
		if name, _ := c.shapeOf(text); variableKind(s, name) != "" {
			c.unquoted(at, field, "'"+name+"'", variableKind(s, name))
		}
	case strings.HasPrefix(text, `"{{`) || strings.HasPrefix(text, "'{{"):
		c.quoted(at, field)
	}
}
