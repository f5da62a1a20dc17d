package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// settle counts a task's result, and applies it to the play. receivers get its facts, and register it.
func (t *taskRun) settle(res *result, receivers []*target) flow {
	t.learnSecrets()
	status := res.status()
	if status == Failed && t.ctx.Err() != nil {
		return t.interrupted()
	}
	if !res.data.Has("changed") && !res.raised() {
		res.data.Set("changed", false)
	}
	if status != Skipped && !t.step.handler {
		t.target.ranTask = true
	}
	if !res.noLog {
		for _, warning := range res.warnings() {
			t.Host.Log().Warn(t.show(warning), "at", t.relative(t.task.Position).String())
		}
	}
	if status == OK || status == Changed {
		for _, pass := range res.passes() {
			if err := t.apply(pass, status, receivers); err != nil {
				return t.stop(t.task.Position, t.name(), err)
			}
		}
	}
	if t.task.Register != "" {
		for _, host := range receivers {
			host.setFacts.Set(t.task.Register, deep.Freeze(res.data))
		}
	}
	if status != Skipped {
		if err := t.catchUp(); err != nil {
			return t.stop(t.task.Position, t.name(), err)
		}
	}
	t.noteUnknown(res)
	if status == Failed || slices.ContainsFunc(res.passes(), (*result).fellShort) {
		t.notePartial("a task failed, or was passed over")
	}
	switch {
	case status == Failed:
		return t.settleFailure(res)
	case status == Skipped:
		t.target.recap.Skipped++
	case t.task.Kind != playbook.Module:
		return proceed // it is counted as it is loaded
	default:
		t.countOK(res)
	}
	t.report(TaskDone, status, res)
	if t.outcome.Requeue = res.requeue(); t.outcome.Requeue != nil {
		return aborted
	}
	return proceed
}

// catchUp follows a task that may have changed the inventory, or one of vars_files.
func (t *taskRun) catchUp() error {
	if t.amended != nil && t.amended.unbuilt {
		if err := t.loadInventory(); err != nil {
			return err
		}
	}
	return t.rereadVarsFiles()
}

func (t *taskRun) countOK(res *result) {
	t.target.recap.OK++
	if res.changed() {
		t.target.recap.Changed++
	}
}

// apply stores the facts of one pass, and notifies its handlers if the task as a whole changed.
func (t *taskRun) apply(pass *result, status Status, receivers []*target) error {
	if status == Changed {
		if err := t.notify(pass.notify); err != nil {
			return err
		}
	}
	facts := deep.Freeze(t.withoutChosenSteering(pass.facts()))
	if facts == nil {
		return nil
	}
	if pass.delegateFacts {
		return t.storeFacts(pass, facts, pass.delegate)
	}
	for _, host := range receivers {
		if err := t.storeFacts(pass, facts, host); err != nil {
			return err
		}
	}
	return nil
}

func (t *taskRun) storeFacts(pass *result, facts *value.Map, target *target) error {
	switch pass.module.Facts {
	case plugin.IncludedVars:
		target.includedVars = t.loader.Combine(target.includedVars, facts)
		return nil
	case plugin.SetFacts:
		t.noteFacts(facts)
		if target.setFacts.Update(facts); !pass.cacheFacts {
			return nil
		}
	case plugin.HostFacts:
	}
	_ = target.gather() // first, so that these facts win; reading a fact reports the error
	target.factVars = t.withFacts(target.factVars, facts)
	if target.files != nil && target.files.pending {
		return t.loadVarsFiles(target)
	}
	return nil
}

func (t *taskRun) settleFailure(res *result) flow {
	recap := &t.target.recap
	next, status := failed, Failed
	switch {
	case t.isInvalid(res):
		t.invalid, next, res.ignored = true, refused, false
	case res.unreachable() && !res.ignored:
		next, status = playEnded, Unreachable
	case res.ignored:
		t.countOK(res)
		recap.Ignored++
		t.report(TaskDone, Ignored, res)
		return proceed
	case t.rescuers > 0:
		recap.Rescued++
		t.target.setFacts.Set("ansible_failed_task", t.describe())
		t.target.setFacts.Set("ansible_failed_result", deep.Freeze(res.data))
		t.report(TaskDone, Rescued, res)
		return failed
	}
	if t.target.lost = true; status == Unreachable {
		recap.Unreachable++
	} else {
		recap.Failed++
	}
	at := t.task.Position
	if res.err != nil {
		at, _ = locate(at, res.err)
	}
	_, permanent := errors.AsType[*plugin.Permanent](res.err)
	fault := &Failure{Position: t.relative(at), Task: t.name(), Message: t.show(res.message()), Permanent: permanent, Err: res.err, on: t.target}
	if len(t.hosts) > 1 || !playbook.IsLoopback(t.target.host.Name) {
		fault.Message = "on " + t.shown(t.target) + ": " + fault.Message
	}
	t.outcome.Failures = append(t.outcome.Failures, fault)
	t.report(TaskDone, status, res)
	return next
}

// isInvalid reports whether the task that failed with res is one that Ansible refuses
// as it loads it. Here that waits until the task is reached, and so no rescue or
// keyword may turn it into a success.
func (t *taskRun) isInvalid(res *result) bool {
	task := t.task
	if t.step.err != nil {
		return true
	}
	if task.Loop != nil && task.Loop.Lookup != "" {
		if _, err := t.registry.Lookups.Find(task.Loop.Lookup, t.step.collections()...); err != nil {
			return true
		}
	}
	if task.Kind != playbook.Module || deep.IsTemplate(task.Action) {
		return false
	}
	module, err := t.Module(task.Action, t.step.collections())
	if err != nil || res.lacksModule() {
		return true
	}
	hasStrayText := task.FreeForm != nil && !needsTemplating(task.FreeForm)
	return hasStrayText && module.FreeForm == ""
}

// describe returns the task as ansible_failed_task has it.
func (t *taskRun) describe() value.Value {
	task := t.task.Raw.Without(t.task.Action).Clone()
	args := t.task.Args
	if t.task.FreeForm != nil {
		args = args.With(t.task.FreeForm, "_raw_params")
	}
	name := ""
	if t.task.Name != nil {
		name = t.name()
	}
	when := value.NewList()
	for _, condition := range inherited(t.step, func(k *playbook.Keywords) []playbook.Condition { return k.When }) {
		when.Append(condition.Expression)
	}
	tags := inherited(t.step, func(k *playbook.Keywords) []value.Value { return k.Tags })
	task.Update(value.MapOf("name", name, "action", t.task.Action, "args", args, "when", when, "tags", value.NewList(tags...)))
	if t.step.role != nil {
		task.Set("role", value.MapOf("_role_name", t.step.role.Name, "_role_path", t.step.role.Dir))
	}
	return deep.Freeze(taint.Inert(task))
}

// name returns the task's name for people. It is evaluated once, and only if it is shown.
func (t *taskRun) name() string {
	if t.title == "" {
		action := t.task.Action
		if t.task.Kind == playbook.IncludeRole {
			action += " : " + t.place(t.step).title(t.task.Args.Dig("name"))
		}
		t.title = cmp.Or(t.place(t.step).title(t.task.Name), action, "block")
	}
	return t.title
}

func (t *taskRun) event(kind EventKind) Event {
	event := Event{
		Kind: kind, Name: t.name(), Action: t.task.Action, Host: t.shown(t.target),
		Position: t.task.Position, Task: t.task, Handler: t.step.handler, Looped: t.task.Loop != nil,
	}
	if t.step.role != nil {
		event.Role = t.step.role.FullName()
	}
	return event
}

func (t *taskRun) announce() {
	if t.Observer != nil {
		t.started = uptime()
		event := t.event(TaskStart)
		if t.Host.Gate != nil { // nobody else asks, and it costs a template
			here := t.place(t.step)
			event.NoLog = here.inheritedFlag("no_log", noLog, t.settings.NoLog) || here.err != nil
		}
		t.emit(event)
	}
}

func (t *taskRun) reportRetry(left int) {
	if t.Observer != nil {
		event := t.event(Retry)
		event.Status, event.RetriesLeft = Failed, left
		t.emit(event)
	}
}

const censored = "the output has been hidden due to the fact that 'no_log: true' was specified for this result"

func (t *taskRun) report(kind EventKind, status Status, res *result) {
	if t.Observer == nil {
		return
	}
	event := t.event(kind)
	event.Status, event.Duration, event.Withheld = status, uptime()-t.started, res.withheld()
	if res.delegate != nil && res.delegate != t.target && !res.noLog {
		event.Host += " -> " + t.shown(res.delegate)
	}
	if res.noLog {
		event.Result = value.MapOf("censored", censored, "changed", res.changed())
		if kind == Included {
			event.Result.Set("include", "(censored due to no_log)")
		}
		if event.Withheld != nil && event.Withheld.Effect != Unknown {
			event.Withheld = &hosting.Withheld{Effect: event.Withheld.Effect, Target: "(hidden by no_log)"}
		}
	} else {
		event.Result, event.Label, event.Talks, event.Diff = res.data, res.label, res.talks, res.diff
		for _, pass := range res.passes() {
			event.Module = cmp.Or(event.Module, pass.module)
		}
	}
	t.emit(event)
}
