package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func logModule() *plugin.Module {
	return define("k8s_log", plugin.Module{
		Doc: "Reads the log of a Pod, or of the first Pod that a workload or a selector picks.",
		Args: kubeapi.Args([]plugin.Arg{
			apiVersionArg,
			{Name: "kind", Type: plugin.String, Default: "Pod"},
			{Name: "name", Type: plugin.String},
			{Name: "namespace", Type: plugin.String},
			labelSelectorsArg,
			{Name: "container", Type: plugin.String},
			{Name: "all_containers", Type: plugin.Bool},
			{Name: "since_seconds", Type: plugin.String},
			{Name: "tail_lines", Type: plugin.Int},
			{Name: "previous", Type: plugin.Bool},
		}),
		Rules:  plugin.Rules{Exclusive: [][]string{{"container", "all_containers"}}},
		Rights: logRights,
	}, (*task).log)
}

var logParameters = map[string]string{"since_seconds": "sinceSeconds", "tail_lines": "tailLines", "previous": "previous"}

func (t *task) log(ctx context.Context) (*value.Map, error) {
	pod, err := t.logSource(ctx)
	if err != nil {
		return nil, err
	}
	containers := []string{t.Args.String("container")}
	if t.Args.Bool("all_containers") {
		object, err := t.cluster.Get(ctx, pod)
		if err != nil {
			return nil, logFailure(pod, err)
		}
		containers = nil
		for _, status := range mapsAt(object, "status", "containerStatuses") {
			containers = append(containers, status.String("name"))
		}
	}
	var log strings.Builder
	for _, container := range containers {
		parameters := map[string]string{}
		if container != "" {
			parameters["container"] = container
		}
		for arg, parameter := range logParameters {
			if t.Args.Bool(arg) {
				parameters[parameter] = strings.ToLower(value.Str(t.Args.Dig(arg)))
			}
		}
		part, err := t.cluster.Log(ctx, pod, parameters)
		if err == nil {
			err = limit.ProgramOutput.Check(log.Len() + len(part))
		}
		if err != nil {
			return nil, logFailure(pod, err)
		}
		log.Write(part)
	}
	text := strings.ToValidUTF8(log.String(), "\uFFFD")
	if err := limit.ExpectLines(ctx, text); err != nil {
		return nil, fmt.Errorf("log_lines: %w; tail_lines reads fewer", err)
	}
	return value.MapOf("changed", false, "log", text, "log_lines", value.Strings(strings.Split(text, "\n"))), nil
}

func logFailure(pod plugin.Ref, err error) error {
	if plugin.IsNotFound(err) {
		return &kubeapi.Failure{Message: pod.String() + " not found.", Cause: err}
	}
	return &kubeapi.Failure{Message: "Unable to retrieve log from Pod due to: " + err.Error(), Cause: err}
}

// logSource returns the object whose log is meant.
func (t *task) logSource(ctx context.Context) (plugin.Ref, error) {
	ref, err := t.named(ctx)
	if err != nil {
		return ref, err
	}
	selector := strings.Join(t.Args.Strings("label_selectors"), ",")
	hasLog := ref.Kind.Kind == "Pod" || slices.Contains(ref.Kind.Subresources, "log")
	switch {
	case ref.Name != "" && selector != "":
		return ref, kubeapi.Failf("Only one of name or label_selectors can be provided")
	case ref.Name == "" && (selector == "" || !hasLog):
		return ref, fmt.Errorf("name must be provided to read the log of a %s", ref.Kind.Kind)
	case ref.Name != "" && hasLog:
		return ref, nil
	case !hasLog:
		owner, err := t.cluster.Get(ctx, ref)
		if err != nil {
			return ref, kubeapi.Failed("retrieve requested object", err, nil)
		}
		if selector, err = podSelector(owner.Map("spec", "selector")); err != nil {
			return ref, fmt.Errorf("%s has no log of its own, and %w", ref, err)
		}
	}
	kind, err := kubeapi.Resolve(ctx, t.cluster, "v1", "Pod")
	if err != nil {
		return ref, err
	}
	pods, err := t.retrieve(ctx, plugin.Query{Ref: plugin.Ref{Kind: kind, Namespace: ref.Namespace}, Labels: selector})
	if err == nil && len(pods) == 0 {
		err = kubeapi.Failf("No pods in namespace %s matched selector %s", ref.Namespace, selector)
	}
	return refOf(kind, first(pods)), err
}

// podSelector spells a LabelSelector, or a Service's plain map of labels, as text.
func podSelector(selector *value.Map) (string, error) {
	matchLabels := selector
	if selector.Has("matchLabels") || selector.Has("matchExpressions") {
		matchLabels = selector.Map("matchLabels")
	}
	var terms []string
	for key, v := range matchLabels.All() {
		terms = append(terms, value.Str(key)+"="+value.Str(v))
	}
	for _, expression := range mapsAt(selector, "matchExpressions") {
		switch key, operator := expression.String("key"), expression.String("operator"); operator {
		case "Exists":
			terms = append(terms, key)
		case "DoesNotExist":
			terms = append(terms, "!"+key)
		case "In", "NotIn":
			terms = append(terms, fmt.Sprintf("%s %s (%s)", key, strings.ToLower(operator), strings.Join(expression.Strings("values"), ", ")))
		default:
			return "", fmt.Errorf("its selector has the unknown operator %q", operator)
		}
	}
	if terms == nil {
		return "", errors.New("no spec.selector to find its Pods by")
	}
	return strings.Join(terms, ","), nil
}
