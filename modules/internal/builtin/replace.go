package builtin

import (
	"context"
	"fmt"

	"github.com/playbook-operator/playbook-operator/modules/internal/pyre"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var replaceModule = &plugin.Module{
	Name: "ansible.builtin.replace",
	Doc:  "Replaces every match of a regular expression in a file.",
	Args: textFileArgs(
		plugin.Arg{Name: "regexp", Type: plugin.String, Required: true},
		plugin.Arg{Name: "replace", Type: plugin.String, Default: ""},
		plugin.Arg{Name: "after", Type: plugin.String},
		plugin.Arg{Name: "before", Type: plugin.String},
		plugin.Arg{Name: "encoding", Type: plugin.String, Default: "utf-8"},
	),
	CheckMode: true,
	Run:       replace,
}

func replace(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	args := call.Args
	f, failure, err := openText(call)
	if err != nil {
		return failure, err
	}
	if !f.exists {
		return f.missing("Path")
	}
	text := f.asLines()
	start, end, err := section(args, text)
	if err != nil {
		return nil, err
	}
	if start < 0 {
		return value.MapOf("changed", false, "rc", 0, "msg", "Pattern for before/after params did not match the given file: "+sectionPattern(args)), nil
	}
	re, err := pyre.Compile(args.String("regexp"), pyre.Multiline)
	if err != nil {
		return nil, err
	}
	replaced, count, err := re.Sub(args.String("replace"), text[start:end], 0)
	if err != nil {
		return nil, failf("Unable to process replace due to error: %w", err)
	}
	var summary string
	if replaced != text[start:end] {
		summary = fmt.Sprintf("%d replacements made", count)
	}
	text = text[:start] + replaced + text[end:]
	result, err := f.finish(ctx, text, summary)
	if result = result.Without("diff"); call.Diff && summary != "" {
		result = result.With(textDiff(f.name, f.asLines(), text), "diff")
	}
	return result.With(0, "rc"), err
}

func sectionPattern(args *value.Map) string {
	middle := "(?P<subsection>.*)"
	if args.Bool("after") && args.Bool("before") {
		middle = "(?P<subsection>.*?)"
	}
	return args.String("after") + middle + args.String("before")
}

// section returns the part of text between after and before. start is -1 if
// they do not match.
func section(args *value.Map, text string) (start, end int, err error) {
	if !args.Bool("after") && !args.Bool("before") {
		return 0, len(text), nil
	}
	re, err := pyre.Compile(sectionPattern(args), pyre.DotAll)
	if err != nil {
		return 0, 0, err
	}
	match, err := re.Search(text)
	if match == nil {
		return -1, -1, err
	}
	group, _ := re.GroupIndex("subsection")
	start, end = match.Span(group)
	return start, end, nil
}
