package kubernetes

import (
	"encoding/base64"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Roles look for a Secret, and then write its password back, or generate one
// when there is none. If someone applied the Secret between those two tasks, or
// so shortly before that the cache had not heard, the second would overwrite it.
// So a run remembers what it was told of Secrets, and starts again rather than
// act on an answer that is no longer true.

// These are keys of Host.Memory.
type (
	// A toldSecret has the Secret as the playbook knows it, which is nil for missing.
	toldSecret struct{ namespace, name string }
	// A toldList says that no other Secrets than those told match a query.
	toldList struct{ namespace, labels, fields string }
)

const staleAnswerDelay = 100 * time.Millisecond

// isGuarded is false outside an operator, where no run can start again.
func isGuarded(host *hosting.Host, kind *plugin.Kind) bool {
	return host.Resource != nil && kind.Kind == "Secret" && kind.Group == ""
}

// noteAnswer records what the playbook has been told that query matches.
func noteAnswer(host *hosting.Host, query plugin.Query, objects []*value.Map) {
	switch {
	case !isGuarded(host, query.Kind):
		return
	case query.Name == "":
		host.Memory.Store(toldList{query.Namespace, query.Labels, query.Fields}, true)
	default:
		host.Memory.Store(toldSecret{query.Namespace, query.Name}, first(objects))
	}
	for _, secret := range objects {
		ref := refOf(query.Kind, secret)
		host.Memory.Store(toldSecret{ref.Namespace, ref.Name}, secret)
	}
}

// noteWritten keeps the run's own writes from looking like someone else's.
func (t *task) noteWritten(ref plugin.Ref, before, after *value.Map) {
	believed, told := belief(hosting.Of(t), ref, after)
	if !told || t.CheckMode || before != nil && believed == nil {
		return
	}
	if before != nil {
		data := believed.Map("data").Clone()
		for _, state := range []*value.Map{before, after} {
			for key := range state.Map("data").All() {
				if now := after.Dig("data", value.Str(key)); !value.Equal(before.Dig("data", value.Str(key)), now) {
					data.Set(key, now)
				}
			}
		}
		after = believed.With(data, "data")
	}
	hosting.Of(t).Memory.Store(toldSecret{ref.Namespace, after.String("metadata", "name")}, after)
}

// belief returns what the playbook takes a Secret to be, if it has been told.
// Without existing, only an answer about that very name counts.
func belief(host *hosting.Host, ref plugin.Ref, existing *value.Map) (believed *value.Map, told bool) {
	if !isGuarded(host, ref.Kind) {
		return nil, false
	}
	if known, ok := host.Memory.Load(toldSecret{ref.Namespace, ref.Name}); ok || existing == nil {
		believed, _ = known.(*value.Map)
		return believed, ok
	}
	for key := range host.Memory.Range {
		if list, ok := key.(toldList); ok && list.matches(existing) {
			return nil, true
		}
	}
	return nil, false
}

func (l toldList) matches(secret *value.Map) bool {
	byLabel, labelErr := labels.Parse(l.labels)
	byField, fieldErr := fields.ParseSelector(l.fields)
	namespace := secret.String("metadata", "namespace")
	return labelErr == nil && fieldErr == nil && (l.namespace == "" || l.namespace == namespace) &&
		byLabel.Matches(stringMap(secret.Map("metadata", "labels"))) &&
		byField.Matches(fields.Set{"metadata.name": secret.String("metadata", "name"), "metadata.namespace": namespace, "type": secret.String("type")})
}

func believedMissing(host *hosting.Host, ref plugin.Ref) bool {
	believed, told := belief(host, ref, nil)
	return told && believed == nil
}

// protectSecret ends the run when it is about to overwrite data of a Secret that
// are not what it believes. existing may itself be out of date, so pin asks for
// a write that holds only for that version.
func protectSecret(host *hosting.Host, ref plugin.Ref, existing, definition *value.Map) (pin bool, err error) {
	believed, told := belief(host, ref, existing)
	if !told {
		return false, nil
	}
	wanted := dataOf(definition)
	for key, encoded := range wanted.All() {
		current := existing.Dig("data", value.Str(key))
		if !value.Equal(current, encoded) && (believed == nil || !value.Equal(current, believed.Dig("data", value.Str(key)))) {
			host.Log().Warn("a Secret appeared or changed after this run looked for it; starting again instead of overwriting it", "object", ref.String())
			return false, &plugin.Requeue{After: staleAnswerDelay}
		}
	}
	return wanted.Len() > 0, nil
}

// dataOf returns a definition's data as they would be stored.
func dataOf(definition *value.Map) *value.Map {
	data := orEmpty(definition.Map("data")).Clone()
	for key, plain := range definition.Map("stringData").All() {
		data.Set(key, base64.StdEncoding.EncodeToString([]byte(value.Str(plain))))
	}
	return data
}
