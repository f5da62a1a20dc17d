package engine

import (
	"slices"
	"strings"
)

// splitTags flattens lists whose items may each be "a,b".
func splitTags(lists ...[]string) []string {
	var tags []string
	for _, item := range slices.Concat(lists...) {
		for tag := range strings.SplitSeq(item, ",") {
			if tag = strings.TrimSpace(tag); tag != "" {
				tags = append(tags, tag)
			}
		}
	}
	return tags
}

// selectedByTags reports whether a task with these tags runs.
func selectedByTags(tags, only, skip []string) bool {
	tagged := len(tags) > 0
	has := func(tag string) bool { return slices.Contains(tags, tag) || !tagged && tag == "untagged" }
	wanted := func(tag string) bool {
		return has(tag) || (tag == "all" || tag == "tagged" && tagged) && !has("never")
	}
	unwanted := func(tag string) bool {
		if slices.Contains(skip, "all") {
			return !has("always") || tag == "always"
		}
		return has(tag) || tag == "tagged" && tagged
	}
	chosen := has("always") || slices.ContainsFunc(only, wanted) || len(only) == 0 && wanted("all")
	return chosen && !slices.ContainsFunc(skip, unwanted)
}
