package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A route says where a task runs.
type route struct {
	// delegate is the host of delegate_to, or nil.
	delegate *target
	// remote is nil for this machine.
	remote *remote
}

// A remote is a connection to another host, with its variables evaluated.
type remote struct {
	*hosting.Connector
	address        string
	own, variables *value.Map
}

var errChosenConnection = errors.New("text from a resource, a module or a lookup cannot choose a connection, or make a task run on localhost; " +
	"write that in the playbook, and choose among tasks with 'when'")

func isData(v value.Value) bool { return deep.TraitsOf(v)&trait.HasData != 0 }

func isLocal(connection string) bool {
	return connection == "local" || connection == "ansible.builtin.local" || connection == "ansible.legacy.local"
}

// CheckConnection refuses a connection that is not supported.
func (e *Engine) CheckConnection(name string) error {
	if name == "" || isLocal(name) || e.connections.Find(name) != nil {
		return nil
	}
	return fmt.Errorf("the connection '%s' is not supported: use %s", name, e.connectionNames())
}

func (e *Engine) connectionNames() string {
	names := []string{"local"}
	for _, connector := range e.connections.Connectors {
		names = append(names, connector.Names[0])
	}
	return strings.Join(names, " or ")
}

func (e *Engine) needsSSH(host string) error {
	return fmt.Errorf("the host '%s' would be reached by SSH, which is not supported: set its ansible_connection to %s", host, e.connectionNames())
}

// checkBecome accepts only the user that the process already is.
func checkBecome(name string) error {
	uid := strconv.Itoa(os.Geteuid())
	if wanted, err := user.Lookup(name); name == uid || err == nil && wanted.Uid == uid {
		return nil
	}
	return fmt.Errorf("become to the user '%s' is not supported: tasks run as the operator's own user, %s; remove 'become'", name, uid)
}

// connectionDefault gives the variables that Ansible defines for a connection.
func (p *place) connectionDefault(name string) (value.Value, bool) {
	switch {
	case name == "ansible_connection":
		fallback := "ssh"
		if p.target == nil || playbook.IsLoopback(p.target.host.Name) {
			fallback = "local"
		}
		var keyword value.Value
		for s := p.step; s != nil && keyword == nil; s = s.parent {
			if s.keywords != nil {
				keyword = s.keywords.Connection
			}
		}
		return cmp.Or[value.Value](keyword, cmp.Or(p.play.Connection, p.play.settings.Connection, fallback)), true
	case name == "ansible_host" && p.target != nil:
		return p.defaultAddress(), true
	case name == "ansible_python_interpreter":
		return python(), true
	}
	return nil, false
}

// defaultAddress is ansible_host where no one has set it: the address of the host that the task runs on.
func (p *place) defaultAddress() value.Value {
	if !p.undelegated {
		here := &place{play: p.play, step: p.step, target: p.target, local: p.local, undelegated: true}
		if on, name := here.delegate(); name != nil {
			return cmp.Or(on.connectionVar("ansible_host"), on.target.host.Text)
		}
	}
	if !p.target.isListed() {
		return "127.0.0.1"
	}
	return p.target.host.Text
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
	v := p.template(name, s.value)
	if p.play.Host.Distrusts(v) && p.isFromInventoryProgram(name, v) {
		return plainText(v)
	}
	return v
}

// plainText drops all taint, from a value that will not be evaluated.
func plainText(v value.Value) value.Value {
	return deep.Rebuild(v, func(value.Value) bool { return true }, func(leaf value.Value) value.Value {
		if text, ok := leaf.(value.Text); ok {
			return text.String()
		}
		return leaf
	})
}

// isFromInventoryProgram reports whether the inventory gave the host this value, before the run amended it.
// A script or a plugin is the author's, so it may choose connections, although its output is never evaluated.
func (p *place) isFromInventoryProgram(name string, v value.Value) bool {
	if p.target == nil || p.play.amended == nil || p.play.amended.listed == nil {
		return false
	}
	host := p.play.amended.listed.Host(p.target.host.Name)
	return host != nil && value.Equal(host.Vars.Dig(name), v)
}

func (p *place) connectionVars(names []string) *value.Map {
	vars := value.NewMap(0)
	for _, name := range names {
		if v := p.connectionVar(name); v != nil {
			vars.Set(name, v)
		}
	}
	return vars
}

// delegateName evaluates the innermost delegate_to that is not omitted. A template that
// gives nothing is an error, as the task would otherwise run where it was not meant to.
func (p *place) delegateName() value.Value {
	for s := p.step; s != nil; s = s.parent {
		if s.keywords == nil || s.keywords.DelegateTo == nil {
			continue
		}
		name := s.keywords.DelegateTo
		if needsTemplating(name) {
			var err error
			if name, err = p.scope().Template(name); err == nil && !templar.IsOmit(name) && !value.Truth(name) {
				err = errors.New("Empty hostname produced from delegate_to: give omit to run the task on its own host") //nolint:staticcheck // Ansible's words
			}
			if err != nil {
				p.fail("delegate_to", err)
				return nil
			}
			p.play.Host.Secrets.AddFrom(name)
			if _, isText := value.AsString(name); !isText && p.play.Host.Resource != nil && !p.play.Host.Distrusts(name) {
				name = taint.Data(value.Str(name)) // a resource's number has no taint to know it by
			}
		}
		switch {
		case templar.IsOmit(name):
		case value.Truth(name):
			return name
		default:
			return nil
		}
	}
	return nil
}

// delegate returns the task's place on the host of delegate_to, and the name as it was given. Without one, that is p.
func (p *place) delegate() (on *place, name value.Value) {
	if name = p.delegateName(); name == nil {
		return p, nil
	}
	host := p.play.inventory.Host(value.Str(name))
	if host == nil {
		var err error
		if host, err = p.play.inventory.Unlisted(name); err != nil {
			p.fail("delegate_to", err)
			return p, nil
		}
	}
	return &place{play: p.play, step: p.step, target: p.play.targetFor(host), local: p.local, undelegated: true}, name
}

// connect finds where a task runs, and refuses SSH and another user. module is nil for the gathering of facts.
func (p *place) connect(module *plugin.Module) (way route, err error) {
	on, delegate := p.delegate()
	if on != p {
		way.delegate = on.target
	}
	keyword := p.nearest("connection", func(k *playbook.Keywords) value.Value { return k.Connection })
	chosen := cmp.Or(on.connectionVar("ansible_connection"), keyword)
	name := cmp.Or(p.play.Connection, p.play.settings.Connection)
	if value.Truth(chosen) {
		name = value.Str(chosen)
	}
	overridesKeyword := isLocal(name) && keyword != nil && !isLocal(value.Str(keyword))
	switch err = cmp.Or(p.err, on.err, p.play.CheckConnection(name)); {
	case err != nil:
	case p.play.Host.Distrusts(chosen), p.play.Host.Distrusts(delegate) && overridesKeyword:
		err = errChosenConnection
	case keyword != nil && on == p && !p.target.isListed():
		err = p.play.CheckConnection(value.Str(keyword)) // an unlisted localhost is local by default only
	}
	if err != nil || module != nil && module.ControllerOnly {
		return way, err
	}
	if !isLocal(name) {
		if way.remote, err = on.reach(name); err != nil {
			return way, err
		}
	}
	if way.remote == nil && on.isChosenByData(delegate, name) {
		return way, errChosenConnection
	}
	if module != nil {
		err = p.checkBecome(on, way.remote != nil)
	}
	return way, cmp.Or(p.err, on.err, err)
}

// isChosenByData reports whether a task runs on this machine only because of what a resource
// says: by naming localhost or a host that no one has listed, or by giving a loopback address.
func (p *place) isChosenByData(delegate value.Value, connection string) bool {
	if name := value.Str(delegate); p.play.Host.Distrusts(delegate) && (playbook.IsLoopback(name) || p.play.inventory.Host(name) == nil) {
		return true
	}
	return connection == "" && p.play.Host.Distrusts(p.connectionVar("ansible_host"))
}

// reach evaluates a connection that is not named local. It is nil if it leads to this machine even so.
func (p *place) reach(connection string) (*remote, error) {
	address := value.Str(cmp.Or(p.connectionVar("ansible_host"), p.target.host.Text))
	switch {
	case connection != "":
		connector := p.play.connections.Find(connection)
		return &remote{connector, address, p.connectionVars(connector.Variables), p.connectionVars(hosting.RemoteVariables)}, nil
	case playbook.IsLoopback(address):
		return nil, nil
	}
	return nil, p.play.needsSSH(address)
}

func (t *target) isListed() bool {
	return t.host.Magic.Has("inventory_file") || !playbook.IsLoopback(t.host.Name)
}

// checkBecome judges the task's become for the host of on.
func (p *place) checkBecome(on *place, isRemote bool) error {
	become := p.inheritedFlag("become", func(k *playbook.Keywords) value.Value { return k.Become }, false)
	if !p.asFlag("ansible_become", on.connectionVar("ansible_become"), become) {
		return nil
	}
	if isRemote {
		return fmt.Errorf("become is not supported on the host '%s': remove it, or set ansible_become to false for that host", on.target.host.Name)
	}
	keyword := p.nearest("become_user", func(k *playbook.Keywords) value.Value { return k.BecomeUser })
	return checkBecome(value.Str(cmp.Or[value.Value](on.connectionVar("ansible_become_user"), keyword, "root")))
}

// through returns module as it runs on a remote host, if there is one.
func (e *Engine) through(to *remote, module *plugin.Module) *plugin.Module {
	if to == nil || module.Run == nil {
		return module
	}
	moved := new(*module)
	moved.CertainEffects, moved.Args = nil, nil // the effects on this machine, and the meaning of ~, do not apply there
	run, native := e.connections.Modules[module.Name]
	if native = native && module.Needs == ""; !native {
		moved.OpenArgs, moved.CheckMode, moved.Rules = true, true, plugin.Rules{}
		run = e.guestRun(module.Name)
	}
	for _, arg := range module.Args {
		if arg.Type == plugin.Path {
			arg.Type = plugin.String
		}
		if native {
			moved.Args = append(moved.Args, arg)
		} else if arg.Secret {
			moved.Args = append(moved.Args, plugin.Arg{Name: arg.Name, Aliases: arg.Aliases, Secret: true})
		}
	}
	moved.Run = func(ctx context.Context, call *plugin.Call) (*value.Map, error) {
		runner, err := to.Open(ctx, call.Scope, to.address, to.own)
		if err != nil {
			return nil, err
		}
		return run(ctx, call, &hosting.Remote{Run: runner, Variables: to.variables})
	}
	return moved
}

func (e *Engine) guestRun(module string) hosting.RemoteRun {
	if guest, ok := e.registry.Guest.(hosting.Visitor); ok {
		return guest.Remote(module)
	}
	return func(context.Context, *plugin.Call, *hosting.Remote) (*value.Map, error) {
		return nil, fmt.Errorf("on another host, the module %s needs Python with ansible-core, which this program does not use", module)
	}
}
