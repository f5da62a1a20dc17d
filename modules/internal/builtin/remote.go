package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// registerRemote adds the modules that need only a shell and the common tools on another host.
func registerRemote(registry *plugin.Registry) {
	for module, run := range map[*plugin.Module]hosting.RemoteRun{
		commandModule: command, shellModule: runShell, rawModule: remoteRaw, scriptModule: script,
		copyModule: remoteCopy, templateModule: remoteTemplate, fetchModule: remoteFetch, slurpModule: remoteSlurp,
	} {
		hosting.ConnectionsOf(registry).Modules[module.Name] = run
	}
}

// locally returns a module's Run, from a function that takes nil for this machine.
func locally(run hosting.RemoteRun) func(context.Context, *plugin.Call) (*value.Map, error) {
	return func(ctx context.Context, call *plugin.Call) (*value.Map, error) { return run(ctx, call, nil) }
}

// A remoteShell runs our own scripts on another host, for one task.
type remoteShell struct {
	ctx  context.Context
	call *plugin.Call
	on   *hosting.Remote
}

// command returns a script with its arguments, in which the host expands ~ and variables.
func (s remoteShell) command(script string, arguments ...string) program.Command {
	// The script is itself a word that would be expanded, so it travels as a variable.
	return program.Command{
		Argv: append([]string{program.ShellOn(s.on), "-c", `eval "${SCRIPT:?}"`, "sh"}, arguments...), Expand: true,
		Env: append([]string{"SCRIPT=unset SCRIPT; " + script}, s.call.Environment...), On: s.on,
	}
}

// run returns what a script prints. What it complains of is the error.
func (s remoteShell) run(stdin io.Reader, script string, arguments ...string) (string, error) {
	command := s.command(script, arguments...)
	command.Stdin = stdin
	return s.succeed(command)
}

func (s remoteShell) succeed(command program.Command) (string, error) {
	ran, err := program.Run(s.ctx, hosting.Of(s.call), command)
	if err == nil && ran.Code != 0 {
		err = errors.New(cmp.Or(strings.TrimSpace(ran.Stderr), fmt.Sprintf("a command on the host exited with code %d", ran.Code)))
	}
	return ran.Stdout, err
}

// surroundings returns the folder in which a task's program runs, whether it is
// there, and guard's test for creates and removes. on is nil for this machine.
func surroundings(ctx context.Context, call *plugin.Call, on *hosting.Remote) (dir string, isDir bool, matches func(pattern string) bool, err error) {
	args := call.Args
	if on == nil {
		dir = programDir(call)
		return dir, !args.Bool("chdir") || files.IsDir(dir), func(pattern string) bool { return globMatches(dir, pattern) }, nil
	}
	const script = `cd -- "${1:-.}" 2>/dev/null || exit 0
echo folder; IFS=
for path in $2; do [ -e "$path" ] && echo creates && break; done
for path in $3; do [ -e "$path" ] && echo removes && break; done
:`
	dir, found := args.String("chdir"), "folder"
	if dir != "" || args.Bool("creates") || args.Bool("removes") {
		found, err = remoteShell{ctx, call, on}.run(nil, script, dir, args.String("creates"), args.String("removes"))
	}
	return dir, found != "", func(pattern string) bool {
		return pattern == args.String("creates") && strings.Contains(found, "creates") || pattern == args.String("removes") && strings.Contains(found, "removes")
	}, err
}

// remoteRaw takes a host that cannot be reached as a failed command, as Ansible does, so that until can wait for it.
func remoteRaw(ctx context.Context, call *plugin.Call, on *hosting.Remote) (*value.Map, error) {
	result, err := raw(ctx, call, program.Command{On: on})
	if _, unreachable := errors.AsType[*hosting.Unreachable](err); unreachable {
		result, _ = outcome(value.NewMap(0), program.Result{Code: 1, Stderr: err.Error()})
		return result, fmt.Errorf("%w: %s", errNonZero, err.Error())
	}
	return result, err
}

// remoteScript is localScript for another host, to which it sends the file.
func remoteScript(ctx context.Context, call *plugin.Call, on *hosting.Remote, path, rest string) (*value.Map, error) {
	args := call.Args
	content, err := decrypted(call, path)
	if err != nil {
		return nil, err
	}
	text, err := content.Load(ctx)
	if err != nil {
		return nil, err
	}
	script := `folder=$(mkdir -p -- "$1" && mktemp -d "$1/ansible.XXXXXX") || exit
trap 'rm -rf -- "$folder"' EXIT
cat >"$folder/$2" && chmod u+x "$folder/$2" || exit
(` + args.String("executable") + ` "$folder/$2"` + rest + "\n)"
	command := remoteShell{ctx, call, on}.command(script, cmp.Or(on.Variables.String("ansible_remote_tmp"), "/tmp"), filepath.Base(path))
	command.Dir, command.Stdin = args.String("chdir"), strings.NewReader(text)
	return runPlain(ctx, call, command)
}
