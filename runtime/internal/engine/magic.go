package engine

import (
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A reach says where a magic variable is defined.
type reach int

const (
	everywhere reach = iota // hostvars included
	inPlay
	inRole
	inIncludedRole // in a role that another role includes or imports
	inDelegatedTask
)

type magicVariable struct {
	reach   reach
	compute func(p *place) value.Value
}

func ansibleVersion(p *place) value.Value {
	major, minor, revision := p.play.Host.Ansible.Numbers()
	full := fmt.Sprintf("%d.%d.%d", major, minor, revision)
	return value.MapOf("string", full, "full", full, "major", major, "minor", minor, "revision", revision)
}

var python = sync.OnceValue(func() string {
	if path, err := exec.LookPath("python3"); err == nil {
		return path
	}
	return "/usr/bin/python3"
})

// magicVariables beat all others, and are computed when they are read.
var magicVariables = map[string]magicVariable{
	"omit":                      {everywhere, func(*place) value.Value { return templar.Omit }},
	"playbook_dir":              {everywhere, func(p *place) value.Value { return cmp.Or(p.play.Host.WorkDir, p.play.book.Dir) }},
	"groups":                    {everywhere, func(p *place) value.Value { return p.play.inventory.Groups }},
	"ansible_version":           {everywhere, ansibleVersion},
	"ansible_playbook_python":   {everywhere, func(*place) value.Value { return python() }},
	"ansible_config_file":       {everywhere, func(p *place) value.Value { return p.play.config.Dig("CONFIG_FILE") }},
	"ansible_check_mode":        {everywhere, func(p *place) value.Value { return p.play.Check }},
	"ansible_diff_mode":         {everywhere, func(p *place) value.Value { return p.play.Diff }},
	"ansible_verbosity":         {everywhere, func(p *place) value.Value { return p.play.Verbosity }},
	"ansible_forks":             {everywhere, func(*place) value.Value { return 5 }},
	"ansible_inventory_sources": {everywhere, func(p *place) value.Value { return value.Strings(p.play.settings.Inventory) }},
	"ansible_skip_tags":         {everywhere, func(p *place) value.Value { return value.Strings(p.play.SkipTags) }},
	"ansible_run_tags":          {everywhere, runTags},

	"hostvars":                     {inPlay, func(p *place) value.Value { return p.scope().Mapping(hostVars{p}) }},
	"ansible_play_name":            {inPlay, func(p *place) value.Value { return inert(p.play.name) }},
	"ansible_play_hosts":           {inPlay, playHosts},
	"ansible_play_hosts_all":       {inPlay, func(p *place) value.Value { return namesOf(p.play.hosts) }},
	"ansible_play_batch":           {inPlay, playBatch},
	"play_hosts":                   {inPlay, playBatch},
	"ansible_search_path":          {inPlay, func(p *place) value.Value { return value.Strings(p.SearchPath()) }},
	"role_names":                   {inPlay, playRoleNames},
	"ansible_play_role_names":      {inPlay, playRoleNames},
	"ansible_dependent_role_names": {inPlay, func(p *place) value.Value { return value.Strings(dependencyNames(nil, p.play.roles)) }},
	"ansible_role_names":           {inPlay, allRoleNames},

	"role_name":               {inRole, func(p *place) value.Value { return p.step.role.Name }},
	"role_path":               {inRole, func(p *place) value.Value { return p.step.role.Dir }},
	"role_uuid":               {inRole, func(p *place) value.Value { return uuid.NewSHA1(uuid.NameSpaceURL, []byte(p.step.role.Dir)).String() }},
	"ansible_role_name":       {inRole, func(p *place) value.Value { return p.step.role.FullName() }},
	"ansible_collection_name": {inRole, collectionName},

	"ansible_parent_role_names": {inIncludedRole, func(p *place) value.Value { return includers(p, (*playbook.Role).FullName) }},
	"ansible_parent_role_paths": {inIncludedRole, func(p *place) value.Value { return includers(p, func(r *playbook.Role) string { return r.Dir }) }},
}

func init() {
	// It evaluates a keyword, which leads back to the table.
	magicVariables["ansible_delegated_vars"] = magicVariable{inDelegatedTask, delegatedVars}
}

func (p *place) magic(name string) (value.Value, bool) {
	if variable, ok := magicVariables[name]; ok && p.reaches(variable.reach) {
		return deep.Freeze(variable.compute(p)), true
	}
	if p.target != nil {
		return p.target.host.Magic.Get(name)
	}
	return nil, false
}

func (p *place) magicNames() []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(magicVariables)), func(name string) bool { return !p.reaches(magicVariables[name].reach) })
	if p.target != nil {
		names = appendTexts(names, value.NewList(p.target.host.Magic.Keys()...))
	}
	return names
}

func (p *place) reaches(r reach) bool {
	switch {
	case r == everywhere || p.step == nil:
		return r == everywhere
	case r == inDelegatedTask:
		for s := p.step; s != nil; s = s.parent {
			if s.keywords != nil && s.keywords.DelegateTo != nil {
				return true
			}
		}
		return false
	case r == inIncludedRole:
		return includers(p, (*playbook.Role).FullName).Len() > 0
	}
	return r == inPlay || p.step.role != nil
}

func runTags(p *place) value.Value {
	if len(p.play.Tags) == 0 {
		return value.NewList("all")
	}
	return value.Strings(p.play.Tags)
}

func (t *target) isPlaying() bool { return !t.lost && t.flow != playEnded }

func playHosts(p *place) value.Value { return namesOf(those(p.play.hosts, (*target).isPlaying)) }

func playBatch(p *place) value.Value {
	return namesOf(those(p.play.hosts, func(host *target) bool { return host.isPlaying() && slices.Contains(p.play.batch, host) }))
}

func delegatedVars(p *place) value.Value {
	here := &place{play: p.play, step: p.step, target: p.target, local: p.local.Clone()}
	here.set("ansible_delegated_vars", value.NewMap(0))
	on, name := here.delegate()
	if name == nil {
		return value.NewMap(0)
	}
	return value.MapOf(name, on.scope().Mapping(on))
}

func collectionName(p *place) value.Value {
	if p.step.role.Collection == "" {
		return nil
	}
	return p.step.role.Collection
}

func playRoleNames(p *place) value.Value {
	names := value.NewList()
	for _, role := range p.play.roles {
		names.Append(role.FullName())
	}
	return names
}

func allRoleNames(p *place) value.Value {
	return value.Strings(dependencyNames(nil, []*roleRun{{dependencies: p.play.roles}}))
}

// dependencyNames adds the names of all that roles depend on, once each.
func dependencyNames(names []string, roles []*roleRun) []string {
	for _, role := range roles {
		names = dependencyNames(names, role.dependencies)
		for _, dependency := range role.dependencies {
			if !slices.Contains(names, dependency.FullName()) {
				names = append(names, dependency.FullName())
			}
		}
	}
	return names
}

// includers describes the roles whose include_role or import_role led here, nearest first.
func includers(p *place, describe func(*playbook.Role) string) *value.List {
	list := value.NewList()
	for role := p.step.role; role != nil; role = role.parent {
		if role.included && role.parent != nil {
			list.Append(describe(role.parent.Role))
		}
	}
	return list
}

// hostVars is the variable hostvars: for each host, what it has apart from any play.
type hostVars struct{ from *place }

func (h hostVars) Raw(name string) (value.Value, bool) {
	play := h.from.play
	host := play.inventory.Host(name)
	if host == nil {
		return nil, false
	}
	view := &place{play: play, target: play.targetFor(host)}
	return view.scope().Mapping(view), true
}

func (h hostVars) Names() []string { return h.from.play.inventory.Names() }

// MarkedNames implements templar.MarkedVars.
func (h hostVars) MarkedNames() (names []value.Value) {
	for _, name := range h.Names() {
		names = append(names, inert(h.from.play.inventory.Host(name).Text))
	}
	return names
}
