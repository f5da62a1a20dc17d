package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"syscall"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/shell"
)

// launcher evaluates the first line of its input, and leaves the rest to the command. A
// connection may put its own command line in a URL, where a password would be logged.
const launcher = `IFS= read -r line; nl=$(printf '\n.'); nl=${nl%.}; eval "$line"`

// notFound is what the line prints for a program that does not exist.
const notFound = "playbook-operator: no such program"

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// RunRemote is Run for a command that has a host, without a look at a test's answers.
func RunRemote(ctx context.Context, command Command) (Result, error) {
	line, err := remoteLine(command)
	if err != nil {
		return Result{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &capture{ctx: ctx, stop: stop}, &capture{ctx: ctx, stop: stop}
	code, err := command.On.Run(ctx, hosting.Exec{
		Command: []string{ShellOn(command.On), "-c", launcher},
		Purpose: shell.Join(command.Argv),
		Stdin:   io.MultiReader(strings.NewReader(line+"\n"), cmp.Or[io.Reader](command.Stdin, strings.NewReader(""))),
		Stdout:  cmp.Or[io.Writer](command.Stdout, stdout),
		Stderr:  stderr,
	})
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return Result{}, err // the streams may still be running, so their buffers are left alone
	}
	if code != 0 && stderr.kept.String() == notFound {
		return Result{}, &StartError{Name: command.Argv[0], Errno: syscall.ENOENT}
	}
	return Result{Stdout: stdout.kept.String(), Stderr: stderr.kept.String(), Code: code}, nil
}

// ShellOn returns the interpreter of command lines on a host. nil is this machine.
func ShellOn(on *hosting.Remote) string {
	if on == nil {
		return Shell
	}
	return cmp.Or(on.Variables.String("ansible_shell_executable"), Shell)
}

func remoteLine(command Command) (string, error) {
	var steps []string
	for _, setting := range command.Env {
		name, text, _ := strings.Cut(setting, "=")
		if !variableName.MatchString(name) {
			return "", fmt.Errorf("environment: '%s' cannot be the name of a variable on another host", name)
		}
		steps = append(steps, "export "+name+"="+quote(text))
	}
	if command.Dir != "" {
		steps = append(steps, "cd -- "+expanding(command.Dir)+" || exit")
	}
	spell := quote
	if command.Expand {
		spell = expanding
	}
	words := "set --"
	for _, word := range command.Argv {
		words += " " + spell(word)
	}
	line := strings.Join(append(steps, words, `command -v "$1" >/dev/null || { printf '`+notFound+`' >&2; exit 127; }`, `exec "$@"`), "; ")
	if strings.Contains(line, "\x00") {
		return "", errors.New("embedded null byte")
	}
	return line, nil
}

// quote spells text as one word on one line.
func quote(text string) string { return strings.ReplaceAll(shell.Quote(text), "\n", `'"$nl"'`) }

var expandable = regexp.MustCompile(`^~(?:/|$)|\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}`)

// expanding is quote, but lets the host expand ~ and the variables that it has.
func expanding(text string) string {
	word, done := "", 0
	for _, at := range expandable.FindAllStringIndex(text, -1) {
		match := text[at[0]:at[1]]
		word, done = word+quote(text[done:at[0]]), at[1]
		if rest, isHome := strings.CutPrefix(match, "~"); isHome {
			word += `"$HOME"` + rest
		} else {
			word += fmt.Sprintf(`"$(if [ "${%[1]s+set}" ]; then printf %%s "$%[1]s"; else printf %%s '%[2]s'; fi)"`, strings.Trim(match, "${}"), match)
		}
	}
	return word + quote(text[done:])
}
