package playbook

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// MetaActions are what the meta action can be asked to do.
var MetaActions = []string{
	"clear_facts", "clear_host_errors", "end_batch", "end_host", "end_play", "end_role",
	"flush_handlers", "noop", "refresh_inventory", "reset_connection",
}

var (
	roleOptions = []string{"name", "tasks_from", "vars_from", "defaults_from", "handlers_from", "public", "allow_duplicates", "rolespec_validate"}
	// notForIncludes are the task keywords that Ansible refuses on a dynamic include.
	notForIncludes = []string{
		"async", "become", "become_user", "changed_when", "check_mode", "connection", "delay", "delegate_facts", "delegate_to",
		"diff", "environment", "failed_when", "module_defaults", "notify", "poll", "retries", "until",
	}
)

// classify recognises the actions that are part of the language, and checks their arguments.
func (t *Task) classify(r *reader) {
	switch builtinName(t.Action) {
	case "meta":
		t.Kind = Meta
		name := strings.TrimSpace(value.Str(t.FreeForm))
		if t.FreeForm = name; !slices.Contains(MetaActions, name) {
			r.complain(t.Action, "'%s' is not a meta action%s", name, spell.Hint(name, MetaActions))
		}
	case "include":
		t.parseOldInclude(r)
	case "include_tasks":
		t.parseInclude(r, IncludeTasks, "file")
	case "import_tasks":
		t.parseInclude(r, ImportTasks, "file")
	case "include_role":
		t.parseInclude(r, IncludeRole, roleOptions...)
	case "import_role":
		t.parseInclude(r, ImportRole, roleOptions...)
	case "import_playbook":
		r.complain(t.Action, "import_playbook stands among plays, not tasks: move it to the top level, or use import_tasks")
	}
}

// parseInclude checks an include or an import, whose first option names its target.
func (t *Task) parseInclude(r *reader, kind Kind, options ...string) {
	t.Kind = kind
	if text, ok := t.FreeForm.(string); ok {
		t.FreeForm = strings.TrimSpace(text)
	}
	if role, ok := t.Args.Get("role"); ok && options[0] == "name" {
		t.FreeForm = role
		t.Args.Delete("role")
	}
	if t.FreeForm != nil {
		t.Args.Set(options[0], t.FreeForm)
		t.FreeForm = nil
	}
	if kind == IncludeTasks || kind == IncludeRole {
		t.parseApply(r)
	} else if t.Loop != nil {
		r.complain(t.Action, "%s cannot loop: use %s", t.Action, strings.Replace(t.Action, "import", "include", 1))
	}
	for key := range t.Args.All() {
		if name := value.Str(key); !slices.Contains(options, name) {
			r.complain(t.Action, "%s has no option '%s'%s", t.Action, name, spell.Hint(name, options))
		}
	}
	if t.Args.Dig(options[0]) == nil {
		r.complain(t.Action, "%s needs the option '%s'", t.Action, options[0])
	}
}

func (t *Task) parseApply(r *reader) {
	if t.Apply != nil {
		return
	}
	for _, key := range notForIncludes {
		if t.Raw.Has(key) {
			r.complain(key, "'%s' is not a keyword of %s: put it under the option 'apply', or on a block around the task", key, t.Action)
		}
	}
	given, ok := t.Args.Get("apply")
	if !ok {
		return
	}
	t.Args.Delete("apply")
	raw, ok := given.(*value.Map)
	if !ok {
		r.complain(t.Action, "apply must be a mapping of keywords, got %s", describe(given))
	}
	apply := r.nested(raw)
	apply.asked = append([]string{"name"}, inertKeywords...)
	t.Apply = new(apply.keywords())
	r.finishNested(apply, "apply")
}

// parseOldInclude reads include as Ansible 2.9 did: it is an import where it can
// be, its other arguments are variables, and its keywords reach what it includes.
func (t *Task) parseOldInclude(r *reader) {
	vars := t.Vars.Clone()
	vars.Update(t.Args.Without("file"))
	t.Vars, t.Args = deep.Freeze(vars), value.MapOf("file", t.Args.Dig("file"))
	static := t.Loop == nil && (deep.TraitsOf(t.FreeForm)|deep.TraitsOf(t.Args))&trait.HasTemplate == 0
	if t.Raw.Has("static") {
		static = t.Raw.Bool("static")
	}
	if static {
		t.parseInclude(r, ImportTasks, "file")
		return
	}
	t.Apply = new(t.Keywords)
	t.Apply.Vars, t.Apply.When = nil, nil
	t.parseInclude(r, IncludeTasks, "file")
}
