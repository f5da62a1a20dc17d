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
	// API versions come from playbooks, so the record of them needs a bound.
	mostFetched = 1024
)

var apiVersionPattern = regexp.MustCompile(`^(?:([a-z0-9][a-z0-9.-]*)/)?([a-z0-9][a-z0-9-]*)$`)

var errSlow = fmt.Errorf("no answer in %v", surveyTimeout)

// kindsOf returns the kinds of one API version: none when it is not served. Beside
// an error, they are those of its last answer.
//
// Where the index does not give them, the version itself is asked, once for each
// index. So is one that the index lacks, since that of a server that is starting is incomplete.
func (d *Directory) kindsOf(ctx context.Context, index *index, apiVersion string) ([]*plugin.Kind, error) {
	d.mu.RLock()
	kinds, known := index.kinds[apiVersion]
	d.mu.RUnlock()
	parts := apiVersionPattern.FindStringSubmatch(apiVersion)
	if known || parts == nil {
		return kinds, nil
	}
	var list metav1.APIResourceList
	_, err := d.get(ctx, wire.Request{Path: wire.GroupPath(apiVersion)}, &list)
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
		kinds = kindsIn(list, parts[1], parts[2], parts[1] == "" || index.prefers(parts[1], parts[2]))
		d.answered[apiVersion] = kinds
	}
	if len(index.kinds) < len(index.versions)+mostFetched {
		index.kinds[apiVersion] = kinds
	}
	return kinds, nil
}

func kindsIn(list metav1.APIResourceList, group, version string, preferred bool) []*plugin.Kind {
	var kinds []*plugin.Kind
	for _, resource := range list.APIResources {
		if strings.Contains(resource.Name, "/") {
			continue
		}
		kind := &plugin.Kind{
			Group: group, Version: version, Kind: resource.Kind, Plural: resource.Name, Singular: resource.SingularName,
			ShortNames: resource.ShortNames, Categories: resource.Categories, Verbs: resource.Verbs,
			Namespaced: resource.Namespaced, Preferred: preferred,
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

// A surveyed version has what kindsOf gave for it.
type surveyed struct {
	groupVersion
	kinds   []*plugin.Kind
	failure error
}

// survey gets the kinds of the wanted versions of every named group. One that
// fails does not fail the survey, and one that is known to fail does not delay it.
func (d *Directory) survey(ctx context.Context, index *index, wanted func(groupVersion) bool) (versions []*surveyed) {
	var workers errgroup.Group
	workers.SetLimit(surveyWidth)
	for _, listed := range index.versions {
		if !wanted(listed) {
			continue
		}
		version := &surveyed{groupVersion: listed}
		versions = append(versions, version)
		d.mu.RLock()
		_, known := index.kinds[listed.apiVersion]
		version.kinds = d.answered[listed.apiVersion]
		d.mu.RUnlock()
		switch {
		case known:
		case listed.stale:
			version.failure = fmt.Errorf("the discovery of %s failed: its server does not answer the API server", listed.apiVersion)
		default:
			workers.Go(func() error {
				ctx, cancel := context.WithTimeoutCause(ctx, surveyTimeout, errSlow)
				defer cancel()
				version.kinds, version.failure = d.kindsOf(ctx, index, listed.apiVersion)
				return nil
			})
		}
	}
	_ = workers.Wait() // each version has its own failure
	return versions
}

func (d *Directory) get(ctx context.Context, request wire.Request, answer any) (etag string, err error) {
	reply, err := d.api.Do(ctx, request)
	if err != nil {
		return "", err
	}
	if err := json.Unmarshal(reply.Body, answer); err != nil {
		return "", fmt.Errorf("%s is not a Kubernetes API: %w", d.api.URL(request.Path, nil).Redacted(), err)
	}
	return reply.ETag, nil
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
