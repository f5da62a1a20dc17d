package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/modules/internal/shell"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// commandArgs returns the arguments that command and shell share, and more.
func commandArgs(is plugin.Meaning, more ...plugin.Arg) []plugin.Arg {
	return append([]plugin.Arg{
		{Name: "cmd", Type: plugin.String, Is: is},
		{Name: "argv", Type: plugin.List, Elements: plugin.String, Is: is},
		{Name: "chdir", Type: plugin.Path},
		{Name: "executable", Type: plugin.String},
		{Name: "creates", Type: plugin.Path, Is: plugin.Output},
		{Name: "removes", Type: plugin.Path},
		{Name: "stdin", Type: plugin.String},
		{Name: "stdin_add_newline", Type: plugin.Bool, Default: true},
		{Name: "strip_empty_ends", Type: plugin.Bool, Default: true},
		{Name: "warn", Type: plugin.Bool}, // of Ansible before 2.14; there are no such warnings
	}, more...)
}

var commandModule = &plugin.Module{
	Name:      "ansible.builtin.command",
	Doc:       "Runs a program, without a shell.",
	Args:      commandArgs(plugin.Command, plugin.Arg{Name: "expand_argument_vars", Type: plugin.Bool, Default: true}),
	FreeForm:  "cmd",
	CheckMode: true,
	Run:       locally(command),
}

var shellModule = &plugin.Module{
	Name:      "ansible.builtin.shell",
	Doc:       "Runs a command line in a shell.",
	Args:      commandArgs(plugin.ShellCommand),
	FreeForm:  "cmd",
	CheckMode: true,
	Run:       locally(runShell),
}

func runShell(ctx context.Context, call *plugin.Call, on *hosting.Remote) (*value.Map, error) {
	shown, line := call.Args.Dig("cmd"), call.Args.String("cmd")
	if call.Args.Bool("argv") {
		shown, line = call.Args.Dig("argv"), shell.Join(call.Args.Strings("argv"))
	}
	argv, err := inShell(call, on, line)
	if err != nil {
		return nil, err
	}
	return execute(ctx, call, on, shown, argv)
}

// inShell returns the words that run line in the task's shell.
func inShell(call *plugin.Call, on *hosting.Remote, line string) (_ []string, err error) {
	executable := call.Args.String("executable")
	if executable == "" && on == nil {
		executable, err = localShell(call)
	}
	return []string{cmp.Or(executable, program.ShellOn(on)), "-c", line}, err
}

// localShell returns the ansible_shell_executable of the host that the task runs on, or "".
func localShell(call *plugin.Call) (string, error) {
	const name = "ansible_shell_executable"
	chosen, err := call.Variable(name)
	if _, isText := value.AsString(chosen); err != nil || !isText {
		return "", err
	}
	delegates, err := call.Variable("ansible_delegated_vars")
	if delegates, ok := delegates.(*value.Map); ok {
		for _, variables := range delegates.All() {
			chosen, err = hosting.ScopeOf(call).Item(variables, name)
		}
	}
	if hosting.Of(call).Distrusts(chosen) {
		return "", errors.New("text from a resource, a module or a lookup cannot be " + name + "; write it in the playbook")
	}
	executable, _ := value.AsString(chosen)
	return executable, err
}

func command(ctx context.Context, call *plugin.Call, on *hosting.Remote) (*value.Map, error) {
	argv, err := shell.Split(call.Args.String("cmd"))
	if err != nil {
		return nil, fmt.Errorf("cannot split the command into words: %w", err)
	}
	argv = append(argv, call.Args.Strings("argv")...)
	result, err := execute(ctx, call, on, value.Strings(argv), argv)
	if call.Args.Bool("executable") {
		result = warned(result, "As of Ansible 2.4, the parameter 'executable' is no longer supported with the 'command' module. Not using '"+call.Args.String("executable")+"'.")
	}
	return result, err
}

var errNonZero = errors.New("non-zero return code")

// execute runs argv, which the result shows as cmd, unless creates, removes or
// check mode say otherwise.
func execute(ctx context.Context, call *plugin.Call, on *hosting.Remote, cmd value.Value, argv []string) (*value.Map, error) {
	args := call.Args
	result := value.MapOf("changed", false, "stdout", "", "stderr", "", "rc", nil, "cmd", nil, "start", nil, "end", nil, "delta", nil, "msg", "")
	if hasLine := strings.TrimSpace(args.String("cmd")) != ""; hasLine == args.Bool("argv") {
		result.Set("rc", 256)
		if hasLine {
			return result, errors.New("only command or argv can be given, not both")
		}
		return result, errors.New("no command given")
	}
	result.Set("cmd", cmd)
	dir, isDir, matches, err := surroundings(ctx, call, on)
	if err != nil {
		return nil, err
	}
	if !isDir {
		mark := ":"
		if isNewer(call) {
			mark = "."
		}
		return result, failf("Unable to change directory before execution%s %s: '%s'", mark, whyNoFolder(dir, on), dir)
	}
	if path, verdict := guard(args, matches); verdict != "" {
		verb := "Did"
		if call.CheckMode {
			verb = "Would"
		}
		result.Update(value.MapOf("rc", 0, "stdout", "skipped, since "+path+" "+verdict, "msg", verb+" not run command since '"+path+"' "+verdict))
		return result, nil
	}
	if call.CheckMode {
		guarded := args.Bool("creates") || args.Bool("removes")
		result.Update(value.MapOf("changed", guarded, "rc", 0, "msg", "Command would have run if not in check mode"))
		if !guarded {
			result.Set("skipped", true)
		}
		return result, nil
	}
	return runCommand(ctx, call, program.Command{Argv: argv, Dir: dir, Env: call.Environment, On: on}, result)
}

func whyNoFolder(path string, on *hosting.Remote) string {
	if on == nil && files.Exists(path) {
		return program.Errno(syscall.ENOTDIR)
	}
	return program.Errno(syscall.ENOENT)
}

// programDir is where a task's program runs. chdir may name one of the project's folders.
func programDir(call *plugin.Call) string {
	return files.Abs(call, files.Source(call, call.Args.String("chdir")))
}

// guard tells which of creates and removes makes the task needless, if one does.
func guard(args *value.Map, exists func(path string) bool) (path, verdict string) {
	if path := args.String("creates"); path != "" && exists(path) {
		return path, "exists"
	}
	if path := args.String("removes"); path != "" && !exists(path) {
		return path, "does not exist"
	}
	return "", ""
}

func globMatches(dir, pattern string) bool {
	foldersOnly := strings.HasSuffix(pattern, "/")
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(dir, pattern)
	}
	found, _ := filepath.Glob(strings.ReplaceAll(filepath.Clean(pattern), "[!", "[^"))
	if foldersOnly {
		return slices.ContainsFunc(append(found, pattern), files.IsDir)
	}
	return len(found) > 0 || files.Exists(pattern)
}

// existsFor returns guard's test for paths without patterns.
func existsFor(scope plugin.Scope) func(path string) bool {
	return func(path string) bool { return files.Exists(files.Abs(scope, path)) }
}

func runCommand(ctx context.Context, call *plugin.Call, command program.Command, result *value.Map) (*value.Map, error) {
	args, host := call.Args, hosting.Of(call)
	command.Expand = args.Bool("expand_argument_vars")
	if input := args.String("stdin"); input != "" {
		if args.Bool("stdin_add_newline") {
			input += "\n"
		}
		command.Stdin = strings.NewReader(input)
	}
	start := host.Now()
	ran, err := program.Run(ctx, host, command)
	if notStarted, ok := errors.AsType[*program.StartError](err); ok {
		if isNewer(call) {
			err = failf("Error executing command. %w", err)
		}
		return value.MapOf("rc", int(notStarted.Errno), "stdout", "", "stderr", "", "cmd", shell.Join(command.Argv)), err
	} else if err != nil {
		return result, err
	}
	end := host.Now()
	if args.Bool("strip_empty_ends") {
		ran.Stdout, ran.Stderr = strings.TrimRight(ran.Stdout, "\r\n"), strings.TrimRight(ran.Stderr, "\r\n")
	}
	took := end.Sub(start)
	delta := strconv.Itoa(int(took.Hours())) + time.Time{}.Add(took).Format(":04:05.000000")
	result.Update(value.MapOf("start", timestamp(start), "end", timestamp(end), "delta", delta))
	return outcome(result, ran)
}

// outcome completes the result of a program that ran.
func outcome(result *value.Map, ran program.Result) (*value.Map, error) {
	result.Update(value.MapOf("changed", true, "rc", ran.Code, "stdout", strings.ToValidUTF8(ran.Stdout, "?"), "stderr", strings.ToValidUTF8(ran.Stderr, "?")))
	if ran.Code != 0 {
		return result, errNonZero
	}
	return result, nil
}
