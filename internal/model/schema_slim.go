//go:build slim

package model

import (
	"errors"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Schema cannot be had in the slim build, which does not link the API server's validation.
type Schema struct {
	OpenAPI *value.Map
	validator
}

type validator interface {
	Decode(resource *value.Map) (decoded *value.Map, unknown []string)
	Validate(resource, old *value.Map) field.ErrorList
}

// NewSchema always fails.
func NewSchema(*value.Map, string) (*Schema, error) {
	return nil, errors.New("this program cannot apply a CRD's schema; build it without the tag slim")
}
