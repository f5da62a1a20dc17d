//go:build !slim

package charts

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/playbook-operator/playbook-operator/modules/internal/isolate"
)

const schemaURL = "file:///values.schema.json"

// validate holds values to the values.schema.json of c, and of each subchart.
func validate(c *chart.Chart, values map[string]any) error {
	var faults []error
	if c.Schema != nil {
		if err := validateWith(c.Schema, values); err != nil {
			faults = append(faults, fmt.Errorf("%s:\n%s", c.Name(), strings.TrimPrefix(err.Error(), "jsonschema validation failed with '"+schemaURL+"#'\n")))
		}
	}
	for _, sub := range c.Dependencies() {
		// Helm has refused a subchart's values that are no mapping.
		if own, ok := values[sub.Name()].(map[string]any); ok {
			faults = append(faults, validate(sub, own))
		}
	}
	return errors.Join(faults...)
}

func validateWith(text []byte, values map[string]any) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(offlineSchemas{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(schemaURL)
	if err != nil {
		return err
	}
	return schema.Validate(values)
}

// offlineSchemas answers a schema's references to others.
type offlineSchemas struct{}

func (offlineSchemas) Load(url string) (any, error) {
	if strings.HasPrefix(url, "urn:") {
		return true, nil // anything is valid, as for Helm
	}
	return nil, fmt.Errorf("%w; copy that schema into values.schema.json", isolate.ErrNoNetwork)
}
