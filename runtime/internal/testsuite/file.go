package testsuite

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/preview"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A test is one YAML document, read for one namespace.
type test struct {
	name, at  string
	apiGroups []string
	env       map[string]string
	steps     []*step
	// realWorkloads is false for a test that counts on workloads staying as it leaves them.
	realWorkloads bool
}

// A step does its actions in order. Once the operator is at rest, all the rest must hold.
type step struct {
	name, at string
	answers  []answer
	actions  []action

	expect, absent          []target
	denied, failed, warning []text
	snapshot                text
	idempotent              bool
}

// An action is one of a step's keys that changes the cluster or the clock.
type action struct {
	verb, at string
	// sources are for given and apply, targets for edit, delete and ready, and by for advance.
	sources []source
	targets []target
	by      time.Duration
}

// A source is an object, or else the path of a file or folder of them.
type source struct {
	at, path string
	object   *value.Map
}

// A text is a scalar with its place, which is "file:line".
type text struct{ at, text string }

type answer struct {
	at string
	*preview.Answer
}

// namespaceVariable stands for the test's namespace, anywhere in its file.
const namespaceVariable = "$NAMESPACE"

// parse reads the tests of a file. namespace returns that of the test with an index.
func parse(file string, content []byte, namespace func(index int) string) (tests []*test, err error) {
	if content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	// Our own reader places each mistake, and bounds the size and the aliases.
	if _, err := codec.ParseYAMLAll(string(content)); err != nil {
		if syntax, ok := errors.AsType[*codec.SyntaxError](err); ok {
			return nil, &model.Fault{File: file, Line: syntax.Line, Problem: syntax.Problem}
		}
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	for decoder := yaml.NewDecoder(strings.NewReader(string(content))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if root := document.Content[0]; root.Tag != "!!null" {
			r := &reader{file: file}
			r.prepare(root, namespace(len(tests)))
			if tests = append(tests, r.test(root)); r.err != nil {
				return nil, r.err
			}
		}
	}
	if len(tests) == 0 {
		return nil, fmt.Errorf("%s:1: the file is empty; give it steps", file)
	}
	return tests, nil
}

func (r *reader) test(node *yaml.Node) *test {
	t, idempotent := &test{at: r.at(node), env: map[string]string{}, realWorkloads: true}, true
	var steps []*yaml.Node
	r.keys(node, "a test", fields{
		"name":          func(n *yaml.Node) { t.name = r.text(n).text },
		"idempotent":    func(n *yaml.Node) { idempotent = r.boolean(n) },
		"realWorkloads": func(n *yaml.Node) { t.realWorkloads = r.boolean(n) },
		"steps":         func(n *yaml.Node) { steps = r.list(n) },
		"apiGroups": func(n *yaml.Node) {
			for _, group := range r.texts(n) {
				t.apiGroups = append(t.apiGroups, group.text)
			}
		},
		"env": func(n *yaml.Node) {
			r.entries(n, func(name, setting *yaml.Node) { t.env[name.Value] = r.scalar(setting) })
		},
	})
	for _, item := range steps {
		t.steps = append(t.steps, r.step(item, idempotent))
	}
	if !slices.ContainsFunc(t.steps, (*step).expects) {
		r.fail(node, "this test expects nothing; give it steps, and one of them an expect, absent, denied, failed, warning or snapshot")
	}
	return t
}

func (s *step) expects() bool {
	return len(s.expect)+len(s.absent)+len(s.denied)+len(s.failed)+len(s.warning)+len(s.snapshot.text) > 0
}

// expectsReply reports whether the step tests what the API server says, for which no playbook need run.
func (s *step) expectsReply() bool { return len(s.denied)+len(s.warning) > 0 }

func (r *reader) step(node *yaml.Node, idempotent bool) *step {
	s := &step{at: r.at(node), idempotent: idempotent}
	act := func(verb string, read func(*action, *yaml.Node)) func(*yaml.Node) {
		return func(n *yaml.Node) {
			a := action{verb: verb, at: r.at(n)}
			read(&a, n)
			s.actions = append(s.actions, a)
		}
	}
	sources := func(a *action, n *yaml.Node) { a.sources = r.sources(n, a.verb) }
	names := func(a *action, n *yaml.Node) { a.targets = r.names(n) }
	r.keys(node, "a step", fields{
		"name":       func(n *yaml.Node) { s.name = r.text(n).text },
		"answers":    func(n *yaml.Node) { s.answers = r.answers(n) },
		"given":      act("given", sources),
		"apply":      act("apply", sources),
		"edit":       act("edit", func(a *action, n *yaml.Node) { a.targets = r.edits(n) }),
		"delete":     act("delete", names),
		"ready":      act("ready", names),
		"advance":    act("advance", func(a *action, n *yaml.Node) { a.by = r.duration(n) }),
		"expect":     func(n *yaml.Node) { s.expect = r.expectations(n) },
		"absent":     func(n *yaml.Node) { s.absent = r.names(n) },
		"denied":     func(n *yaml.Node) { s.denied = r.texts(n) },
		"failed":     func(n *yaml.Node) { s.failed = r.texts(n) },
		"warning":    func(n *yaml.Node) { s.warning = r.texts(n) },
		"snapshot":   func(n *yaml.Node) { s.snapshot = r.snapshot(n) },
		"idempotent": func(n *yaml.Node) { s.idempotent = r.boolean(n) },
	})
	if len(s.actions)+len(s.answers) == 0 && !s.expects() {
		r.fail(node, "this step neither does nor expects anything")
	}
	return s
}

func (r *reader) sources(node *yaml.Node, verb string) (sources []source) {
	for _, item := range r.oneOrMore(node) {
		if item.Kind == yaml.ScalarNode {
			sources = append(sources, source{at: r.at(item), path: r.text(item).text})
			continue
		}
		object := r.mapping(item)
		if object.String("apiVersion") == "" || object.String("kind") == "" || object.String("metadata", "name") == "" {
			r.fail(item, "%s takes files, or objects with an apiVersion, a kind and a metadata.name", verb)
		} else if verb == "apply" && object.Has("status") {
			r.fail(item, "apply ignores a status, as kubectl does; set it with given or edit")
		}
		sources = append(sources, source{at: r.at(item), object: object})
	}
	return sources
}

func (r *reader) names(node *yaml.Node) (targets []target) {
	for _, item := range r.oneOrMore(node) {
		targets = append(targets, r.target(item))
	}
	return targets
}

func (r *reader) target(node *yaml.Node) target {
	t, err := parseTarget(r.text(node))
	if err != nil {
		r.fail(node, "%v", err)
	}
	return t
}

func (r *reader) edits(node *yaml.Node) (targets []target) {
	r.entries(node, func(name, fields *yaml.Node) {
		t := r.target(name)
		if t.fields = r.mapping(fields); t.fields.Len() == 0 {
			r.fail(fields, "this edit changes nothing; give it the fields to set")
		}
		targets = append(targets, t)
	})
	return targets
}

func (r *reader) expectations(node *yaml.Node) (targets []target) {
	r.entries(node, func(name, fields *yaml.Node) {
		t := r.target(name)
		if fields.Tag == "!!null" {
			r.fail(name, "give %s the fields that matter, or {} if it only has to exist", name.Value)
		}
		t.fields = r.mapping(fields)
		if err := checkOperators(t.fields); err != nil {
			r.fail(fields, "%v", err)
		}
		targets = append(targets, t)
	})
	return targets
}

func (r *reader) snapshot(node *yaml.Node) text {
	name := r.text(node)
	if node.Tag == "!!bool" || !regexp.MustCompile(`^\w[\w.-]*$`).MatchString(name.text) {
		r.fail(node, "a snapshot takes a name of letters, digits, dots and dashes, such as created")
	}
	return name
}

func (r *reader) duration(node *yaml.Node) time.Duration {
	const longest = 100 * 365 * 24 * time.Hour
	given, unit := r.text(node).text, time.Duration(1)
	if days, ok := strings.CutSuffix(given, "d"); ok && !strings.ContainsAny(days, "hms") {
		given, unit = days+"h", 24
	}
	by, err := time.ParseDuration(given)
	if err != nil || by <= 0 || by > longest/unit {
		r.fail(node, "advance takes a time such as 90s, 1h30m or 30d, up to 100 years, not %q", node.Value)
	}
	return by * unit
}
