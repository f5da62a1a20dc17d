package playbook

import (
	"cmp"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Localhost is the name of the host that exists without an inventory.
const Localhost = "localhost"

// IsLoopback reports whether name is one of this machine's own names.
func IsLoopback(name string) bool { return name == Localhost || name == "127.0.0.1" || name == "::1" }

// An Inventory holds hosts and groups, with the variables that one playbook sees for them.
type Inventory struct {
	// Hosts are those listed, in order.
	Hosts []*Host
	// Groups maps each group's name to a list of its hosts' names.
	Groups *value.Map
	// Programs are the sources that have to be run: scripts, and the settings of plugins.
	Programs []string

	// local stands in for a loopback name that is not listed.
	local  *Host
	byName map[string]*Host
	names  []string
	from   *inventoryBuilder
	// dirs are the folders in which group_vars and host_vars may be.
	dirs []string
}

// A Host is one entry of an inventory.
type Host struct {
	Name string
	// Text is Name with its taint, which it may have if a run added the host.
	Text value.Value
	// Vars are those of its groups and its own, combined.
	Vars *value.Map
	// Magic holds those of HostVariables that the host has.
	Magic *value.Map
}

type inventoryKey struct {
	playbookDir   string
	listLocalhost bool
}

// Inventory reads the settings' inventory, and the group_vars and host_vars beside
// it and in playbookDir. listLocalhost lists localhost if no host is, as an
// operator's inventory does.
func (l *Loader) Inventory(playbookDir string, listLocalhost bool) (*Inventory, error) {
	return l.inventories.get(inventoryKey{playbookDir, listLocalhost}, func(t *trail) (*Inventory, error) {
		b := &inventoryBuilder{Loader: l, trail: t, groups: map[string]*group{}, hosts: map[string]*listedHost{}}
		b.group("all")
		b.nest("ungrouped", "all")
		for _, source := range l.settings.Inventory {
			if err := b.readSource(source); err != nil {
				return nil, err
			}
		}
		if listLocalhost && len(b.hostOrder)+len(b.programs) == 0 {
			b.addHost(Localhost, "all", "", localVars)
		}
		return b.build(playbookDir)
	})
}

// Host returns the host of that name, or nil.
func (inv *Inventory) Host(name string) *Host {
	if host := inv.byName[name]; host != nil {
		return host
	}
	if IsLoopback(name) {
		return inv.local
	}
	return nil
}

// Names lists the hosts in the order in which they were first named.
func (inv *Inventory) Names() []string { return inv.names }

// Unlisted returns a host that the inventory does not have, as delegate_to may name one.
func (inv *Inventory) Unlisted(name value.Value) (*Host, error) {
	b := *inv.from
	b.trail = &trail{}
	return b.host(name, &listedHost{}, nil, inv.dirs)
}

var localVars = deep.Freeze(value.MapOf("ansible_connection", "local"))

type inventoryBuilder struct {
	*Loader
	trail                 *trail
	groups                map[string]*group
	hosts                 map[string]*listedHost
	groupOrder, hostOrder []string
	// texts holds the names that have a taint.
	texts map[string]value.Value
	// dirs are the folders of the sources, where group_vars and host_vars may be.
	dirs     []string
	programs []string
}

type group struct {
	vars                     *value.Map
	parents, children, hosts []string
}

type listedHost struct {
	vars   *value.Map
	groups []string
	file   string
	// added marks a host that a run has listed, and implicit the localhost that has joined a group without being listed.
	added, implicit bool
}

func (b *inventoryBuilder) text(name string) value.Value {
	return cmp.Or[value.Value](b.texts[name], name)
}

func (b *inventoryBuilder) list(names []string) *value.List {
	list := value.NewList()
	for _, name := range names {
		list.Append(b.text(name))
	}
	return list
}

func (b *inventoryBuilder) group(name string) *group {
	if b.groups[name] == nil {
		b.groups[name] = &group{}
		b.groupOrder = append(b.groupOrder, name)
	}
	return b.groups[name]
}

// nest makes one group a child of another, and reports whether it was not.
func (b *inventoryBuilder) nest(name, parentName string) bool {
	child, parent := b.group(name), b.group(parentName)
	if slices.Contains(child.parents, parentName) {
		return false
	}
	child.parents, parent.children = append(child.parents, parentName), append(parent.children, name)
	return true
}

// addHost reports whether the host is new to the group.
func (b *inventoryBuilder) addHost(name, groupName, file string, vars *value.Map) bool {
	if b.hosts[name] == nil {
		b.hosts[name] = &listedHost{file: file}
		b.hostOrder = append(b.hostOrder, name)
	}
	host, group := b.hosts[name], b.group(groupName)
	host.vars = b.Combine(host.vars, vars)
	if slices.Contains(host.groups, groupName) {
		return false
	}
	host.groups, group.hosts = append(host.groups, groupName), append(group.hosts, name)
	return true
}

// ancestry notes name and the groups above it in depths, and returns its own.
func (b *inventoryBuilder) ancestry(name string, depths map[string]int) int {
	if depth, seen := depths[name]; seen || name == "all" {
		return depth
	}
	depths[name] = 1
	for _, parent := range b.groups[name].parents {
		depths[name] = max(b.ancestry(parent, depths)+1, depths[name])
	}
	return depths[name]
}

func isGroupOfItsOwn(name string) bool { return name != "all" && name != "ungrouped" }

// groupsOf lists a host's groups other than all, the one whose variables are weakest first.
func (b *inventoryBuilder) groupsOf(host *listedHost) []string {
	depths := map[string]int{}
	for _, name := range host.groups {
		if isGroupOfItsOwn(name) {
			b.ancestry(name, depths)
		}
	}
	if len(depths) == 0 {
		return []string{"ungrouped"}
	}
	priority := func(name string) int { return cmp.Or(b.groups[name].vars.Int("ansible_group_priority"), 1) }
	return slices.SortedFunc(maps.Keys(depths), func(x, y string) int {
		return cmp.Or(cmp.Compare(depths[x], depths[y]), cmp.Compare(priority(x), priority(y)), cmp.Compare(x, y))
	})
}

// members lists a group's own hosts, then those of each generation below it.
func (b *inventoryBuilder) members(name string) (hosts []string) {
	queue, seen := []string{name}, map[string]bool{}
	for i := 0; i < len(queue); i++ {
		own, children := b.groups[queue[i]].hosts, b.groups[queue[i]].children
		switch queue[i] {
		case "all":
			children = slices.Concat(children, slices.DeleteFunc(slices.Clone(b.groupOrder), func(name string) bool { return len(b.groups[name].parents) > 0 }))
		case "ungrouped":
			own = slices.DeleteFunc(slices.Clone(b.hostOrder), func(name string) bool { return slices.ContainsFunc(b.hosts[name].groups, isGroupOfItsOwn) })
		}
		for _, host := range own {
			if !seen[host] && (name != "all" || !b.hosts[host].implicit) {
				hosts, seen[host] = append(hosts, host), true
			}
		}
		for _, child := range children {
			if !slices.Contains(queue, child) {
				queue = append(queue, child)
			}
		}
	}
	return hosts
}

func (b *inventoryBuilder) build(playbookDir string) (*Inventory, error) {
	inv := &Inventory{Groups: value.NewMap(0), Programs: b.programs, byName: map[string]*Host{}, from: b, dirs: append(slices.Clip(b.dirs), playbookDir)}
	for _, name := range b.hostOrder {
		host, err := b.host(b.text(name), b.hosts[name], b.groupsOf(b.hosts[name]), inv.dirs)
		if err != nil {
			return nil, err
		}
		if !b.hosts[name].implicit {
			inv.names = append(inv.names, name)
		}
		if inv.byName[name] = host; inv.local == nil && IsLoopback(name) {
			inv.local = host
		}
	}
	for _, name := range b.groupOrder {
		inv.Groups.Set(b.text(name), b.list(b.members(name)))
	}
	for _, name := range deep.Freeze(inv.Groups).Strings("all") {
		inv.Hosts = append(inv.Hosts, inv.byName[name])
	}
	if inv.local != nil {
		return inv, nil
	}
	var err error
	inv.local, err = b.host(Localhost, &listedHost{vars: localVars}, nil, inv.dirs)
	return inv, err
}

// HostVariables names the magic variables that an inventory gives its hosts.
var HostVariables = []string{"inventory_hostname", "inventory_hostname_short", "group_names", "inventory_file", "inventory_dir"}

// host combines a host's variables in Ansible's order.
func (b *inventoryBuilder) host(text value.Value, listed *listedHost, groups, dirs []string) (*Host, error) {
	name, vars := value.Str(text), b.groups["all"].vars
	for _, group := range groups {
		vars = b.Combine(vars, b.groups[group].vars)
	}
	var errs [3]error
	vars, errs[0] = b.addVarsFolders(vars, dirs, "group_vars", "all")
	vars, errs[1] = b.addVarsFolders(vars, dirs, "group_vars", groups...)
	vars, errs[2] = b.addVarsFolders(b.Combine(vars, listed.vars), dirs, "host_vars", name)

	short := text
	if first, _, dotted := strings.Cut(name, "."); dotted && net.ParseIP(name) == nil {
		short = taint.Derive(first, text)
	}
	magic := value.MapOf("inventory_hostname", text, "inventory_hostname_short", short, "group_names", b.list(slices.Sorted(slices.Values(groups))))
	if listed.file != "" {
		magic.Update(value.MapOf("inventory_file", listed.file, "inventory_dir", filepath.Dir(listed.file)))
	} else if listed.added {
		magic.Update(value.MapOf("inventory_file", nil, "inventory_dir", nil))
	}
	return &Host{Name: name, Text: text, Vars: vars, Magic: deep.Freeze(magic)}, cmp.Or(errs[:]...)
}

// addVarsFolders lays on vars what folder, in each of dirs, holds for each of names.
func (b *inventoryBuilder) addVarsFolders(vars *value.Map, dirs []string, folder string, names ...string) (*value.Map, error) {
	for _, dir := range dirs {
		dir = filepath.Join(dir, folder)
		for _, name := range names {
			base := filepath.Join(dir, name)
			if !b.trail.isDir(dir) || filepath.Dir(base) != dir { // a name that a run made up may be a path
				continue
			}
			if path, missing := firstOf(name, Exists, base, base+".yml", base+".yaml", base+".json"); missing == nil {
				more, err := b.readVarsTree(b.trail, path, 0)
				if err != nil {
					return nil, err
				}
				vars = b.Combine(vars, more)
			}
		}
	}
	return vars, nil
}
