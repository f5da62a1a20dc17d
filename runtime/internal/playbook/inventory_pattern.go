package playbook

import (
	"regexp"

	"github.com/playbook-operator/playbook-operator/internal/hostpattern"
)

// Match returns the hosts that a play's patterns select, and the plain names
// among them that are neither a host nor a group.
func (inv *Inventory) Match(patterns []string) (hosts []*Host, unknown []string) {
	if len(patterns) == 1 && patterns[0] == Localhost && !inv.Groups.Has(Localhost) {
		return []*Host{inv.Host(Localhost)}, nil // the usual play
	}
	from := hostpattern.Inventory{Groups: inv.Groups, Named: inv.named, Matches: func(expression, name string) bool {
		ok, _ := regexp.MatchString("^(?:"+expression+")", name) // a malformed pattern is reported as unknown
		return ok
	}}
	for _, host := range inv.Hosts {
		from.Hosts = append(from.Hosts, host.Name)
	}
	names, unknown := from.Match(patterns)
	for _, name := range names {
		hosts = append(hosts, inv.Host(name))
	}
	return hosts, unknown
}

func (inv *Inventory) named(term string) string {
	if host := inv.Host(term); host != nil {
		return host.Name
	}
	if len(inv.Hosts)+len(inv.Programs) == 0 && (term == "all" || term == "*") {
		return inv.local.Name
	}
	return ""
}
