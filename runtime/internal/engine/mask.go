package engine

import (
	"errors"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// All text leaves the engine through this file, masked by where it came from.
// Nobody else can do that, since a Go string has no origin.

func (r *run) learnSecrets() {
	revealed := r.loader.Revealed()
	for _, secret := range revealed[r.secretsKnown:] {
		r.Host.Secrets.Add(secret)
	}
	r.secretsKnown = len(revealed)
}

func (r *run) hide(v value.Value) value.Value {
	r.learnSecrets()
	return r.Host.Secrets.Hide(v)
}

// show prints v for people.
func (r *run) show(v value.Value) string { return value.Str(r.hide(v)) }

// masked returns event as an Observer may print it.
func (r *run) masked(event Event) Event {
	if event.Result != nil {
		if r.Brief && !event.printsResult() {
			event.Result = keysOf(event.Result)
		}
		event.Result, _ = r.hide(event.Result).(*value.Map)
	}
	event.Label = r.hide(event.Label)
	if event.Withheld != nil && event.Withheld.Effect != Unknown {
		event.Withheld = &hosting.Withheld{Effect: event.Withheld.Effect, Target: r.show(taint.Unsafe(event.Withheld.Target))}
	}
	return event
}

func (e *Event) printsResult() bool {
	asked := e.Talks || e.Diff || e.Kind == Included
	return asked || e.Status >= Failed || e.Withheld != nil
}

func keysOf(m *value.Map) *value.Map {
	keys := value.NewMap(m.Len())
	for key := range m.All() {
		keys.Set(key, nil)
	}
	return keys
}

// quoting gives the text of err the origins that it lost. An error may quote anything,
// so it is text from outside, but for what it repeats of the project and of sources.
func (r *run) quoting(message string, err error, sources ...value.Value) value.Value {
	r.learnSecrets()
	sources = append(sources, r.settings.Dir)
	if own := r.Host.Resource; own != nil {
		sources = append(sources, value.MapOf("name", own.Name, "namespace", own.Namespace))
	}
	for fault, ok := errors.AsType[*jinja.Error](err); ok; fault, ok = errors.AsType[*jinja.Error](fault.Err) {
		sources = append(sources, fault.File, fault.Excerpt)
	}
	return r.Host.Secrets.Quoting(message, sources...)
}

// traceOrigins completes the origins in the result of one pass, before any later
// task can cut or encode its text. args are the module's, if it got that far.
func (t *taskRun) traceOrigins(here *place, res *result, args *value.Map) {
	if res.failed() || res.withheld() != nil {
		sources := []value.Value{args, t.task.Raw, value.Strings(here.SearchPath())}
		if res.err != nil {
			_, message := locate(Position{}, res.err)
			res.errText = t.quoting(message, res.err, sources...)
		}
		if msg, ok := res.data.Dig("msg").(value.Text); ok && msg == taint.Unsafe(msg.String()) {
			res.data.Set("msg", t.quoting(msg.String(), res.err, sources...))
		}
	}
	// What set_fact is given has been marked, and may be a list that grows with each pass.
	bringsFacts := res.facts() != nil && res.module.Facts != plugin.SetFacts
	if t.task.Register != "" || res.failed() || bringsFacts {
		t.learnSecrets()
		for key, v := range res.data.All() {
			res.data.Set(key, t.Host.Secrets.Mark(v))
		}
	}
}
