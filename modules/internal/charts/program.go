package charts

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/modules/internal/shell"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// helmFlags are the flags of `helm template` for the arguments that are passed as they are.
var helmFlags = [][2]string{
	{"dependency_update", "--dependency-update"}, {"chart_repo_url", "--repo"}, {"chart_version", "--version"},
	{"disable_hook", "--no-hooks"}, {"output_dir", "--output-dir"}, {"insecure_registry", "--insecure-skip-tls-verify"},
	{"plain_http", "--plain-http"}, {"show_only", "--show-only"}, {"values_files", "--values"},
	{"release_namespace", "--namespace"}, {"include_crds", "--include-crds"},
}

var setFlags = map[string]string{"raw": "--set", "string": "--set-string", "json": "--set-json", "file": "--set-file"}

// helmCommand returns the command that does what the arguments say. It reads release_values
// from its input. No value can become a flag, since a resource may have chosen it.
func helmCommand(args *value.Map) []string {
	command := []string{cmp.Or(args.String("binary_path"), "helm"), "template"}
	for _, pair := range helmFlags {
		name, flag := pair[0], pair[1]
		switch given := args.Dig(name).(type) {
		case *value.List:
			for _, item := range given.Items() {
				command = append(command, flag+"="+value.Str(item))
			}
		case bool:
			if given {
				command = append(command, flag)
			}
		default:
			if value.Truth(given) {
				command = append(command, flag+"="+value.Str(given))
			}
		}
	}
	if args.Bool("release_values") {
		command = append(command, "--values=-")
	}
	for _, item := range args.List("set_values") {
		set := item.(*value.Map)
		command = append(command, setFlags[set.String("value_type")]+"="+setText(set))
	}
	if command = append(command, "--"); args.Bool("release_name") {
		command = append(command, args.String("release_name"))
	}
	return append(command, args.String("chart_ref"))
}

// runHelm leaves the task to the program, for the reason given.
func runHelm(ctx context.Context, call *plugin.Call, result *value.Map, reason string) error {
	values, err := codec.AppendJSON(nil, call.Args.Dig("release_values"))
	if err != nil {
		return fmt.Errorf("release_values: %w", err)
	}
	args := call.Args
	if path, found := locate(call, args.String("chart_ref")); found && !args.Bool("chart_repo_url") {
		args = args.With(path, "chart_ref")
	}
	commands := [][]string{helmCommand(args)}
	if args.Bool("update_repo_cache") {
		commands = [][]string{{commands[0][0], "repo", "update"}, commands[0]}
	}
	for _, argv := range commands {
		ended, err := program.Run(ctx, hosting.Of(call), program.Command{
			Argv: argv, Dir: files.Abs(call, "."), Env: call.Environment, Stdin: bytes.NewReader(codec.JSONAsYAML(values)),
		})
		if _, missing := errors.AsType[*program.StartError](err); missing {
			return kubeapi.Failf("Failed to find required executable %q, which is needed because %s: put the chart with its subcharts in the project, or install the program",
				argv[0], reason)
		} else if err != nil {
			return err
		}
		noteSecrets(call, ended.Stdout)
		result.Update(value.MapOf("stdout", ended.Stdout, "stderr", ended.Stderr, "rc", ended.Code))
		if ended.Code != 0 {
			return kubeapi.Failf("Failure when executing Helm command. Exited %d.\nstdout: %s\nstderr: %s", ended.Code, ended.Stdout, ended.Stderr)
		}
	}
	return nil
}

// setText returns what Helm gets for one of set_values. Under Ansible it passes through a command
// line, bare if it is raw and else between apostrophes, and authors quote it for that.
// Text that would not be one word there is taken whole.
func setText(set *value.Map) string {
	text := set.String("value")
	word := text
	if set.String("value_type") != "raw" {
		word = "'" + text + "'"
	}
	if words, _ := shell.Split(word); len(words) == 1 {
		return words[0]
	}
	return text
}
