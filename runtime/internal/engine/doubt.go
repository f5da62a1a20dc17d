package engine

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A doubt is a reason to blame a variable when a task that reads it fails.
type doubt struct {
	// at is the task that should have set it.
	at playbook.Position
	// beaten says that an extra var hides what the task set. Otherwise the task
	// was withheld or excused, so the value is not known.
	beaten bool
}

// Unknown is the effect withheld from a task that fails on the result of one
// that was withheld or excused. The target is the variable.
const Unknown plugin.Effect = "use an unknown result"

func (t *taskRun) doubt(name string, beaten bool) {
	if t.doubts == nil {
		t.doubts = map[string]doubt{}
	}
	t.doubts[name] = doubt{t.relative(t.task.Position), beaten}
}

func (p *place) noteRead(name string) {
	if _, ok := p.play.doubts[name]; ok && !slices.Contains(p.doubted, name) {
		p.doubted = append(p.doubted, name)
	}
}

// noteFacts remembers the facts that the resource's variables beat.
func (t *taskRun) noteFacts(facts *value.Map) {
	for key, fact := range facts.All() {
		if stronger, ok := t.ExtraVars.Lookup(key); ok && t.Host.Resource != nil && !value.Equal(stronger, fact) {
			t.doubt(value.Str(key), true)
		} else if t.doubts != nil {
			delete(t.doubts, value.Str(key))
		}
	}
}

// noteUnknown remembers the variables that a task would have set, had it run to its end.
func (t *taskRun) noteUnknown(res *result) {
	if t.Excuse == nil {
		return
	}
	if !slices.ContainsFunc(res.passes(), func(pass *result) bool { return pass.excused || pass.withheld() != nil }) {
		delete(t.doubts, t.task.Register)
		return
	}
	if t.task.Register != "" {
		t.doubt(t.task.Register, false)
	}
	if module, err := t.Module(t.task.Action, t.step.collections()); err == nil && module.Facts == plugin.SetFacts && module.OpenArgs {
		for key := range t.task.Args.All() {
			t.doubt(value.Str(key), false)
		}
	}
}

// explain gives a failure its cure, or withholds the task if it could not have succeeded.
func (t *taskRun) explain(here *place, res *result) *result {
	if !res.failed() {
		return res
	}
	code := plugin.StatusCode(res.err)
	for _, name := range here.doubted {
		switch d := t.doubts[name]; {
		case !d.beaten && code == 0:
			return failure(&plugin.Withheld{Effect: Unknown, Target: name})
		case d.beaten && (isUndefined(res.err) || code == http.StatusBadRequest || code == http.StatusUnprocessableEntity || code == http.StatusInternalServerError):
			res.cure = fmt.Sprintf("The set_fact of %s at %s:%d had no effect, because the resource's spec and the watch's vars beat facts: give the fact another name",
				name, d.at.File, d.at.Line)
		}
	}
	if res.cure == "" && isUndefined(res.err) && t.Host.Resource != nil {
		res.cure = t.snakeCaseCure(res.err.Error())
	}
	return res
}

var missingCamel = regexp.MustCompile(`'([a-z][a-z0-9]*[A-Z]\w*)' is undefined|has no attribute '([a-z][a-z0-9]*[A-Z]\w*)'`)

// snakeCaseCure explains a camelCase name that the resource's variables have in snake_case.
func (t *taskRun) snakeCaseCure(message string) string {
	match := missingCamel.FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	camel := match[1] + match[2]
	if snake := findRespelled(t.ExtraVars, camel); snake != "" {
		return fmt.Sprintf("The spec's keys arrive in snake_case: write %s for %s, or set snakeCaseParameters: false in watches.yaml", snake, camel)
	}
	return ""
}

// findRespelled returns a key, at any depth in v, that is camel with underscores.
func findRespelled(v value.Value, camel string) (found string) {
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items() {
			if found = findRespelled(item, camel); found != "" {
				return found
			}
		}
	case *value.Map:
		for key, item := range v.All() {
			if name := value.Str(key); name != camel && strings.ReplaceAll(name, "_", "") == strings.ToLower(camel) {
				return name
			}
			if found = findRespelled(item, camel); found != "" {
				return found
			}
		}
	}
	return ""
}
