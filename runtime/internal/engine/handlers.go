package engine

import (
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

type handler struct {
	*step
	notified bool
}

func (p *playRun) addRoleHandlers(r *roleRun, parent *step) {
	if len(r.dependencies)+len(r.Handlers) == 0 {
		return
	}
	s := r.enter(parent)
	for _, dependency := range r.dependencies {
		p.addRoleHandlers(dependency, s)
	}
	p.addHandlers(r.Handlers, s)
}

func (p *playRun) addHandlers(tasks []*playbook.Task, parent *step) {
	if len(tasks) == 0 {
		return
	}
	s := parent.child(nil, nil)
	s.handler = true
	group := flattenHandlers(nil, p.plan(tasks, s))
	p.handlers = append(p.handlers, group)
}

// flattenHandlers makes each task inside a block or an import a handler of its own.
func flattenHandlers(group []*handler, steps []*step) []*handler {
	for _, s := range steps {
		if s.task == nil || s.isGroup() {
			group = flattenHandlers(group, s.body)
		} else {
			group = append(group, &handler{step: s})
		}
	}
	return group
}

// findHandlers returns the handler of that name, from the list loaded last, and all that listen to it.
func (p *playRun) findHandlers(topic string) []*handler {
	var found []*handler
	var named bool
	var listeners []string
	for _, group := range slices.Backward(p.handlers) {
		for _, h := range group {
			here := p.place(h.step)
			name := here.text("name", h.task.Name)
			if !named && name != "" && h.answersTo(name, topic) {
				found, named = append(found, h), true
			}
			listens := func(raw value.Value) bool { return slices.Contains(here.texts("listen", raw), topic) }
			if slices.ContainsFunc(h.task.Listen, listens) && (name == "" || !slices.Contains(listeners, name)) {
				found, listeners = append(found, h), append(listeners, name)
			}
		}
	}
	return found
}

func (h *handler) answersTo(name, topic string) bool {
	return topic == name || h.role != nil && (topic == h.role.Name+" : "+name || topic == h.role.FullName()+" : "+name)
}

// notify notes topics for the next flush. They are resolved then, because a role
// included meanwhile may bring a handler of the same name.
func (t *taskRun) notify(topics []string) error {
	for _, topic := range topics {
		if slices.Contains(t.notifications, topic) {
			continue
		}
		switch found := t.findHandlers(topic); {
		case len(found) == 0:
			err := fmt.Errorf("the requested handler '%s' was not found: no handler has that name or listens to it", topic)
			if t.settings.ErrorOnMissingHandler {
				return err
			}
			t.warn(t.task.Position, "%v", err)
		case t.flushing:
			markNotified(found)
		default:
			t.notifications = append(t.notifications, topic)
		}
	}
	return nil
}

func markNotified(handlers []*handler) {
	for _, h := range handlers {
		h.notified = true
	}
}

// flushHandlers runs the notified handlers once each, in the order of their definition.
func (p *playRun) flushHandlers() flow {
	for _, topic := range p.notifications {
		markNotified(p.findHandlers(topic))
	}
	p.notifications, p.flushing = nil, true
	defer func() { p.flushing = false }()
	for _, group := range p.handlers {
		for _, h := range group {
			if !h.notified {
				continue
			}
			h.notified = false
			if f := p.runStep(h.step); f != proceed {
				return f
			}
		}
	}
	return proceed
}
