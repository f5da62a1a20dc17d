package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A taskRun is one execution of a task for one host, with all the passes of its loop.
type taskRun struct {
	*playRun
	step   *step
	task   *playbook.Task
	target *target
	title  string
	// started is the uptime at which the task began.
	started time.Duration
}

var processStart = time.Now()

func uptime() time.Duration { return time.Since(processStart) }

func (t *taskRun) place(s *step) *place { return &place{play: t.playRun, step: s, target: t.target} }

// execute runs the task, and changes nothing of the play: settle does that.
func (t *taskRun) execute() *result {
	defer hosting.EndTask(t.registry, t.Host)
	here := t.place(t.step)
	if t.task.Loop == nil {
		return t.pass(here, t.step.err)
	}
	return t.runLoop(here)
}

// pass runs the task once, or for one item. With a problem it fails, unless it is skipped.
func (t *taskRun) pass(here *place, problem error) (res *result) {
	var args *value.Map
	defer func() {
		if cause := recover(); cause != nil {
			res = failure(&panicError{cause})
		}
		res = t.conclude(here, t.explain(here, res))
		t.wordFailure(res)
		t.traceOrigins(here, res, args)
	}()
	here.err = nil
	if err := t.countPass(); err != nil {
		return failure(err)
	}
	skipped, err := here.decide()
	if skipped != nil {
		return &result{data: skipped}
	}
	if err = cmp.Or(problem, err); err != nil {
		return failure(err)
	}
	switch {
	case t.task.Kind != playbook.Module:
		return t.prepareInclude(here)
	case t.task == t.play.Gather:
		return t.deferGathering(here)
	}
	call, err := t.prepare(here)
	if err != nil {
		return failure(err)
	}
	if args = call.args; !call.module.KeepsTaint {
		t.Host.Secrets.AddFrom(args) // the module may echo them
	}
	return call.repeat()
}

// countPass fails once the run has done or taken too much.
func (t *taskRun) countPass() error {
	if t.passes++; t.task.Kind != playbook.Module {
		t.passes += 9 // an include searches the disk
	}
	return cmp.Or(limit.RunTasks.Check(t.passes), t.memory.Add(t.ctx, passSize))
}

func noLog(k *playbook.Keywords) value.Value { return k.NoLog }

// conclude applies no_log, ignore_errors and ignore_unreachable to res. Ansible takes the first two as true when it cannot evaluate it.
func (t *taskRun) conclude(here *place, res *result) *result {
	here.err = nil
	res.noLog = here.inheritedFlag("no_log", noLog, t.settings.NoLog) || here.err != nil
	if res.unreachable() {
		res.ignored = here.inheritedFlag("ignore_unreachable", func(k *playbook.Keywords) value.Value { return k.IgnoreUnreachable }, false)
	} else if res.failed() {
		here.err = nil
		res.ignored = here.inheritedFlag("ignore_errors", func(k *playbook.Keywords) value.Value { return k.IgnoreErrors }, false) || here.err != nil
	}
	return res
}

// An invocation is a module with its arguments and keywords evaluated.
type invocation struct {
	*taskRun
	here   *place
	module *plugin.Module
	args   *value.Map
	call   plugin.Call
	// delegate is the host of delegate_to, or nil. With delegateFacts, the facts are for it.
	delegate      *target
	delegateFacts bool
	notify        []string

	attempts                    int
	delay, timeout, async, poll time.Duration
}

func (t *taskRun) prepare(here *place) (*invocation, error) {
	task := t.task
	action := here.text("action", task.Action)
	module, err := t.Module(action, t.step.collections())
	if err = cmp.Or(here.err, err); err != nil {
		return nil, err
	}
	way, err := here.connect(module)
	if err != nil {
		return nil, err
	}
	module = t.through(way.remote, module)
	v := &invocation{taskRun: t, here: here, module: module, delegate: way.delegate}
	v.delegateFacts = v.delegate != nil && here.inheritedFlag("delegate_facts", func(k *playbook.Keywords) value.Value { return k.DelegateFacts }, false)
	here.inheritedFlag("no_log", noLog, false) // to fail before the module runs
	v.args = here.moduleArgs(module)
	v.notify = appendTexts(nil, here.nearest("notify", func(k *playbook.Keywords) value.Value { return k.Notify }))
	v.call = plugin.Call{
		CheckMode:   here.inheritedFlag("check_mode", func(k *playbook.Keywords) value.Value { return k.CheckMode }, t.Check),
		Diff:        here.inheritedFlag("diff", func(k *playbook.Keywords) value.Value { return k.Diff }, t.Diff),
		Verbosity:   t.Verbosity,
		Environment: here.environment(),
		Task:        t.relative(task.Position).File + ":" + strconv.Itoa(task.Position.Line) + ": " + value.Str(cmp.Or[value.Value](task.Name, action)),
	}
	retries := 0.0
	if len(task.Until) > 0 {
		retries = 3
	}
	v.attempts = 1 + max(0, int(here.number("retries", task.Retries, retries)))
	if v.delay = seconds(here.number("delay", task.Delay, 5)); v.delay < 0 {
		v.delay = time.Second
	}
	v.timeout = seconds(here.asNumber("timeout", here.nearest("timeout", func(k *playbook.Keywords) value.Value { return k.Timeout }), float64(t.settings.TaskTimeout)))
	v.async, v.poll = seconds(here.number("async", task.Async, 0)), seconds(here.number("poll", task.Poll, 15))
	return v, here.err
}

// shortestDelay makes even a retry with no delay a wait, at which the run can be ended.
const shortestDelay = time.Nanosecond

// repeat calls the module until the task's until holds, or its retries are spent.
func (v *invocation) repeat() *result {
	tally := v.memory.Tally()
	for attempt := 1; ; attempt++ {
		res := v.attempt()
		if res.endsTask() || v.ctx.Err() != nil {
			return res
		}
		if v.attempts > 1 {
			res.data.Set("attempts", attempt)
		}
		v.judge(res)
		if v.attempts == 1 {
			return res
		}
		unmet, err := v.check(res, "until", v.task.Until)
		hopeless := isUndefined(err) || unmet != nil && attempt == v.attempts
		switch {
		case hopeless && !res.failed() && v.Excuse != nil && v.Excuse():
			res.excused = true
			return res
		case err != nil:
			return failure(err)
		case unmet == nil && (len(v.task.Until) > 0 || !res.failed()):
			return res
		case attempt == v.attempts:
			res.data.Set("attempts", attempt-1)
			res.data.Set("failed", true)
			res.tolerated = res.data.Dig("failed_when_result") == false
			if unmet != nil {
				res.reason = fmt.Sprintf("until was still false after %d retries: %s", attempt-1, value.Str(unmet.Expression))
			}
			return res
		}
		v.reportRetry(v.attempts - attempt)
		tally.Keep(deep.Footprint(tally.Made(), res.data))
		if err := cmp.Or(v.countPass(), v.Host.Sleep(v.ctx, max(v.delay, shortestDelay))); err != nil {
			return failure(err)
		}
	}
}

// attempt calls the module once.
func (v *invocation) attempt() *result {
	v.learnSecrets() // the arguments may have opened a vault
	ctx, call := v.ctx, v.call
	call.Scope = v.here.scope()
	if v.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, v.timeout, &timeoutError{v.task.Action, v.timeout})
		defer cancel()
		call.Scope = v.here.scopeWith(ctx, v.Host, v.here)
	}
	var data *value.Map
	var err error
	tally := v.memory.Tally()
	v.memory.InModule(true)
	switch call.Args, err = binding.ModuleArgs(v.module, v.args, v.Host); {
	case err != nil:
		err = refusedArguments(v.task.Action, v.module, v.args, err)
	case call.CheckMode && !v.module.CheckMode:
		data = value.MapOf("skipped", true, "msg", "remote module ("+v.task.Action+") does not support check mode")
	case v.async > 0:
		data, err = v.runAsync(ctx, &call)
	case v.module == asyncStatus:
		data, err = v.jobStatus(call.Args)
	case v.module == addHost, v.module == groupBy:
		data, err = v.amendInventory(call.Args)
	default:
		data, err = callModule(ctx, v.module, &call)
	}
	v.memory.InModule(false)
	if err != nil && ctx.Err() != nil {
		return failure(context.Cause(ctx))
	}
	if excess := v.holdResult(tally, data); excess != nil {
		return failure(excess)
	}
	res := moduleResult(v.module, data, err)
	if v.task.Loop != nil && v.task.Register != "" && !v.module.ControllerOnly && v.async <= 0 {
		res.data.Set("invocation", v.describeCall(call.Args))
	}
	res.notify, res.delegate, res.delegateFacts, res.diff = v.notify, v.delegate, v.delegateFacts, call.Diff
	res.talks = v.module.Talks && !call.Args.Bool("quiet")
	return res
}

// describeCall returns the invocation that Ansible leaves in the result of a loop's item.
func (v *invocation) describeCall(args *value.Map) value.Value {
	shown := args.Clone()
	for _, arg := range v.module.Args {
		if given := shown.Dig(arg.Name); given == nil {
			shown.Set(arg.Name, nil)
		} else if arg.Secret {
			shown.Set(arg.Name, "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER")
		}
	}
	return taint.MarkUnsafe(value.MapOf("module_args", shown))
}

func callModule(ctx context.Context, module *plugin.Module, call *plugin.Call) (data *value.Map, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			data, err = nil, &panicError{cause}
		}
	}()
	if answers := hosting.Of(call).Answers; answers != nil {
		if data := answers.Task(); data != nil {
			return data, nil
		}
	}
	for _, effect := range module.CertainEffects {
		if err := call.Host().Permit(effect, "the module "+module.Name); err != nil {
			return nil, err
		}
	}
	return module.Run(ctx, call)
}

// judge applies changed_when and failed_when.
func (v *invocation) judge(res *result) {
	if res.data.Has("skipped") {
		return
	}
	if len(v.task.ChangedWhen) > 0 {
		unmet, err := v.check(res, "changed_when", v.task.ChangedWhen)
		if err != nil {
			res.failToJudge("changed_when_result", err)
			return
		}
		res.data.Set("changed", unmet == nil)
	}
	if len(v.task.FailedWhen) == 0 {
		return
	}
	unmet, err := v.check(res, "failed_when", v.task.FailedWhen)
	if err != nil {
		res.failToJudge("failed_when_result", err)
		return
	}
	if unmet == nil && !res.failed() {
		var expressions []string
		for _, condition := range v.task.FailedWhen {
			expressions = append(expressions, strings.TrimSpace(value.Str(condition.Expression)))
		}
		res.reason = "failed_when was true: " + strings.Join(expressions, " and ")
	}
	res.data.Set("failed_when_result", unmet == nil)
	res.data.Set("failed", unmet == nil)
}

// check is firstFalse with res, as it now stands, in view.
func (v *invocation) check(res *result, keyword string, conditions []playbook.Condition) (*playbook.Condition, error) {
	if len(conditions) > 0 {
		v.expose(v.here, res)
	}
	return v.here.firstFalse(keyword, conditions)
}

// expose lets the rest of the task see res and its facts, before the play does.
func (t *taskRun) expose(here *place, res *result) {
	facts := t.withoutChosenSteering(res.facts())
	if res.delegateFacts {
		facts = nil
	} else if facts != nil && res.module.Facts == plugin.HostFacts {
		known, _ := here.Raw("ansible_facts")
		facts = t.withFacts(value.MapOf("ansible_facts", known), facts)
	}
	for name, v := range facts.All() {
		here.set(name, v)
	}
	if t.task.Register != "" {
		here.set(t.task.Register, res.data.Clone())
	}
}

// endsTask reports whether no keyword may change res or try again.
func (r *result) endsTask() bool {
	_, timedOut := errors.AsType[*timeoutError](r.err)
	return timedOut || r.unreachable() || r.lacksModule() || r.requeue() != nil || r.withheld() != nil
}
