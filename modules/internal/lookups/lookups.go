// Package lookups holds the lookups of ansible.builtin, and those of
// community.general that with_ loops and operators rely on.
package lookups

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Register adds the lookups to registry.
func Register(registry *plugin.Registry) {
	registry.Lookups.Add(
		templateLookup, fileLookup, unvaultLookup, fileglobLookup, firstFoundLookup, iniLookup, csvfileLookup,
		envLookup, varsLookup, varnamesLookup, configLookup, inventoryHostnamesLookup,
		pipeLookup, linesLookup, urlLookup,
		passwordLookup, randomStringLookup, randomChoiceLookup,
		itemsLookup, listLookup, dictLookup, indexedItemsLookup, flattenedLookup,
		nestedLookup, cartesianLookup, togetherLookup, subelementsLookup, sequenceLookup,
	)
}

type runFunc = func(scope plugin.Scope, terms []value.Value, options *value.Map) ([]value.Value, error)

// eachTerm makes a lookup from a function that finds the values of one term,
// which must be text or a number.
func eachTerm(find func(scope plugin.Scope, term string, options *value.Map) ([]value.Value, error)) runFunc {
	return func(scope plugin.Scope, terms []value.Value, options *value.Map) ([]value.Value, error) {
		var all []value.Value
		for _, term := range terms {
			switch term.(type) {
			case string, value.Text, int, float64:
			default:
				return nil, cmp.Or(value.Defined(term), fmt.Errorf("got a term of type %s, want a string", value.TypeName(term)))
			}
			found, err := find(scope, value.Str(term), options)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
			if err := limit.SequenceLength.Check(len(all)); err != nil {
				return nil, err
			}
		}
		return all, nil
	}
}

func isNewer(scope plugin.Scope) bool { return hosting.Of(scope).Ansible.Has(release.NewerPlugins) }

// failf is fmt.Errorf for a message that starts with Ansible's own phrase, which playbooks match on.
func failf(format string, arguments ...any) error { return fmt.Errorf(format, arguments...) }

// reserve waits for the memory of a table that may be far larger than its terms.
func reserve(scope plugin.Scope, rows, width int) error {
	const rowSize, itemSize = 64, 32
	return limit.ShareOf(scope.Context()).Reserve(scope.Context(), rows*(rowSize+width*itemSize))
}

// splitLines is Python's bytes.splitlines.
func splitLines(scope plugin.Scope, text string) ([]value.Value, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if err := limit.ExpectLines(scope.Context(), text); err != nil {
		return nil, err
	}
	var lines []value.Value
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines, nil
}
