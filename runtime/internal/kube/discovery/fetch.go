package discovery

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

const (
	surveyWidth = 8
	// surveyTimeout bounds the wait for an aggregated server that nobody asked for by name.
	surveyTimeout = 5 * time.Second
)

var apiVersionPattern = regexp.MustCompile(`^(?:([a-z0-9][a-z0-9.-]*)/)?([a-z0-9][a-z0-9-]*)$`)

var errSlow = fmt.Errorf("no answer in %v", surveyTimeout)

// fetch returns the kinds of one API version: none when it is not served.
// Beside an error, they are those of its last answer.
func (d *Directory) fetch(ctx context.Context, apiVersion string) ([]*plugin.Kind, error) {
	parts := apiVersionPattern.FindStringSubmatch(apiVersion)
	if parts == nil {
		return nil, nil
	}
	var list metav1.APIResourceList
	err := d.get(ctx, wire.GroupPath(apiVersion), &list)
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case plugin.IsNotFound(err):
		delete(d.answered, apiVersion)
	case err != nil && parts[1] == "":
		return d.answered[apiVersion], err // the API server's own trouble
	case err != nil:
		return d.answered[apiVersion], fmt.Errorf("the discovery of %s failed: %w", apiVersion, err)
	default:
		d.answered[apiVersion] = kindsIn(list, parts[1], parts[2])
	}
	return d.answered[apiVersion], nil
}

func kindsIn(list metav1.APIResourceList, group, version string) []*plugin.Kind {
	var kinds []*plugin.Kind
	for _, resource := range list.APIResources {
		if strings.Contains(resource.Name, "/") {
			continue
		}
		kind := &plugin.Kind{
			Group: group, Version: version, Kind: resource.Kind, Plural: resource.Name, Singular: resource.SingularName,
			ShortNames: resource.ShortNames, Categories: resource.Categories, Verbs: resource.Verbs,
			Namespaced: resource.Namespaced, Preferred: group == "",
		}
		if kind.Singular == "" {
			kind.Singular = strings.ToLower(kind.Kind)
		}
		for _, other := range list.APIResources {
			if subresource, ok := strings.CutPrefix(other.Name, resource.Name+"/"); ok {
				kind.Subresources = append(kind.Subresources, subresource)
			}
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

func (d *Directory) fetchGroups(ctx context.Context) ([]metav1.APIGroup, error) {
	var list metav1.APIGroupList
	if err := d.get(ctx, "/apis", &list); err != nil {
		return nil, fmt.Errorf("the discovery of the API groups failed: %w", err)
	}
	return list.Groups, nil
}

// A groupVersion is one version of a named group, and what fetch gave for it.
type groupVersion struct {
	metav1.GroupVersionForDiscovery
	group     string
	preferred bool
	kinds     []*plugin.Kind
	failure   error
}

// survey fetches the wanted versions of every named group. One that fails does
// not fail the survey.
func (d *Directory) survey(ctx context.Context, wanted func(groupVersion) bool) ([]*groupVersion, error) {
	groups, err := d.fetchGroups(ctx)
	if err != nil {
		return nil, err
	}
	var versions []*groupVersion
	var workers errgroup.Group
	workers.SetLimit(surveyWidth)
	for _, group := range groups {
		for _, listed := range group.Versions {
			version := &groupVersion{GroupVersionForDiscovery: listed, group: group.Name, preferred: listed == group.PreferredVersion}
			if wanted(*version) {
				versions = append(versions, version)
				workers.Go(func() error {
					d.fill(ctx, version)
					return context.Cause(ctx)
				})
			}
		}
	}
	return versions, workers.Wait()
}

func (d *Directory) fill(ctx context.Context, version *groupVersion) {
	ctx, cancel := context.WithTimeoutCause(ctx, surveyTimeout, errSlow)
	defer cancel()
	kinds, err := d.fetch(ctx, version.GroupVersion)
	version.failure = err
	for _, shared := range kinds {
		kind := *shared
		kind.Preferred = version.preferred
		version.kinds = append(version.kinds, &kind)
	}
}

func (d *Directory) get(ctx context.Context, path string, answer any) error {
	reply, err := d.api.Do(ctx, wire.Request{Path: path})
	if err != nil {
		return err
	}
	if err := json.Unmarshal(reply.Body, answer); err != nil {
		return fmt.Errorf("%s is not a Kubernetes API: %w", d.api.URL(path, nil).Redacted(), err)
	}
	return nil
}

// Defined returns the kinds that a CustomResourceDefinition serves.
func Defined(definition []byte) []*plugin.Kind {
	spec := rawjson.Dig(definition, "spec")
	named := plugin.Kind{
		Group: rawjson.String(spec, "group"), Kind: rawjson.String(spec, "names", "kind"),
		Plural: rawjson.String(spec, "names", "plural"), Singular: rawjson.String(spec, "names", "singular"),
		Namespaced: rawjson.String(spec, "scope") != "Cluster",
	}
	for name := range rawjson.Items(rawjson.Dig(spec, "names", "shortNames")) {
		named.ShortNames = append(named.ShortNames, rawjson.String(name))
	}
	var kinds []*plugin.Kind
	for version := range rawjson.Items(rawjson.Dig(spec, "versions")) {
		if rawjson.String(version, "served") == "true" {
			kind := named
			kind.Version = rawjson.String(version, "name")
			for _, subresource := range []string{"scale", "status"} {
				if rawjson.Dig(version, "subresources", subresource) != nil {
					kind.Subresources = append(kind.Subresources, subresource)
				}
			}
			kinds = append(kinds, &kind)
		}
	}
	return kinds
}
