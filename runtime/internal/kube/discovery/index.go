package discovery

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	apidiscovery "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// acceptIndex asks for aggregated discovery, whose two versions have one shape.
// Before Kubernetes 1.27 the answer only names the groups and their versions.
const acceptIndex = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," +
	"application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json"

// An index is one answer to /apis.
type index struct {
	etag     string
	groups   []string
	versions []groupVersion
	// kinds has those of each API version that has been heard of. It grows, under the Directory's lock.
	kinds map[string][]*plugin.Kind
}

// A groupVersion is one version of a named group.
type groupVersion struct {
	group, version, apiVersion string
	preferred                  bool
	// stale says that the API server cannot reach the server behind it.
	stale bool
}

func (i *index) prefers(group, version string) bool {
	return slices.ContainsFunc(i.versions, func(v groupVersion) bool { return v.preferred && v.group == group && v.version == version })
}

// current returns an index that the server has vouched for a moment ago, and since d's user began.
func (d *Directory) current(ctx context.Context) (*index, error) {
	arrived := time.Now()
	last := func() (_ *index, holds bool) {
		d.mu.RLock()
		defer d.mu.RUnlock()
		return d.index, arrived.Sub(d.confirmed) < indexLife && d.confirmed.After(d.since) && d.confirmed.After(d.forgotten)
	}
	if known, holds := last(); holds {
		return known, nil
	}
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	known, holds := last()
	if holds {
		return known, nil
	} else if d.failedAt.After(arrived) {
		return nil, d.failure // a failure is slow, so those who waited behind one share it
	}
	asked := time.Now()
	latest, err := d.fetchIndex(ctx, known)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx) // this caller's trouble, which the next must not inherit
	} else if err != nil {
		if plugin.StatusCode(err) != 0 { // a server that cannot be reached says it all
			err = fmt.Errorf("the discovery of the API groups failed: %w", err)
		}
		d.failure, d.failedAt = err, time.Now()
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.index, d.confirmed = latest, asked; latest != known {
		maps.Copy(d.answered, latest.kinds)
	}
	return latest, nil
}

// fetchIndex returns known, which may be nil, if it still holds.
func (d *Directory) fetchIndex(ctx context.Context, known *index) (*index, error) {
	request := wire.Request{Path: "/apis", Accept: acceptIndex}
	if known != nil {
		request.IfNoneMatch = known.etag
	}
	var answer struct {
		Items  []apidiscovery.APIGroupDiscovery
		Groups []metav1.APIGroup
	}
	etag, err := d.get(ctx, request, &answer)
	if known != nil && plugin.StatusCode(err) == http.StatusNotModified {
		return known, nil
	} else if err != nil {
		return nil, err
	}
	i := &index{etag: etag, kinds: map[string][]*plugin.Kind{}}
	for _, group := range answer.Groups {
		i.groups = append(i.groups, group.Name)
		for _, v := range group.Versions {
			i.versions = append(i.versions, groupVersion{group.Name, v.Version, v.GroupVersion, v == group.PreferredVersion, false})
		}
	}
	for _, group := range answer.Items {
		i.groups = append(i.groups, group.Name)
		for rank, v := range group.Versions {
			version := groupVersion{group.Name, v.Version, group.Name + "/" + v.Version, rank == 0, v.Freshness == apidiscovery.DiscoveryFreshnessStale}
			if i.versions = append(i.versions, version); !version.stale {
				i.kinds[version.apiVersion] = version.kindsAmong(v.Resources)
			}
		}
	}
	return i, nil
}

func (v groupVersion) kindsAmong(resources []apidiscovery.APIResourceDiscovery) (kinds []*plugin.Kind) {
	for _, resource := range resources {
		if resource.ResponseKind == nil || resource.ResponseKind.Kind == "" {
			continue // it only has subresources
		}
		kind := &plugin.Kind{
			Group: v.group, Version: v.version, Kind: resource.ResponseKind.Kind, Plural: resource.Resource,
			Singular:   cmp.Or(resource.SingularResource, strings.ToLower(resource.ResponseKind.Kind)),
			ShortNames: resource.ShortNames, Categories: resource.Categories, Verbs: resource.Verbs,
			Namespaced: resource.Scope == apidiscovery.ScopeNamespace, Preferred: v.preferred,
		}
		for _, subresource := range resource.Subresources {
			kind.Subresources = append(kind.Subresources, subresource.Subresource)
		}
		kinds = append(kinds, kind)
	}
	return kinds
}
