package kube

import (
	"context"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A watch lags behind the server by a moment, so its "not there" is no answer to
// someone who may know better: a user who made the object and then edited the
// resource, or a run whose own Job made it. An unprompted run knows nothing of the
// kind. To take the watch's word is then the same as to have run a moment earlier.

// ProbablyAbsent implements hosting.Cluster.
func (s *Session) ProbablyAbsent(ctx context.Context, ref plugin.Ref) bool {
	store := s.store(ctx, ref)
	return store != nil && store.Lacks(cache.KeyOf(ref))
}

// NothingToDelete implements hosting.Cluster.
func (s *Session) NothingToDelete(ctx context.Context, ref plugin.Ref) bool {
	return s.options.Unprompted && !s.prompted.Load() && s.ProbablyAbsent(ctx, ref)
}

// Prompt says that the run has done or awaited something that may have made an
// object. The session calls it for its own writes, waits and commands.
func (s *Session) Prompt() { s.prompted.Store(true) }

// noteListed prompts a run to which the server has shown an object that the watch has yet to report.
func (s *Session) noteListed(kind *plugin.Kind, found []*cache.Object) {
	for _, store := range s.client.storesOf(kind) {
		isNews := func(o *cache.Object) bool { return store.Covers(o.Namespace) && store.Lacks(o.Key) }
		if store.Selector == "" && slices.ContainsFunc(found, isNews) {
			s.Prompt()
		}
	}
}
