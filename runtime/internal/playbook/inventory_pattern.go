package playbook

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Match returns the hosts that a play's patterns select, and the plain names
// among them that are neither a host nor a group.
func (inv *Inventory) Match(patterns []string) (hosts []*Host, unknown []string) {
	if len(patterns) == 1 && patterns[0] == Localhost && !inv.Groups.Has(Localhost) {
		return []*Host{inv.Host(Localhost)}, nil // the usual play
	}
	var filters []string
	terms := splitPatterns(patterns)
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
		hosts = slices.DeleteFunc(hosts, func(h *Host) bool { return slices.Contains(matched, h) == (filter[0] == '!') })
	}
	return hosts, unknown
}

func addNew(hosts []*Host, more ...*Host) []*Host {
	for _, host := range more {
		if !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

var (
	patternTerm   = regexp.MustCompile(`(?:\[[^\]]*\]|[^\s:])+`)
	hostSubscript = regexp.MustCompile(`^([^~].*)\[(-?[0-9]+)(?:([:-])([0-9]*))?\]$`)
)

func splitPatterns(patterns []string) []string {
	var terms []string
	for _, pattern := range patterns {
		for _, part := range splitList(pattern, ",") {
			if IsLoopback(part) {
				terms = append(terms, part)
			} else {
				terms = append(terms, patternTerm.FindAllString(part, -1)...)
			}
		}
	}
	return terms
}

func (inv *Inventory) matchTerm(term string) (hosts []*Host) {
	if host := inv.Host(term); host != nil {
		return []*Host{host}
	}
	if len(inv.Hosts)+len(inv.Programs) == 0 && (term == "all" || term == "*") {
		return []*Host{inv.local}
	}
	if parts := hostSubscript.FindStringSubmatch(term); parts != nil {
		return subscript(inv.matchTerm(parts[1]), parts[2], parts[3] != "", parts[4])
	}
	matches := func(name string) bool {
		ok, _ := path.Match(term, name)
		if expression, isRegexp := strings.CutPrefix(term, "~"); isRegexp {
			ok, _ = regexp.MatchString("^(?:"+expression+")", name)
		}
		return ok
	}
	for group := range inv.Groups.All() {
		if group := value.Str(group); matches(group) {
			for _, name := range inv.Groups.Strings(group) {
				hosts = addNew(hosts, inv.byName[name])
			}
		}
	}
	for _, host := range inv.Hosts {
		if matches(host.Name) {
			hosts = addNew(hosts, host)
		}
	}
	return hosts
}

// subscript is hosts[first], or hosts[first:last] with last included.
func subscript(hosts []*Host, first string, isRange bool, last string) []*Host {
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
