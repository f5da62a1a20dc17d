package builtin

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var blockinfileModule = &plugin.Module{
	Name: "ansible.builtin.blockinfile",
	Doc:  "Adds, updates or removes the lines between two markers in a file.",
	Args: insertionArgs(
		plugin.Arg{Name: "block", Aliases: []string{"content"}, Type: plugin.String, Default: ""},
		plugin.Arg{Name: "marker", Type: plugin.String, Default: "# {mark} ANSIBLE MANAGED BLOCK"},
		plugin.Arg{Name: "marker_begin", Type: plugin.String, Default: "BEGIN"},
		plugin.Arg{Name: "marker_end", Type: plugin.String, Default: "END"},
		plugin.Arg{Name: "append_newline", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "prepend_newline", Type: plugin.Bool, Default: false},
	),
	Rules:     plugin.Rules{Exclusive: [][]string{{"insertbefore", "insertafter"}}},
	CheckMode: true,
	Run:       blockinfile,
}

func blockinfile(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	if err := requireNewer(call, "encoding"); err != nil {
		return nil, err
	}
	args := call.Args
	present := args.String("state") == "present"
	f, failure, err := openText(call)
	switch {
	case err != nil:
		return failure, err
	case !f.exists && !args.Bool("create"):
		return f.missing("Path")
	case !f.exists && !present:
		return value.MapOf("changed", false, "msg", "File "+f.name+" not present"), nil
	}
	text, err := editBlock(args, f.text, present)
	var summary string
	switch {
	case err != nil:
		return nil, err
	case !f.exists:
		summary = "File created"
	case text == f.text:
	case present && args.Bool("block"):
		summary = "Block inserted"
	default:
		summary = "Block removed"
	}
	return f.finish(ctx, text, summary)
}

func editBlock(args *value.Map, text string, present bool) (string, error) {
	marker := func(which string) string {
		return strings.ReplaceAll(args.String("marker"), "{mark}", args.String(which)) + "\n"
	}
	begin, end := marker("marker_begin"), marker("marker_end")
	lines := slices.Collect(strings.Lines(text))
	first, _ := findLine(lines, false, func(line string) (bool, error) { return line == begin, nil })
	last, _ := findLine(lines, false, func(line string) (bool, error) { return line == end, nil })
	at := min(first, last)
	if at >= 0 {
		lines = slices.Delete(lines, at, max(first, last)+1)
	} else if point, err := blockInsertionPoint(args, text, lines); err != nil {
		return "", err
	} else {
		at = point
	}
	var block string
	if present && args.Bool("block") {
		block = begin + endLine(args.String("block")) + end
	}
	if present && args.Bool("prepend_newline") && at > 0 && lines[at-1] != "\n" {
		block = "\n" + block
	}
	if present && args.Bool("append_newline") && at < len(lines) && lines[at] != "\n" {
		block += "\n"
	}
	return strings.Join(insertLines(lines, at, block), ""), nil
}

var multilineFlag = regexp.MustCompile(`^\(\?[a-z]*m[a-z]*\)`)

// blockInsertionPoint is insertionPoint, in which a pattern that starts with
// (?m) may span lines.
func blockInsertionPoint(args *value.Map, text string, lines []string) (int, error) {
	pattern := cmp.Or(args.String("insertbefore"), args.String("insertafter"))
	if !multilineFlag.MatchString(pattern) {
		return insertionPoint(args, lines)
	}
	match, err := search(pattern, 0, text)
	switch {
	case match == nil:
		return len(lines), err
	case args.Bool("insertbefore"):
		return strings.Count(text[:match.Start()], "\n"), nil
	}
	return min(strings.Count(text[:match.End()], "\n")+1, len(lines)), nil
}
