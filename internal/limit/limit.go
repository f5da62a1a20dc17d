// Package limit holds the bounds that keep one run from exhausting the process
// that all resources share. Each is read once from its environment variable.
//
// Memory is bounded for the process as a whole (memory.go). Each run counts what
// it uses in a Share (share.go), and large runs take turns (pool.go).
package limit

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// The limits, set well above what real operators need.
var (
	RenderedBytes    = define("rendered-bytes", 64<<20, "Size of one rendered value, in bytes")
	SequenceLength   = define("sequence-length", 1_000_000, "Items in one range, loop or computed list")
	TemplateSteps    = define("template-steps", 5_000_000, "Steps of one template: each loop pass, each call, and each KiB that it copies or scans")
	IntegerBits      = define("integer-bits", 16_384, "Size of one integer, in bits")
	ExpressionDepth  = define("expression-depth", 200, "Nesting of a template's expressions and statements")
	DataDepth        = define("data-depth", 200, "Nesting of lists and mappings")
	DataSize         = define("data-size", 256<<20, "Size of one list or mapping with all that is in it, in bytes; an item counts for 32")
	IncludeDepth     = define("include-depth", 200, "Nesting of included tasks, roles and templates")
	MacroDepth       = define("macro-depth", 200, "Nesting of macro calls and recursive loops")
	VariableDepth    = define("variable-depth", 100, "Length of a chain of variables defined by one another")
	AliasNodes       = define("alias-nodes", 1_000_000, "Values that the aliases of one YAML document expand to")
	RegexpMillis     = define("regexp-millis", 1_000, "Processor time for one regular expression match, in milliseconds")
	RunTasks         = define("run-tasks", 500_000, "Tasks in one run, with their loop passes and retries; an include counts for ten")
	AddedHosts       = define("added-hosts", 5_000, "Calls of add_host and group_by in one run")
	RunMemory        = define("run-memory", 512<<20, "Memory that one run holds at once, in bytes")
	ProgramOutput    = define("program-output", 64<<20, "Output of one program, in bytes")
	Programs         = define("programs", 16, "Programs of all runs that are working at once; more wait their turn")
	LivePrograms     = define("live-programs", 128, "Programs of all runs, with those that only sleep or wait")
	HTTPBody         = define("http-body", 256<<20, "Body of one HTTP response, in bytes")
	ArchiveBytes     = define("archive-bytes", 1<<30, "Bytes extracted from one archive")
	ArchiveEntries   = define("archive-entries", 100_000, "Entries extracted from one archive")
	ConditionMessage = define("condition-message", 32_000, "Length of a status condition's message, in bytes; the rest is cut")
	PythonSeconds    = define("python-seconds", 60, "Time for which one call of a Python filter, test or lookup computes or sleeps, in seconds")
	RenderSeconds    = define("render-seconds", 10, "Processor time for rendering one chart or kustomization, in seconds")
)

var (
	all     []*Limit
	invalid error
)

// A Limit is one named upper bound.
type Limit struct {
	Name    string
	Doc     string
	Default int
	max     int
}

func define(name string, fallback int, doc string) *Limit {
	l := &Limit{Name: name, Doc: doc, Default: fallback, max: fallback}
	if text := os.Getenv(l.Variable()); text != "" {
		if n, err := strconv.Atoi(text); err == nil && n > 0 {
			l.max = n
		} else {
			invalid = fmt.Errorf("%s is %q: set it to a positive whole number, or unset it for %d", l.Variable(), text, fallback)
		}
	}
	all = append(all, l)
	return l
}

// All lists every limit.
func All() []*Limit { return all }

// Validate reports a limit whose environment variable could not be read.
func Validate() error { return invalid }

// Variable is the environment variable that sets the limit.
func (l *Limit) Variable() string {
	return "PLAYBOOK_OPERATOR_MAX_" + strings.ToUpper(strings.ReplaceAll(l.Name, "-", "_"))
}

// Max is the bound in force.
func (l *Limit) Max() int { return l.max }

// Check returns an *Error when n is past the limit.
func (l *Limit) Check(n int) error {
	if n > l.max {
		return &Error{Limit: l}
	}
	return nil
}

// An Error says which limit was passed, and how to raise it.
type Error struct{ Limit *Limit }

func (e *Error) Error() string {
	l := e.Limit
	if l == RunMemory && os.Getenv(l.Variable()) == "" && l.max < l.Default {
		return fmt.Sprintf("the %s limit of %d was exceeded, past which the operator's memory of %d bytes is nearly used up; if this is intended, give its container more", l.Name, l.max, budget.total)
	}
	return fmt.Sprintf("the %s limit of %d was exceeded; if this is intended, raise %s", l.Name, l.max, l.Variable())
}
