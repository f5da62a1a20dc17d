// Package release says how the releases of ansible-core that a run may follow differ.
//
// Code never compares versions. It asks for the change that concerns it, as in
// hosting.Of(call).Ansible.Has(release.NativeTypes), so that this file lists them all.
package release

import (
	"fmt"
	"strings"
)

// A Version is a release of ansible-core, with the collections of its time.
type Version uint8

// The versions. The zero value is the default: what ansible-operator ships.
const (
	V218 Version = iota
	V220
)

var numbers = [...]struct{ minor, revision int }{V218: {18, 6}, V220: {20, 3}}

// A Change is a behaviour that a version brought, and that later ones keep.
type Change Version

// The changes.
const (
	// NativeTypes: a template that prints one value gives that value. Text is never
	// read back as a list, a dict or a boolean, and set_fact converts nothing.
	NativeTypes = Change(V220)
	// LazyTemplating: a variable is computed only as far as it is read, and never a
	// second time. What is undefined, or fails, passes through lists, dicts, filters and
	// calls, and is an error only where it is used. omit is no text, and drops out of lists too.
	LazyTemplating = Change(V220)
	// StrictConditions: a condition must give a boolean, and is not templated first.
	StrictConditions = Change(V220)
	// NoneIsEmptyText: a module takes None as empty text where it must have text, since
	// that is what a template that prints nothing gives.
	NoneIsEmptyText = Change(V220)
	// NewerPlugins: filters, tests, lookups and modules have the arguments and results of 2.20.
	NewerPlugins = Change(V220)
	// NewerKeywords: plays, tasks and their results have the keywords and keys of 2.20.
	NewerKeywords = Change(V220)
	// WaitsForJobs: in kubernetes.core, wait waits for a Job to complete.
	WaitsForJobs = Change(V220)
)

// Has reports whether v behaves in the new way.
func (v Version) Has(c Change) bool { return v >= Version(c) }

// Require returns an error for the use of what, unless v has the change that brought it.
func (v Version) Require(c Change, what string) error {
	if v.Has(c) {
		return nil
	}
	return fmt.Errorf(`%s is newer than ansible-core %s; give the watch ansibleVersion: "%s"`, what, v, Version(c))
}

// ConditionPhrase returns Ansible's words for a condition that could not be evaluated.
func (v Version) ConditionPhrase(condition string) string {
	if v.Has(NewerKeywords) {
		return "Error while evaluating conditional"
	}
	return "The conditional check '" + condition + "' failed. The error was: error while evaluating conditional (" + condition + ")"
}

// Parse reads a version such as "2.20". Empty text is the default.
func Parse(text string) (Version, error) {
	var known []string
	for v := range Version(len(numbers)) {
		if text == "" || text == v.String() {
			return v, nil
		}
		known = append(known, `"`+v.String()+`"`)
	}
	return V218, fmt.Errorf("the Ansible version %q is not supported; use %s", text, strings.Join(known, " or "))
}

// String returns v as Parse reads it.
func (v Version) String() string { return fmt.Sprintf("2.%d", numbers[v].minor) }

// Numbers returns the parts of the whole version, as ansible_version shows them.
func (v Version) Numbers() (major, minor, revision int) {
	return 2, numbers[v].minor, numbers[v].revision
}
