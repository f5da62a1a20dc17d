package triggers

import (
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A Change is what someone else did to an object that a resource depends on.
type Change struct {
	Object plugin.Ref
	// Writer is the resource whose run did it, or zero for anyone outside this process.
	Writer ownership.ID
	kube.Drift
}

// changedChildren returns the run's own writes that would have been triggers, had
// anyone else made them. As under ansible-operator, a creation is none.
func changedChildren(record *kube.Record, watch *watches.Watch, namespaced bool) (changed []kube.Entry) {
	for _, entry := range record.Entries {
		isChange := entry.Action == kube.Deleted || len(entry.Fields) > 0
		if isChange && entry.Child && entry.Watched && watch.WatchesChild(namespaced, entry.Ref.Kind) {
			changed = append(changed, entry)
		}
	}
	return changed
}
