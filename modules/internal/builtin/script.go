package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/modules/internal/shell"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var rawModule = &plugin.Module{
	Name:       "ansible.builtin.raw",
	Doc:        "Runs a command line in a shell, and returns its output as it is.",
	Args:       []plugin.Arg{{Name: "cmd", Type: plugin.String, Is: plugin.ShellCommand, Required: true}, {Name: "executable", Type: plugin.String}},
	FreeForm:   "cmd",
	Foreground: true,
	Run: func(ctx context.Context, call *plugin.Call) (*value.Map, error) {
		result, err := raw(ctx, call, program.Command{Dir: files.Abs(call, "")})
		if len(call.Environment) > 0 {
			result = warned(result, "raw module does not support the environment keyword")
		}
		return result, err
	},
}

func raw(ctx context.Context, call *plugin.Call, command program.Command) (_ *value.Map, err error) {
	if command.Argv, err = inShell(call, command.On, call.Args.String("cmd")); err != nil {
		return nil, err
	}
	return runPlain(ctx, call, command)
}

func runPlain(ctx context.Context, call *plugin.Call, command program.Command) (*value.Map, error) {
	ran, err := program.Run(ctx, hosting.Of(call), command)
	if err != nil {
		return nil, err
	}
	return outcome(value.NewMap(0), ran)
}

var scriptModule = &plugin.Module{
	Name: "ansible.builtin.script",
	Doc:  "Runs a script from the role's or the playbook's files.",
	Args: []plugin.Arg{
		{Name: "cmd", Type: plugin.String, Is: plugin.Script, Required: true},
		{Name: "creates", Type: plugin.Path, Is: plugin.Output},
		{Name: "removes", Type: plugin.Path},
		{Name: "chdir", Type: plugin.String},
		{Name: "executable", Type: plugin.String},
		{Name: "decrypt", Type: plugin.Bool, Default: true},
	},
	FreeForm:   "cmd",
	CheckMode:  true,
	Foreground: true,
	Run:        locally(script),
}

var firstWord = regexp.MustCompile(`^\s*(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|\S)+`)

func script(ctx context.Context, call *plugin.Call, on *hosting.Remote) (_ *value.Map, err error) {
	args, exists := call.Args, existsFor(call)
	if on != nil {
		if _, _, exists, err = surroundings(ctx, call, on); err != nil {
			return nil, err
		}
	}
	switch path, verdict := guard(args, exists); verdict {
	case "exists":
		return skipped(path + " exists, matching creates option"), nil
	case "does not exist":
		return skipped(path + " does not exist, matching removes option"), nil
	}
	if dir := args.String("chdir"); dir != "" && !filepath.IsAbs(dir) {
		return nil, fmt.Errorf("chdir %s must be an absolute path for a Unix-aware remote node", dir)
	}
	quoted := firstWord.FindString(args.String("cmd"))
	name, err := shell.Split(quoted)
	if err != nil || len(name) == 0 {
		return nil, cmp.Or(err, errors.New("no script given"))
	}
	path, err := call.FindFile("files", name[0])
	switch {
	case err != nil:
		return nil, err
	case call.CheckMode && (args.Bool("creates") || args.Bool("removes")):
		return value.MapOf("changed", true), nil
	case call.CheckMode:
		return skipped("Check mode is not supported for this task."), nil
	case on != nil:
		return remoteScript(ctx, call, on, path, args.String("cmd")[len(quoted):])
	}
	return localScript(ctx, call, path, args.String("cmd")[len(quoted):])
}

// localScript runs the file at path, with the rest of the task's command line.
func localScript(ctx context.Context, call *plugin.Call, path, rest string) (*value.Map, error) {
	path, cleanUp, err := decryptedFile(call, path)
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	line := cmp.Or(call.Args.String("executable"), interpreterOf(path)) + " " + shell.Quote(path) + rest
	if dir := call.Args.String("chdir"); dir != "" {
		line = "cd " + shell.Quote(dir) + " && " + line
	}
	return runPlain(ctx, call, program.Command{Argv: []string{program.Shell, "-c", line}, Dir: files.Abs(call, ""), Env: call.Environment})
}

// interpreterOf returns the words that go before a script's path. Reading its #!
// line lets it run where it is, even without the permission to execute it.
func interpreterOf(path string) string {
	if unix.Access(path, unix.X_OK) == nil {
		return ""
	}
	line, _, _ := strings.Cut(string(files.At(path).Head(256)), "\n")
	if interpreter, ok := strings.CutPrefix(line, "#!"); ok {
		return shell.Join(strings.Fields(interpreter))
	}
	return program.Shell
}
