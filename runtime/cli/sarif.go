package cli

import (
	"net/url"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/workspace"
)

// sarif returns a report as a log of SARIF 2.1.0, whose levels are our severities.
func sarif(report *workspace.CheckReport) any {
	type object = map[string]any
	var codes []string
	rules, results := []object{}, []object{}
	for _, finding := range report.Findings {
		if !slices.Contains(codes, finding.Code) {
			codes, rules = append(codes, finding.Code), append(rules, object{"id": finding.Code})
		}
		results = append(results, object{
			"ruleId": finding.Code, "level": finding.Severity,
			"message": object{"text": strings.TrimSuffix(finding.Message+"; "+finding.Cure, "; ")},
			"locations": []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": (&url.URL{Path: finding.File}).String()},
				"region":           object{"startLine": finding.Line, "startColumn": finding.Column},
			}}},
		})
	}
	return object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": "playbook-operator", "rules": rules}},
			"columnKind": "unicodeCodePoints", "results": results, "properties": object{"verdict": report.Verdict},
		}},
	}
}
