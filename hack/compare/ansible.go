package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/playbook-operator/playbook-operator/internal/snakecase"
)

// reconcileWithAnsible does for one run what ansible-operator does around
// ansible-playbook: the finalizer, the conditions, the variables and ownership.
func reconcileWithAnsible(ctx context.Context, c *cluster, log io.Writer) (outcome, error) {
	if err := c.setConditions(ctx, whileRunning); err != nil {
		return outcome{}, err
	}
	object, err := c.live(ctx)
	if err != nil {
		return outcome{}, err
	}
	finalizer, deleting := c.watch.Finalizer, object.GetDeletionTimestamp() != nil
	if finalizer != nil && !deleting && controllerutil.AddFinalizer(object, finalizer.Name) {
		if err := c.api.Update(ctx, object); err != nil {
			return outcome{}, err
		}
	}
	what, variables := c.watch.target, c.watch.variables(object)
	if deleting {
		maps.Copy(variables, finalizer.Vars)
		if finalizer.Playbook != "" || finalizer.Role != "" {
			what = finalizer.target
		}
	}
	result, err := runAnsible(ctx, c, object, what, variables, log)
	if err != nil {
		return result, err
	}
	if !deleting || result.Failure != "" {
		return result, c.setConditions(ctx, result.conditions())
	}
	if object, err = c.live(ctx); err != nil {
		return result, err
	}
	controllerutil.RemoveFinalizer(object, finalizer.Name)
	return result, c.api.Update(ctx, object)
}

func (w *watch) variables(object *unstructured.Unstructured) map[string]any {
	spec, ok := object.Object["spec"].(map[string]any)
	if !ok {
		spec = map[string]any{}
		object.Object["spec"] = spec
	}
	variables := w.convert(spec, onByDefault(w.SnakeCaseParameters)).(map[string]any)
	name := strings.NewReplacer(".", "_", "-", "_").Replace("_" + w.Group + "_" + strings.ToLower(w.Kind))
	variables["ansible_operator_meta"] = map[string]any{"name": object.GetName(), "namespace": object.GetNamespace()}
	variables[name], variables[name+"_spec"] = object.Object, w.convert(spec, false)
	maps.Copy(variables, w.Vars)
	return variables
}

func (w *watch) convert(v any, rename bool) any {
	switch v := v.(type) {
	case map[string]any:
		converted := map[string]any{}
		for key, item := range v {
			if rename {
				key = snakecase.Of(key)
			}
			converted[key] = w.convert(item, rename)
		}
		return converted
	case []any:
		converted := make([]any, len(v))
		for i, item := range v {
			converted[i] = w.convert(item, rename)
		}
		return converted
	case string:
		if w.MarkUnsafe {
			return map[string]any{"__ansible_unsafe": v}
		}
	}
	return v
}

// inventory claims the path that it has under ansible-operator, in which roles find their kind.
func inventory(owner *unstructured.Unstructured) []byte {
	folder := path.Join("/tmp/ansible-operator/runner", owner.GetAPIVersion(), owner.GetKind(), owner.GetNamespace(), owner.GetName(), "inventory")
	return fmt.Appendf(nil, `localhost ansible_connection=local ansible_python_interpreter="{{ ansible_playbook_python }}" inventory_dir=%s inventory_file=%[1]s/hosts`, folder)
}

var (
	recapLine   = regexp.MustCompile(`ok=(\d+) +changed=(\d+) +unreachable=\d+ +failed=(\d+) +skipped=(\d+)`)
	failureLine = regexp.MustCompile(`(?m)^(fatal|failed|ERROR!).*`)
)

func runAnsible(ctx context.Context, c *cluster, owner *unstructured.Unstructured, what target, variables map[string]any, log io.Writer) (outcome, error) {
	in := func(name string) string { return filepath.Join(c.scratch, name) }
	stop, err := serveOwnership(c, owner, in("kubeconfig"))
	if err != nil {
		return outcome{}, err
	}
	defer stop()
	playbook := what.Playbook
	if playbook == "" {
		playbook = in("role.yml")
	} else if !filepath.IsAbs(playbook) {
		playbook = filepath.Join(c.Dir, playbook)
	}
	extraVars, err := json.Marshal(variables)
	if err := errors.Join(err,
		os.WriteFile(in("variables.json"), extraVars, 0o600),
		os.WriteFile(in("hosts"), inventory(owner), 0o600),
		os.WriteFile(in("role.yml"), fmt.Appendf(nil, "- {hosts: localhost, roles: [%q]}", what.Role), 0o600),
	); err != nil {
		return outcome{}, err
	}
	var output strings.Builder
	command := operatorCommand(ctx, c, in("kubeconfig"), "ansible-playbook", "--extra-vars", "@"+in("variables.json"), playbook)
	if slices.ContainsFunc(command.Env, func(setting string) bool { return strings.HasPrefix(setting, "ANSIBLE_INVENTORY=") }) {
		// The operator's own inventory replaces ours. A plugin learns the resource from its working directory.
		command.Dir = in(path.Join(owner.GetAPIVersion(), owner.GetKind(), owner.GetNamespace(), owner.GetName(), "project"))
		if err := os.MkdirAll(command.Dir, 0o700); err != nil {
			return outcome{}, err
		}
	} else {
		command.Args = append(command.Args, "--inventory", in("hosts"))
	}
	command.Env = append([]string{"ANSIBLE_ROLES_PATH=" + filepath.Join(c.Dir, "roles"), "K8S_AUTH_KUBECONFIG=" + in("kubeconfig")}, command.Env...)
	command.Stdout = io.MultiWriter(log, &output)
	command.Stderr = command.Stdout
	err = command.Run()
	if _, ended := errors.AsType[*exec.ExitError](err); err != nil && !ended || ctx.Err() != nil {
		return outcome{}, fmt.Errorf("running Ansible, which hack/with-ansible.sh provides: %w", err)
	}
	result := outcome{CPU: cpuOf(command)}
	if err != nil {
		failures := append([]string{err.Error()}, failureLine.FindAllString(output.String(), -1)...)
		result.Failure = failures[len(failures)-1]
		if !strings.Contains(output.String(), "PLAY [") {
			return result, fmt.Errorf("there is nothing to compare with, as Ansible 2.17 cannot load the playbook: %s", result.Failure)
		}
	}
	if counts := recapLine.FindStringSubmatch(output.String()); counts != nil {
		for i, count := range []*int{&result.Recap.OK, &result.Recap.Changed, &result.Recap.Failed, &result.Recap.Skipped} {
			*count, _ = strconv.Atoi(counts[i+1]) // digits
		}
	}
	return result, nil
}
