package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func (t *taskRun) runLoop(here *place) *result {
	loop := t.task.Loop
	items, err := t.loopItems(here)
	if isUndefined(err) || find[*plugin.NotFound](err) != nil {
		return t.pass(here, err) // when may guard what is missing
	}
	if err == nil && len(items) == 0 {
		return &result{data: value.MapOf("changed", false, "skipped", true, "skipped_reason", "No items in the list", "results", value.NewList())}
	}
	control := loopControl{
		items:    deep.Freeze(value.NewList(items...)),
		name:     cmp.Or(here.text("loop_var", loop.Var), "item"),
		index:    here.text("index_var", loop.IndexVar),
		extended: here.flag("extended", loop.Extended, false),
		allItems: here.flag("extended_allitems", loop.ExtendedAllItems, true),
	}
	pause := seconds(here.number("pause", loop.Pause, 0))
	if err = cmp.Or(err, here.err); err != nil {
		res := t.conclude(here, failure(err))
		t.wordFailure(res)
		t.traceOrigins(here, res, nil)
		return res
	}
	passes := make([]*result, 0, len(items))
	for i := range items {
		if i > 0 && t.Host.Sleep(t.ctx, pause) != nil {
			return failure(t.ctx.Err())
		}
		tally, vars := t.memory.Tally(), control.variables(i)
		for name, v := range vars.All() {
			here.set(name, v)
		}
		res := t.pass(here, t.step.err)
		if t.endsLoop(res) || res.requeue() != nil {
			return res
		}
		t.finishItem(here, res, vars, items[i])
		keepPass(tally, res)
		if passes = append(passes, res); t.breaks(here, res) {
			break
		}
	}
	return gatherPasses(passes)
}

// finishItem adds the loop's variables to the result of one pass, and reports it.
func (t *taskRun) finishItem(here *place, res *result, vars *value.Map, item value.Value) {
	res.data.Update(vars)
	if res.include != nil {
		res.include.loopVars = vars
	}
	t.expose(here, res)
	res.label = item
	if deep.TraitsOf(item)&(trait.HasTuple|trait.HasTemplate|trait.HasObject) == trait.HasTuple {
		res.label, _ = here.scope().Template(item) // The task sees a tuple as a list. With no template, this cannot fail.
	}
	if t.task.Loop.Label != nil {
		here.err = nil
		if res.label = here.template("loop_control.label", t.task.Loop.Label); here.err != nil {
			res.failToJudge("msg", here.err)
			t.conclude(here, res)
		}
	}
	t.report(ItemDone, res.status(), res)
}

// breaks evaluates break_when after a pass.
func (t *taskRun) breaks(here *place, res *result) bool {
	if len(t.task.Loop.BreakWhen) == 0 {
		return false
	}
	unmet, err := here.firstFalse("break_when", t.task.Loop.BreakWhen)
	if err != nil {
		res.failToJudge("break_when_result", err)
		t.conclude(here, res)
	} else {
		res.data.Set("break_when_result", unmet == nil)
	}
	return unmet == nil
}

func gatherPasses(passes []*result) *result {
	all := &result{items: passes, ignored: true, tolerated: true}
	results := make([]value.Value, len(passes))
	all.data = value.MapOf("results", value.NewList(results...), "skipped", true)
	message, warnings := "All items completed", []value.Value(nil)
	for i, pass := range passes {
		results[i] = pass.data
		all.noLog = all.noLog || pass.noLog
		if own := pass.warnings(); len(own) > 0 {
			warnings = append(warnings, own...)
			pass.data.Delete("warnings")
		}
		if pass.changed() {
			all.data.Set("changed", true)
		}
		if !pass.data.Bool("skipped") {
			all.data.Set("skipped", false)
		}
		if pass.data.Bool("failed") {
			all.data.Set("failed", true)
		}
		if pass.unreachable() {
			all.data.Set("unreachable", true)
		}
		if pass.failed() {
			all.tolerated = false
			all.ignored, all.err = all.ignored && pass.ignored, errors.Join(all.err, pass.err)
		}
	}
	switch {
	case all.data.Bool("failed"):
		message = "One or more items failed"
	case all.data.Bool("skipped"):
		message = "All items skipped"
	}
	if len(warnings) > 0 {
		all.data.Set("warnings", value.NewList(warnings...))
	}
	all.data.Set("msg", message)
	all.data.Set("changed", all.changed())
	return all
}

type loopControl struct {
	items              *value.List
	name, index        string
	extended, allItems bool
}

// variables returns those of the i-th pass.
func (c *loopControl) variables(i int) *value.Map {
	items, count := c.items.Items(), c.items.Len()
	vars := value.MapOf(c.name, items[i], "ansible_loop_var", inert(c.name))
	if c.index != "" {
		vars.Set(c.index, i)
		vars.Set("ansible_index_var", inert(c.index))
	}
	if !c.extended {
		return vars
	}
	details := value.MapOf("index", i+1, "index0", i, "first", i == 0, "last", i == count-1, "length", count, "revindex", count-i, "revindex0", count-i-1)
	if c.allItems {
		details.Set("allitems", c.items)
	}
	if i < count-1 {
		details.Set("nextitem", items[i+1])
	}
	if i > 0 {
		details.Set("previtem", items[i-1])
	}
	vars.Set("ansible_loop", details)
	return vars
}

func (t *taskRun) loopItems(here *place) (items []value.Value, err error) {
	loop, keyword := t.task.Loop, "loop"
	if loop.Lookup == "" {
		items, err = here.listItems(loop.Items)
	} else {
		keyword = "with_" + loop.Lookup
		items, err = here.lookupItems(loop)
	}
	if err = cmp.Or(err, limit.SequenceLength.Check(len(items))); err != nil {
		return nil, &keywordError{keyword, err}
	}
	return items, nil
}

func (p *place) listItems(raw value.Value) ([]value.Value, error) {
	v, err := p.scope().Template(raw)
	list, ok := v.(*value.List)
	if err == nil && !ok {
		err = fmt.Errorf("it requires a list, got %s: for a mapping use dict2items, and for a lookup use query()", value.TypeName(v))
		phrase := "Invalid data passed to 'loop', it requires a list"
		if p.play.hasNewerKeywords() {
			phrase = "The `loop` value must resolve to a 'list', not '" + value.TypeName(v) + "'"
		}
		err = hosting.WithPhrase(err, phrase)
	}
	return list.Items(), err
}

func (p *place) lookupItems(loop *playbook.Loop) ([]value.Value, error) {
	raw, lookup := loop.Items, shortName(loop.Lookup)
	if text, ok := raw.(string); ok {
		raw = strings.TrimSpace(text)
	}
	template, options := p.scope().Template, (*value.Map)(nil)
	if lookup == "first_found" {
		template, options = p.templateWhatIsDefined, value.MapOf("_subdir", subfolderFor(p.step.task.Action))
	}
	v, err := template(raw)
	if err != nil {
		return nil, err
	}
	terms, err := p.termsOf(lookup, v)
	if err != nil {
		return nil, err
	}
	return p.scope().Lookup(loop.Lookup, terms, options)
}

// subfolderFor says where with_first_found looks, which Ansible guesses from the action's name.
func subfolderFor(action string) string {
	for _, word := range []string{"template", "var"} {
		if strings.Contains(action, word) {
			return word + "s"
		}
	}
	return "files"
}

// templateWhatIsDefined templates v, and drops the items of its lists that are undefined.
func (p *place) templateWhatIsDefined(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case *value.List:
		list := value.NewList()
		for _, raw := range v.Items() {
			if item, err := p.templateWhatIsDefined(raw); err == nil {
				list.Append(item)
			} else if !isUndefined(err) {
				return nil, err
			}
		}
		return list, nil
	case *value.Map:
		m := value.NewMap(v.Len())
		for key, raw := range v.All() {
			item, err := p.templateWhatIsDefined(raw)
			if err != nil {
				return nil, err
			}
			m.Set(key, item)
		}
		return m, nil
	}
	return p.scope().Template(v)
}
