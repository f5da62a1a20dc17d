package kubernetes

import (
	"context"
	"errors"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var waitArgs = []plugin.Arg{
	{Name: "wait", Type: plugin.Bool},
	{Name: "wait_sleep", Type: plugin.Int, Default: 5},
	{Name: "wait_timeout", Type: plugin.Int, Default: 120},
	{Name: "wait_condition", Type: plugin.Dict, Options: []plugin.Arg{
		{Name: "type", Type: plugin.String},
		{Name: "status", Type: plugin.String, Default: "True", Choices: []value.Value{"True", "False", "Unknown"}},
		{Name: "reason", Type: plugin.String},
	}},
}

// shortestPoll keeps wait_sleep: 0 from flooding the API server.
const shortestPoll = 100 * time.Millisecond

// A waitEnd is how a wait ended.
type waitEnd struct {
	// objects are those last seen.
	objects  []*value.Map
	seconds  int
	timedOut bool
}

func (t *task) waits() bool { return t.Args.Bool("wait") && !t.CheckMode }

// wait watches query until done accepts what it matches, or wait_timeout has passed.
func (t *task) wait(ctx context.Context, query plugin.Query, done func([]*value.Map) bool) (waitEnd, error) {
	start := t.Host().Now()
	// This first look is not subject to the timeout, which may be zero.
	objects, err := t.retrieve(ctx, query)
	end := waitEnd{objects: objects}
	if err != nil || done(objects) {
		return end, err
	}
	if query.Name != "" && lacksNamespace(query.Ref) {
		return end, kubeapi.Failf("Failed to wait for %s: it has no namespace", query.Ref)
	}
	limited, cancel := context.WithTimeout(ctx, seconds(t.Args.Int("wait_timeout")))
	defer cancel()
	err = t.cluster.Wait(limited, query, max(seconds(t.Args.Int("wait_sleep")), shortestPoll), func(objects []*value.Map) bool {
		end.objects = objects
		return done(objects)
	})
	end.seconds = int(t.Host().Now().Sub(start).Seconds())
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return end, context.Cause(ctx)
	case limited.Err() != nil, errors.Is(err, hosting.ErrWaitInVain):
		end.timedOut = true
		end.seconds = max(end.seconds, t.Args.Int("wait_timeout"))
	default:
		return end, kubeapi.Failed("wait for "+query.String(), err, nil)
	}
	return end, nil
}

// seconds stops at about 68 years, short of overflow.
func seconds(n int) time.Duration { return time.Duration(max(0, min(n, 1<<31-1))) * time.Second }

// waitUntilReady waits for wait_condition, or else for the kind's own readiness.
func (t *task) waitUntilReady(ctx context.Context, ref plugin.Ref) (waitEnd, error) {
	return t.wait(ctx, plugin.Query{Ref: ref}, func(objects []*value.Map) bool {
		if len(objects) == 0 {
			return false
		}
		if wanted := t.Args.Map("wait_condition"); wanted.Bool("type") {
			return meetsCondition(objects[0], wanted)
		}
		if ref.Kind.Group == "batch" && ref.Kind.Kind == "Job" && hosting.Of(t).Ansible.Has(release.WaitsForJobs) {
			return hasEnded(objects[0])
		}
		return isReady(objects[0])
	})
}
