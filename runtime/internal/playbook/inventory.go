package playbook

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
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
	// local stands in for a loopback name that is not listed.
	local *Host
}

// A Host is one entry of an inventory.
type Host struct {
	Name string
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
		b.group("ungrouped")
		for _, source := range l.settings.Inventory {
			if err := b.readSource(source); err != nil {
				return nil, err
			}
		}
		if listLocalhost && len(b.hostOrder) == 0 {
			b.addHost(Localhost, "all", "", localVars)
		}
		return b.build(playbookDir)
	})
}

// Host returns the host of that name, or nil.
func (inv *Inventory) Host(name string) *Host {
	if i := slices.IndexFunc(inv.Hosts, func(h *Host) bool { return h.Name == name }); i >= 0 {
		return inv.Hosts[i]
	}
	if IsLoopback(name) {
		return inv.local
	}
	return nil
}

// Match returns the hosts that a play's patterns select, and the plain names
// among them that are neither a host nor a group.
func (inv *Inventory) Match(patterns []string) (hosts []*Host, unknown []string) {
	var filters []string
	for _, term := range splitPatterns(patterns) {
		if term[0] == '!' || term[0] == '&' {
			filters = append(filters, term)
			continue
		}
		matched := inv.matchTerm(term)
		if len(matched) == 0 && !inv.Groups.Has(term) {
			unknown = append(unknown, term)
		}
		for _, host := range matched {
			if !slices.Contains(hosts, host) {
				hosts = append(hosts, host)
			}
		}
	}
	if len(hosts)+len(unknown) == 0 && len(filters) == len(splitPatterns(patterns)) {
		hosts = slices.Clone(inv.Hosts)
	}
	for _, filter := range filters {
		matched := inv.matchTerm(filter[1:])
		hosts = slices.DeleteFunc(hosts, func(h *Host) bool { return slices.Contains(matched, h) == (filter[0] == '!') })
	}
	return hosts, unknown
}

func splitPatterns(patterns []string) []string {
	var terms []string
	for _, pattern := range patterns {
		if strings.Contains(pattern, ",") || IsLoopback(pattern) {
			terms = append(terms, splitList(pattern, ",")...)
		} else {
			terms = append(terms, splitList(pattern, ":")...)
		}
	}
	return terms
}

func (inv *Inventory) matchTerm(term string) []*Host {
	if host := inv.Host(term); host != nil {
		return []*Host{host}
	}
	if len(inv.Hosts) == 0 && (term == "all" || term == "*") {
		return []*Host{inv.local}
	}
	if whole, first := strings.CutSuffix(term, "[0]"); first {
		hosts := inv.matchTerm(whole)
		return hosts[:min(len(hosts), 1)]
	}
	matches := func(name string) bool {
		ok, _ := path.Match(term, name)
		if expression, isRegexp := strings.CutPrefix(term, "~"); isRegexp {
			ok, _ = regexp.MatchString("^(?:"+expression+")", name)
		}
		return ok
	}
	return slices.DeleteFunc(slices.Clone(inv.Hosts), func(h *Host) bool {
		return !matches("all") && !matches(h.Name) && !slices.ContainsFunc(h.Magic.Strings("group_names"), matches)
	})
}

var localVars = deep.Freeze(value.MapOf("ansible_connection", "local"))

type inventoryBuilder struct {
	*Loader
	trail                 *trail
	groups                map[string]*group
	hosts                 map[string]*listedHost
	groupOrder, hostOrder []string
	// dirs are the folders of the sources, where group_vars and host_vars may be.
	dirs []string
}

type group struct {
	vars    *value.Map
	parents []string
}

type listedHost struct {
	vars   *value.Map
	groups []string
	file   string
}

func (b *inventoryBuilder) group(name string) *group {
	if b.groups[name] == nil {
		b.groups[name] = &group{}
		b.groupOrder = append(b.groupOrder, name)
	}
	return b.groups[name]
}

func (b *inventoryBuilder) addHost(name, groupName, file string, vars *value.Map) {
	if b.hosts[name] == nil {
		b.hosts[name] = &listedHost{file: file}
		b.hostOrder = append(b.hostOrder, name)
	}
	host := b.hosts[name]
	host.vars = b.Combine(host.vars, vars)
	if b.group(groupName); groupName != "all" && groupName != "ungrouped" {
		host.groups = append(host.groups, groupName)
	}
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

// groupsOf lists a host's groups other than all, the one whose variables are weakest first.
func (b *inventoryBuilder) groupsOf(host *listedHost) []string {
	if len(host.groups) == 0 {
		return []string{"ungrouped"}
	}
	depths := map[string]int{}
	for _, name := range host.groups {
		b.ancestry(name, depths)
	}
	priority := func(name string) int { return cmp.Or(b.groups[name].vars.Int("ansible_group_priority"), 1) }
	return slices.SortedFunc(maps.Keys(depths), func(x, y string) int {
		return cmp.Or(cmp.Compare(depths[x], depths[y]), cmp.Compare(priority(x), priority(y)), cmp.Compare(x, y))
	})
}

func (b *inventoryBuilder) build(playbookDir string) (*Inventory, error) {
	dirs := append(slices.Clip(b.dirs), playbookDir)
	inv, members := &Inventory{Groups: value.NewMap(0)}, map[string][]string{"all": b.hostOrder}
	for _, name := range b.hostOrder {
		groups := b.groupsOf(b.hosts[name])
		host, err := b.host(name, b.hosts[name], groups, dirs)
		if err != nil {
			return nil, err
		}
		for _, group := range groups {
			members[group] = append(members[group], name)
		}
		if inv.Hosts = append(inv.Hosts, host); inv.local == nil && IsLoopback(name) {
			inv.local = host
		}
	}
	for _, name := range b.groupOrder {
		inv.Groups.Set(name, value.Strings(members[name]))
	}
	deep.Freeze(inv.Groups)
	if inv.local != nil {
		return inv, nil
	}
	var err error
	inv.local, err = b.host(Localhost, &listedHost{vars: deep.Freeze(localVars.With("127.0.0.1", "ansible_host"))}, nil, dirs)
	return inv, err
}

// HostVariables names the magic variables that an inventory gives its hosts.
var HostVariables = []string{"inventory_hostname", "inventory_hostname_short", "group_names", "inventory_file", "inventory_dir"}

// host combines a host's variables in Ansible's order.
func (b *inventoryBuilder) host(name string, listed *listedHost, groups, dirs []string) (*Host, error) {
	vars := b.groups["all"].vars
	for _, group := range groups {
		vars = b.Combine(vars, b.groups[group].vars)
	}
	var errs [3]error
	vars, errs[0] = b.addVarsFolders(vars, dirs, "group_vars", "all")
	vars, errs[1] = b.addVarsFolders(vars, dirs, "group_vars", groups...)
	vars, errs[2] = b.addVarsFolders(b.Combine(vars, listed.vars), dirs, "host_vars", name)

	short, _, _ := strings.Cut(name, ".")
	if IsLoopback(name) {
		short = name
	}
	magic := value.MapOf("inventory_hostname", name, "inventory_hostname_short", short, "group_names", value.Strings(slices.Sorted(slices.Values(groups))))
	if listed.file != "" {
		magic.Update(value.MapOf("inventory_file", listed.file, "inventory_dir", filepath.Dir(listed.file)))
	}
	return &Host{Name: name, Vars: vars, Magic: deep.Freeze(magic)}, cmp.Or(errs[:]...)
}

// addVarsFolders lays on vars what folder, in each of dirs, holds for each of names.
func (b *inventoryBuilder) addVarsFolders(vars *value.Map, dirs []string, folder string, names ...string) (*value.Map, error) {
	for _, dir := range dirs {
		dir = filepath.Join(dir, folder)
		for _, name := range names {
			if !b.trail.isDir(dir) {
				break
			}
			base := filepath.Join(dir, name)
			if path, missing := firstOf(name, exists, base, base+".yml", base+".yaml", base+".json"); missing == nil {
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
