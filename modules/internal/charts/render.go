//go:build !slim

package charts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

func renderChart(request chartRequest) (rendered renderedChart, err error) {
	archive.MaxDecompressedChartSize = min(archive.MaxDecompressedChartSize, int64(limit.ArchiveBytes.Max()))
	loaded, err := loader.Load(request.Path)
	if err != nil {
		return rendered, err
	}
	if err := cmp.Or(limit.ArchiveEntries.Check(len(loaded.Raw)), checkInstallable(loaded, request.Name)); err != nil {
		return rendered, err
	}
	if rendered.Missing = missingSubcharts(loaded); rendered.Missing != nil {
		return rendered, nil
	}
	scope, err := request.scope(loaded)
	if err != nil {
		return rendered, err
	}
	texts, err := engine.Engine{}.RenderWithContext(context.Background(), loaded, scope)
	if err != nil {
		return rendered, err
	}
	if rendered.Manifests, err = request.order(loaded, texts); err != nil || len(request.ShowOnly) == 0 {
		return rendered, err
	}
	rendered.Manifests, err = showOnly(rendered.Manifests, request.ShowOnly)
	return rendered, err
}

func checkInstallable(c *chart.Chart, release string) error {
	if kind := c.Metadata.Type; kind != "" && kind != "application" {
		return fmt.Errorf("%s charts are not installable", kind)
	}
	if err := chartutil.ValidateReleaseName(release); err != nil {
		return fmt.Errorf("release name %q: %w", release, err)
	}
	wanted, ours := c.Metadata.KubeVersion, &common.DefaultCapabilities.KubeVersion
	if wanted != "" && !chartutil.IsCompatibleRange(wanted, ours.String()) {
		return fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", wanted, ours.Version)
	}
	return nil
}

func missingSubcharts(c *chart.Chart) (names []string) {
	for _, wanted := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == wanted.Name }) {
			names = append(names, wanted.Name)
		}
	}
	return names
}

// scope returns what the templates see, and takes the subcharts that the values turn off out of c.
func (r chartRequest) scope(c *chart.Chart) (common.Values, error) {
	values, err := r.mergeValues()
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(c, values); err != nil {
		return nil, fmt.Errorf("chart dependencies processing failed: %w", err)
	}
	// Helm's own validation would fetch the URLs that a schema refers to.
	release := common.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: 1, IsInstall: true}
	scope, err := util.ToRenderValuesWithSchemaValidation(c, values, release, nil, true)
	if err != nil || r.SkipSchema {
		return scope, err
	}
	if err := validate(c, scope["Values"].(common.Values)); err != nil {
		return nil, fmt.Errorf("values don't meet the specifications of the schema(s) in the following chart(s):\n%w", err)
	}
	return scope, nil
}

func (r chartRequest) mergeValues() (map[string]any, error) {
	values := map[string]any{}
	for _, file := range r.Values {
		parsed, err := loader.LoadValues(bytes.NewReader(file.YAML))
		if err != nil {
			return nil, fmt.Errorf("failed to parse %s: %w", file.Name, err)
		}
		values = loader.MergeMaps(values, parsed)
	}
	setters := map[string]func(string, map[string]any) error{
		"json": setJSON, "raw": strvals.ParseInto, "string": strvals.ParseIntoString,
		"file": func(set string, values map[string]any) error {
			return strvals.ParseIntoFile(set, values, func(name []rune) (any, error) { return string(r.Files[string(name)]), nil })
		},
	}
	for _, valueType := range []string{"json", "raw", "string", "file"} { // Helm's order, whatever the task's
		for _, set := range r.Sets[valueType] {
			if err := setters[valueType](set, values); err != nil {
				return nil, fmt.Errorf("failed parsing %s data: %w", setFlags[valueType], err)
			}
		}
	}
	return values, nil
}

// setJSON takes key=JSON, or a whole object.
func setJSON(set string, values map[string]any) error {
	if !strings.HasPrefix(strings.TrimSpace(set), "{") {
		return strvals.ParseJSON(set, values)
	}
	var object map[string]any
	err := json.Unmarshal([]byte(set), &object)
	maps.Copy(values, loader.MergeMaps(values, object))
	return err
}

// order splits the rendered templates into documents, as Helm prints them: the CRDs,
// the rest in the order of installation, and the hooks.
func (r chartRequest) order(c *chart.Chart, texts map[string]string) (manifests []manifest, err error) {
	maps.DeleteFunc(texts, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	hooks, plain, err := releaseutil.SortManifests(texts, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	if r.CRDs {
		for _, crd := range c.CRDObjects() {
			manifests = append(manifests, manifest{crd.Filename, string(crd.File.Data)})
		}
	}
	for _, m := range plain {
		manifests = append(manifests, manifest{m.Name, m.Content})
	}
	if last := len(manifests) - 1; last >= 0 {
		manifests[last].Text = strings.TrimRight(manifests[last].Text, " \t\r\n")
	}
	if r.Hooks {
		for _, hook := range hooks {
			manifests = append(manifests, manifest{hook.Path, hook.Manifest})
		}
	}
	return manifests, nil
}

func showOnly(all []manifest, patterns []string) (shown []manifest, err error) {
	for _, pattern := range patterns {
		before := len(shown)
		for _, m := range all {
			_, inChart, _ := strings.Cut(m.Source, "/")
			if matches, _ := path.Match(pattern, inChart); matches {
				shown = append(shown, m)
			}
		}
		if len(shown) == before {
			return nil, fmt.Errorf("could not find template %s in chart", pattern)
		}
	}
	return shown, nil
}
