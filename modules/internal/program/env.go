package program

import (
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// environment returns what a program is started with: the process's variables,
// then the run's, then own. The last setting of a name holds.
func environment(host *plugin.Host, own []string) ([]string, error) {
	if host.ProgramEnv == nil {
		return append(os.Environ(), own...), nil
	}
	ofRun, err := host.ProgramEnv()
	return slices.Concat(os.Environ(), ofRun, own), err
}

// Getenv returns a variable from env, or else from the process's environment.
func Getenv(env []string, name string) string {
	text, _ := lookupEnv(env, name)
	return text
}

// lookupEnv is Getenv that tells an empty variable from an unset one.
func lookupEnv(env []string, name string) (string, bool) {
	for _, setting := range slices.Backward(env) {
		if key, text, _ := strings.Cut(setting, "="); key == name {
			return text, true
		}
	}
	return os.LookupEnv(name)
}

// ExpandUser is Python's os.path.expanduser.
func ExpandUser(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	home := os.Getenv("HOME")
	if name != "" {
		account, err := user.Lookup(name)
		if err != nil {
			return path
		}
		home = account.HomeDir
	}
	return home + path[1+len(name):]
}

var variableReference = regexp.MustCompile(`\$(\w+|\{[^}]*\})`)

// Expand replaces $NAME, ${NAME} and a leading ~ as Python does, with env laid
// over the process's environment. A variable that is not set stays as written.
func Expand(text string, env []string) string { return ExpandUser(ExpandVariables(text, env)) }

// ExpandVariables is Expand without the ~.
func ExpandVariables(text string, env []string) string {
	return variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		if expanded, ok := lookupEnv(env, strings.Trim(reference, "${}")); ok {
			return expanded
		}
		return reference
	})
}
