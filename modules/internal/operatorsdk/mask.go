package operatorsdk

import (
	"slices"
	"strings"
	"unicode"

	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// shown returns an argument that is to be published, masked.
func shown(call *plugin.Call, name string) string {
	return value.Str(call.Host().Hide(call.Args.Dig(name)))
}

// withMaskedProse hides the secrets in the parts of a status that are for people.
// key is the nearest one above v.
//
// A field that holds one value is read by programs, and an author who puts a
// Secret's host name or a generated password there means to publish it.
func withMaskedProse(v value.Value, key string, secrets *redact.Secrets) value.Value {
	switch v := v.(type) {
	case *value.Map:
		masked := v.Clone()
		for key, item := range v.All() {
			masked.Set(key, withMaskedProse(item, value.Str(key), secrets))
		}
		return masked
	case *value.List:
		masked := v.Clone()
		for i, item := range v.Items() {
			masked.Items()[i] = withMaskedProse(item, key, secrets)
		}
		return masked
	case string, value.Text:
		if isForPeople(key) || hasWordsBesideSecrets(v) {
			return secrets.Hide(v)
		}
	}
	return v
}

// proseKeys end the names of fields that tell what happened, as those of a task's result do.
var proseKeys = []string{"message", "messages", "msg", "error", "errors", "output", "stdout", "stderr", "_lines", "cmd"}

func isForPeople(key string) bool {
	key = strings.ToLower(key)
	return slices.ContainsFunc(proseKeys, func(ending string) bool { return strings.HasSuffix(key, ending) })
}

func hasWordsBesideSecrets(text value.Value) bool {
	t, _ := taint.Inert(text).(value.Text)
	for piece, origin := range taint.Origins(t) {
		if origin != trait.Secret && strings.ContainsFunc(strings.TrimRight(piece, "\n"), unicode.IsSpace) {
			return true
		}
	}
	return false
}
