// Package hostpattern reads Ansible's host patterns, for plays and for the inventory_hostnames lookup.
package hostpattern

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An Inventory is what patterns choose from.
type Inventory struct {
	// Hosts are the names of those listed, in order.
	Hosts []string
	// Groups maps each group's name to a list of its hosts' names.
	Groups *value.Map
	// Named returns the host that a term means as it stands, listed or not, or "".
	Named func(term string) string
	// Matches reports whether a name starts with a match of a regular expression.
	Matches func(expression, name string) bool
}

// Match returns the hosts that patterns select, and the terms among them that are neither a host nor a group.
func (inv Inventory) Match(patterns []string) (hosts, unknown []string) {
	var filters []string
	terms := inv.split(patterns)
	for _, term := range terms {
		if term[0] == '!' || term[0] == '&' {
			filters = append(filters, term)
			continue
		}
		matched := inv.matchTerm(term)
		if len(matched) == 0 && !inv.Groups.Has(term) {
			unknown = append(unknown, term)
		}
		hosts = addNew(hosts, matched...)
	}
	if len(filters) > 0 && len(filters) == len(terms) {
		hosts = slices.Clone(inv.Hosts)
	}
	for _, filter := range filters {
		matched := inv.matchTerm(filter[1:])
		if filter[0] == '&' && len(matched) == 0 && !inv.Groups.Has(filter[1:]) {
			unknown = append(unknown, filter[1:])
		}
		hosts = slices.DeleteFunc(hosts, func(host string) bool { return slices.Contains(matched, host) == (filter[0] == '!') })
	}
	return hosts, unknown
}

func addNew(hosts []string, more ...string) []string {
	for _, host := range more {
		if !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

var (
	termSyntax      = regexp.MustCompile(`(?:\[[^\]]*\]|[^\s:])+`)
	subscriptSyntax = regexp.MustCompile(`^([^~].*)\[(-?[0-9]+)(?:([:-])([0-9]*))?\]$`)
)

func (inv Inventory) split(patterns []string) (terms []string) {
	for part := range strings.SplitSeq(strings.Join(patterns, ","), ",") {
		if part = strings.TrimSpace(part); part != "" && inv.Named(part) != "" {
			terms = append(terms, part) // which may be an address with colons
		} else {
			terms = append(terms, termSyntax.FindAllString(part, -1)...)
		}
	}
	return terms
}

func (inv Inventory) matchTerm(term string) (hosts []string) {
	if host := inv.Named(term); host != "" {
		return []string{host}
	}
	if parts := subscriptSyntax.FindStringSubmatch(term); parts != nil {
		return subscript(inv.matchTerm(parts[1]), parts[2], parts[3] != "", parts[4])
	}
	matches := func(name string) bool {
		if expression, isRegexp := strings.CutPrefix(term, "~"); isRegexp {
			return inv.Matches(expression, name)
		}
		ok, _ := path.Match(strings.ReplaceAll(term, "[!", "[^"), name) // a malformed pattern matches nothing
		return ok
	}
	for group := range inv.Groups.All() {
		if group := value.Str(group); matches(group) {
			hosts = addNew(hosts, inv.Groups.Strings(group)...)
		}
	}
	for _, host := range inv.Hosts {
		if matches(host) {
			hosts = addNew(hosts, host)
		}
	}
	return hosts
}

// subscript is hosts[first], or hosts[first:last] with last included.
func subscript(hosts []string, first string, isRange bool, last string) []string {
	from, _ := strconv.Atoi(first)
	if from < 0 {
		from += len(hosts)
	}
	to, err := strconv.Atoi(last)
	if !isRange {
		to = from
	} else if err != nil || to >= len(hosts) {
		to = len(hosts) - 1
	}
	if from < 0 || from > to || to >= len(hosts) {
		return nil
	}
	return hosts[from : to+1]
}
