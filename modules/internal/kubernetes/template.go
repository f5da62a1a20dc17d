package kubernetes

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// templateOptions are the keys of a template that is given as a dict.
var templateOptions = []plugin.Arg{
	{Name: "path", Type: plugin.String, Required: true},
	{Name: "newline_sequence", Type: plugin.String},
	{Name: "variable_start_string", Type: plugin.String},
	{Name: "variable_end_string", Type: plugin.String},
	{Name: "block_start_string", Type: plugin.String},
	{Name: "block_end_string", Type: plugin.String},
	{Name: "trim_blocks", Type: plugin.Bool},
	{Name: "lstrip_blocks", Type: plugin.Bool},
}

var errNoDocument = errors.New("the template rendered no object")

// renderTemplates returns the objects that the template argument gives: a path,
// a dict of templateOptions, or a list of those. It returns errNoDocument when
// they render not even an empty document, which a bare --- is.
func renderTemplates(scope plugin.Scope, argument value.Value) ([]*value.Map, error) {
	templates := []value.Value{argument}
	if list, ok := argument.(*value.List); ok {
		templates = list.Items()
	}
	var documents []*value.Map
	blank := true
	for _, template := range templates {
		name, syntax, err := parseTemplateArgument(hosting.Of(scope), template)
		if err != nil {
			return nil, fmt.Errorf("template: %w", err)
		}
		path, err := scope.FindFile("templates", name)
		if err != nil {
			return nil, err
		}
		rendered, err := scope.RenderFile(path, plugin.RenderOptions{Syntax: syntax, NoFileVars: true})
		if err != nil {
			return nil, err
		}
		start := len(documents)
		if documents, err = appendDocuments(hosting.Of(scope), documents, rendered); err != nil {
			return nil, fmt.Errorf("what %s rendered: %w", name, err)
		}
		text, _ := value.AsString(rendered)
		blank = blank && len(documents) == 0 && !hasDocument(text)
		if strings.Contains(text, "__omit_place_holder__") {
			omit, err := scope.Variable("omit")
			if err != nil {
				return nil, err
			}
			for i := start; i < len(documents); i++ {
				documents[i], _ = withoutOmitted(documents[i], omit).(*value.Map)
			}
		}
	}
	if blank {
		return nil, errNoDocument
	}
	return documents, nil
}

func hasDocument(text string) bool {
	documents, _ := codec.ParseYAMLAll(text) // it has been parsed before
	return len(documents) > 0
}

func parseTemplateArgument(host *hosting.Host, template value.Value) (name string, syntax *value.Map, err error) {
	if name, ok := value.AsString(template); ok {
		return name, nil, nil
	}
	given, ok := template.(*value.Map)
	if !ok {
		return "", nil, fmt.Errorf("got %s, want a path or a dict", value.TypeName(template))
	}
	options, err := binding.Bind(templateOptions, plugin.Rules{}, true, given, host)
	if err != nil {
		return "", nil, err
	}
	syntax = value.NewMap(options.Len())
	for _, option := range templateOptions[1:] {
		if v := options.Dig(option.Name); v != nil {
			syntax.Set(option.Name, v)
		}
	}
	if syntax.Has("newline_sequence") {
		newline := strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(syntax.String("newline_sequence"))
		if !slices.Contains([]string{"\n", "\r", "\r\n"}, newline) {
			return "", nil, errors.New(`newline_sequence must be \n, \r or \r\n`)
		}
		syntax.Set("newline_sequence", newline)
	}
	return options.String("path"), syntax, nil
}

// withoutOmitted returns v less the fields and items that are omit's placeholder.
func withoutOmitted(v, omit value.Value) value.Value {
	switch v := v.(type) {
	case *value.Map:
		kept := value.NewMap(v.Len())
		for key, item := range v.All() {
			if !value.Equal(item, omit) {
				kept.Set(key, withoutOmitted(item, omit))
			}
		}
		return kept
	case *value.List:
		kept := value.NewList()
		for _, item := range v.Items() {
			if !value.Equal(item, omit) {
				kept.Append(withoutOmitted(item, omit))
			}
		}
		return kept
	}
	return v
}
