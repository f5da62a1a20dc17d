package rbac

import (
	"cmp"
	"maps"
	"slices"
)

// A Rule is one of a role's.
type Rule struct {
	APIGroups, Resources, ResourceNames, NonResourceURLs, Verbs []string
}

// A target is what a verb applies to: a resource, one object of it, or a URL.
type target struct{ group, resource, name, url string }

type grants map[target][]string

func (g grants) allow(on target, verbs ...string) {
	for _, verb := range verbs {
		if !slices.Contains(g[on], verb) {
			g[on] = append(g[on], verb)
		}
	}
}

// rules joins the resources of a group that have the same verbs.
func (g grants) rules() []Rule {
	targets := slices.SortedFunc(maps.Keys(g), func(a, b target) int {
		return cmp.Or(cmp.Compare(a.url, b.url), cmp.Compare(a.group, b.group), cmp.Compare(a.resource, b.resource), cmp.Compare(a.name, b.name))
	})
	var rules []Rule
	for _, on := range targets {
		rule := Rule{APIGroups: []string{on.group}, Resources: []string{on.resource}, Verbs: slices.SortedFunc(slices.Values(g[on]), CompareVerbs)}
		switch {
		case on.url != "":
			rule = Rule{NonResourceURLs: []string{on.url}, Verbs: rule.Verbs}
		case on.name != "":
			rule.ResourceNames = []string{on.name}
			onAll := g[target{group: on.group, resource: on.resource}]
			rule.Verbs = slices.DeleteFunc(rule.Verbs, func(verb string) bool { return slices.Contains(onAll, verb) })
		}
		i := slices.IndexFunc(rules, func(old Rule) bool {
			return on.url == "" && slices.Equal(old.APIGroups, rule.APIGroups) && slices.Equal(old.Verbs, rule.Verbs) && slices.Equal(old.ResourceNames, rule.ResourceNames)
		})
		if i >= 0 {
			rules[i].Resources = append(rules[i].Resources, on.resource)
		} else if len(rule.Verbs) > 0 {
			rules = append(rules, rule)
		}
	}
	return rules
}

// CompareVerbs puts verbs in the order in which people write them.
func CompareVerbs(a, b string) int {
	rank := func(verb string) uint {
		return uint(slices.Index([]string{"get", "list", "watch", "create", "update", "patch", "delete"}, verb)) // others come last
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}
