package olm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/encoding"
	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
	"github.com/operator-framework/api/pkg/validation/errors"
)

// validate runs the validators that `operator-sdk bundle validate` does for
// OperatorHub, short of the one that pulls images.
func (b *builder) validate(c *config, files map[string][]byte) error {
	bundle := &manifests.Bundle{
		Name: c.csv.Name, Package: b.Package, Channels: slices.Clip(b.Channels), DefaultChannel: b.DefaultChannel,
		CSV: c.csv, V1CRDs: c.crds, Objects: c.manifests,
	}
	for _, content := range files {
		compressed, err := encoding.GzipBase64Encode(content)
		if err != nil {
			return err
		}
		bundle.Size += int64(len(content))
		bundle.CompressedSize += int64(len(compressed))
	}

	validators := validation.DefaultBundleValidators.WithValidators(
		validation.OperatorHubV2Validator,
		validation.StandardCapabilitiesValidator,
		validation.StandardCategoriesValidator,
		validation.GoodPracticesValidator,
		validation.ObjectValidator,
	)
	var problems []string
	for _, result := range validators.Validate(bundle.ObjectsToValidate()...) {
		for _, problem := range result.Errors {
			problems = append(problems, explain(problem, c.csv.Name))
		}
		for _, warning := range result.Warnings {
			b.warn("%s", explain(warning, c.csv.Name))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	slices.Sort(problems)
	return fmt.Errorf("the bundle would not be valid; mend these in config/:\n  %s", strings.Join(slices.Compact(problems), "\n  "))
}

// explain words a finding without its level, or the name that most of them repeat.
func explain(finding errors.Error, csvName string) string {
	if finding.BadValue == csvName || finding.BadValue == "" {
		finding.BadValue = nil
	}
	finding.Detail = strings.TrimPrefix(finding.Detail, "("+csvName+") ")
	return strings.TrimLeft(strings.TrimPrefix(finding.Error(), string(finding.Level)), ": ")
}
