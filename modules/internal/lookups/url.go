package lookups

import (
	"errors"
	"fmt"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/modules/internal/web"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var urlLookup = &plugin.Lookup{
	Name: "ansible.builtin.url",
	Doc:  "Returns what URLs serve, line by line or whole.",
	Options: web.Args(
		plugin.Arg{Name: "split_lines", Type: plugin.Bool, Default: true},
		plugin.Arg{Name: "timeout", Type: plugin.Float, Default: 10.0, Env: "ANSIBLE_LOOKUP_URL_TIMEOUT"},
		web.FollowRedirects("urllib2"),
	),
	PossibleEffects: []plugin.Effect{plugin.UseNetwork},
	Run:             eachTerm(readURL),
}

func readURL(scope plugin.Scope, address string, options *value.Map) ([]value.Value, error) {
	response, err := web.Client{Scope: scope, Args: options}.Get(scope.Context(), address)
	if _, unanswered := errors.AsType[*web.Unanswered](err); unanswered {
		return nil, fmt.Errorf("Failed lookup url for %w", err) //nolint:staticcheck // Ansible's words
	} else if err != nil {
		return nil, err
	}
	defer response.Close()
	body, err := limit.ReadAll(scope.Context(), response.Body, limit.RenderedBytes)
	if err == nil && options.Bool("split_lines") {
		return splitLines(scope, string(body))
	}
	return []value.Value{string(body)}, err
}
