// Package crd asks the API server for the schema of a custom resource.
package crd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// ErrNotPublished says that the API server has yet to publish a new CRD's schema.
var ErrNotPublished = errors.New("the API server has not published the schema")

// Fetch reads kind's schema from its CRD or, where RBAC forbids that, from the
// OpenAPI endpoint that every client may read. It returns nil for a kind that
// is known to have no CRD.
func Fetch(ctx context.Context, client rest.Interface, kind *plugin.Kind) (*openapi.Schema, error) {
	var definition struct {
		Spec struct {
			Versions []struct {
				Name   string
				Schema struct{ OpenAPIV3Schema json.RawMessage }
			}
		}
	}
	err := get(ctx, client, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+kind.Plural+"."+kind.Group, &definition)
	switch {
	case apierrors.IsForbidden(err):
		return fetchPublished(ctx, client, kind)
	case apierrors.IsNotFound(err):
		return nil, nil
	}
	for _, version := range definition.Spec.Versions {
		if version.Name == kind.Version {
			return parse(version.Schema.OpenAPIV3Schema)
		}
	}
	return nil, err
}

func fetchPublished(ctx context.Context, client rest.Interface, kind *plugin.Kind) (*openapi.Schema, error) {
	var document struct {
		Components struct {
			Schemas map[string]json.RawMessage
		}
	}
	if err := get(ctx, client, "/openapi/v3/apis/"+kind.APIVersion(), &document); err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	for _, published := range document.Components.Schemas {
		var about struct {
			Kinds []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
		}
		if json.Unmarshal(published, &about) == nil && slices.Contains(about.Kinds, metav1.GroupVersionKind{Group: kind.Group, Version: kind.Version, Kind: kind.Kind}) {
			return parse(published)
		}
	}
	return nil, ErrNotPublished
}

func parse(text []byte) (*openapi.Schema, error) {
	if text == nil {
		return nil, nil
	}
	parsed, err := codec.ParseUnsafeJSON(text)
	schema, _ := parsed.(*value.Map)
	return (*openapi.Schema)(schema).Lean(), err
}

func get(ctx context.Context, client rest.Interface, path string, into any) error {
	body, err := client.Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, into)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}
