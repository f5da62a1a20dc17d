package watches

import (
	"errors"
	"fmt"
	"strings"

	yamlv3 "gopkg.in/yaml.v3"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An Error is a problem at one line of a watches file.
type Error struct {
	File string
	// Column is 0 if it is not known.
	Line, Column int
	// Problem gives the cause, then the cure.
	Problem string
	// MissingRole is the name of the role, if the problem is that there is none.
	MissingRole string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Problem) }

// A source is the file being read. It keeps the errors, so that the code
// which reads keys need not stop at each.
type source struct {
	name, text string
	errors     []*Error
	warnings   []error
}

// decode reads the file twice. Values come from Kubernetes' YAML, as they do in
// ansible-operator: dates and 12:30 stay text, and keys are sorted. That reader
// gives no positions, so a second one supplies them.
func (s *source) decode() (node, error) {
	encoded, err := yaml.YAMLToJSON([]byte(s.text))
	var decoded value.Value
	if err == nil {
		decoded, err = codec.ParseJSON(string(encoded))
	}
	if err != nil {
		return node{}, s.syntaxError(err)
	}
	root := node{source: s, name: "the file", value: decoded, syntax: &yamlv3.Node{}, line: 1}
	documents := yamlv3.NewDecoder(strings.NewReader(s.text))
	var first, second yamlv3.Node
	if documents.Decode(&first) == nil && len(first.Content) > 0 {
		root.syntax = first.Content[0]
		root.line = root.syntax.Line
		if documents.Decode(&second) == nil && len(second.Content) > 0 && second.Content[0].Tag != "!!null" {
			s.warnings = append(s.warnings, &Error{File: s.name, Line: second.Line, Problem: "only the first YAML document is read; remove this '---'"})
		}
	}
	return root, nil
}

// syntaxError prefers the playbooks' reader's account of a fault, which has its very line and a cure.
func (s *source) syntaxError(err error) *Error {
	_, explained := codec.ParseYAMLAll(s.text)
	if fault, ok := errors.AsType[*codec.SyntaxError](explained); ok {
		return &Error{File: s.name, Line: max(fault.Line, 1), Problem: fault.Problem}
	}
	return &Error{File: s.name, Line: 1, Problem: "invalid YAML: " + strings.TrimPrefix(err.Error(), "yaml: ")}
}
