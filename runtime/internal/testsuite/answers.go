package testsuite

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/playbook-operator/playbook-operator/runtime/internal/preview"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// answerKeys has the key that says what an answer is for.
var answerKeys = map[plugin.Effect]string{
	plugin.StartProgram: "command", preview.RunInPod: "exec", preview.ReadLog: "log", plugin.UseNetwork: "http", preview.CallModule: "task",
}

func (r *reader) answers(node *yaml.Node) (answers []answer) {
	for _, item := range r.list(node) {
		answers = append(answers, answer{r.at(item), r.answer(item)})
	}
	return answers
}

func (r *reader) answer(node *yaml.Node) *preview.Answer {
	a := &preview.Answer{}
	r.entries(node, func(key, _ *yaml.Node) {
		for effect, name := range answerKeys {
			if key.Value == name && a.Effect == "" {
				a.Effect = effect
			}
		}
	})
	name := answerKeys[a.Effect]
	known := fields{name: func(n *yaml.Node) { a.Target = wildcard(r.text(n).text) }}
	switch a.Effect {
	case "":
		r.fail(node, "an answer needs one of command, exec, log, http and task, to say what it is for")
	case preview.CallModule:
		a.Result = value.NewMap(0)
		known["result"] = func(n *yaml.Node) { a.Result = r.mapping(n) }
	case plugin.UseNetwork:
		r.response(a, known)
	case plugin.StartProgram, preview.RunInPod:
		known["stderr"] = func(n *yaml.Node) { a.Stderr = r.scalar(n) }
		known["rc"] = func(n *yaml.Node) { a.Code = r.number(n, -255, 255) }
		fallthrough
	default:
		known["stdout"] = func(n *yaml.Node) { a.Stdout = r.scalar(n) }
	}
	r.keys(node, "an answer to "+name, known)
	return a
}

// response adds the keys of an answer to http.
func (r *reader) response(a *preview.Answer, known fields) {
	a.Code, a.Header = http.StatusOK, http.Header{}
	known["http"] = func(n *yaml.Node) {
		request := r.text(n).text
		if !regexp.MustCompile(`^([A-Z]+|\*) \S`).MatchString(request) {
			r.fail(n, "http takes a method and a URL, such as GET https://example.com/health")
		}
		a.Target = wildcard(request)
	}
	known["status"] = func(n *yaml.Node) { a.Code = r.number(n, 200, 599) }
	known["body"] = func(n *yaml.Node) {
		if a.Stdout = n.Value; n.Kind == yaml.ScalarNode {
			return
		}
		if a.Stdout = string(r.json(n)); a.Header.Get("Content-Type") == "" {
			a.Header.Set("Content-Type", "application/json")
		}
	}
	known["headers"] = func(n *yaml.Node) {
		r.entries(n, func(name, text *yaml.Node) { a.Header.Set(name.Value, r.scalar(text)) })
	}
}

// wildcard matches a whole text, with * for any part of it. All white space is alike.
func wildcard(pattern string) *regexp.Regexp {
	quoted := strings.Join(strings.Fields(regexp.QuoteMeta(pattern)), `\s+`)
	return regexp.MustCompile(`(?s)^\s*` + strings.ReplaceAll(quoted, `\*`, ".*") + `\s*$`)
}

// usualResults has what later tasks read of a result, which an answer to a whole task must give itself.
var usualResults = map[plugin.Effect]string{plugin.StartProgram: programResult, preview.RunInPod: programResult}

const programResult = "\n      result: {rc: 0, stdout: '', stdout_lines: [], stderr: '', stderr_lines: []}"

// unanswered says what a test lacks, in a form that can be pasted into it.
func unanswered(omission preview.Omission, namespace string) string {
	key, question, result := answerKeys[omission.Effect], omission.Question, ""
	if omission.Effect == "" {
		return omission.Message
	} else if key == "" || question == "" {
		key, question = "task", omission.Task
		result = usualResults[omission.Effect]
	}
	question = strings.Join(strings.Fields(question), " ")
	question = regexp.MustCompile(`\b`+namespace+`\b`).ReplaceAllLiteralString(question, namespaceVariable)
	return fmt.Sprintf("%s\ngive the step an answer:\n  answers:\n    - %s: '%s'%s", omission.Message, key, strings.ReplaceAll(question, "'", "''"), result)
}
