package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var lineinfileModule = &plugin.Module{
	Name: "ansible.builtin.lineinfile",
	Doc:  "Adds, replaces or removes one line of a file.",
	Args: insertionArgs(
		plugin.Arg{Name: "line", Aliases: []string{"value"}, Type: plugin.String},
		plugin.Arg{Name: "regexp", Aliases: []string{"regex"}, Type: plugin.String},
		plugin.Arg{Name: "search_string", Type: plugin.String},
		plugin.Arg{Name: "backrefs", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "firstmatch", Type: plugin.Bool, Default: false},
	),
	Rules:     plugin.Rules{Exclusive: [][]string{{"insertbefore", "insertafter"}, {"regexp", "search_string"}}},
	CheckMode: true,
	Run:       lineinfile,
}

func lineinfile(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	if err := requireNewer(call, "encoding"); err != nil {
		return nil, err
	}
	args := call.Args
	present := args.String("state") == "present"
	f, failure, err := openText(call)
	switch {
	case err != nil:
		return failure, err
	case present && args.Bool("backrefs") && args.Dig("regexp") == nil:
		return nil, errors.New("regexp is required with backrefs=true")
	case present && args.Dig("line") == nil:
		return nil, errors.New("line is required with state=present")
	case !hasSelector(args) && args.Dig("line") == nil:
		return nil, errors.New("one of line, search_string, or regexp is required with state=absent")
	case !f.exists && !present:
		return value.MapOf("changed", false, "msg", "file not present"), nil
	case !f.exists && !args.Bool("create"):
		return f.missing("Destination")
	}
	edit := removeLines
	if present {
		edit = ensureLine
	}
	before := slices.Collect(strings.Lines(f.asLines()))
	after, summary, err := edit(args, slices.Clone(before))
	if err != nil {
		return nil, err
	}
	result, err := f.finish(ctx, strings.Join(after, ""), summary)
	if err != nil {
		return nil, err
	}
	result.Delete("backup_file")
	result.Set("backup", f.BackupFile)
	if !present {
		result.Set("found", len(before)-len(after))
	}
	if value.Equal(args.Dig("regexp"), "") || value.Equal(args.Dig("search_string"), "") {
		result = warned(result, "The regular expression or search string is an empty string, which will match every line in the file. If this is desired, use the regexp '^' to avoid this warning.")
	}
	return result, nil
}

func hasSelector(args *value.Map) bool {
	return args.Dig("regexp") != nil || args.Dig("search_string") != nil
}

// selects reports whether the task means line: by regexp, by search_string, or
// failing those, because it is the task's line.
func selects(args *value.Map, line string) (bool, error) {
	switch {
	case args.Dig("regexp") != nil:
		return searches(args.String("regexp"), line)
	case args.Dig("search_string") != nil:
		return strings.Contains(line, args.String("search_string")), nil
	}
	return isLine(args, line), nil
}

func isLine(args *value.Map, line string) bool {
	return strings.TrimRight(line, "\r\n") == args.String("line")
}

func removeLines(args *value.Map, lines []string) (kept []string, summary string, err error) {
	for _, line := range lines {
		if selected, err := selects(args, line); err != nil {
			return nil, "", err
		} else if !selected {
			kept = append(kept, line)
		}
	}
	if removed := len(lines) - len(kept); removed > 0 {
		summary = fmt.Sprintf("%d line(s) removed", removed)
	}
	return kept, summary, nil
}

func ensureLine(args *value.Map, lines []string) (edited []string, summary string, err error) {
	wanted := args.String("line")
	at, err := findLine(lines, args.Bool("firstmatch") && hasSelector(args), func(line string) (bool, error) { return selects(args, line) })
	switch {
	case err != nil:
		return nil, "", err
	case at < 0:
		at, _ = findLine(lines, false, func(line string) (bool, error) { return isLine(args, line), nil })
	case args.Bool("backrefs"):
		match, err := search(args.String("regexp"), 0, lines[at])
		if err == nil {
			wanted, err = match.Expand(wanted)
		}
		if err != nil {
			return nil, "", err
		}
	}
	switch {
	case at >= 0 && lines[at] != endLine(wanted):
		lines[at] = endLine(wanted)
		return lines, "line replaced", nil
	case at >= 0, args.Bool("backrefs"):
		return lines, "", nil
	}
	if at, err = insertionPoint(args, lines); err != nil {
		return nil, "", err
	}
	return insertLines(lines, at, wanted+"\n"), "line added", nil
}
