package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// lists returns each generated part as Markdown, by name.
func lists() map[string]string {
	registry := modules.Registry()
	moduleRows := row("Module", "Does", "Arguments") + row("---", "---", "---")
	connection := connectionArgs(registry)
	for _, m := range registry.Modules.All() {
		own := slices.DeleteFunc(slices.Clone(m.Args), func(a plugin.Arg) bool {
			return slices.Contains(m.Groups, "kubernetes.core.k8s") && slices.ContainsFunc(connection, sameName(a))
		})
		moduleRows += row(names(m.Name, m.Aliases), m.Doc, arguments(own))
	}
	lookupRows := row("Lookup", "Gives", "Options") + row("---", "---", "---")
	for _, l := range registry.Lookups.All() {
		lookupRows += row(names(l.Name, l.Aliases), l.Doc, arguments(l.Options))
	}
	limitRows := row("Limit", "Default", "Variable") + row("---", "--:", "---")
	for _, l := range limit.All() {
		limitRows += row(l.Doc, fmt.Sprint(l.Default), "`"+l.Variable()+"`")
	}
	return map[string]string{
		"modules": moduleRows, "connection": arguments(connection) + "\n", "lookups": lookupRows, "limits": limitRows,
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

func sameName(a plugin.Arg) func(plugin.Arg) bool {
	return func(b plugin.Arg) bool { return a.Name == b.Name }
}

// connectionArgs returns the arguments that every kubernetes.core module has.
func connectionArgs(registry *plugin.Registry) (common []plugin.Arg) {
	for _, m := range registry.Modules.All() {
		if !strings.HasPrefix(m.Name, "kubernetes.core.") {
			continue
		}
		if common == nil {
			common = slices.Clone(m.Args)
		}
		common = slices.DeleteFunc(common, func(a plugin.Arg) bool { return !slices.ContainsFunc(m.Args, sameName(a)) })
	}
	return common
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

func arguments(args []plugin.Arg) string {
	var shown []string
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
	return strings.Join(shown, ", ")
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
