package program

import (
	"os"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
)

// environment returns what a program is started with: the image's variables, the
// process's, the run's, then own. The last setting of a name holds.
func environment(host *hosting.Host, own []string) ([]string, error) {
	if host.ProgramEnv == nil {
		return slices.Concat(host.Env, os.Environ(), own), nil
	}
	ofRun, err := host.ProgramEnv()
	return slices.Concat(host.Env, os.Environ(), ofRun, own), err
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
