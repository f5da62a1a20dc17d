// Package python runs the plugins that have no Go version. An operator's own
// filters, tests and lookups run in python3 workers, forked from one
// that has imported them, and need no Ansible unless they import it.
// A module runs through the installed ansible-core.
// Nothing is started until a task reaches such a plugin.
package python

import (
	"fmt"
	"slices"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Register makes Python the registry's guest.
func Register(registry *plugin.Registry) {
	registry.Guest = hosting.Guest(func(project hosting.Places) hosting.Visitor {
		b := &bridge{native: registry, pool: newPool(project.Config)}
		b.finder = finder{places: project, isNative: b.isNative}
		return b
	})
}

type bridge struct {
	// offered holds the names of the plugins that were asked for and found.
	offered sync.Map
	// native finds only the Go plugins.
	native *plugin.Registry
	finder finder
	*pool
}

func (b *bridge) isNative(p found) bool {
	var err error
	switch p.kind {
	case filterKind:
		_, err = b.native.Filters.Find(p.name)
	case testKind:
		_, err = b.native.Tests.Find(p.name)
	case lookupKind:
		_, err = b.native.Lookups.Find(p.name)
	default:
		_, err = b.native.Modules.Find(p.name)
	}
	return err == nil
}

var anyArguments = plugin.Signature{Variadic: true, Keywords: true, TakesUndefined: true}

// Filter implements hosting.Visitor.
func (b *bridge) Filter(name string, collections []string, native bool) *plugin.Filter {
	found, ok := b.finder.find(filterKind, name, collections, native)
	if !ok {
		return nil
	}
	return &plugin.Filter{
		Name: b.offer(found), Needs: "Python", Signature: anyArguments, Volatile: true,
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			return b.apply(scope, found, input, args)
		},
	}
}

// Test implements hosting.Visitor.
func (b *bridge) Test(name string, collections []string, native bool) *plugin.Test {
	found, ok := b.finder.find(testKind, name, collections, native)
	if !ok {
		return nil
	}
	return &plugin.Test{
		Name: b.offer(found), Needs: "Python", Signature: anyArguments,
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
			result, err := b.apply(scope, found, input, args)
			return value.Truth(result), err
		},
	}
}

// Lookup implements hosting.Visitor.
func (b *bridge) Lookup(name string, collections []string, native bool) *plugin.Lookup {
	found, ok := b.finder.find(lookupKind, name, collections, native)
	if !ok {
		return nil
	}
	if builtin, err := b.native.Lookups.Find(name, collections...); err == nil && servesCopies(builtin.Name) {
		builtin = new(*builtin)
		_, builtin.Replaces = b.finder.shadow(lookupKind, name, collections)
		return builtin
	}
	return &plugin.Lookup{
		Name: b.offer(found), Needs: "Python", OpenOptions: true, PossibleEffects: []plugin.Effect{plugin.StartProgram},
		Run: func(scope plugin.Scope, terms []value.Value, options *value.Map) ([]value.Value, error) {
			if err := scope.Host().Permit(plugin.StartProgram, "the Python lookup "+name); err != nil {
				return nil, err
			}
			result, err := b.call(scope, found, terms, options)
			if l, ok := result.(*value.List); ok || err != nil || result == nil {
				return l.Items(), err
			}
			return []value.Value{result}, nil
		},
	}
}

// Module implements hosting.Visitor.
func (b *bridge) Module(name string, collections []string, native bool) *plugin.Module {
	found, ok := b.finder.find(moduleKind, name, collections, native)
	if !ok {
		return nil
	}
	if builtin, err := b.native.Modules.Find(name, collections...); err == nil && servesCopies(builtin.Name) {
		builtin = new(*builtin)
		_, builtin.Replaces = b.finder.shadow(moduleKind, name, collections)
		return builtin
	}
	return &plugin.Module{
		Name: b.offer(found), Needs: "Python with ansible-core" + found.hiddenHome(name), OpenArgs: true, CheckMode: true,
		Programs: programsOf(found.name),
		Run:      moduleRunner{finder: &b.finder, module: found}.run,
	}
}

// apply runs a filter or a test.
func (b *bridge) apply(scope plugin.Scope, p found, input value.Value, args plugin.Arguments) (value.Value, error) {
	if err := scope.Host().Permit(hosting.CallPython, fmt.Sprintf("the %s '%s'", p.kind.name, p.name)); err != nil {
		return nil, err
	}
	return b.call(scope, p, append([]value.Value{input}, args.Rest...), args.Keywords)
}

// authorsFolders is the search path without the run's own folder, which holds no plugins.
func authorsFolders(scope plugin.Scope) []string {
	return slices.DeleteFunc(scope.SearchPath(), func(folder string) bool { return folder == hosting.Of(scope).WorkDir })
}

// call runs a filter, test or lookup in a worker. Its result is as tainted as
// all that the worker was told.
func (b *bridge) call(scope plugin.Scope, p found, args []value.Value, keywords *value.Map) (value.Value, error) {
	c := &conversation{scope: scope, told: []value.Value{value.NewList(args...), keywords}}
	request, err := c.request(p, b.finder.files(p, authorsFolders(scope)), b.finder.collectionRoots(), args, keywords)
	if err != nil {
		return nil, err
	}
	result, err := b.exchange(c, request)
	if err != nil {
		return nil, err
	}
	return taint.Derive(result, c.told...), nil
}
