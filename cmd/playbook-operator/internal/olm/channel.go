package olm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// A channel is a catalog's upgrade graph. OLM wants one head, which no entry
// replaces or skips, and a path to it from every other entry.
type channel struct {
	Entries []channelEntry `json:"entries"`
}

type channelEntry struct {
	Name      string   `json:"name"`
	Replaces  string   `json:"replaces,omitempty"`
	Skips     []string `json:"skips,omitempty"`
	SkipRange string   `json:"skipRange,omitempty"`
}

func (ch *channel) index(name string) int {
	return slices.IndexFunc(ch.Entries, func(e channelEntry) bool { return e.Name == name })
}

// head returns the newest entry's name, or "" if there are none.
func (ch *channel) head() string {
	for _, candidate := range slices.Backward(ch.Entries) {
		if !slices.ContainsFunc(ch.Entries, func(e channelEntry) bool {
			return e.Replaces == candidate.Name || slices.Contains(e.Skips, candidate.Name)
		}) {
			return candidate.Name
		}
	}
	return ""
}

// add makes a bundle the head. One that a later bundle has replaced keeps its place.
func (ch *channel) add(csv *v1alpha1.ClusterServiceVersion) error {
	if i := ch.index(csv.Name); i >= 0 && ch.head() != csv.Name {
		return nil
	} else if i >= 0 {
		ch.Entries = slices.Delete(ch.Entries, i, i+1)
	}
	head := ch.head()
	if version, ok := versionIn(head); ok && version.GTE(csv.Spec.Version.Version) {
		return fmt.Errorf("%s is not newer than %s: put it in a channel of its own, with the bundle's --channels", csv.Name, head)
	}
	entry := channelEntry{Name: csv.Name, Replaces: csv.Spec.Replaces, Skips: slices.Clone(csv.Spec.Skips), SkipRange: csv.Annotations[skipRangeKey]}
	if head != "" && ch.index(entry.Replaces) < 0 {
		// Its predecessor was in other channels only. Whoever has that one can still change to this channel.
		if entry.Replaces != "" && !slices.Contains(entry.Skips, entry.Replaces) {
			entry.Skips = append(entry.Skips, entry.Replaces)
		}
		entry.Replaces = head
	}
	ch.Entries = append(ch.Entries, entry)
	last := &ch.Entries[len(ch.Entries)-1]
	last.Skips = append(last.Skips, ch.stranded(*last)...)
	return nil
}

// stranded returns the entries that have no path to head.
func (ch *channel) stranded(head channelEntry) (names []string) {
	skipped, reached := map[string]bool{}, map[string]bool{}
	for _, entry := range ch.Entries {
		for _, name := range entry.Skips {
			skipped[name] = true
		}
	}
	// OLM follows replaces only as far as an entry that is skipped.
	for i := ch.index(head.Name); i >= 0 && !reached[ch.Entries[i].Name]; i = ch.index(ch.Entries[i].Replaces) {
		entry := ch.Entries[i]
		reached[entry.Name] = true
		for _, name := range entry.Skips {
			reached[name] = true
		}
		if skipped[entry.Replaces] {
			break
		}
	}
	for _, entry := range ch.Entries {
		if !reached[entry.Name] {
			names = append(names, entry.Name)
		}
	}
	return names
}

func splitChannels(list string) []string {
	return strings.Split(strings.ReplaceAll(list, " ", ""), ",")
}
