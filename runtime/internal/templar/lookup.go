package templar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Lookup runs the lookup behind a with_ loop. The terms are templated already.
// The values found are unsafe.
func (s *Scope) Lookup(name string, terms []value.Value, options *value.Map) ([]value.Value, error) {
	run, err := s.prepareLookup(name, options)
	if err != nil {
		return nil, err
	}
	found, err := run(terms, false)
	if err != nil {
		return nil, err
	}
	v, err := s.settled(found, nil)
	found, _ = v.(*value.List)
	return found.Items(), err
}

// A lookupRun returns what a lookup finds, which is unsafe unless that is allowed.
type lookupRun func(terms []value.Value, allowUnsafe bool) (*value.List, error)

// prepareLookup finds a lookup and checks its options.
func (s *Scope) prepareLookup(name string, given *value.Map) (run lookupRun, err error) {
	lookup, err := s.Registry().Lookups.Find(name, s.collections...)
	if err != nil {
		return nil, err
	}
	options, err := binding.LookupOptions(lookup, s.withoutUnknown(lookup, given), s.host)
	if err != nil {
		return nil, s.lookupError(name, err)
	}
	return func(terms []value.Value, allowUnsafe bool) (*value.List, error) {
		if len(lookup.PossibleEffects) > 0 { // what it runs or asks may echo them
			s.host.Secrets.AddFrom(value.NewList(terms...), options)
		}
		share := limit.ShareOf(s.ctx)
		tally := share.Tally()
		found, err := lookup.Run(s, terms, options)
		size, excess := deep.Weigh(value.NewList(found...))
		if err = cmp.Or(err, excess); err == nil {
			err = share.Add(s.ctx, size-tally.Made())
		}
		if err != nil {
			return nil, s.quoting(s.lookupError(name, err), nil, terms, options)
		}
		var list value.Value = value.NewList(found...)
		switch {
		case allowUnsafe && lookup.Relays:
			list = taint.Derive(list, value.NewList(terms...), options)
		case allowUnsafe:
			list = taint.MarkOrigin(taint.Derive(list, value.NewList(terms...), options), trait.Outside)
		case lookup.Relays && lookup.Terms == 0 && s.lazy: // the author's terms can still serve as expressions
			list = taint.Disarm(taint.Derive(list, value.NewList(terms...), options))
		case lookup.Relays && !slices.ContainsFunc(terms, taint.IsForeign) && !taint.IsForeign(options):
			list = taint.Own(list)
		case lookup.Relays:
			list = taint.Inert(list)
		default:
			list = taint.MarkUnsafe(list)
		}
		return deep.Freeze(s.host.Secrets.Mark(list).(*value.List)), nil
	}, nil
}

// withoutUnknown drops the options that a lookup does not have, as Ansible does, but warns of them.
func (s *Scope) withoutUnknown(lookup *plugin.Lookup, given *value.Map) *value.Map {
	if lookup.OpenOptions {
		return given
	}
	for key := range given.All() {
		name := value.Str(key)
		if !slices.ContainsFunc(lookup.Options, func(o plugin.Arg) bool { return o.Name == name || slices.Contains(o.Aliases, name) }) {
			var known []string
			for _, option := range lookup.Options {
				known = append(known, option.Name)
			}
			shown := value.Str(s.host.Hide(key))
			s.host.Log().Warn("the lookup " + lookup.Name + " ignores the unknown option '" + shown + "'" + spell.Hint(shown, known))
			given = given.Without(name)
		}
	}
	return given
}

func (s *Scope) lookupError(name string, err error) error {
	if isRunaway(err) {
		return err
	}
	switch err = fmt.Errorf("lookup '%s': %w", name, err); {
	case isUndefined(err):
		return err
	case s.host.Ansible.Has(release.NewerPlugins):
		return hosting.WithPhrase(err, "The lookup plugin '"+name+"' failed")
	}
	return hosting.WithPhrase(err, "An unhandled exception occurred while running the lookup plugin '"+name+"'")
}

func (r *render) query(positional []value.Value, keywords *value.Map) (value.Value, error) {
	return r.lookup(positional, keywords.With(true, "wantlist"))
}

func (r *render) lookup(positional []value.Value, keywords *value.Map) (value.Value, error) {
	if len(positional) == 0 {
		return nil, errors.New("a lookup needs the name of its plugin")
	}
	for _, argument := range positional {
		if err := cmp.Or(r.scope.budget.Read(argument, keywords), deep.Defined(argument)); err != nil {
			return nil, err
		}
	}
	s := r.scope
	options := keywords.Without("wantlist").Without("errors").Without("allow_unsafe")
	if s.lazy {
		options = lazyOptions(options)
	}
	run, err := s.prepareLookup(value.Str(positional[0]), detached(options).(*value.Map))
	if err != nil {
		return nil, firstUndefined(options, err)
	}
	terms := make([]value.Value, len(positional)-1)
	for i, term := range positional[1:] {
		if terms[i], err = s.Template(detached(term)); err != nil {
			return nil, err
		}
	}
	allowUnsafe := keywords.Bool("allow_unsafe") && !s.lazy
	found, err := run(terms, allowUnsafe)
	switch forgiven := s.forgives(err, keywords.String("errors")); {
	case forgiven && !keywords.Bool("wantlist"):
		return nil, nil
	case err != nil && !forgiven:
		return nil, err
	case found.Len() == 0:
		return value.NewList(), nil
	case allowUnsafe: // which, in Ansible, also leaves the list as it is
		return found, nil
	}
	r.unsafe, r.readBack = !s.lazy, r.readBack || taint.IsForeign(found)
	if s.lazy {
		found = withOmitted(found)
	}
	if keywords.Bool("wantlist") {
		return found, nil
	}
	return collapse(found)
}

// firstUndefined explains a rejected option by its being undefined, if one is.
func firstUndefined(options *value.Map, rejection error) error {
	if err := deep.Defined(options); err != nil {
		return err
	}
	return rejection
}

// detached returns v, or a copy if the template could still change it: a lookup
// may freeze its arguments, or return them.
func detached(v value.Value) value.Value {
	if jinja.IsFrozen(v) {
		return v
	}
	return deep.Copy(v)
}

// forgives reports whether the errors option lets a template go on after err.
func (s *Scope) forgives(err error, policy string) bool {
	if err == nil || policy != "ignore" && policy != "warn" {
		return false
	}
	if _, withheld := errors.AsType[*hosting.Withheld](err); withheld || isUndefined(err) || isRunaway(err) || s.ctx.Err() != nil {
		return false
	}
	if policy == "warn" {
		s.host.Log().Warn("a lookup failed, and its error is ignored", "cause", s.host.Secrets.Mask(err.Error()))
	}
	return true
}

// collapse turns what a lookup found into one value: strings are joined with
// commas, and a single value of another type stands for itself.
func collapse(list *value.List) (value.Value, error) {
	found := list.Items()
	if len(found) == 1 {
		return found[0], nil
	}
	if slices.ContainsFunc(found, func(v value.Value) bool { _, ok := value.AsString(v); return !ok }) {
		return list, nil
	}
	var text taint.TextBuilder
	for i, item := range found {
		if i > 0 {
			text.WriteAuthored(",")
		}
		text.Write(item)
		if err := limit.RenderedBytes.Check(text.Len()); err != nil {
			return nil, err
		}
	}
	if taint.IsVerbatim(found[0]) {
		return taint.Verbatim(text.Value()), nil
	}
	return text.Value(), nil
}
