package workspace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/check"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/rbac"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
)

// CheckOptions adjust Check.
type CheckOptions struct {
	// WatchesFile is relative to the project's folder. It defaults to the one that the operator is deployed with.
	WatchesFile string
	// AnsibleVersion, unless it is empty, checks every watch as if it had moved to that version.
	AnsibleVersion string
	// OtherNamespaces asks for those of the report, which take a second reading.
	OtherNamespaces bool
}

// A Finding is one thing to say about one place in a project.
type Finding struct {
	// File is relative to the project's folder. Line and Column count from 1.
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	// Severity is "error" for what fails when a run gets to it, "warning" for
	// what is probably a mistake, and "note" for what the image must provide.
	Severity string `json:"severity"`
	// Code names the sort of finding, such as "unknown-filter".
	Code    string `json:"code"`
	Message string `json:"message"`
	Cure    string `json:"cure"`
}

func (f Finding) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d:%d: %s: %s; %s", f.File, f.Line, f.Column, f.Severity, f.Message, f.Cure), "; ")
}

// A Verdict says whether a project can run.
type Verdict string

// The verdicts.
const (
	RunsNatively Verdict = "runs-natively"
	NeedsPython  Verdict = "needs-python"
	CannotRun    Verdict = "cannot-run"
	// Unknown is for a project without errors of which not all could be read.
	Unknown Verdict = "unknown"
)

// A CheckReport is what Check found.
type CheckReport struct {
	// Verdict is CannotRun if any finding is an error.
	Verdict Verdict `json:"verdict"`
	// Python names the plugins and programs that need it, and Programs the other programs that tasks start.
	Python   []string `json:"python"`
	Programs []string `json:"programs"`
	// Findings are in the order of their places.
	Findings []Finding `json:"findings"`
	// Migration is nil unless the project could run, and its image is still ansible-operator's.
	Migration *check.Migration `json:"migration,omitempty"`
	// OtherNamespaces are the fields by which a resource chooses the namespace that a task works in.
	OtherNamespaces []rbac.Reach `json:"otherNamespaces,omitempty"`
}

// Check reads all that the watches can reach, and runs none of it. The project's
// mistakes are findings: the error is for a watches file that cannot be opened.
func (p *Project) Check(options CheckOptions) (*CheckReport, error) {
	var version *release.Version
	if options.AnsibleVersion != "" {
		parsed, err := release.Parse(options.AnsibleVersion)
		if err != nil {
			return nil, err
		}
		version = &parsed
	}
	p, err := p.ForImage(PreviewOptions{})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	file, err := p.watches(options.WatchesFile)
	if mistake, ok := errors.AsType[*watches.Error](err); !ok && err != nil {
		return nil, err
	} else if file == nil {
		file = &watches.File{Errors: []*watches.Error{mistake}}
	}
	found := check.Project(p.analysed(file), file, version)
	report := &CheckReport{
		Verdict: RunsNatively, Python: append([]string{}, found.Python...), Programs: append([]string{}, found.Programs...),
		Findings: findingsOf(found.Findings), Migration: found.Migration,
	}
	if options.OtherNamespaces {
		report.OtherNamespaces = rbac.Reaches(p.analysed(file))
	}
	if slices.ContainsFunc(report.Findings, func(f Finding) bool { return f.Severity == analysis.Error }) {
		report.Verdict, report.Migration = CannotRun, nil
	} else if found.Unread {
		report.Verdict = Unknown
	} else if len(report.Python) > 0 {
		report.Verdict = NeedsPython
	}
	return report, nil
}

func (p *Project) analysed(file *watches.File) *analysis.Project {
	given, _ := p.ExtraVars(p.arguments.ExtraVars) // a run reports it
	return &analysis.Project{Model: p.Model, Given: given, Engine: p.Engine, Loader: p.Loader, Registry: p.registry, Watches: file.Watches}
}

func findingsOf(found []analysis.Finding) []Finding {
	findings := make([]Finding, len(found))
	for i, finding := range found {
		findings[i] = Finding(finding)
	}
	return findings
}
