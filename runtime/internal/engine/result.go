package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A result is what a task, or one pass of its loop, came to.
type result struct {
	// data is what register sees.
	data *value.Map
	// err is what the module or the engine returned, if anything.
	err error
	// errText is the text of err, less its position, with the origins that are known for it.
	errText value.Value
	// reason is why a keyword failed the task. It holds no value.
	reason string
	// cure says how to mend a failure that is one of the classic traps. It holds no value.
	cure string
	// excused says that Options.Excuse let the task end.
	excused bool
	// incomplete says that the module went on past an error of its own.
	incomplete bool
	// items are the results of a loop's passes.
	items []*result
	label value.Value

	module                                  *plugin.Module
	delegate                                *target
	notify                                  []string
	include                                 *includePass
	ignored, noLog, talks, diff, cacheFacts bool
	delegateFacts                           bool
	// tolerated says that data reads as failed, though the task is not: its
	// retries ran out, and failed_when was false.
	tolerated bool
}

// failure returns the result of a task that never got a module's.
func failure(err error) *result {
	res := &result{err: err}
	if res.withheld() != nil {
		res.data = value.MapOf("changed", false, "skipped", true, "msg", taint.Unsafe(err.Error()))
	} else {
		_, message := locate(playbook.Position{}, err)
		res.data = value.MapOf("failed", true, "msg", taint.Unsafe(withPhrase(err, message)))
	}
	return res
}

// moduleResult completes what a module returned, as Ansible does.
func moduleResult(module *plugin.Module, data *value.Map, err error) *result {
	res := &result{module: module, err: err, cacheFacts: data.Bool("_ansible_facts_cacheable"), incomplete: data.Bool("_ansible_incomplete")}
	if res.withheld() != nil {
		return failure(err)
	}
	res.data = value.NewMap(data.Len() + 2)
	for key, v := range data.All() {
		if name, _ := value.AsString(key); strings.HasPrefix(name, "_ansible_") {
			continue
		}
		if !module.KeepsTaint {
			v = taint.MarkUnsafe(v)
		}
		res.data.Set(key, v)
	}
	if err != nil && res.requeue() == nil {
		res.data.Set("failed", true)
		res.data.Set("msg", taint.Unsafe(withPhrase(err, err.Error())))
	}
	if res.unreachable() {
		res.data = value.MapOf("unreachable", true, "msg", res.data.Dig("msg"), "changed", false)
		return res
	}
	if !module.OpenResult {
		res.addLines("stdout", "stdout_lines")
		res.addLines("stderr", "stderr_lines")
	}
	if !res.data.Has("failed") {
		rc, has := res.data.Get("rc")
		res.data.Set("failed", has && value.Str(rc) != "0" && !module.OpenResult)
	}
	if !res.data.Has("changed") {
		res.data.Set("changed", false)
	}
	return res
}

func (r *result) addLines(from, to string) {
	text, ok := value.AsString(r.data.Dig(from))
	if !ok || r.data.Has(to) {
		return
	}
	whole, _ := taint.MarkUnsafe(r.data.Dig(from)).(value.Text)
	lines, start := value.NewList(), 0
	for line := range strings.Lines(lineEnds.Replace(text)) {
		end := start + len(strings.TrimSuffix(line, "\n"))
		lines.Append(taint.Cut(whole, start, end)) // what is secret in the whole stays so
		if strings.HasPrefix(text[end:], "\r\n") {
			end++
		}
		_, width := utf8.DecodeRuneInString(text[end:])
		start = end + width
	}
	r.data.Set(to, lines)
}

// checkLines refuses a program's output that addLines would make too long a list of.
func checkLines(data *value.Map) error {
	for _, name := range [...]string{"stdout", "stderr"} {
		if text := data.String(name); len(text) > limit.SequenceLength.Max() {
			if err := limit.SequenceLength.Check(strings.Count(lineEnds.Replace(text), "\n")); err != nil {
				return fmt.Errorf("%s_lines: %w", name, err)
			}
		}
	}
	return nil
}

// lineEnds are those of Python's splitlines.
var lineEnds = strings.NewReplacer(
	"\r\n", "\n", "\r", "\n", "\v", "\n", "\f", "\n", "\x1c", "\n", "\x1d", "\n", "\x1e", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

func (r *result) failed() bool  { return r.data.Bool("failed") && !r.tolerated || r.unreachable() }
func (r *result) changed() bool { return r.data.Bool("changed") }

func (r *result) status() Status {
	switch {
	case r.failed():
		return Failed
	case r.data.Bool("skipped"):
		return Skipped
	case r.changed():
		return Changed
	}
	return OK
}

// fellShort reports a pass that did not do its work, whatever its keywords make of
// that. A program's exit code is an answer, though, which failed_when may accept.
func (r *result) fellShort() bool {
	refused := r.err != nil && r.requeue() == nil && !r.data.Has("rc")
	return refused || r.failed() || r.tolerated || r.excused || r.incomplete
}

// raised reports whether the task itself could not be evaluated. That ends its loop.
func (r *result) raised() bool {
	return r.module == nil && r.items == nil && r.failed() && find[*timeoutError](r.err) == nil && !sparesLoop(r.err)
}

// passes returns the results of the loop's passes, or r alone.
func (r *result) passes() []*result {
	if r.items != nil {
		return r.items
	}
	return []*result{r}
}

func (r *result) facts() *value.Map {
	if r.module == nil || r.module.OpenResult {
		return nil
	}
	return r.data.Map("ansible_facts")
}

// warnings are those of the module, or of all a loop's passes.
func (r *result) warnings() []value.Value {
	if r.items == nil && (r.module == nil || r.module.OpenResult) {
		return nil
	}
	return playbook.AsList(r.data.Dig("warnings"))
}

func (r *result) requeue() *plugin.Requeue {
	requeue, _ := errors.AsType[*plugin.Requeue](r.err)
	return requeue
}

func (r *result) unreachable() bool { return r.err != nil && find[*hosting.Unreachable](r.err) != nil }

func (r *result) withheld() *hosting.Withheld {
	withheld, _ := errors.AsType[*hosting.Withheld](r.err)
	return withheld
}

// lacksModule reports whether the module does not exist. Of a guest's, only the call can tell.
func (r *result) lacksModule() bool {
	unknown, ok := errors.AsType[*plugin.NotFound](r.err)
	return ok && unknown.Kind == "module"
}

// failToJudge fails the task because changed_when or failed_when could not be evaluated.
func (r *result) failToJudge(key string, err error) {
	r.err, r.errText, r.tolerated = err, nil, false
	r.data.Set("failed", true)
	r.data.Set(key, taint.Unsafe(withPhrase(err, err.Error())))
}

// message says why the task failed. Under no_log it holds no value.
func (r *result) message() value.Value {
	for _, item := range r.items {
		if item.failed() && item.ignored == r.ignored {
			return joined(r.data.Dig("msg"), ": ", item.message())
		}
	}
	if r.cure != "" {
		return joined(r.complaint(), ". ", r.cure)
	}
	return r.complaint()
}

func (r *result) complaint() value.Value {
	switch msg := r.data.Dig("msg"); {
	case r.noLog:
		return r.cause() + " (no_log hides the details)"
	case r.err != nil && r.reason == "":
		_, message := locate(playbook.Position{}, r.err)
		return cmp.Or[value.Value](r.errText, taint.Unsafe(message))
	case r.reason != "" && value.Truth(msg):
		return joined(msg, "; ", r.reason)
	case value.Truth(msg):
		return taint.Printed(msg)
	}
	return r.cause()
}

func joined(parts ...value.Value) value.Value {
	var text taint.TextBuilder
	for _, part := range parts {
		text.Write(part)
	}
	return text.Value()
}

// cause says what kind of thing went wrong, in words that hold no value.
func (r *result) cause() string {
	where := ""
	if keyword, ok := errors.AsType[*keywordError](r.err); ok {
		where = keyword.where + ": "
	}
	if answer, ok := errors.AsType[refusal](r.err); ok {
		return where + answer.Summary()
	}
	safe := cmp.Or(find[*limit.Error](r.err), find[*plugin.NotFound](r.err), find[*timeoutError](r.err), find[*bindError](r.err))
	switch {
	case safe != nil:
		return where + safe.Error()
	case isUndefined(r.err):
		return where + "a variable or an attribute is undefined"
	case where != "":
		return where + "it could not be evaluated"
	case find[*panicError](r.err) != nil:
		return "a plugin panicked"
	case r.reason != "":
		return r.reason
	case r.data.Int("rc") != 0:
		return fmt.Sprintf("the program exited with code %d", r.data.Int("rc"))
	case r.module != nil:
		return r.module.Name + " reported a failure"
	}
	return "the task could not be started"
}

// A refusal is a server's answer, which can say what it is without quoting a value.
type refusal interface {
	error
	Summary() string
}

// find returns the E in err, or nil.
func find[E error](err error) error {
	if found, ok := errors.AsType[E](err); ok {
		return found
	}
	return nil
}

// A bindError is a module's refusal of its arguments, which quotes no value.
type bindError struct{ error }

func (e *bindError) Unwrap() error { return e.error }

type panicError struct{ cause any }

func (e *panicError) Error() string { return fmt.Sprintf("a plugin panicked: %v", e.cause) }

type timeoutError struct {
	action string
	after  time.Duration
}

func (e *timeoutError) Error() string {
	return fmt.Sprintf("The %s action failed to execute in the expected time frame (%d) and was terminated", e.action, e.after/time.Second)
}
