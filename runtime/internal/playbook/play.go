package playbook

import (
	"cmp"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func parsePlays(source *Source, document value.Value) ([]*Play, error) {
	start := Position{File: source.File, Line: 1}
	var plays []*Play
	err := eachMapping(source, document, start, "play", func(raw *value.Map, at Position) error {
		play := &Play{}
		plays = append(plays, play)
		return play.parse(newReader(&play.Definition, source, raw, at))
	})
	if err == nil && len(plays) == 0 {
		return nil, malformed(start, "the playbook is empty: it needs a play, such as '- hosts: localhost'")
	}
	return plays, err
}

func (p *Play) parse(r *reader) error {
	p.Name, p.Keywords = r.take("name"), r.keywords()
	for _, key := range r.rest() {
		if name := builtinName(key); name == "import_playbook" || name == "include" {
			if p.Import = r.take(key); p.Import == nil {
				p.Import = ""
				r.complain(key, "%s needs the name of a playbook", key)
			}
			r.rejectRest(name)
			return nil
		}
	}
	p.Hosts, p.GatherFacts, p.ForceHandlers = r.take("hosts"), r.take("gather_facts"), r.take("force_handlers")
	p.ValidateArgspec = r.take("validate_argspec")
	p.Serial, p.Order, p.MaxFailPercentage = r.take("serial"), r.take("order"), r.take("max_fail_percentage")
	r.asked = append(r.asked, "fact_path", "gather_subset", "gather_timeout", "strategy", "user")
	p.Gather = gatherTask(p.Definition)
	if len(p.Tags) > 0 {
		p.Gather.Tags = nil
	}
	for _, entry := range AsList(r.take("vars_files")) {
		p.VarsFiles = append(p.VarsFiles, AsList(entry))
	}
	p.answerPrompts(r.take("vars_prompt"))
	p.Roles = r.roleUses("roles")

	var errs [4]error
	p.PreTasks, errs[0] = r.tasks("pre_tasks")
	p.Tasks, errs[1] = r.tasks("tasks")
	p.PostTasks, errs[2] = r.tasks("post_tasks")
	p.Handlers, errs[3] = r.tasks("handlers")
	r.rejectRest("a play")
	if p.Hosts == nil {
		r.complain("hosts", "the play names no hosts: add 'hosts: localhost'")
	}
	return cmp.Or(errs[:]...)
}

// answerPrompts gives each prompt its default, as Ansible does when nobody is at a terminal.
func (p *Play) answerPrompts(prompts value.Value) {
	for _, item := range AsList(prompts) {
		if prompt, ok := item.(*value.Map); ok {
			p.Vars = deep.Freeze(p.Vars.With(prompt.Dig("default"), prompt.String("name")))
		}
	}
}

func gatherTask(play Definition) *Task {
	args := value.NewMap(0)
	for _, key := range []string{"gather_subset", "gather_timeout", "fact_path"} {
		if v := play.Raw.Dig(key); v != nil {
			args.Set(key, v)
		}
	}
	return &Task{
		Definition: Definition{Position: play.Position, Source: play.Source},
		Keywords:   Keywords{Tags: []value.Value{"always"}},
		Name:       "Gathering Facts",
		Action:     "ansible.builtin.setup",
		ActionAt:   play.Position,
		Args:       deep.Freeze(args),
	}
}

func (r *reader) roleUses(key string) []*RoleUse {
	v := r.take(key)
	list, ok := v.(*value.List)
	if !ok && v != nil {
		r.complain(key, "%s must be a list, got %s", key, describe(v))
	}
	uses := make([]*RoleUse, list.Len())
	for i, item := range list.Items() {
		use := &RoleUse{Name: item}
		raw, isMapping := item.(*value.Map)
		entry := newReader(&use.Definition, r.Source, raw, r.Source.Item(list, i))
		if isMapping {
			use.parse(entry)
		}
		if use.Name == nil {
			entry.complain("role", "the entry names no role: add 'role: NAME'")
		}
		uses[i] = use
	}
	return uses
}

func (u *RoleUse) parse(r *reader) {
	u.Keywords = r.keywords()
	u.Name = cmp.Or(r.take("role"), r.take("name"), r.Raw.Dig("src"))
	u.Params = value.NewMap(0)
	for _, key := range r.rest() {
		u.Params.Set(key, r.Raw.Dig(key))
	}
	deep.Freeze(u.Params)
}
