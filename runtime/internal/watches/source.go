package watches

import (
	"fmt"
	"regexp"
	"strconv"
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

var yamlProblem = regexp.MustCompile(`(?s)line (\d+): (.*)`)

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

func (s *source) syntaxError(err error) *Error {
	line, problem := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if parts := yamlProblem.FindStringSubmatch(problem); parts != nil {
		line, _ = strconv.Atoi(parts[1]) // the pattern admits only digits
		problem = parts[2]
	}
	if strings.Contains(problem, "invalid map key") {
		before, _, _ := strings.Cut(s.text, ": {{")
		if len(before) < len(s.text) {
			return &Error{File: s.name, Line: strings.Count(before, "\n") + 1, Problem: "invalid YAML: a value starts with {{; put it in quotes"}
		}
	}
	return &Error{File: s.name, Line: max(line, 1), Problem: "invalid YAML: " + problem + "; check the indentation and quotes from here on"}
}
