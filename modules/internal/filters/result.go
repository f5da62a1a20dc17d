package filters

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var resultTests = []plugin.Test{
	{Name: "failed", Aliases: []string{"failure"}, Doc: "The task failed.", Apply: flagged("failed")},
	{Name: "success", Aliases: []string{"succeeded", "successful"}, Doc: "The task did not fail.", Apply: not(flagged("failed"))},
	{Name: "changed", Aliases: []string{"change"}, Doc: "The task, or an item of its loop, changed something.", Apply: ofResult("changed", changed)},
	{Name: "skipped", Aliases: []string{"skip"}, Doc: "The task was skipped.", Apply: flagged("skipped")},
	{Name: "unreachable", Doc: "The task could not reach its host.", Apply: flagged("unreachable")},
	{Name: "reachable", Doc: "The task reached its host.", Apply: not(flagged("unreachable"))},
	{Name: "timedout", Doc: "The task ran past its timeout.", Apply: flagged("timedout", "period")},
	{Name: "started", Doc: "The async task has started.", Apply: reached("started")},
	{Name: "finished", Doc: "The async task has finished.", Apply: reached("finished")},
}

func ofResult(test string, holds func(result *value.Map) bool) testFunc {
	phrase := "The '" + test + "' test expects a dictionary"
	return func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (bool, error) {
		var r reader
		r.require(isMapping(input), phrase, input)
		result := r.dict(input, "a task's result")
		return holds(result), r.err
	}
}

func flagged(path ...string) testFunc {
	return ofResult(path[0], func(result *value.Map) bool { return result.Bool(path...) })
}

// reached is also true of a task that is not async.
func reached(stage string) testFunc {
	classic := ofResult(stage, func(result *value.Map) bool { return !result.Has(stage) || value.Equal(result.Dig(stage), 1) })
	newer := ofResult(stage, func(result *value.Map) bool { return !result.Has(stage) || result.Bool(stage) })
	return func(scope plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
		if isNewer(scope) {
			return newer(scope, input, args)
		}
		return classic(scope, input, args)
	}
}

func changed(result *value.Map) bool {
	if result.Has("changed") {
		return result.Bool("changed")
	}
	items := result.List("results")
	return len(items) > 0 && isMapping(items[0]) && slices.ContainsFunc(items, func(item value.Value) bool {
		inner, _ := item.(*value.Map)
		return inner.Bool("changed")
	})
}
