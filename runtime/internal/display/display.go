// Package display prints a run's progress as ansible-playbook does.
package display

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Printer writes the events of one run.
type Printer struct {
	Output    io.Writer
	Color     bool
	Verbosity int
	// HideOK and HideSkipped leave out those results, and the heading of a task that has no other.
	HideOK, HideSkipped bool

	// heading is that of the current task, until it is written.
	heading string
}

// A color is an ANSI select-graphic-rendition code.
type color string

const (
	plain  color = ""
	red    color = "0;31"
	green  color = "0;32"
	yellow color = "0;33"
	cyan   color = "0;36"
	purple color = "1;35"
	grey   color = "1;30"
)

func (p *Printer) paint(c color, text string) string {
	if !p.Color || c == plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func (p *Printer) line(c color, text string) {
	// Like a log, a broken pipe must not stop a run half way.
	_, _ = io.WriteString(p.Output, p.heading+p.paint(c, text)+"\n")
	p.heading = ""
}

func banner(title string) string {
	const width = 79
	return "\n" + title + " " + strings.Repeat("*", max(3, width-utf8.RuneCountInString(title)))
}

// Observe is an engine.Observer.
func (p *Printer) Observe(event engine.Event) {
	host := "[" + event.Host + "]"
	switch event.Kind {
	case engine.PlayStart:
		p.heading = ""
		p.line(plain, banner("PLAY ["+event.Name+"]"))
		if event.Host == "" {
			p.line(cyan, "skipping: no hosts matched")
		}
	case engine.TaskStart:
		p.startTask(event)
	case engine.Retry:
		p.line(grey, fmt.Sprintf("FAILED - RETRYING: %s: %s (%d retries left).", host, event.Name, event.RetriesLeft))
	case engine.Included:
		text := "included: " + event.Result.String("include") + " for " + event.Host
		if event.Looped {
			text += " => " + item(event)
		}
		p.line(cyan, text)
	case engine.ItemDone, engine.TaskDone:
		p.result(event, host)
	}
}

func (p *Printer) startTask(event engine.Event) {
	kind, name := "TASK", strings.TrimSpace(event.Name)
	if event.Handler {
		kind = "RUNNING HANDLER"
	}
	if event.Role != "" {
		name = event.Role + " : " + name
	}
	heading := banner(kind + " [" + name + "]")
	if p.Verbosity > 1 {
		heading += "\n" + p.paint(grey, fmt.Sprintf("task path: %s:%d", event.Position.File, event.Position.Line))
	}
	if p.heading = ""; p.HideOK || p.HideSkipped {
		p.heading = heading + "\n"
	} else {
		p.line(plain, heading)
	}
}

func item(event engine.Event) string { return "(item=" + value.Str(event.Label) + ")" }

func (p *Printer) result(event engine.Event, host string) {
	isItem := event.Kind == engine.ItemDone
	itemsShown := !isItem && event.Looped && (event.Result.Has("results") || event.Result.Has("censored"))
	if isItem && event.Status != engine.Failed {
		host += " => " + item(event)
	}
	switch event.Status {
	case engine.Skipped:
		if !p.HideSkipped {
			p.line(cyan, "skipping: "+host+p.details(event, p.Verbosity > 0 && !itemsShown || event.Withheld != nil))
		}
	case engine.OK, engine.Changed:
		if itemsShown || event.Result.Has("include_args") {
			return
		}
		p.diffs(event.Result.Dig("diff"), event.Diff)
		if details := p.details(event, p.Verbosity > 0 || event.Talks); event.Status == engine.Changed {
			p.line(yellow, "changed: "+host+details)
		} else if !p.HideOK {
			p.line(green, "ok: "+host+details)
		}
	case engine.Failed, engine.Ignored, engine.Rescued, engine.Unreachable:
		verdict := "FAILED!"
		if event.Status == engine.Unreachable || event.Result.Bool("unreachable") {
			verdict = "UNREACHABLE!"
		}
		if isItem {
			p.line(red, "failed: "+host+" "+item(event)+p.details(event, true))
		} else if !itemsShown || event.Result.Has("censored") {
			p.line(red, "fatal: "+host+": "+verdict+p.details(event, true))
		}
		if event.Status == engine.Ignored {
			p.line(cyan, "...ignoring")
		}
	}
}

// details returns " => " and the result as JSON, if wanted.
func (p *Printer) details(event engine.Event, wanted bool) string {
	if !wanted {
		return ""
	}
	hidden := []string{"failed", "skipped", "diff", "invocation", "warnings", "exception"}
	result := event.Result.Clone()
	if event.Talks && event.Module.OpenResult {
		hidden = []string{"failed", "changed", "failed_when_result"}
		if msg, ok := result.Get("msg"); ok {
			result = value.MapOf("msg", msg)
		}
	}
	for _, key := range hidden {
		result.Delete(key)
	}
	style := codec.JSONStyle{SortKeys: true, KeepUnicode: true}
	if event.Talks || p.Verbosity > 2 {
		style.Indent = new("    ")
	}
	text, err := codec.DumpJSON(result, style)
	if err != nil { // it holds what JSON cannot
		text = value.Repr(result)
	}
	return " => " + text
}

// Recap writes PLAY RECAP.
func (p *Printer) Recap(hosts []engine.HostRecap) {
	p.heading = ""
	var text strings.Builder
	for _, host := range slices.SortedFunc(slices.Values(hosts), func(a, b engine.HostRecap) int { return strings.Compare(a.Name, b.Name) }) {
		if host.Recap == (engine.Recap{}) {
			continue
		}
		c := green
		if host.Failed+host.Unreachable > 0 {
			c = red
		} else if host.Changed > 0 {
			c = yellow
		}
		fmt.Fprintf(&text, "%s : %s %s %s %s %s %s %s\n", p.paint(c, fmt.Sprintf("%-26s", host.Name)),
			p.count(green, "ok", host.OK), p.count(yellow, "changed", host.Changed), p.count(red, "unreachable", host.Unreachable), p.count(red, "failed", host.Failed),
			p.count(cyan, "skipped", host.Skipped), p.count(green, "rescued", host.Rescued), p.count(purple, "ignored", host.Ignored))
	}
	_, _ = io.WriteString(p.Output, banner("PLAY RECAP")+"\n"+text.String()+"\n")
}

func (p *Printer) count(c color, name string, n int) string {
	if n == 0 {
		c = plain
	}
	return p.paint(c, fmt.Sprintf("%s=%-4d", name, n))
}
