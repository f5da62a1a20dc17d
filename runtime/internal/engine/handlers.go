package engine

import (
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

type handler struct {
	*step
	notified []*target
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
			listens := func(raw value.Value) bool { // unlike the name, it is not templated
				return slices.ContainsFunc(appendTexts(nil, raw), func(heard string) bool { return h.answersTo(heard, topic) })
			}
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
		if slices.Contains(t.target.notifications, topic) {
			continue
		}
		switch found := t.findHandlers(topic); {
		case len(found) == 0:
			err := fmt.Errorf("The requested handler '%s' was not found in either the main handlers list nor in the listening handlers list", topic) //nolint:staticcheck // Ansible's words
			if t.settings.ErrorOnMissingHandler {
				return err
			}
			t.warn(t.task.Position, "%v", err)
		case t.flushing:
			markNotified(found, t.target)
		default:
			t.target.notifications = append(t.target.notifications, topic)
		}
	}
	return nil
}

func markNotified(handlers []*handler, host *target) {
	for _, h := range handlers {
		if !slices.Contains(h.notified, host) {
			h.notified = append(h.notified, host)
		}
	}
}

// flushHandlers runs the handlers that hosts have notified, once each, in the order of their definition.
func (p *playRun) flushHandlers(hosts []*target) {
	for _, host := range hosts {
		for _, topic := range host.notifications {
			markNotified(p.findHandlers(topic), host)
		}
		host.notifications = nil
	}
	p.flushing = true
	defer func() { p.flushing = false }()
	for _, group := range p.handlers {
		for _, h := range group {
			due := those(hosts, func(host *target) bool { return host.proceeds() && slices.Contains(h.notified, host) })
			if len(due) > 0 {
				h.notified = slices.DeleteFunc(h.notified, func(host *target) bool { return slices.Contains(due, host) })
				p.runStep(h.step, due)
			}
		}
	}
}
