package discovery

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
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

// fetch returns the kinds of one API version: none when it is not served.
func (d *Directory) fetch(ctx context.Context, apiVersion string, impatient bool) ([]*plugin.Kind, error) {
	parts := apiVersionPattern.FindStringSubmatch(apiVersion)
	if parts == nil {
		return nil, nil
	}
	var list metav1.APIResourceList
	err := d.get(ctx, wire.Request{Path: wire.GroupPath(apiVersion), Impatient: impatient}, &list)
	if code := plugin.StatusCode(err); code == http.StatusNotFound || code == http.StatusServiceUnavailable && parts[1] != "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var kinds []*plugin.Kind
	for _, resource := range list.APIResources {
		if strings.Contains(resource.Name, "/") {
			continue
		}
		kind := &plugin.Kind{
			Group: parts[1], Version: parts[2], Kind: resource.Kind, Plural: resource.Name, Singular: resource.SingularName,
			ShortNames: resource.ShortNames, Categories: resource.Categories, Verbs: resource.Verbs,
			Namespaced: resource.Namespaced, Preferred: parts[1] == "",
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
	return kinds, nil
}

// survey returns the kinds of the wanted versions of every named group.
func (d *Directory) survey(ctx context.Context, wanted func(version string) bool) ([]*plugin.Kind, error) {
	var list metav1.APIGroupList
	if err := d.get(ctx, wire.Request{Path: "/apis"}, &list); err != nil {
		return nil, err
	}
	found := make([][]*plugin.Kind, len(list.Groups))
	var workers errgroup.Group
	workers.SetLimit(surveyWidth)
	for i, group := range list.Groups {
		workers.Go(func() error {
			for _, version := range group.Versions {
				if !wanted(version.Version) {
					continue
				}
				kinds, err := d.fetchIfWorking(ctx, version.GroupVersion)
				if err != nil {
					return err
				}
				for _, kind := range kinds {
					kind.Preferred = version == group.PreferredVersion
				}
				found[i] = append(found[i], kinds...)
			}
			return nil
		})
	}
	err := workers.Wait()
	return slices.Concat(found...), err
}

// fetchIfWorking is fetch for which a broken aggregated server serves nothing.
func (d *Directory) fetchIfWorking(ctx context.Context, apiVersion string) ([]*plugin.Kind, error) {
	brief, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	kinds, err := d.fetch(brief, apiVersion, true)
	if err != nil {
		kinds, _ = d.fetch(brief, apiVersion, false)
	}
	return kinds, context.Cause(ctx)
}

func (d *Directory) get(ctx context.Context, request wire.Request, answer any) error {
	reply, err := d.api.Do(ctx, request)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(reply.Body, answer); err != nil {
		return fmt.Errorf("%s is not a Kubernetes API: %w", d.api.URL(request.Path, nil).Redacted(), err)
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
