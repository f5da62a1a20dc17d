package safety_test

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// withFarHosts adds the connection `far`. Its commands run on this machine, but modules reach it as they do a Pod.
func withFarHosts(registry *plugin.Registry) *plugin.Registry {
	run := func(ctx context.Context, command hosting.Exec) (int, error) {
		cmd := exec.CommandContext(ctx, command.Command[0], command.Command[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = command.Stdin, command.Stdout, command.Stderr
		err := cmd.Run()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			return exit.ExitCode(), nil
		}
		return 0, err
	}
	connections := hosting.ConnectionsOf(registry)
	connections.Connectors = append(connections.Connectors, &hosting.Connector{
		Names: []string{"far"},
		Open:  func(context.Context, plugin.Scope, string, *value.Map) (hosting.Runner, error) { return run, nil },
	})
	return registry
}

const (
	inPod     = ", delegate_to: pod, connection: far}\n"
	podsFile  = "'{{ playbook_dir | dirname }}/theirs'" // outside the project, as a Pod's disk is
	podWrites = `- {copy: {dest: ` + podsFile + `, content: "got: '{{ word }}'"}` + inPod
	podFetch  = podWrites + "- {fetch: {src: " + podsFile + ", dest: made.yml, flat: true}" + inPod
)

var podRoutes = []route{
	{name: "a Pod's output", tasks: "- {shell: 'echo {{ word | quote }}', register: got" + inPod},
	{name: "a Pod's file, slurped", tasks: podWrites + "- {slurp: {src: " + podsFile + "}, register: r" + inPod + "- set_fact: {got: '{{ (r.content | b64decode | from_yaml).got }}'}"},
	{name: "a Pod's file as variables", tasks: podFetch + readBack},
	{name: "a Pod's file over a shipped template", tasks: podFetch + renderBack, files: files{"made.yml": "shipped"}},
	{name: "a Pod's file as tasks", tasks: podFetch + "- include_tasks: made.yml", failure: notIncluded},
}

func TestSecretsStayMaskedOnAnyHost(t *testing.T) {
	const tasks = `
- {template: {src: t.j2, dest: '{{ playbook_dir }}/out'}ON
- {copy: {content: '{{ db.password[2:9] | lower }}', dest: '{{ playbook_dir }}/copied'}ON
- {shell: 'echo {{ db.password[2:9] }}; exit 1', ignore_errors: trueON
- {command: printenv A, environment: {A: '{{ db.password }}'}ON`
	for where, on := range map[string]string{"localhost": "}", "a Pod": strings.TrimSpace(inPod)} {
		output := playWithSecrets(t, "2.20", strings.ReplaceAll(tasks, "ON", on), files{"t.j2": "key={{ db.password[:8] | reverse }}\n"})
		if !strings.Contains(output, "+key=********") || !strings.Contains(output, "failed=0") {
			t.Errorf("%s: got\n%s", where, output)
		}
		expectNoPart(t, where, output)
	}
}
