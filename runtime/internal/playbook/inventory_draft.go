package playbook

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Draft is one run's copy of an inventory, which the run may add to.
type Draft struct{ b *inventoryBuilder }

// Draft returns a copy of the sources' hosts and groups.
func (inv *Inventory) Draft() *Draft {
	b := *inv.from
	b.groups, b.hosts, b.texts = map[string]*group{}, map[string]*listedHost{}, map[string]value.Value{}
	b.groupOrder, b.hostOrder = slices.Clip(b.groupOrder), slices.Clip(b.hostOrder)
	for name, g := range inv.from.groups {
		b.groups[name] = &group{g.vars, slices.Clip(g.parents), slices.Clip(g.children), slices.Clip(g.hosts)}
	}
	for name, h := range inv.from.hosts {
		b.hosts[name] = &listedHost{vars: h.vars, groups: slices.Clip(h.groups), file: h.file}
	}
	return &Draft{&b}
}

// Build returns the inventory as it now stands, for a playbook in playbookDir.
func (d *Draft) Build(playbookDir string) (*Inventory, error) {
	d.b.trail = &trail{}
	return d.b.build(playbookDir)
}

// An Addition is what one call of add_host or group_by asks for. The names keep their taint.
type Addition struct {
	Host   value.Value
	Vars   *value.Map
	Groups []value.Value
	// Parents become those of each of Groups.
	Parents []value.Value
	// Lists says that the host is to be listed, if it is not.
	Lists bool
}

// Add reports whether it changed anything.
func (d *Draft) Add(a Addition) (changed bool) {
	b, name := d.b, d.name(a.Host)
	switch host := b.hosts[name]; {
	case a.Lists && (host == nil || host.implicit):
		changed = b.addHost(name, "all", "", nil)
		b.hosts[name].added, b.hosts[name].implicit = true, false
	case host == nil && IsLoopback(name):
		b.hosts[name], b.hostOrder = &listedHost{vars: localVars, implicit: true}, append(b.hostOrder, name)
	case host == nil:
		return false // it has left the inventory since
	}
	host := b.hosts[name]
	if vars := b.Combine(host.vars, a.Vars); a.Vars.Len() > 0 && !value.Equal(vars, host.vars.Clone()) {
		host.vars, changed = vars, true
	}
	for _, group := range a.Groups {
		changed = b.addHost(name, d.name(group), "", nil) || changed
		for _, parent := range a.Parents {
			changed = b.nest(d.name(group), d.name(parent)) || changed
		}
	}
	return changed
}

// name remembers the taint of a name that is new.
func (d *Draft) name(text value.Value) string {
	name := value.Str(text)
	if _, tainted := text.(value.Text); tainted && d.b.hosts[name] == nil && d.b.groups[name] == nil {
		d.b.texts[name] = text
	}
	return name
}

// Merge adds what `ansible-inventory --list --export` printed for all the sources.
// What the static ones gave already stays as it is. The rest is a program's output, and so is never evaluated.
func (d *Draft) Merge(listing *value.Map) {
	b := d.b
	listing = taint.MarkUnsafe(listing).(*value.Map)
	for _, child := range listing.List("all", "children") {
		b.group(d.name(child))
	}
	for key := range listing.Without("_meta").All() {
		name := d.name(key)
		group := b.group(name)
		group.vars = b.withNews(group.vars, listing.Map(name, "vars"))
		for _, child := range listing.List(name, "children") {
			b.nest(d.name(child), name)
		}
		for _, host := range listing.List(name, "hosts") {
			b.addHost(d.name(host), name, b.programs[0], nil)
		}
	}
	for name, host := range b.hosts {
		host.vars = b.withNews(host.vars, listing.Map("_meta", "hostvars", name))
	}
}

func (b *inventoryBuilder) withNews(known, listed *value.Map) *value.Map {
	news := value.NewMap(0)
	for key, v := range listed.All() {
		v = withoutUnsafeMarks(v)
		sealed, _ := v.(*value.Map)
		if old, has := known.Lookup(key); !has || !value.Equal(old, v) && !sealed.Has("__ansible_vault") {
			news.Set(key, v)
		}
	}
	return b.Combine(known, deep.Freeze(news))
}

// withoutUnsafeMarks undoes the way in which Ansible's JSON spells unsafe text.
func withoutUnsafeMarks(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		list := value.NewList()
		for _, item := range v.Items() {
			list.Append(withoutUnsafeMarks(item))
		}
		return list
	case *value.Map:
		if text, ok := v.Get("__ansible_unsafe"); ok {
			return text
		}
		m := value.NewMap(v.Len())
		for key, item := range v.All() {
			m.Set(key, withoutUnsafeMarks(item))
		}
		return m
	}
	return v
}
