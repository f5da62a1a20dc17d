// Package readiness judges whether children are ready, by the rules of kstatus,
// and says in words what is awaited. It makes no requests.
package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A State is how near a child is to being ready. Of several, the greatest stands for all.
type State int

// The states.
const (
	Ready State = iota
	Awaited
	Failed
)

// A Verdict is the state of a child, or of all. Message is empty for Ready.
type Verdict struct {
	State   State
	Message string
}

// Applies is false for the kinds that are ready as soon as they exist. Those are
// most of them, and need not be looked at again.
func Applies(kind *plugin.Kind) bool {
	return slices.Contains(kind.Subresources, "status") || strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io")
}

// Of judges a child, which is nil if it is missing. name is what to call it.
func Of(name string, child *value.Map) Verdict {
	if child == nil {
		return Verdict{Awaited, name + " does not exist"}
	}
	object := &unstructured.Unstructured{Object: essentials(child)}
	result, err := kstatus.Compute(object)
	switch {
	case err != nil:
		return Verdict{Awaited, name + " has a status that cannot be read"}
	case result.Status == kstatus.TerminatingStatus:
		return Verdict{Awaited, name + " is being deleted"}
	case child.String("apiVersion") == "v1" && child.String("kind") == "Pod" && child.String("status", "phase") == "Failed":
		return Verdict{Failed, name + " has failed"} // kstatus takes any Pod that has ended for current
	case result.Status == kstatus.CurrentStatus:
		return Verdict{}
	case result.Status == kstatus.FailedStatus:
		return Verdict{Failed, name + " has failed" + detail(object, result)}
	}
	if ready, wanted := replicasOf(child); ready < wanted {
		return Verdict{Awaited, fmt.Sprintf("%s has %d/%d ready", name, ready, wanted)}
	}
	return Verdict{Awaited, name + " is not ready" + detail(object, result)}
}

// detail quotes only the reason of a custom resource's condition. Its message
// could hold anything, and would be shown to whoever may read the owner.
func detail(object *unstructured.Unstructured, result *kstatus.Result) string {
	words := result.Message
	if kstatus.GetLegacyConditionsFn(object) == nil {
		if words = ""; len(result.Conditions) > 0 {
			words = result.Conditions[0].Reason
		}
	}
	if words == "" {
		return ""
	}
	return " (" + words + ")"
}

func replicasOf(child *value.Map) (ready, wanted int) {
	switch status := child.Map("status"); {
	case child.String("apiVersion") != "apps/v1":
		return 0, 0
	case child.String("kind") == "DaemonSet":
		return status.Int("numberReady"), status.Int("desiredNumberScheduled")
	default:
		return status.Int("readyReplicas"), child.Int("spec", "replicas")
	}
}

// essentials returns the parts of an object that kstatus reads, in Kubernetes' own types.
func essentials(child *value.Map) map[string]any {
	parts := value.MapOf("apiVersion", child.Dig("apiVersion"), "kind", child.Dig("kind"))
	for _, path := range [][]string{
		{"metadata", "generation"}, {"metadata", "creationTimestamp"}, {"metadata", "deletionTimestamp"}, {"status"},
		{"spec", "replicas"}, {"spec", "updateStrategy"}, {"spec", "progressDeadlineSeconds"},
		{"spec", "parallelism"}, {"spec", "completions"}, {"spec", "type"}, {"spec", "clusterIP"},
	} {
		if part := child.Dig(path...); part != nil {
			parts = parts.With(part, path...)
		}
	}
	return native(parts).(map[string]any)
}

func native(v value.Value) any {
	switch v := v.(type) {
	case *value.Map:
		members := make(map[string]any, v.Len())
		for key, member := range v.All() {
			members[value.Str(key)] = native(member)
		}
		return members
	case *value.List:
		items := make([]any, v.Len())
		for i, item := range v.Items() {
			items[i] = native(item)
		}
		return items
	case int:
		return int64(v)
	case nil, bool, float64:
		return v
	}
	return value.Str(v)
}

// Sum returns the verdict on all children. Its message names the worst few.
func Sum(verdicts []Verdict) Verdict {
	const mostNamed = 5
	verdicts = slices.DeleteFunc(verdicts, func(v Verdict) bool { return v.State == Ready })
	if len(verdicts) == 0 {
		return Verdict{}
	}
	slices.SortStableFunc(verdicts, func(a, b Verdict) int { return cmp.Compare(b.State, a.State) })
	var messages []string
	for _, verdict := range verdicts[:min(len(verdicts), mostNamed)] {
		messages = append(messages, verdict.Message)
	}
	if more := len(verdicts) - mostNamed; more > 0 {
		messages = append(messages, fmt.Sprintf("and %d more", more))
	}
	return Verdict{verdicts[0].State, strings.Join(messages, "; ")}
}
