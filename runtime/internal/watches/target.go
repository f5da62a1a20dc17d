package watches

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
)

// target reads playbook, role and vars. report is told of one that is not there.
func (o Options) target(keys *mapping, report func(at node, format string, arguments ...any)) Target {
	var target Target
	playbook, role := keys.get("playbook"), keys.get("role")
	if vars := keys.get("vars"); vars.given() {
		target.Vars = deep.Freeze(vars.mapping("a mapping of variables").entries)
	}
	switch {
	case playbook.text() != "":
		if role.text() != "" {
			role.warn("'role' is ignored, because 'playbook' is given too; remove one")
		}
		path := o.absolute(playbook.text())
		if info, err := os.Stat(path); err != nil {
			report(playbook, "there is no playbook at %s; give its path from the operator's folder%s", path, nearName(path))
		} else if info.IsDir() {
			report(playbook, "%s is a folder; name a playbook file, or use 'role'", path)
		} else {
			target.Playbook = path
		}
	case role.text() != "":
		places := o.rolePlaces(role.text())
		if at := slices.IndexFunc(places, isFolder); at >= 0 {
			target.Role = places[at]
		} else {
			before := len(role.source.errors)
			report(role, "there is no role %q at %s; put it there, or set ANSIBLE_ROLES_PATH%s",
				role.text(), strings.Join(places, ", "), nearName(places...))
			for _, added := range role.source.errors[before:] {
				added.MissingRole = role.text()
			}
		}
	}
	return target
}

// namesTarget reports whether a playbook or a role is named, be it there or not.
func namesTarget(keys *mapping) bool {
	return keys.get("playbook").text() != "" || keys.get("role").text() != ""
}

// rolePlaces lists the folders that a role's name may mean, the preferred first.
func (o Options) rolePlaces(name string) []string {
	if filepath.IsAbs(name) {
		return []string{o.absolute(name)}
	}
	var places []string
	add := func(parts ...string) {
		if place := o.absolute(filepath.Join(parts...)); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	if parts := strings.Split(name, "."); len(parts) == 3 {
		for _, root := range o.CollectionsPath {
			if filepath.Base(root) != "ansible_collections" {
				root = filepath.Join(root, "ansible_collections")
			}
			add(root, parts[0], parts[1], "roles", parts[2])
		}
	}
	for _, root := range o.RolesPath {
		add(root, name)
		add(root, "roles", name)
	}
	add("roles", name)
	return places
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// nearName suggests a neighbour of one of the paths, none of which exists.
func nearName(paths ...string) string {
	var names []string
	for _, path := range paths {
		entries, _ := os.ReadDir(filepath.Dir(path)) // a missing folder has no suggestions
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	return spell.Hint(filepath.Base(paths[len(paths)-1]), names)
}
