package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
)

// A Report is all that was found.
type Report struct {
	// Findings are in the order of their places.
	Findings []analysis.Finding
	// Python names what needs it, and Programs the others that tasks start.
	Python, Programs []string
	// Unread says that a run may reach something that was not checked.
	Unread bool
	// Migration is nil unless the image is still ansible-operator's.
	Migration *Migration
}

func (c *checker) add(at analysis.Position, severity, code, message, cure string) {
	c.Report(c.findings, at, severity, code, message, cure)
}

// addError adds an error from elsewhere, whose cure follows a semicolon if it has one.
func (c *checker) addError(at analysis.Position, severity, code string, err error, otherwise string) {
	message, cure, _ := strings.Cut(err.Error(), "; ")
	c.add(at, severity, code, message, cmp.Or(cure, otherwise))
}

func (c *checker) report() Report {
	report := Report{Unread: c.unread}
	for _, need := range c.needs {
		more := ""
		if others := len(need.places) - 1; others > 0 {
			more = fmt.Sprintf(" (and in %d more)", others)
		}
		c.add(need.places[0], analysis.Note, need.code, need.message+more, need.cure)
		switch need.code {
		case needsPython:
			report.Python = append(report.Python, need.name)
		case needsProgram:
			report.Programs = append(report.Programs, need.name)
		}
	}
	slices.Sort(report.Python)
	slices.Sort(report.Programs)
	report.Python = slices.Compact(report.Python)
	c.dockerfile(len(report.Python) > 0)
	report.Findings, report.Migration = c.findings.Sorted(), c.migration(report)
	return report
}
