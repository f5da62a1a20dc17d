package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A place is a step as templates see it: its variables and its files.
//
// Its methods that read keywords return a zero value when they fail, and keep the
// first error in err, so that a caller can read several and check once.
type place struct {
	play *playRun
	// step is nil for the view of a host that hostvars gives.
	step   *step
	target *target
	// local holds the loop's variables, and what earlier passes and attempts of the task set.
	local  *value.Map
	cached *templar.Scope
	err    error
	// undelegated says that ansible_host is the target's own, whatever the task delegates to.
	undelegated bool
	// suspectsRead names the run's suspects that have been read here.
	suspectsRead []string
}

func (p *playRun) place(s *step) *place { return &place{play: p, step: s, target: p.target} }

func (p *place) scope() *templar.Scope {
	if p.cached == nil {
		p.cached = p.scopeWith(p.play.ctx, p.play.Host, p)
	}
	return p.cached
}

func (p *place) scopeWith(ctx context.Context, host *hosting.Host, vars templar.Vars) *templar.Scope {
	var collections []string
	if p.step != nil {
		collections = p.step.collections()
	}
	return p.play.templar.Scope(ctx, host, vars, p, collections)
}

// set gives a variable a value for the rest of the task.
func (p *place) set(name, v value.Value) {
	if p.local == nil {
		p.local = value.NewMap(4)
	}
	p.local.Set(name, deep.Freeze(v))
}

// SearchPath implements templar.Files.
func (p *place) SearchPath() []string {
	dirs := make([]string, 0, 4)
	add := func(dir string) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	if p.step != nil {
		for role := p.step.role; role != nil; role = role.parent {
			add(role.Dir)
		}
		if p.step.task != nil {
			add(p.step.task.Dir())
		}
	}
	if own := p.play.Host.WorkDir; own != "" {
		add(own)
	}
	add(p.play.book.Dir)
	return dirs
}

// FindFile implements templar.Files.
func (p *place) FindFile(subfolder, name string) (string, error) {
	return p.play.loader.FindFile(p.SearchPath(), subfolder, name)
}

// ReadFile implements templar.Files.
func (p *place) ReadFile(path string) ([]byte, error) {
	const copies = 3
	if err := p.play.expectFile(path, copies); err != nil {
		return nil, err
	}
	return p.play.loader.File(path)
}

// LoadVars implements templar.Files.
func (p *place) LoadVars(path string) (*value.Map, error) {
	const parsedSize = 16
	if err := p.play.expectFile(path, parsedSize); err != nil {
		return nil, err
	}
	vars, err := p.play.loader.Vars(path)
	if err != nil {
		return nil, err
	}
	return vars, p.play.memory.Add(p.play.ctx, deep.Footprint(limit.RunMemory.Max(), vars))
}

func needsTemplating(v value.Value) bool {
	return deep.TraitsOf(v)&(trait.HasTemplate|trait.HasObject) != 0
}

// A keywordError is a fault in one keyword or argument of a task.
type keywordError struct {
	// where names the keyword or the argument, and holds no value.
	where string
	err   error
}

func (e *keywordError) Error() string { return e.where + ": " + e.err.Error() }

func (e *keywordError) Unwrap() error { return e.err }

func (p *place) fail(where string, err error) {
	if p.err == nil {
		p.err = &keywordError{where, err}
	}
}

// template evaluates a keyword. It is nil if it was not given, or is omitted.
func (p *place) template(keyword string, raw value.Value) value.Value {
	if !needsTemplating(raw) {
		return raw
	}
	v, err := p.scope().Template(raw)
	if err != nil {
		p.fail(keyword, err)
	}
	if err != nil || templar.IsOmit(v) {
		return nil
	}
	p.play.Host.Secrets.AddFrom(v) // a program may get it, or an error quote it
	return v
}

// nearest evaluates a keyword of which the innermost setting holds.
func (p *place) nearest(keyword string, of func(*playbook.Keywords) value.Value) value.Value {
	for s := p.step; s != nil; s = s.parent {
		if s.keywords != nil {
			if v := p.template(keyword, of(s.keywords)); v != nil {
				return v
			}
		}
	}
	return nil
}

// inheritedFlag is nearest for a boolean.
func (p *place) inheritedFlag(keyword string, of func(*playbook.Keywords) value.Value, fallback bool) bool {
	return p.asFlag(keyword, p.nearest(keyword, of), fallback)
}

func (p *place) flag(keyword string, raw value.Value, fallback bool) bool {
	return p.asFlag(keyword, p.template(keyword, raw), fallback)
}

func (p *place) asFlag(keyword string, v value.Value, fallback bool) bool {
	if v == nil {
		return fallback
	}
	flag, ok := binding.Boolean(v)
	if !ok {
		p.fail(keyword, invalidField(keyword, fmt.Errorf("got %s, want true or false", value.Repr(v))))
	}
	return flag
}

func (p *place) number(keyword string, raw value.Value, fallback float64) float64 {
	return p.asNumber(keyword, p.template(keyword, raw), fallback)
}

// largestNumber keeps a count within an int, and seconds within a time.Duration.
const largestNumber = 1<<31 - 1

func (p *place) asNumber(keyword string, v value.Value, fallback float64) float64 {
	if v == nil {
		return fallback
	}
	number, ok := value.AsFloat(v)
	if text, isText := value.AsString(v); isText {
		var err error
		number, err = strconv.ParseFloat(strings.TrimSpace(text), 64)
		ok = err == nil
	}
	if !ok || math.IsNaN(number) {
		p.fail(keyword, invalidField(keyword, fmt.Errorf("got %s, want a number", value.Repr(v))))
		return fallback
	}
	return max(-largestNumber, min(number, largestNumber))
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (p *place) text(keyword string, raw value.Value) string {
	if v := p.template(keyword, raw); v != nil {
		return value.Str(v)
	}
	return ""
}

// texts evaluates a keyword that is one name or a list of them.
func (p *place) texts(keyword string, raw value.Value) []string {
	return appendTexts(nil, p.template(keyword, raw))
}

func appendTexts(texts []string, v value.Value) []string {
	for _, item := range playbook.AsList(v) {
		if _, nested := item.(*value.List); nested {
			texts = appendTexts(texts, item)
		} else if item != nil && !templar.IsOmit(item) {
			texts = append(texts, value.Str(item))
		}
	}
	return texts
}

// title evaluates the name of a play or a task for display. One that fails stays as written.
func (p *place) title(raw value.Value) string {
	if raw == nil {
		return ""
	}
	if needsTemplating(raw) {
		if v, err := p.scope().Template(raw); err == nil {
			return p.play.show(v)
		}
	}
	return value.Str(raw)
}

// firstFalse returns the first of conditions that does not hold, or nil.
func (p *place) firstFalse(keyword string, conditions []playbook.Condition) (*playbook.Condition, error) {
	for i, condition := range conditions {
		holds, isBool := condition.Expression.(bool)
		if !isBool {
			var err error
			if holds, err = p.scope().Condition(condition.Expression); err != nil {
				return nil, &keywordError{keyword, hosting.WithPhrase(err, p.play.Host.Ansible.ConditionPhrase(value.Str(condition.Expression)))}
			}
		}
		if !holds {
			return &conditions[i], nil
		}
	}
	return nil, nil
}

// decide evaluates when. It returns the result of a skipped task, or nil if the task is to run.
func (p *place) decide() (skipped *value.Map, err error) {
	unmet, err := p.firstFalse("when", inherited(p.step, func(k *playbook.Keywords) []playbook.Condition { return k.When }))
	if unmet == nil {
		return nil, err
	}
	return value.MapOf("changed", false, "skipped", true, "skip_reason", "Conditional result was False", "false_condition", inert(unmet.Expression)), nil
}

// inert keeps the templates in v from being evaluated when a later task reads it.
func inert(v value.Value) value.Value {
	if deep.TraitsOf(v)&trait.HasTemplate != 0 {
		return taint.Inert(v)
	}
	return v
}
