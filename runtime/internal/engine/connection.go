package engine

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"strconv"

	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const onlyLocal = "playbook-operator runs tasks on localhost only"

// chooseHost returns the one host that a play's patterns select, or nil for an empty group.
func chooseHost(inventory *playbook.Inventory, patterns []string) (*playbook.Host, error) {
	hosts, unknown := inventory.Match(patterns)
	switch {
	case len(hosts) > 1:
		return nil, fmt.Errorf("the play is for several hosts, among them '%s' and '%s', and %s: name one", hosts[0].Name, hosts[1].Name, onlyLocal)
	case len(hosts) == 1:
		return hosts[0], nil
	case len(unknown) > 0:
		return nil, remoteHost(unknown[0])
	}
	return nil, nil
}

func remoteHost(name string) error {
	return fmt.Errorf("the host '%s' is not supported: %s; use localhost, or list the host in an inventory with ansible_connection=local", name, onlyLocal)
}

func checkConnection(name string) error {
	if name == "" || name == "local" || name == "ansible.builtin.local" || name == "ansible.legacy.local" {
		return nil
	}
	return fmt.Errorf("the connection '%s' is not supported: %s; use 'connection: local'", name, onlyLocal)
}

// checkBecome accepts only the user that the process already is.
func checkBecome(name string) error {
	uid := strconv.Itoa(os.Geteuid())
	if wanted, err := user.Lookup(name); name == uid || err == nil && wanted.Uid == uid {
		return nil
	}
	return fmt.Errorf("become to the user '%s' is not supported: tasks run as the operator's own user, %s; remove 'become'", name, uid)
}

// connectionDefault gives the variables that Ansible defines for a local connection.
func (p *place) connectionDefault(name string) (value.Value, bool) {
	switch {
	case name == "ansible_connection":
		return "local", true
	case name == "ansible_host" && p.target != nil:
		return p.target.name, true
	case name == "ansible_python_interpreter":
		return python(), true
	}
	return nil, false
}

// connectionVar evaluates a variable such as ansible_connection, or returns nil.
// An operator's extra variables are passed over: a boolean in a resource has no
// taint to know it by.
func (p *place) connectionVar(name string) value.Value {
	s := search{name: name}
	for layer := range p.aboveFacts(name) {
		if (layer != p.play.ExtraVars || p.play.Host.Resource == nil) && s.take(layer) {
			break
		}
	}
	if !s.found {
		s.within(p.belowFacts())
	}
	return p.template(name, s.value)
}

// connect refuses a task that would run elsewhere or as another user. It returns the host
// that the task's facts are for. module is nil for the gathering of facts.
func (p *place) connect(module *plugin.Module) (*target, error) {
	runsOn, factsFor := p, p.target
	if delegate := p.nearest("delegate_to", func(k *playbook.Keywords) value.Value { return k.DelegateTo }); value.Truth(delegate) {
		host := p.play.inventory.Host(value.Str(delegate))
		if host == nil {
			return nil, &keywordError{"delegate_to", remoteHost(value.Str(delegate))}
		}
		runsOn = &place{play: p.play, step: p.step, target: p.play.targetFor(host), local: p.local}
		if p.inheritedFlag("delegate_facts", func(k *playbook.Keywords) value.Value { return k.DelegateFacts }, false) {
			factsFor = runsOn.target
		}
	}
	keyword := p.nearest("connection", func(k *playbook.Keywords) value.Value { return k.Connection })
	connection := p.text("connection", cmp.Or(runsOn.connectionVar("ansible_connection"), keyword))
	if !runsOn.target.isListed() && runsOn == p && keyword != nil {
		connection = value.Str(keyword) // an unlisted localhost is local by default only
	}
	if connection == "" {
		if address := value.Str(cmp.Or[value.Value](runsOn.connectionVar("ansible_host"), runsOn.target.name)); !playbook.IsLoopback(address) {
			return nil, remoteHost(address)
		}
	}
	err := checkConnection(connection)
	if err == nil && module != nil && !module.ControllerOnly {
		err = p.checkBecome()
	}
	return factsFor, cmp.Or(p.err, runsOn.err, err)
}

func (t *target) isListed() bool { return t.host.Magic.Has("inventory_file") }

func (p *place) checkBecome() error {
	become := p.inheritedFlag("become", func(k *playbook.Keywords) value.Value { return k.Become }, false)
	if !p.asFlag("ansible_become", p.connectionVar("ansible_become"), become) {
		return nil
	}
	keyword := p.nearest("become_user", func(k *playbook.Keywords) value.Value { return k.BecomeUser })
	return checkBecome(value.Str(cmp.Or[value.Value](p.connectionVar("ansible_become_user"), keyword, "root")))
}
