package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/intrinsic"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// lists returns each generated part as Markdown, by name.
func lists() map[string]string {
	registry := modules.Registry()
	registry.Modules.Add(intrinsic.Modules...)
	moduleRows := row("Module", "Does", "Arguments") + row("---", "---", "---")
	sets := sharedSets(registry)
	for _, m := range registry.Modules.All() {
		moduleRows += row(names(m.Name, m.Aliases), m.Doc, abridged(arguments(m.Args), sets))
	}
	setRows := row("Set", "Arguments") + row("---", "---")
	for _, set := range sets {
		setRows += row("*"+set.name+"*", strings.Join(set.arguments, ", "))
	}
	lookupRows := row("Lookup", "Gives", "Options") + row("---", "---", "---")
	for _, l := range registry.Lookups.All() {
		lookupRows += row(names(l.Name, l.Aliases), l.Doc, abridged(arguments(l.Options), sets))
	}
	limitRows := row("Limit", "Default", "Variable") + row("---", "--:", "---")
	for _, l := range limit.All() {
		limitRows += row(l.Doc, fmt.Sprint(l.Default), "`"+l.Variable()+"`")
	}
	return map[string]string{
		"modules": moduleRows, "sets": setRows, "lookups": lookupRows, "limits": limitRows,
		"filters": byCollection(registry.Filters.All(), func(f *plugin.Filter) (string, []string) { return f.Name, f.Aliases }),
		"tests":   byCollection(registry.Tests.All(), func(t *plugin.Test) (string, []string) { return t.Name, t.Aliases }),
	}
}

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

// A sharedSet is arguments that several modules have, and that are listed once.
type sharedSet struct {
	name string
	// marker is one of them. The set is what the modules that have it have in common.
	marker    string
	arguments []string
}

func sharedSets(registry *plugin.Registry) []sharedSet {
	sets := []sharedSet{
		{name: "file", marker: "unsafe_writes"}, {name: "connection", marker: "impersonate_user"}, {name: "HTTP", marker: "use_netrc"},
		{name: "key", marker: "format_mismatch"}, {name: "request", marker: "key_usage"}, {name: "certificate", marker: "ownca_path"},
	}
	var lists [][]plugin.Arg
	for _, m := range registry.Modules.All() {
		lists = append(lists, m.Args)
	}
	for _, l := range registry.Lookups.All() {
		lists = append(lists, l.Options)
	}
	for i := range sets {
		for _, args := range lists {
			if !slices.ContainsFunc(args, func(a plugin.Arg) bool { return a.Name == sets[i].marker }) {
				continue
			}
			own, _ := withoutSets(arguments(args), sets[:i])
			if sets[i].arguments == nil {
				sets[i].arguments = slices.Clone(own)
			}
			sets[i].arguments = slices.DeleteFunc(sets[i].arguments, func(shown string) bool { return !slices.Contains(own, shown) })
		}
	}
	return sets
}

// withoutSets takes the sets that shown holds whole out of it, and names them.
func withoutSets(shown []string, sets []sharedSet) (own, held []string) {
	for _, set := range sets {
		rest := slices.DeleteFunc(slices.Clone(shown), func(argument string) bool { return slices.Contains(set.arguments, argument) })
		if len(shown)-len(rest) == len(set.arguments) {
			shown, held = rest, append(held, "*"+set.name+"*")
		}
	}
	return shown, held
}

func abridged(shown []string, sets []sharedSet) string {
	own, held := withoutSets(shown, sets)
	return strings.Join(append(own, held...), ", ")
}

func split(name string) (collection, short string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}

// names shows a name, and those aliases whose last part differs from it.
func names(name string, aliases []string) string {
	_, short := split(name)
	shown := []string{short}
	for _, alias := range aliases {
		if _, other := split(alias); !slices.Contains(shown, other) {
			shown = append(shown, other)
		}
	}
	shown[0] = strings.TrimPrefix(name, "ansible.builtin.")
	return "`" + strings.Join(shown, "`/`") + "`"
}

func arguments(args []plugin.Arg) (shown []string) {
	for _, a := range args {
		text := "`" + strings.Join(append([]string{a.Name}, a.Aliases...), "`/`") + "`"
		switch {
		case a.Unsupported != "":
			text = "~~" + text + "~~"
		case a.Required:
			text = "**" + text + "**"
		case value.Truth(a.Default):
			text += "=" + strings.Trim(value.Repr(a.Default), "'")
		}
		shown = append(shown, text)
	}
	return shown
}

func byCollection[P any](plugins []P, identify func(P) (name string, aliases []string)) string {
	groups := map[string][]string{}
	for _, p := range plugins {
		name, aliases := identify(p)
		collection, short := split(name)
		groups[collection] = append(groups[collection], names(short, aliases))
	}
	var out strings.Builder
	for _, collection := range slices.Sorted(maps.Keys(groups)) {
		fmt.Fprintf(&out, "- **%s:** %s\n", collection, strings.Join(groups[collection], ", "))
	}
	return out.String()
}
