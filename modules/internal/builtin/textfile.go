package builtin

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// textFileArgs returns the arguments of every module that edits a file's text, and more.
func textFileArgs(more ...plugin.Arg) []plugin.Arg {
	return files.Args(append([]plugin.Arg{
		{Name: "path", Aliases: []string{"dest", "destfile", "name"}, Type: plugin.Path, Is: plugin.Output, Required: true},
		{Name: "backup", Type: plugin.Bool, Default: false},
		{Name: "validate", Type: plugin.String},
	}, more...)...)
}

// insertionArgs returns the arguments of lineinfile and blockinfile, and more.
func insertionArgs(more ...plugin.Arg) []plugin.Arg {
	return textFileArgs(append(more,
		plugin.Arg{Name: "state", Type: plugin.String, Default: "present", Choices: []value.Value{"absent", "present"}},
		plugin.Arg{Name: "insertafter", Type: plugin.String},
		plugin.Arg{Name: "insertbefore", Type: plugin.String},
		plugin.Arg{Name: "create", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "encoding", Type: plugin.String},
	)...)
}

// A textFile is a file that a task edits.
type textFile struct {
	*files.Editor
	call       *plugin.Call
	name, path string
	exists     bool
	text       string
}

// openText reads the task's file. With an error comes the result to fail with.
func openText(call *plugin.Call) (*textFile, *value.Map, error) {
	f := &textFile{Editor: files.Edit(call), call: call, name: call.Args.String("path")}
	f.path = files.Real(files.Abs(call, f.name))
	if files.IsDir(f.path) {
		return nil, value.MapOf("rc", 256), failf("Path %s is a directory !", f.name)
	}
	text, err := files.At(f.path).Load(call.Context())
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	f.exists = true
	f.text, err = files.Decode(text, f.encoding())
	return f, nil, err
}

// asLines returns the text as lineinfile and replace see it. Under 2.20, every kind of line ending is a newline.
func (f *textFile) asLines() string {
	if !isNewer(f.call) {
		return f.text
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(f.text)
}

func (f *textFile) encoding() string { return cmp.Or(f.call.Args.String("encoding"), "utf-8") }

// missing is the failure for a file that is not there.
func (f *textFile) missing(noun string) (*value.Map, error) {
	return value.MapOf("rc", 257), failf("%s %s does not exist !", noun, f.name)
}

// finish gives the file its new text and its attributes. summary says what
// changed in the text, and is empty if nothing did.
func (f *textFile) finish(ctx context.Context, text, summary string) (*value.Map, error) {
	old := hosting.ScopeOf(f.call).Attribute(f.path, f.text) // which can be told only until the file changes
	if summary == "" {
		text = f.text
	} else {
		encoded, err := files.Encode(text, f.encoding())
		if err != nil {
			return nil, err
		}
		if err := f.MakeDirs(filepath.Dir(f.path), files.Attributes{}); err != nil {
			return nil, err
		}
		if err := f.Save(ctx, f.path, files.Text(encoded), f.Wanted); err != nil {
			return nil, err
		}
	}
	if !f.call.CheckMode {
		sources := []value.Value{old}
		for _, name := range []string{"line", "block", "marker", "marker_begin", "marker_end", "replace"} {
			sources = append(sources, f.call.Args.Dig(name))
		}
		f.call.NoteWrite(f.path, taint.Derive(text, sources...))
	}
	if f.exists {
		if err := f.Apply(f.path, f.Wanted); err != nil {
			return nil, err
		}
	}
	if f.Before.Len() > 0 {
		summary = strings.TrimPrefix(summary+" and ownership, perms or SE linux context changed", " and ")
	}
	diff := textDiff(f.name+" (content)", "", "")
	if f.call.Diff {
		diff = textDiff(f.name+" (content)", f.text, text)
	}
	attributes := value.MapOf("before_header", f.name+" (file attributes)", "after_header", f.name+" (file attributes)")
	if f.Before.Len() > 0 {
		attributes.Update(value.MapOf("before", f.Before, "after", f.After))
	}
	return f.Result("msg", summary, "diff", value.NewList(diff, attributes)), nil
}

// findLine returns the index of the last line that satisfies fits, or with
// first, of the first one. It is -1 if none does.
func findLine(lines []string, first bool, fits func(line string) (bool, error)) (int, error) {
	order := slices.Backward(lines)
	if first {
		order = slices.All(lines)
	}
	for i, line := range order {
		if ok, err := fits(line); err != nil || ok {
			return i, err
		}
	}
	return -1, nil
}

// insertionPoint returns the index that insertafter or insertbefore gives to new
// lines. When their pattern matches nothing, that is the end.
func insertionPoint(args *value.Map, lines []string) (int, error) {
	pattern, offset := args.String("insertbefore"), 0
	if pattern == "" {
		pattern, offset = args.String("insertafter"), 1
	}
	switch {
	case pattern == "BOF":
		return 0, nil
	case pattern == "", pattern == "EOF" && offset == 1:
		return len(lines), nil
	}
	at, err := findLine(lines, args.Bool("firstmatch"), func(line string) (bool, error) { return searches(pattern, line) })
	if at < 0 {
		return len(lines), err
	}
	return at + offset, err
}

// insertLines puts more before lines[at], ending the line above if it was the last.
func insertLines(lines []string, at int, more ...string) []string {
	if at > 0 {
		lines[at-1] = endLine(lines[at-1])
	}
	return slices.Insert(lines, at, more...)
}

func endLine(line string) string { return strings.TrimSuffix(line, "\n") + "\n" }
