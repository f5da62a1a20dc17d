package kubeapi

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const (
	wantNumber = `%s is a string where a number is wanted. Classic templating turns "{{ n }}" into a string, even with | int: ` +
		`move the definition to a template file and leave the value unquoted, or build the enclosing dict in one expression. Under ansibleVersion "2.20", | int is enough`
	wantBoolean = `%s is a string where a boolean is wanted: pass the value through | bool, and leave it unquoted in a template file`
	wantString  = `%s is a number or a boolean where a string is wanted: quote it, or write {{ value | string | to_json }} in a template file. In a task, end the expression with | string`
	wantText    = `%s is a dict or a list where a string is wanted. Classic templating reads text that looks like JSON as data: end the expression with | to_json`
	wantCamel   = `%s looks like %s in snake_case. A resource's spec reaches the playbook with its keys converted: ` +
		`read this value from _<group>_<kind>_spec, or set snakeCaseParameters: false in watches.yaml`
)

// traps are the ways in which the API server reports a value of the wrong type:
// for a built-in kind, for a custom one, and in a server-side apply. The first
// group is the field.
var traps = []struct {
	symptom *regexp.Regexp
	cure    string
}{
	{regexp.MustCompile(`unmarshal string into Go struct field \w*\.(\S+) of type (?:u?int|float)`), wantNumber},
	{regexp.MustCompile(`(\S+) in body must be of type (?:integer|number): "string"`), wantNumber},
	{regexp.MustCompile(`\.(\S+): expected numeric \(int or float\), got string`), wantNumber},
	{regexp.MustCompile(`([\w.\[\]]+): Invalid value: "\d+": (?:must contain at least one letter|a valid percent string)`), wantNumber},
	{regexp.MustCompile(`unmarshal string into Go struct field \w*\.(\S+) of type bool`), wantBoolean},
	{regexp.MustCompile(`(\S+) in body must be of type boolean: "string"`), wantBoolean},
	{regexp.MustCompile(`\.(\S+): expected boolean, got`), wantBoolean},
	{regexp.MustCompile(`unmarshal (?:number|bool) into Go struct field \w*\.(\S+) of type (?:string|\[\]uint8)`), wantString},
	{regexp.MustCompile(`(\S+) in body must be of type string: "(?:integer|number|boolean)"`), wantString},
	{regexp.MustCompile(`\.(\S+): expected string, got &value\.valueUnstructured\{Value:(?:-?\d|true|false)`), wantString},
	{regexp.MustCompile(`unmarshal (?:object|array) into Go struct field \w*\.(\S+) of type (?:string|\[\]uint8)`), wantText},
	{regexp.MustCompile(`(\S+) in body must be of type string: "(?:object|array)"`), wantText},
	{regexp.MustCompile(`\.(\S+): expected string, got &value\.valueUnstructured\{Value:(?:map|\[\])`), wantText},
}

// WithCure adds, to what the API server said about the object sent, how to mend
// the playbook when the cause is one of Ansible's classic traps.
func WithCure(message string, sent *value.Map) string {
	for _, trap := range traps {
		if match := trap.symptom.FindStringSubmatch(message); match != nil {
			return message + ". " + fmt.Sprintf(trap.cure, pinpoint(match[1], sent, trap.cure))
		}
	}
	if path, camel := findSnakeCase(sent, message); path != "" {
		return message + ". " + fmt.Sprintf(wantCamel, strings.TrimPrefix(path, "."), camel)
	}
	return message
}

// pinpoint adds the indexes and the key that Go's decoder leaves out of a field's
// path, by finding the first value there that is of the type which the cure is for.
func pinpoint(field string, sent *value.Map, cure string) string {
	// A step with a capital is an embedded Go type.
	steps := slices.DeleteFunc(strings.Split(field, "."), func(step string) bool { return step == "" || unicode.IsUpper(rune(step[0])) })
	if cure == wantText {
		return field + containerIn(sent.Map(steps...))
	}
	if path, found := findScalar(sent, steps, cure != wantString); found && path != "" {
		return path[1:]
	}
	return field
}

// containerIn returns the first key whose value is a dict or a list, if texts is such as a ConfigMap's data.
func containerIn(texts *value.Map) string {
	for key, item := range texts.All() {
		switch item.(type) {
		case *value.Map, *value.List:
			return "." + value.Str(key)
		}
	}
	return ""
}

func findScalar(v value.Value, steps []string, text bool) (path string, found bool) {
	switch v := v.(type) {
	case nil:
	case *value.List:
		for i, item := range v.Items() {
			if path, found := findScalar(item, steps, text); found {
				return fmt.Sprintf("[%d]%s", i, path), true
			}
		}
	case *value.Map:
		for key, item := range v.All() {
			if name := value.Str(key); len(steps) == 0 || name == steps[0] {
				if path, found := findScalar(item, steps[min(1, len(steps)):], text); found {
					return "." + name + path, true
				}
			}
		}
	default:
		_, isText := value.AsString(v)
		return "", len(steps) == 0 && isText == text
	}
	return "", false
}

var snakeCase = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)+$`)

// findSnakeCase returns the path of a snake_case key that message calls unknown,
// or whose camelCase form it calls missing, and that form.
func findSnakeCase(v value.Value, message string) (path, camel string) {
	switch v := v.(type) {
	case *value.List:
		for i, item := range v.Items() {
			if path, camel := findSnakeCase(item, message); path != "" {
				return fmt.Sprintf("[%d]%s", i, path), camel
			}
		}
	case *value.Map:
		for key, item := range v.All() {
			name := value.Str(key)
			if camel := camelCase(name); camel != name && blames(message, name, camel) {
				return "." + name, camel
			}
			if path, camel := findSnakeCase(item, message); path != "" {
				return "." + name + path, camel
			}
		}
	}
	return "", ""
}

func blames(message, snake, camel string) bool {
	return strings.Contains(message, "unknown field") && strings.Contains(message, snake+`"`) ||
		strings.Contains(message, snake+": field not declared") ||
		strings.Contains(strings.ToLower(message), strings.ToLower(camel)+": required value")
}

func camelCase(name string) string {
	if !snakeCase.MatchString(name) {
		return name
	}
	words := strings.Split(name, "_")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return strings.Join(words, "")
}
