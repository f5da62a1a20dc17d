package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/intrinsic"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// amendments are what a run has beside the inventory's files.
type amendments struct {
	draft *playbook.Draft
	// listed is the inventory as its scripts and plugins left it, or nil if it has none.
	listed *playbook.Inventory
	// additions are made again when the inventory is refreshed.
	additions []playbook.Addition
	// unbuilt says that the play does not see the latest of them yet.
	unbuilt bool
}

// loadInventory gives the play its inventory. The first time, that runs the scripts and plugins among its sources.
func (p *playRun) loadInventory() (err error) {
	if p.amended == nil {
		if p.inventory, err = p.loader.Inventory(p.book.Dir, p.Host.Resource != nil); err != nil || len(p.inventory.Programs) == 0 {
			return err
		}
		p.amended = &amendments{draft: p.inventory.Draft()}
		if err := p.runInventoryPrograms(); err != nil {
			return err
		}
	}
	if p.inventory, err = p.amended.draft.Build(p.book.Dir); err != nil {
		return err
	}
	if p.amended.unbuilt = false; len(p.amended.additions) == 0 {
		p.amended.listed = p.inventory
	}
	for _, target := range p.targets {
		target.host = cmp.Or(p.inventory.Host(target.host.Name), target.host)
	}
	return nil
}

// runInventoryPrograms adds their hosts to the draft. As in Ansible, a source that fails is only a warning.
func (p *playRun) runInventoryPrograms() error {
	at := Position{File: p.inventory.Programs[0], Line: 1}
	guest, ok := p.registry.Guest.(hosting.Visitor)
	if !ok {
		return at.Errorf("an inventory script or plugin needs Python with ansible-core, which this program does not use: write a static inventory, or use add_host")
	}
	sources := slices.Clone(p.settings.Inventory)
	for i, source := range sources {
		if !strings.Contains(source, ",") {
			sources[i] = p.settings.Abs(source)
		}
	}
	listing, complaints, err := guest.Inventory(p.ctx, p.Host, p.book.Dir, sources)
	if withheld := find[*hosting.Withheld](err); withheld != nil {
		complaints = withheld.Error()
	} else if err != nil {
		return &playbook.Error{Position: at, Err: err}
	}
	if complaints != "" {
		p.warn(at, "the inventory may lack hosts: %s", complaints)
		p.outcome.Partial = cmp.Or(p.outcome.Partial, "an inventory source failed")
	}
	p.amended.draft.Merge(listing.Clone())
	return nil
}

// refreshInventory reads the sources again, and keeps what the run has added.
func (p *playRun) refreshInventory() error {
	before := p.amended
	p.amended = nil
	if err := p.loadInventory(); err != nil || before == nil {
		return err
	}
	for _, addition := range before.additions {
		p.amend(addition)
	}
	return p.loadInventory()
}

// amend reports whether the addition changes the inventory. The play sees that when the task has ended.
func (p *playRun) amend(addition playbook.Addition) bool {
	if p.amended == nil {
		p.amended = &amendments{draft: p.inventory.Draft()}
	}
	changed := p.amended.draft.Add(addition)
	p.amended.additions, p.amended.unbuilt = append(p.amended.additions, addition), p.amended.unbuilt || changed
	return changed
}

// These two only declare their modules: the inventory belongs to a run, so amendInventory serves them.
var (
	addHost = intrinsic.AddHost
	groupBy = intrinsic.GroupBy
)

func (v *invocation) amendInventory(args *value.Map) (*value.Map, error) {
	read := v.readAddHost
	if v.module == groupBy {
		read = v.readGroupBy
	}
	addition, data, err := read(args)
	if err == nil && v.amended != nil {
		err = limit.AddedHosts.Check(len(v.amended.additions) + 1)
	}
	if err != nil {
		return nil, err
	}
	changed := value.MapOf("changed", v.amend(addition))
	changed.Update(data)
	return changed, nil
}

func (v *invocation) readAddHost(args *value.Map) (playbook.Addition, *value.Map, error) {
	a := playbook.Addition{Host: args.Dig("name"), Lists: true}
	vars := v.withoutChosenSteering(args.Without("name").Without("groups")).Clone()
	if name, port, ok := strings.Cut(args.String("name"), ":"); ok {
		if number, err := strconv.Atoi(port); err == nil {
			a.Host = taint.Derive(name, a.Host)
			vars.Set("ansible_ssh_port", number)
		}
	}
	switch name := value.Str(a.Host); {
	case a.Host == nil:
		return a, nil, errors.New("name, host or hostname needs to be provided")
	case name == "":
		return a, nil, errors.New("Invalid empty host name provided: give add_host a name") //nolint:staticcheck // Ansible's words
	case playbook.IsLoopback(name) && v.Host.Distrusts(a.Host):
		return a, nil, errChosenConnection
	}
	switch groups := args.Dig("groups").(type) {
	case nil:
	case string, value.Text:
		for name := range strings.SplitSeq(value.Str(groups), ",") {
			a.Groups = appendName(a.Groups, strings.TrimSpace(name), groups)
		}
	case *value.List:
		for _, name := range groups.Items() {
			a.Groups = appendName(a.Groups, strings.TrimSpace(value.Str(name)), name)
		}
	default:
		return a, nil, errors.New("Groups must be specified as a list.") //nolint:staticcheck,revive // Ansible's words
	}
	a.Vars = deep.Freeze(taint.Disarm(vars).(*value.Map)) // they have been templated
	return a, value.MapOf("add_host", inert(value.MapOf("host_name", a.Host, "groups", value.NewList(a.Groups...), "host_vars", a.Vars))), nil
}

func (v *invocation) readGroupBy(args *value.Map) (playbook.Addition, *value.Map, error) {
	a := playbook.Addition{Host: v.target.host.Text}
	if a.Groups = appendName(nil, strings.ReplaceAll(args.String("key"), " ", "-"), args.Dig("key")); a.Groups == nil {
		return a, nil, fmt.Errorf("the 'key' param is required when using %s", shortName(groupBy.Name))
	}
	for _, parent := range playbook.AsList(args.Dig("parents")) {
		a.Parents = appendName(a.Parents, strings.ReplaceAll(value.Str(parent), " ", "-"), parent)
	}
	return a, value.MapOf("add_group", inert(a.Groups[0]), "parent_groups", inert(value.NewList(a.Parents...))), nil
}

// appendName adds a group's name, with the taint of the text that it was made from.
func appendName(names []value.Value, name string, from value.Value) []value.Value {
	if name == "" {
		return names
	}
	return append(names, taint.Derive(name, from))
}
