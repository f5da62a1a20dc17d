package lookups

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/pyre"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var inventoryHostnamesLookup = &plugin.Lookup{
	Name: "ansible.builtin.inventory_hostnames",
	Doc:  "Lists the inventory's hosts that match a host pattern.",
	Run:  inventoryHostnames,
}

var (
	hostPatternPart = regexp.MustCompile(`(?:\[[^\]]*\]|[^\s,:])+`)
	hostSubscript   = regexp.MustCompile(`^([^~].*)\[(-?\d+)(?:(:)(\d*))?\]$`)
)

// inventoryHostnames joins the plain patterns, and then applies those with & and !.
func inventoryHostnames(scope plugin.Scope, terms []value.Value, _ *value.Map) ([]value.Value, error) {
	v, err := scope.Variable("groups")
	if err != nil {
		return nil, err
	}
	groups, _ := v.(*value.Map)
	var plain, narrowing []string
	for _, term := range flatten(terms) {
		for _, pattern := range hostPatternPart.FindAllString(value.Str(term), -1) {
			if pattern[0] == '&' || pattern[0] == '!' {
				narrowing = append(narrowing, pattern)
			} else {
				plain = append(plain, pattern)
			}
		}
	}
	if len(plain) == 0 {
		plain = []string{"all"}
	}
	var hosts []string
	for _, pattern := range append(plain, narrowing...) {
		matched, err := matchHosts(groups, strings.TrimLeft(pattern, "&!"))
		if err != nil {
			return nil, err
		}
		if pattern[0] == '&' || pattern[0] == '!' {
			hosts = slices.DeleteFunc(hosts, func(host string) bool { return slices.Contains(matched, host) == (pattern[0] == '!') })
		} else {
			hosts = union(hosts, matched...)
		}
	}
	return asListed(groups, hosts), nil
}

// asListed gives hosts' names their origins back: a run may have made one from a secret.
func asListed(groups *value.Map, hosts []string) []value.Value {
	listed := map[string]value.Value{}
	for _, name := range groups.List("all") {
		listed[value.Str(name)] = name
	}
	names := make([]value.Value, len(hosts))
	for i, host := range hosts {
		names[i] = cmp.Or[value.Value](listed[host], host)
	}
	return names
}

func matchHosts(groups *value.Map, pattern string) ([]string, error) {
	if parts := hostSubscript.FindStringSubmatch(pattern); parts != nil {
		hosts, err := matchHosts(groups, parts[1])
		return subscript(hosts, parts[2], parts[3] != "", parts[4]), err
	}
	matches := func(name string) bool { return files.Match(pattern, name) }
	if expression, ok := strings.CutPrefix(pattern, "~"); ok {
		re, err := pyre.Compile(expression, 0)
		if err != nil {
			return nil, err
		}
		matches = func(name string) bool {
			match, _ := re.Match(name) // A host's name is too short to reach the time limit.
			return match != nil
		}
	}
	var hosts []string
	for group := range groups.All() {
		for _, host := range groups.Strings(value.Str(group)) {
			if matches(value.Str(group)) || matches(host) {
				hosts = union(hosts, host)
			}
		}
	}
	if len(hosts) == 0 && (pattern == "localhost" || pattern == "127.0.0.1") {
		return []string{pattern}, nil
	}
	return hosts, nil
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

func union(names []string, more ...string) []string {
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
