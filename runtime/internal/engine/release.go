package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// This file has what playbooks can see of the release of Ansible that a run follows, beyond templating.

func (r *run) hasNewerKeywords() bool { return r.Host.Ansible.Has(release.NewerKeywords) }

// wordFailure gives a failed result the keys that playbooks look for.
func (t *taskRun) wordFailure(res *result) {
	const noTraceback = "(traceback unavailable)"
	newer := t.hasNewerKeywords()
	if !res.data.Bool("failed") {
		if newer && res.err != nil && res.data.Has("failed_when_result") {
			res.data.Set("failed_when_suppressed_exception", noTraceback)
		}
		return
	}
	if timeout, ok := errors.AsType[*timeoutError](res.err); ok {
		period := int(timeout.after / time.Second)
		res.data.Set("timedout", value.MapOf("frame", noTraceback, "period", period))
		if newer {
			res.data.Set("msg", taint.Unsafe(fmt.Sprintf("Task failed: Timed out after %d second(s).", period)))
		}
	}
	if newer {
		res.data.Set("exception", noTraceback)
		res.data.Set("changed", res.changed())
	}
}

// termsOf returns the terms that a with_ keyword gives its lookup.
func (p *place) termsOf(lookup string, v value.Value) ([]value.Value, error) {
	newer := p.play.hasNewerKeywords()
	switch v := v.(type) {
	case *value.List:
		return v.Items(), nil
	case *value.Map:
		switch {
		case newer:
		case lookup == "items":
			return v.Keys(), nil
		case lookup == "list" || lookup == "indexed_items":
			return nil, fmt.Errorf("with_%s expects a list, got a mapping: use with_dict", lookup)
		}
	}
	if newer && templar.IsOmit(v) {
		return nil, errors.New("the template gave omit: give it an empty list")
	}
	return []value.Value{v}, nil
}

// endsLoop reports whether a pass that could not be evaluated keeps the others from running.
func (t *taskRun) endsLoop(res *result) bool {
	onlyThisItem := find[*keywordError](res.err) != nil && find[*limit.Error](res.err) == nil && t.ctx.Err() == nil
	return res.raised() && (!t.hasNewerKeywords() || !onlyThisItem)
}
