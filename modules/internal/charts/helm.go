package charts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/modules/internal/shell"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func helmTemplateModule() *plugin.Module {
	return &plugin.Module{
		Name:    "kubernetes.core.helm_template",
		Aliases: []string{"community.kubernetes.helm_template"},
		Doc:     "Renders a [chart](charts.md). One that is not in the image needs the program `helm`.",
		Args: []plugin.Arg{
			{Name: "chart_ref", Type: plugin.Path, Required: true, Outline: outlineChart, Starts: helmForChart},
			{Name: "release_name", Aliases: []string{"name"}, Type: plugin.String},
			{Name: "release_namespace", Type: plugin.String},
			{Name: "release_values", Aliases: []string{"values"}, Type: plugin.Dict},
			{Name: "values_files", Type: plugin.List, Elements: plugin.String},
			{Name: "set_values", Type: plugin.List, Elements: plugin.Dict, Options: []plugin.Arg{
				{Name: "value", Type: plugin.String, Required: true},
				{Name: "value_type", Type: plugin.String, Default: "raw", Choices: []value.Value{"raw", "string", "json", "file"}},
			}},
			{Name: "include_crds", Type: plugin.Bool},
			{Name: "disable_hook", Type: plugin.Bool},
			{Name: "show_only", Type: plugin.List, Elements: plugin.String},
			{Name: "output_dir", Type: plugin.Path, Is: plugin.Output},
			{Name: "binary_path", Type: plugin.Path, Is: plugin.Command},
			{Name: "chart_repo_url", Type: plugin.String, Starts: func(string) string { return "helm" }},
			{Name: "chart_version", Type: plugin.String},
			{Name: "dependency_update", Aliases: []string{"dep_up"}, Type: plugin.Bool, Starts: helmForSubcharts},
			{Name: "update_repo_cache", Type: plugin.Bool},
			{Name: "insecure_registry", Type: plugin.Bool},
			{Name: "plain_http", Type: plugin.Bool},
		},
		CheckMode: true,
		Run:       helmTemplate,
	}
}

func helmTemplate(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	line := func(args value.Value) (value.Value, error) { return shell.Join(helmCommand(args.(*value.Map))), nil }
	// A secret may lose its quotes in setText, and could then not be found in the line.
	command := taint.Trace(line, shell.Join(helmCommand(call.Args)), call.Args)
	result := value.MapOf("changed", true, "command", command, "stdout", "", "stderr", "", "rc", 0)
	if call.CheckMode {
		return result, nil
	}
	err := renderInto(ctx, call, result)
	if err != nil {
		result.Set("changed", false)
		result.Set("rc", cmp.Or(result.Int("rc"), 1))
	}
	return result, err
}

func renderInto(ctx context.Context, call *plugin.Call, result *value.Map) error {
	ref := call.Args.String("chart_ref")
	if call.Args.Bool("binary_path") || call.Args.Bool("chart_repo_url") {
		return runHelm(ctx, call, result, "binary_path or chart_repo_url is given")
	}
	path, found := locate(call, ref)
	switch {
	case found:
	case isPath(ref):
		return helmFailure(result, fmt.Errorf("path %q not found", ref))
	default:
		return runHelm(ctx, call, result, fmt.Sprintf("the chart %q is no folder or archive here", ref))
	}
	values, err := gatherValues(call)
	if err != nil {
		return helmFailure(result, err)
	}
	chart, logged, err := renderWith(ctx, call, path, values, false)
	result.Set("stderr", logged)
	switch {
	case err != nil:
		return helmFailure(result, err)
	case chart.Missing != nil && call.Args.Bool("dependency_update"):
		return runHelm(ctx, call, result, "dependency_update has subcharts to fetch")
	case chart.Missing != nil:
		return helmFailure(result, fmt.Errorf("found in Chart.yaml, but missing in charts/ directory: %s; run 'helm dependency build' before the image is built",
			strings.Join(chart.Missing, ", ")))
	}
	text := chart.String()
	noteSecrets(call, text)
	if call.Args.Bool("output_dir") {
		text, err = chart.writeTo(call, call.Args.String("output_dir"))
		result.Set("stdout", text)
		return err
	}
	result.Set("stdout", taint.TraceLines(func(values value.Value) (string, error) {
		again, _, err := renderWith(ctx, call, path, values.(*value.Map), true)
		return again.String(), err
	}, text, values))
	return nil
}

// isPath is false for a chart_ref that may name a repository's chart.
func isPath(ref string) bool { return filepath.IsAbs(ref) || strings.HasPrefix(ref, ".") }

func helmForChart(ref string) string {
	if isPath(ref) || strings.HasPrefix(ref, unknown) {
		return ""
	}
	return "helm"
}

// helmFailure reports err as kubernetes.core reports a failure of the program.
func helmFailure(result *value.Map, err error) error {
	result.Set("stderr", result.String("stderr")+"Error: "+err.Error()+"\n")
	return &kubeapi.Failure{Message: "Failure when executing Helm command. Error: " + err.Error(), Cause: err}
}

// gatherValues returns all that the task gives the chart, with the origins of its text.
func gatherValues(call *plugin.Call) (*value.Map, error) {
	read := func(name string) (value.Value, error) {
		path, found := locate(call, name)
		if !found {
			return nil, fmt.Errorf("open %s: no such file or directory", name)
		}
		data, err := call.ReadFile(path)
		return hosting.Of(call).Secrets.Mark(hosting.ScopeOf(call).Attribute(path, string(data))), err
	}
	documents, contents := value.NewList(), value.NewMap(0)
	for _, name := range call.Args.Strings("values_files") {
		text, err := read(name)
		if err != nil {
			return nil, err
		}
		documents.Append(value.MapOf("name", name, "text", text))
	}
	for _, item := range call.Args.List("set_values") {
		if set := item.(*value.Map); set.String("value_type") == "file" {
			err := eachFileOf(setText(set), func(name string) (err error) {
				text, err := read(name)
				contents.Set(name, text)
				return err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return value.MapOf("documents", documents, "values", call.Args.Dig("release_values"), "sets", call.Args.Dig("set_values"), "files", contents), nil
}

// renderWith renders the chart at path with what gatherValues gave.
func renderWith(ctx context.Context, call *plugin.Call, path string, values *value.Map, skipSchema bool) (renderedChart, string, error) {
	inline, err := codec.AppendJSON(nil, values.Dig("values"))
	if err != nil {
		return renderedChart{}, "", fmt.Errorf("release_values: %w", err)
	}
	request := chartRequest{
		Path:       path,
		Name:       cmp.Or(call.Args.String("release_name"), "release-name"),
		Namespace:  cmp.Or(call.Args.String("release_namespace"), "default"),
		CRDs:       call.Args.Bool("include_crds"),
		Hooks:      !call.Args.Bool("disable_hook"),
		ShowOnly:   call.Args.Strings("show_only"),
		SkipSchema: skipSchema,
		Files:      map[string][]byte{},
		Sets:       map[string][]string{},
	}
	for _, item := range values.List("documents") {
		document := item.(*value.Map)
		request.Values = append(request.Values, valuesFile{document.String("name"), []byte(document.String("text"))})
	}
	request.Values = append(request.Values, valuesFile{"release_values", codec.JSONAsYAML(inline)})
	for _, item := range values.List("sets") {
		set := item.(*value.Map)
		request.Sets[set.String("value_type")] = append(request.Sets[set.String("value_type")], setText(set))
	}
	for name, text := range values.Map("files").All() {
		request.Files[value.Str(name)] = []byte(value.Str(text))
	}
	return chartJob.Run(ctx, request)
}

// writeTo writes a file for each template under folder, and returns Helm's report.
func (c renderedChart) writeTo(call *plugin.Call, folder string) (string, error) {
	root := files.Abs(call, folder)
	if err := call.Host().Permit(plugin.WriteFile, root); err != nil {
		return "", err
	}
	var report strings.Builder
	texts := map[string]string{}
	for _, m := range c.Manifests {
		if !filepath.IsLocal(m.Source) {
			return "", errors.New("the template " + m.Source + " would be written outside output_dir")
		}
		texts[m.Source] += m.String()
		fmt.Fprintf(&report, "wrote %s/%s\n", folder, m.Source)
	}
	for source, text := range texts {
		path := filepath.Join(root, source)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return "", err
		}
		if err := files.Write(path, strings.NewReader(text), 0o666, nil); err != nil {
			return "", err
		}
	}
	return report.String() + "\n", nil
}
