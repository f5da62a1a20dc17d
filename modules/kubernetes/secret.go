package kubernetes

import (
	"encoding/base64"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Roles look for a Secret, and generate a password when there is none. If
// someone creates the Secret between those two tasks, the second would overwrite
// it. So a run remembers the Secrets that it was told are missing, and starts
// again rather than act on an answer that is no longer true.

// missingSecret is a key of Host.Memory.
type missingSecret struct{ namespace, name string }

const staleAnswerDelay = 100 * time.Millisecond

func isSecret(ref plugin.Ref) bool {
	return ref.Kind.Kind == "Secret" && ref.Kind.Group == "" && ref.Name != ""
}

// noteAnswer records whether the playbook now believes that ref exists.
func noteAnswer(host *plugin.Host, ref plugin.Ref, exists bool) {
	switch {
	case host.Resource == nil || !isSecret(ref): // Only an operator can run again.
	case exists:
		host.Memory.Delete(missingSecret{ref.Namespace, ref.Name})
	default:
		host.Memory.Store(missingSecret{ref.Namespace, ref.Name}, true)
	}
}

func believedMissing(host *plugin.Host, ref plugin.Ref) bool {
	if !isSecret(ref) {
		return false
	}
	_, missing := host.Memory.Load(missingSecret{ref.Namespace, ref.Name})
	return missing
}

// protectSecret ends the run when it is about to change the data of a Secret
// that it believes to be missing.
func protectSecret(host *plugin.Host, ref plugin.Ref, existing, definition *value.Map) error {
	if !believedMissing(host, ref) || !changesData(existing, definition) {
		return nil
	}
	host.Log().Warn("a Secret appeared after this run found it missing; starting again instead of overwriting it", "object", ref.String())
	return &plugin.Requeue{After: staleAnswerDelay}
}

func changesData(secret, definition *value.Map) bool {
	wanted := orEmpty(definition.Map("data")).Clone()
	for key, plain := range definition.Map("stringData").All() {
		wanted.Set(key, base64.StdEncoding.EncodeToString([]byte(value.Str(plain))))
	}
	for key, encoded := range wanted.All() {
		if current, _ := secret.Map("data").Lookup(key); !value.Equal(current, encoded) {
			return true
		}
	}
	return false
}
