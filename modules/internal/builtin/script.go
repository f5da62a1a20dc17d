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
		result, err := runPlain(ctx, call, program.Command{Argv: inShell(call, nil, call.Args.String("cmd")), Dir: files.Abs(call, "")})
		if len(call.Environment) > 0 {
			result = warned(result, "raw module does not support the environment keyword")
		}
		return result, err
	},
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
	Run:        script,
}

var firstWord = regexp.MustCompile(`^\s*(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|\S)+`)

func script(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	args := call.Args
	if path := args.String("creates"); path != "" && files.Exists(files.Abs(call, path)) {
		return skipped(path + " exists, matching creates option"), nil
	}
	if path := args.String("removes"); path != "" && !files.Exists(files.Abs(call, path)) {
		return skipped(path + " does not exist, matching removes option"), nil
	}
	if dir := args.String("chdir"); dir != "" && !filepath.IsAbs(dir) {
		return nil, fmt.Errorf("chdir %s must be an absolute path", dir)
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
	}
	path, cleanUp, err := decryptedFile(call, path)
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	line := cmp.Or(args.String("executable"), interpreterOf(path)) + " " + shell.Quote(path) + args.String("cmd")[len(quoted):]
	return runPlain(ctx, call, program.Command{Argv: []string{program.Shell, "-c", line}, Dir: programDir(call), Env: call.Environment})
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
