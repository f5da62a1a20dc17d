package charts

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/isolate"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func kustomizeLookup() *plugin.Lookup {
	return &plugin.Lookup{
		Name:    "kubernetes.core.kustomize",
		Aliases: []string{"community.kubernetes.kustomize"},
		Doc:     "Builds a [kustomization](charts.md#kustomizations). A URL, `binary_path` or `enable_helm` needs the program.",
		Options: []plugin.Arg{
			{Name: "dir", Type: plugin.String, Default: ".", Outline: outlineKustomization, Starts: kustomizeForDir},
			{Name: "binary_path", Type: plugin.String, Is: plugin.Command},
			{Name: "opt_dirs", Type: plugin.List, Elements: plugin.String},
			{Name: "enable_helm", Type: plugin.Bool, Starts: func(string) string { return "kustomize" }},
			{Name: "environment"},
		},
		PossibleEffects: []plugin.Effect{plugin.StartProgram},
		Run: func(scope plugin.Scope, _ []value.Value, options *value.Map) ([]value.Value, error) {
			manifests, err := kustomize(scope, options)
			noteSecrets(scope, manifests)
			return []value.Value{manifests}, err
		},
	}
}

var repositoryURL = regexp.MustCompile(`^(git::)?(\w+://|[\w.-]+@|github\.com[/:])`)

func kustomizeForDir(dir string) string {
	if repositoryURL.MatchString(dir) {
		return "kustomize"
	}
	return ""
}

func kustomize(scope plugin.Scope, options *value.Map) (string, error) {
	dir := options.String("dir")
	path, found := locate(scope, dir)
	if found {
		dir = path
	}
	if options.Bool("binary_path") || options.Bool("enable_helm") || repositoryURL.MatchString(dir) {
		return runKustomize(scope, options, dir)
	}
	manifests, _, err := kustomizeJob.Run(scope.Context(), dir)
	if err != nil {
		return "", fmt.Errorf("kustomize command failed: %w", err)
	}
	return manifests, nil
}

// kustomizeJob takes a folder, and returns manifests.
var kustomizeJob = isolate.Job[string, string]{Name: "playbook-operator: kustomize"}

func outlineKustomization(dir string, mayBe func(arg string, want value.Value) bool) (string, error) {
	if !mayBe("binary_path", "") || mayBe("enable_helm", true) {
		return unknown, nil
	}
	manifests, _, err := kustomizeJob.Run(context.Background(), dir)
	return manifests, err
}

// runKustomize leaves the build to kustomize or, without that, to kubectl.
func runKustomize(scope plugin.Scope, options *value.Map, dir string) (string, error) {
	env, err := kustomizeEnvironment(options.Dig("environment"))
	if err != nil {
		return "", err
	}
	for _, name := range kustomizePrograms(options) {
		argv := []string{name, "build"}
		if strings.HasSuffix(name, "kubectl") {
			argv[1] = "kustomize"
		} else if !strings.HasSuffix(name, "kustomize") {
			return "", fmt.Errorf("unexpected tool provided as parameter %s, expected one of kustomize, kubectl", name)
		}
		if options.Bool("enable_helm") {
			argv = append(argv, "--enable-helm")
		}
		ended, err := program.Run(scope.Context(), hosting.Of(scope), program.Command{Argv: append(argv, "--", dir), Env: env})
		if _, missing := errors.AsType[*program.StartError](err); missing && !options.Bool("binary_path") {
			continue
		}
		if err == nil && ended.Code != 0 {
			err = fmt.Errorf("kustomize command failed. exit code: %d, error: %s", ended.Code, ended.Stderr)
		}
		return ended.Stdout, err
	}
	return "", errors.New("Failed to find required executable 'kubectl' and 'kustomize' in paths: a URL or enable_helm needs one of them") //nolint:staticcheck // Ansible's words
}

func kustomizePrograms(options *value.Map) (names []string) {
	if options.Bool("binary_path") {
		return []string{options.String("binary_path")}
	}
	for _, name := range []string{"kustomize", "kubectl"} {
		for _, folder := range options.Strings("opt_dirs") {
			if path := filepath.Join(folder, name); files.Exists(path) {
				names = append(names, path)
			}
		}
		names = append(names, name)
	}
	return names
}

func kustomizeEnvironment(given value.Value) (env []string, err error) {
	if mapping, ok := given.(*value.Map); ok || given == nil {
		for name, text := range mapping.All() {
			env = append(env, value.Str(name)+"="+value.Str(text))
		}
		return env, nil
	}
	for setting := range strings.FieldsSeq(value.Str(given)) {
		if !strings.Contains(setting, "=") {
			return nil, errors.New("environment should be dict or string in the format key=value, multiple pairs separated by space")
		}
		env = append(env, setting)
	}
	return env, nil
}
