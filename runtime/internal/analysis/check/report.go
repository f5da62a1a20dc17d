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
	var report Report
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
	report.Findings = c.findings.Sorted()
	return report
}
