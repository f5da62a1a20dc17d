package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const defaultTimeFormat = "%Y%m%d%H%M.%S"

var fileModule = &plugin.Module{
	Name: "ansible.builtin.file",
	Doc:  "Makes or removes a folder, a link or an empty file, and sets attributes.",
	Args: files.Args(
		plugin.Arg{Name: "path", Aliases: []string{"dest", "name"}, Type: plugin.Path, Is: plugin.Output, Required: true},
		plugin.Arg{Name: "state", Type: plugin.String, Choices: []value.Value{"absent", "directory", "file", "hard", "link", "touch"}},
		plugin.Arg{Name: "src", Type: plugin.Path},
		plugin.Arg{Name: "recurse", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "force", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "follow", Type: plugin.Bool, Default: true},
		plugin.Arg{Name: "modification_time", Type: plugin.String},
		plugin.Arg{Name: "modification_time_format", Type: plugin.String, Default: defaultTimeFormat},
		plugin.Arg{Name: "access_time", Type: plugin.String},
		plugin.Arg{Name: "access_time_format", Type: plugin.String, Default: defaultTimeFormat},
	),
	CheckMode: true,
	Run:       file,
}

// A fileTask brings one path to a state.
type fileTask struct {
	*files.Editor
	call *plugin.Call
	// name is the path as the task wrote it.
	name, path string
	// was and state are what is there, and what is wanted.
	was, state string
}

func file(_ context.Context, call *plugin.Call) (*value.Map, error) {
	t, err := newFileTask(call)
	if err != nil {
		return files.Describe(value.MapOf("path", t.name), t.path), err
	}
	t.Before.Set("path", t.name)
	t.After.Set("path", t.name)
	t.Differs("state", t.was, t.state)
	key := "path"
	if t.state == "touch" || t.state == "link" || t.state == "hard" {
		key = "dest"
	}
	err = t.converge()
	result := t.Result(key, t.name, "diff", value.MapOf("before", t.Before, "after", t.After))
	if !call.Diff && isNewer(call) || err != nil {
		result.Delete("diff")
	}
	if err != nil {
		result.Set("path", t.name)
	}
	switch {
	case t.state == "link" && !call.Args.Bool("src") && err == nil:
		target, _ := os.Readlink(t.path)
		result.Set("src", target)
	case t.state == "link" || t.state == "hard":
		result.Set("src", call.Args.Dig("src"))
	case t.state == "absent", t.state == "file" && t.was == "absent":
		result.Set("state", "absent")
	}
	return files.Describe(result, t.path), err
}

func newFileTask(call *plugin.Call) (t *fileTask, err error) {
	args := call.Args
	t = &fileTask{Editor: files.Edit(call), call: call, name: args.String("path"), state: args.String("state")}
	if t.name == "" { // It would resolve to the playbook's own folder.
		if t.state != "absent" {
			return t, errors.New("path is empty")
		}
		t.was = "absent"
		return t, nil
	}
	if t.state == "hard" && args.Bool("src") && files.IsDir(files.Abs(call, t.name)) {
		t.name = filepath.Join(t.name, filepath.Base(args.String("src")))
	}
	t.path = filepath.Clean(files.Abs(call, t.name))
	t.was = files.State(t.path)
	switch {
	case t.state != "":
	case t.was != "absent":
		t.state = t.was
	case args.Bool("recurse"):
		t.state = "directory"
	default:
		t.state = "file"
	}
	switch {
	case args.Bool("recurse") && t.state != "directory":
		return t, errors.New("recurse option requires state to be 'directory'")
	case args.Bool("src") && t.state != "link" && t.state != "hard":
		return t, errors.New("src option requires state to be 'link' or 'hard'")
	case t.was == "link" && args.Bool("follow") && (t.state == "file" || t.state == "directory"):
		t.path = files.Real(t.path)
		t.name, t.was = t.path, files.State(t.path)
	}
	if t.Wanted.Modified, err = t.wantedTime("modification_time"); err != nil {
		return t, err
	}
	t.Wanted.Accessed, err = t.wantedTime("access_time")
	return t, err
}

// wantedTime reads a time argument. The zero time preserves the file's own.
func (t *fileTask) wantedTime(argument string) (time.Time, error) {
	switch text := t.call.Args.String(argument); {
	case text == "now", text == "" && t.state == "touch":
		return t.call.Host().Now(), nil
	case text == "preserve", text == "":
		return time.Time{}, nil
	default:
		format := t.call.Args.String(argument + "_format")
		parsed, err := py.Strptime(text, format)
		if err != nil {
			return time.Time{}, failf("Error while obtaining timestamp for time %s using format %s: %w", text, format, err)
		}
		at := parsed.Go()
		return time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), 0, time.Local), nil
	}
}

func (t *fileTask) converge() (err error) {
	switch t.state {
	case "absent":
		if t.was == "absent" {
			return nil
		}
		if t.was == "directory" {
			t.Before.Set("path_content", t.contents())
		}
		return t.Do(t.path, func() error { return os.RemoveAll(t.path) })
	case "file":
		if t.was != "file" && t.was != "hard" {
			return fmt.Errorf("file (%s) is %s, cannot continue", t.name, t.was)
		}
	case "touch":
		if t.was == "absent" {
			err = explained("Error, could not touch target", t.touch())
		} else if t.call.Args.Bool("follow") {
			_, err = os.Stat(t.path)
			err = explained("Error while updating modification or access time", err)
		}
	case "directory":
		if t.was != "absent" && t.was != "directory" {
			return fmt.Errorf("%s already exists as a %s", t.name, t.was)
		}
		err = explained("There was an issue creating "+t.name+" as requested", t.MakeDirs(t.path, t.Wanted))
	case "link":
		err = explained("Error while linking", t.symlink())
	case "hard":
		err = explained("Error while linking", t.hardLink())
	}
	if err != nil {
		return err
	}
	return t.applyAttributes(t.path, map[string]bool{})
}

// explained puts Ansible's words in front of a refusal by the system.
func explained(words string, err error) error {
	if _, ok := errors.AsType[syscall.Errno](err); ok {
		return failf("%s: %w", words, err)
	}
	return err
}

func (t *fileTask) touch() error {
	if _, err := os.Stat(filepath.Dir(t.path)); err != nil && !t.call.CheckMode {
		return err
	}
	return t.Save(t.call.Context(), t.path, files.Text(""), t.Wanted)
}

// contents lists a folder for the diff of its removal, as far as it can be read and is worth showing.
func (t *fileTask) contents() *value.Map {
	const most = 10_000
	folders, others := value.NewList(), value.NewList()
	for pending := []string{""}; len(pending) > 0 && folders.Len()+others.Len() < most; pending = pending[1:] {
		entries, _ := os.ReadDir(filepath.Join(t.path, pending[0]))
		for _, entry := range entries {
			if name := filepath.Join(pending[0], entry.Name()); entry.IsDir() {
				folders.Append(filepath.Join(t.name, name))
				pending = append(pending, name)
			} else {
				others.Append(filepath.Join(t.name, name))
			}
		}
	}
	return value.MapOf("directories", folders, "files", others)
}

// noteRelinking adds to the diff where a link led, and where it is to lead.
func (t *fileTask) noteRelinking() {
	if target, err := os.Readlink(t.path); err == nil {
		t.Differs("src", target, t.call.Args.String("src"))
	}
}

// applyAttributes follows links and goes down folders as the task says.
func (t *fileTask) applyAttributes(path string, seen map[string]bool) error {
	if t.call.Args.Bool("follow") && files.Exists(path) {
		path = files.Real(path)
	}
	if seen[path] {
		return nil
	}
	seen[path] = true
	if len(seen) > 1 { // The diff is of the task's own path.
		before, after := t.Before, t.After
		t.Before, t.After = value.NewMap(0), value.NewMap(0)
		defer func() { t.Before, t.After = before, after }()
	}
	if err := t.Apply(path, t.Wanted); err != nil || !t.call.Args.Bool("recurse") || files.State(path) != "directory" {
		return err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err = cmp.Or(err, context.Cause(t.call.Context())); err != nil {
			break
		}
		err = t.applyAttributes(filepath.Join(path, entry.Name()), seen)
	}
	return err
}

func (t *fileTask) symlink() error {
	src, force := t.call.Args.String("src"), t.call.Args.Bool("force")
	target := src
	if !filepath.IsAbs(src) {
		target = filepath.Join(filepath.Dir(t.path), src)
	}
	switch {
	case src == "" && t.was == "link":
		return nil
	case src == "":
		return errors.New("src is required for creating new symlinks")
	case !force && !files.Exists(target):
		option := `"force=yes"`
		if isNewer(t.call) {
			option = "'force=yes'"
		}
		return fmt.Errorf("src file does not exist, use %s if you really want to create the link: %s", option, target)
	case !force && t.was != "absent" && t.was != "link":
		return fmt.Errorf("refusing to convert from %s to symlink for %s", t.was, t.name)
	}
	if t.was == "directory" {
		if entries, _ := os.ReadDir(t.path); len(entries) > 0 {
			return fmt.Errorf("the directory %s is not empty, refusing to convert it", t.name)
		}
		if err := t.Do(t.path, func() error { return os.Remove(t.path) }); err != nil {
			return err
		}
	}
	t.noteRelinking()
	return t.Symlink(src, t.path)
}

func (t *fileTask) hardLink() error {
	if !t.call.Args.Bool("src") {
		if t.was == "hard" {
			return nil
		}
		return errors.New("src is required for creating new hardlinks")
	}
	src := files.Source(t.call, t.call.Args.String("src"))
	if !files.Exists(src) {
		return errors.New("src does not exist")
	}
	if t.was != "absent" && t.was != "link" && !files.SameFile(src, t.path) && !t.call.Args.Bool("force") {
		return failf("Cannot link, %s exists at destination", strings.Replace(t.was, "hard", "different hard link", 1))
	}
	t.noteRelinking()
	return t.HardLink(src, t.path)
}
