package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/rbac"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/preview"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
)

// RBACOptions adjust RBAC.
type RBACOptions struct {
	// WatchesFile is relative to the project's folder. It defaults to the one that the operator is deployed with.
	WatchesFile string
	// Kind is Role or ClusterRole. It and Name default to those of the operator's main role. Another name defaults to a ClusterRole.
	Kind, Name string
	// Samples are files of resources. Each is run as by Render, and then deleted,
	// to learn the kinds that the tasks' text does not tell.
	Samples []string
	// Existing and APIGroups furnish the samples' cluster, as for Render.
	Existing, APIGroups []string
}

// Rights are the least with which a project runs.
type Rights struct {
	// Kind, Name and Namespace are those of the role.
	Kind, Name, Namespace string
	Rules                 []rbac.Rule
	// Findings name the tasks whose needs are not known, and those that need sweeping rights.
	Findings []Finding
}

// RBAC works out the project's rights from its watches and tasks. It needs no cluster.
func (p *Project) RBAC(ctx context.Context, options RBACOptions) (*Rights, error) {
	if !slices.Contains([]string{"", "Role", "ClusterRole"}, options.Kind) {
		return nil, fmt.Errorf("--kind is '%s'; make it Role or ClusterRole", options.Kind)
	}
	p, err := p.ForImage(PreviewOptions{})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	// A project that cannot start has no rights worth knowing.
	if _, _, err := p.Jobs(options.WatchesFile, reconcile.Job{}); err != nil {
		return nil, err
	}
	file, err := p.watches(options.WatchesFile)
	if err != nil {
		return nil, err
	}
	analysed := p.analysed(file)
	seen, failures, err := p.runSamples(ctx, analysed, options)
	if err != nil {
		return nil, err
	}
	plan := rbac.Plan(analysed, seen)
	access := p.Model.Access()
	rights := &Rights{Name: cmp.Or(options.Name, access.Main.Name, "manager-role"), Kind: cmp.Or(options.Kind, "ClusterRole")}
	if main := access.Main; rights.Name == main.Name && cmp.Or(options.Kind, main.Kind) == "Role" {
		rights.Kind, rights.Namespace = "Role", main.Namespace
	}
	if rights.Kind == "Role" {
		plan.Rules = plan.Namespaced(access, func(at analysis.Position, resource string) {
			analysed.Report(failures, at, analysis.Warning, "cluster-scoped", "a Role cannot grant what this needs on "+resource+", so that is left out",
				"grant it with a ClusterRole; --kind ClusterRole prints all the rules")
		})
	}
	rights.Rules, rights.Findings = plan.Rules, findingsOf(append(plan.Findings, failures.Sorted()...))
	return rights, nil
}

// runSamples returns the requests of the samples' runs, and a finding for each run that failed.
func (p *Project) runSamples(ctx context.Context, analysed *analysis.Project, options RBACOptions) (seen []preview.Request, failures analysis.Findings, err error) {
	failures = analysis.Findings{}
	render := RenderOptions{PreviewOptions: PreviewOptions{WatchesFile: options.WatchesFile}, Existing: options.Existing, APIGroups: options.APIGroups}
	for _, sample := range options.Samples {
		for _, render.Delete = range []bool{false, true} {
			requests, err := p.render(ctx, sample, render)
			if failure, failed := errors.AsType[*engine.Failure](err); failed && ctx.Err() == nil {
				analysed.Report(failures, failure.Position, analysis.Warning, "sample-failed",
					"the run of "+sample+" fails here, so later tasks taught nothing", "see 'playbook-operator render "+sample+"'")
			} else if err != nil && !errors.Is(err, ErrIncomplete) && (!render.Delete || ctx.Err() != nil) { // a watch need not have a finalizer
				return nil, nil, err
			}
			seen = append(seen, requests...)
		}
	}
	return seen, failures, nil
}

// WriteRole writes the rights as a manifest.
func (r *Rights) WriteRole(out io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "apiVersion: rbac.authorization.k8s.io/v1\nkind: %s\nmetadata:\n  name: %s\n", r.Kind, yamlScalar(r.Name))
	if r.Namespace != "" {
		fmt.Fprintf(&text, "  namespace: %s\n", yamlScalar(r.Namespace))
	}
	text.WriteString("rules:\n")
	for _, rule := range r.Rules {
		start := "  - "
		field := func(key string, items []string) {
			if len(items) == 0 {
				return
			}
			words := make([]string, len(items))
			for i, item := range items {
				words[i] = yamlScalar(item)
			}
			fmt.Fprintf(&text, "%s%s: [%s]\n", start, key, strings.Join(words, ", "))
			start = "    "
		}
		field("apiGroups", rule.APIGroups)
		field("resources", rule.Resources)
		field("resourceNames", rule.ResourceNames)
		field("nonResourceURLs", rule.NonResourceURLs)
		field("verbs", rule.Verbs)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// yamlScalar quotes text unless it is a plain word.
func yamlScalar(text string) string {
	if parsed, _ := codec.ParseYAML(text); parsed == text && len(text) > 1 && !strings.ContainsAny(text, ":,[]{}#?") {
		return text
	}
	return fmt.Sprintf("%q", text)
}
