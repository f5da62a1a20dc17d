package variables

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Advise is the engine's: it names the cure for the traps that a resource's variables set.
func (s Set) Advise(trouble engine.Trouble) string {
	wrongValue := slices.Contains([]int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}, plugin.StatusCode(trouble.Err))
	switch {
	case trouble.ShadowedFact != "" && (trouble.Undefined || wrongValue):
		return fmt.Sprintf("The set_fact of %s at %s:%d had no effect, because the resource's spec and the watch's vars beat facts: give the fact another name",
			trouble.ShadowedFact, trouble.SetAt.File, trouble.SetAt.Line)
	case trouble.Undefined:
		return s.snakeCaseCure(trouble.Err.Error())
	}
	return ""
}

var missingCamel = regexp.MustCompile(`'([a-z][a-z0-9]*[A-Z]\w*)' is undefined|has no attribute '([a-z][a-z0-9]*[A-Z]\w*)'`)

// snakeCaseCure explains a camelCase name that the resource's variables have in snake_case.
func (s Set) snakeCaseCure(message string) string {
	match := missingCamel.FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	camel := match[1] + match[2]
	if snake := findRespelled(s.Extra, camel); snake != "" {
		return fmt.Sprintf("The spec's keys arrive in snake_case: write %s for %s, or set snakeCaseParameters: false in watches.yaml", snake, camel)
	}
	return ""
}

// findRespelled returns a key, at any depth in v, that is camel with underscores.
func findRespelled(v value.Value, camel string) (found string) {
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items() {
			if found = findRespelled(item, camel); found != "" {
				return found
			}
		}
	case *value.Map:
		for key, item := range v.All() {
			if name := value.Str(key); name != camel && strings.ReplaceAll(name, "_", "") == strings.ToLower(camel) {
				return name
			}
			if found = findRespelled(item, camel); found != "" {
				return found
			}
		}
	}
	return ""
}
