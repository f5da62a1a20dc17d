package kube_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

func TestResolve(t *testing.T) {
	w := newWorld(t)
	w.create(w.user, definition("twin.example.com", "Widget", "Namespaced"))
	w.kind("twin.example.com/v1", "Widget")

	s := w.connect(w.plane.Config, kube.Options{}).anonymous()
	for _, c := range [][3]string{
		{"v1", "ConfigMap", "v1 configmaps"},
		{"v1", "configmap", "v1 configmaps"},
		{"v1", "configmaps", "v1 configmaps"},
		{"v1", "cm", "v1 configmaps"},
		{"v1", "Event", "v1 events"},
		{"v1", "Deployment", "apps/v1 deployments"},
		{"apps/v1", "deploy", "apps/v1 deployments"},
		{"", "Deployment", "apps/v1 deployments"},
		{"v1", "CONFIGMAP"},
		{"v1", "Widget"}, // in two groups
		{"v1", ""},
		{"apps/v1", "ConfigMap"},
		{"apps/v1/../..", "Deployment"},
	} {
		kind, err := s.Resolve(t.Context(), c[0], c[1])
		if c[2] == "" && !errors.Is(err, plugin.ErrUnknownKind) || c[2] != "" && (err != nil || kind.APIVersion()+" "+kind.Plural != c[2]) {
			t.Errorf("%q: got %+v, %v", c, kind, err)
		}
	}

	kinds, err := s.Kinds(t.Context())
	w.ok(err)
	deployments := kinds[slices.IndexFunc(kinds, func(kind *plugin.Kind) bool { return kind.Kind == "Deployment" })]
	w.equal("Deployment", []any{deployments.Preferred, deployments.Subresources, deployments.Categories}, "[true [scale status] [all]]")
}

// unaggregated answers as a server before Kubernetes 1.27 does.
func unaggregated(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	request.Header.Set("Accept", "application/json")
	return next.RoundTrip(request)
}

func TestBothFormsOfDiscoveryAgree(t *testing.T) {
	w := newWorld(t)
	describe := func(o *operator) (lines []string) {
		kinds, err := o.anonymous().Kinds(t.Context())
		w.ok(err)
		for _, kind := range kinds {
			if !strings.HasSuffix(kind.Group, "example.com") || kind.Group == "test.example.com" { // other tests' come and go
				verbs, subresources := slices.Sorted(slices.Values(kind.Verbs)), slices.Sorted(slices.Values(kind.Subresources))
				lines = append(lines, fmt.Sprintln(kind.APIVersion(), kind.Kind, kind.Plural, kind.Singular, kind.ShortNames, kind.Categories,
					kind.Namespaced, kind.Preferred, verbs, subresources))
			}
		}
		return slices.Sorted(slices.Values(lines))
	}
	current, old := w.connect(w.plane.Config, kube.Options{}), w.connect(w.plane.Config, kube.Options{})
	old.inject(unaggregated)
	w.equal("kinds", describe(current), describe(old))
	w.equal("requests", current.total(), 2)
}

func TestThrottledDiscoveryHidesNothing(t *testing.T) {
	w := newWorld(t)
	o := w.connect(w.plane.Config, kube.Options{})
	o.inject(unaggregated)
	_, err := o.anonymous().Resolve(t.Context(), "batch/v1", "Absent")
	w.equal("unknown", errors.Is(err, plugin.ErrUnknownKind), true)
	throttled := []string{"/apis"}
	o.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if slices.Contains(throttled, request.URL.Path) {
			return answer(http.StatusTooManyRequests, http.Header{"Retry-After": {"0"}}), nil
		}
		return unaggregated(request, next)
	})
	s := o.anonymous()
	_, err = s.Groups(t.Context())
	w.equal("the groups", plugin.StatusCode(err), http.StatusTooManyRequests)

	throttled = []string{"/apis/batch/v1", "/apis/apps/v1"}
	for _, apiVersion := range []string{"apps/v1", "v1", ""} {
		if _, err := s.Resolve(t.Context(), apiVersion, "Deployment"); plugin.StatusCode(err) != http.StatusTooManyRequests {
			t.Fatalf("%q: got %v, want the failure", apiVersion, err)
		}
	}
	kinds, err := s.Kinds(t.Context())
	w.ok(err)
	names := map[string][]string{}
	for _, kind := range kinds {
		names[kind.Group] = append(names[kind.Group], kind.Kind)
	}
	w.equal("a version that has answered before", names["batch"], "[CronJob Job]")
	w.equal("one that has not", names["apps"], []string{""})

	o.inject(nil)
	w.eventually("the kind is found", func() bool {
		_, err := s.Resolve(t.Context(), "v1", "Deployment")
		return err == nil
	})
}

func TestKindsComeAndGo(t *testing.T) {
	w := newWorld(t)
	o := w.connect(w.plane.Config, kube.Options{Cache: true})
	s, group := o.anonymous(), w.namespace+".example.com"
	resolve := func(name string) error { _, err := s.Resolve(t.Context(), group+"/v1", name); return err }

	const misses = 1000
	for range misses {
		w.equal("absent", errors.Is(resolve("Mine"), plugin.ErrUnknownKind), true)
	}
	if o.total() > misses/10 {
		t.Errorf("%d misses made %d requests", misses, o.total())
	}

	w.create(s, definition(group, "Mine", "Namespaced"))
	w.ok(resolve("Mine"))
	theirs := w.create(w.user, definition(group, "Their", "Namespaced"))
	w.eventually("a kind that someone else installed is found", func() bool { return resolve("Their") == nil })

	ref := plugin.Ref{Kind: w.kind(group+"/v1", "Their"), Namespace: w.namespace, Name: "x"}
	w.remove(w.user, theirs)
	w.eventually("a removed kind is forgotten", func() bool {
		_, err := s.Get(t.Context(), ref)
		return plugin.IsNotFound(err) && errors.Is(resolve("Their"), plugin.ErrUnknownKind)
	})
}

func TestARunSeesWhatWasInstalledBeforeItBegan(t *testing.T) {
	w := newWorld(t)
	o, group := w.connect(w.plane.Config, kube.Options{}), w.namespace+".example.com"
	lists := func(s *kube.Session) bool {
		groups, err := s.Groups(t.Context())
		w.ok(err)
		return slices.Contains(groups, group)
	}
	w.equal("before", lists(o.anonymous()), false)
	w.create(w.user, definition(group, "Late", "Namespaced"))
	w.eventually("the group is listed", func() bool { return lists(w.connect(w.plane.Config, kube.Options{}).anonymous()) })
	w.equal("after", lists(o.anonymous()), true)
}

func TestAWatchedKindGainsASubresource(t *testing.T) {
	w := newWorld(t)
	o, group := w.connect(w.plane.Config, kube.Options{Cache: true}), w.namespace+".example.com"
	crd := w.create(w.user, definition(group, "Grown", "Namespaced"))
	ref := plugin.Ref{Kind: w.kind(group+"/v1", "Grown"), Namespace: w.namespace, Name: "x"}
	scales := func() bool {
		kind, err := o.anonymous().Resolve(t.Context(), group+"/v1", "Grown")
		w.ok(err)
		return slices.Contains(kind.Subresources, "scale")
	}
	w.eventually("the kind is watched", func() bool { return o.anonymous().ProbablyAbsent(t.Context(), ref) })
	w.equal("before", scales(), false)
	w.merge(w.user, crd, `spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}},
  subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}}]}`)
	w.eventually("the subresource is known", scales)
}
