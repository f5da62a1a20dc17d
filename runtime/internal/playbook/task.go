package playbook

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func parseTasks(source *Source, v value.Value, at Position) ([]*Task, error) {
	var tasks []*Task
	err := eachMapping(source, v, at, "task", func(raw *value.Map, at Position) error {
		task := &Task{}
		tasks = append(tasks, task)
		return task.parse(newReader(&task.Definition, source, raw, at))
	})
	return tasks, err
}

func (t *Task) parse(r *reader) error {
	t.Name, t.Keywords = r.take("name"), r.keywords()
	if t.Raw.Has("block") || t.Raw.Has("rescue") || t.Raw.Has("always") {
		return t.parseBlock(r)
	}
	t.ChangedWhen, t.FailedWhen, t.Until = r.conditions("changed_when"), r.conditions("failed_when"), r.conditions("until")
	t.Retries, t.Delay, t.Async, t.Poll = r.take("retries"), r.take("delay"), r.take("async"), r.take("poll")
	t.Listen = AsList(r.take("listen"))
	if register := r.take("register"); register != nil {
		if t.Register = value.Str(register); !identifier.MatchString(t.Register) {
			r.complain("register", "register needs a variable's name, made of letters, digits and underscores, got %s", value.Repr(register))
		}
	}
	t.parseLoop(r)
	t.parseAction(r)
	t.classify(r)
	deep.Freeze(t.Args)
	return nil
}

func (t *Task) parseBlock(r *reader) error {
	t.Kind = Block
	var errs [3]error
	t.Block, errs[0] = r.tasks("block")
	t.Rescue, errs[1] = r.tasks("rescue")
	t.Always, errs[2] = r.tasks("always")
	if !t.Raw.Has("block") {
		r.complain("", "rescue and always need a block beside them")
	}
	r.rejectRest("a block")
	return cmp.Or(errs[:]...)
}

func (t *Task) parseLoop(r *reader) {
	for _, key := range r.rest() {
		lookup, isWith := strings.CutPrefix(key, "with_")
		if !isWith && key != "loop" {
			continue
		}
		if t.Loop != nil {
			r.complain(key, "the task has two loops: keep one")
		}
		items := r.take(key)
		switch {
		case isWith && items == nil:
			r.complain(key, "%s needs a value", key)
		case isWith:
			t.Loop = &Loop{Position: r.Source.Value(r.Raw, key), Lookup: lookup, Items: items}
		case items != nil:
			t.Loop = &Loop{Position: r.Source.Value(r.Raw, key), Items: items}
		}
	}
	r.asked = append(r.asked, "loop")
	control := r.nested(r.mapping("loop_control"))
	loop := cmp.Or(t.Loop, &Loop{})
	loop.Var, loop.IndexVar, loop.Label = control.take("loop_var"), control.take("index_var"), control.take("label")
	loop.Pause, loop.Extended, loop.ExtendedAllItems = control.take("pause"), control.take("extended"), control.take("extended_allitems")
	loop.BreakWhen = control.conditions("break_when")
	r.finishNested(control, "loop_control")
}

// parseAction finds the module, and gathers its arguments from every place where they may stand.
func (t *Task) parseAction(r *reader) {
	t.Args, t.ActionAt = value.NewMap(0), t.Position
	switch args := r.take("args").(type) {
	case nil:
	case *value.Map:
		t.addArgs(args)
	default:
		if t.ArgsTemplate = args; deep.TraitsOf(args)&trait.HasTemplate == 0 {
			r.complain("args", "args must be a mapping or one {{ template }}, got %s", describe(args))
		}
	}
	r.take("static") // of the old include
	key := r.actionKey()
	if key == "" {
		return
	}
	t.Action, t.ActionAt = key, r.Source.Key(r.Raw, key)
	given := r.take(key)
	if key == "local_action" {
		t.DelegateTo = Localhost
	}
	if key == "action" || key == "local_action" {
		given = t.parseNamedAction(r, key, given)
	}
	switch given := given.(type) {
	case nil:
	case *value.Map:
		t.addArgs(given)
	case string:
		t.addText(r, key, given)
	case value.Text, *sealedText:
		t.FreeForm = given
	default:
		r.complain(key, "the arguments of %s must be a mapping or key=value text, got %s", t.Action, describe(given))
	}
}

// actionKey picks the key that names the module. Only the registry could tell a
// module from a misspelt keyword, so a second key is a problem either way.
func (r *reader) actionKey() string {
	keys := r.rest()
	if len(keys) == 0 {
		r.complain("", "the task names no module")
		return ""
	}
	if len(keys) > 1 {
		if typo := slices.IndexFunc(keys, func(key string) bool { return spell.Nearest(key, r.asked) != "" }); typo >= 0 {
			r.complain(keys[typo], "'%s' is not a keyword of a task%s", keys[typo], spell.Hint(keys[typo], r.asked))
			keys = slices.Delete(keys, typo, typo+1)
		} else {
			r.complain(keys[1], "conflicting action statements: %s, %s: a task has one module, so one of these is an unknown keyword or an argument that needs indenting", keys[0], keys[1])
		}
	}
	return keys[0]
}

// parseNamedAction reads `action: module arguments` and `action: {module: ...}`,
// and returns the text of the arguments.
func (t *Task) parseNamedAction(r *reader, key string, given value.Value) value.Value {
	if m, ok := given.(*value.Map); ok {
		t.addArgs(m)
		t.Args.Delete("module")
		if inner := m.Map("args"); inner != nil {
			t.Args.Delete("args")
			t.addArgs(inner)
		}
		given = m.Dig("module")
	}
	text, _ := value.AsString(given)
	text = strings.TrimSpace(text)
	end, _ := wordEnd(text)
	if end == 0 {
		r.complain(key, "%s names no module", key)
	}
	t.Action = text[:end]
	return text[end:]
}

func (t *Task) addArgs(args *value.Map) {
	t.Args.Update(args)
	t.argMaps = append(t.argMaps, args)
}

func (t *Task) addText(r *reader, key, text string) {
	accept := anyKey
	if slices.Contains(r.Source.commands, t.Action) {
		accept = commandKey
	}
	pairs, rest, err := parseKeyValues(text, accept)
	if err != nil {
		r.complain(key, "%w", err)
	}
	t.Args.Update(pairs)
	if strings.TrimSpace(rest) != "" {
		t.FreeForm = rest
	}
}
