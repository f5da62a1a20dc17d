package kube

import (
	"context"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/discovery"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// shortestPoll protects the server from a wait with no pause.
const shortestPoll = 100 * time.Millisecond

// Wait implements hosting.Cluster. It outlasts an API server that is restarting.
func (s *Session) Wait(ctx context.Context, query plugin.Query, poll time.Duration, done func(objects []*value.Map) bool) error {
	changed := make(chan struct{}, 1)
	wake := func(cache.Event) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	var following *cache.Subscription
	if store := s.store(ctx, query.Ref); store != nil {
		following, _ = store.Subscribe(query, wake) // the server reports a bad selector
	}
	if following != nil {
		defer following.Close()
	}
	tally := limit.ShareOf(ctx).Tally()
	check := func() (bool, error) {
		tally.Keep(0) // what the last check read
		objects, err := s.matching(ctx, query, following)
		return err == nil && done(objects), err
	}
	met, err := check()
	if met || err != nil {
		return err
	}

	s.Prompt()
	if s.options.Wait != nil {
		defer s.options.Wait()()
	}
	if following == nil || following.Store().Refused() {
		defer s.watchAlone(ctx, query, wake)()
	}
	ticker := time.NewTicker(max(poll, shortestPoll))
	defer ticker.Stop()
	for !met {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		case <-ticker.C:
			if err == nil && following != nil && following.Store().Live() {
				continue
			}
		}
		if met, err = check(); err != nil && !wire.IsTransient(err) {
			return err
		}
	}
	return nil
}

// watchAlone tries a watch of just the query, which RBAC may allow where it
// refuses the whole kind. It only hastens the polling.
func (s *Session) watchAlone(ctx context.Context, query plugin.Query, wake func(cache.Event)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	if discovery.Stored(query.Kind) && s.mayCache(query.Kind) {
		_, _ = cache.Start(ctx, &running, cache.Config{
			API: s.client.api, Kind: query.Kind, Namespace: query.Namespace, Selector: query.Labels, Fields: fieldSelector(query),
			Keep: func(*cache.Object) bool { return false }, OnEvent: wake, OnFailure: func(error) { cancel() },
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (s *Session) matching(ctx context.Context, query plugin.Query, following *cache.Subscription) ([]*value.Map, error) {
	if namesOne(query) {
		found, err := s.read(ctx, query.Ref)
		return alone(found.object, err)
	}
	objects, _, err := s.list(ctx, query, following)
	return objects, err
}
