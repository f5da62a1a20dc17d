package analysis

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
)

// The severities.
const (
	Error   = "error"
	Warning = "warning"
	Note    = "note"
)

// A Finding is one thing to say about one place. Its fields are those of workspace.Finding.
type Finding struct {
	File           string
	Line, Column   int
	Severity, Code string
	Message, Cure  string
}

// Findings holds each finding once, at the gravest that it was given.
type Findings map[Finding]Finding

// Report adds a finding, with its paths relative to the project's folder, unless a comment silences it.
func (p *Project) Report(to Findings, at Position, severity, code, message, cure string) {
	// With one of these, the operator does not start.
	if stopsAll := severity == Error && (code == "watches" || filepath.Ext(at.File) != ".j2" && code == "syntax"); !stopsAll && p.Silenced(at, code) {
		return
	}
	key := Finding{File: p.Relative(at.File), Line: max(at.Line, 1), Column: max(at.Column, 1), Message: p.Relative(message)}
	if old, ok := to[key]; !ok || old.Severity != Error && severity == Error {
		finding := key
		finding.Severity, finding.Code, finding.Cure = severity, code, p.Relative(cure)
		to[key] = finding
	}
}

// Sorted lists the findings in the order of their places.
func (f Findings) Sorted() []Finding {
	return slices.SortedFunc(maps.Values(f), func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
}
