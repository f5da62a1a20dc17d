package builtin

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var includeVarsModule = &plugin.Module{
	Name: "ansible.builtin.include_vars",
	Doc:  "Loads variables from a file, or from the files of a folder.",
	Args: []plugin.Arg{
		{Name: "file", Type: plugin.String, Is: plugin.VarsFile},
		{Name: "dir", Type: plugin.String},
		{Name: "name", Type: plugin.String},
		{Name: "depth", Type: plugin.Int},
		{Name: "files_matching", Type: plugin.String},
		{Name: "ignore_files"},
		{Name: "extensions", Type: plugin.List, Elements: plugin.String},
		{Name: "ignore_unknown_extensions", Type: plugin.Bool},
		{Name: "hash_behaviour", Type: plugin.String, Choices: []value.Value{"replace", "merge"}},
	},
	Rules: plugin.Rules{
		OneOf: [][]string{{"file", "dir"}},
		Exclusive: [][]string{
			{"file", "dir"}, {"file", "depth"}, {"file", "files_matching"},
			{"file", "ignore_files"}, {"file", "extensions"}, {"file", "ignore_unknown_extensions"},
		},
	},
	FreeForm:       "file",
	CheckMode:      true,
	Facts:          plugin.IncludedVars,
	KeepsTaint:     true,
	ControllerOnly: true,
	Run:            includeVars,
}

func includeVars(_ context.Context, call *plugin.Call) (*value.Map, error) {
	paths, err := varsFiles(call)
	var vars *value.Map
	if err == nil {
		vars, err = loadVars(call, paths)
	}
	if err = files.AsPython(err); err != nil {
		return value.MapOf("message", taint.Unsafe(err.Error()), "ansible_included_var_files", value.NewList(), "ansible_facts", value.NewMap(0)), err
	}
	if call.Args.Bool("name") {
		vars = value.MapOf(call.Args.Dig("name"), vars)
	}
	if call.Args.String("hash_behaviour") == "merge" {
		if vars, err = mergeWithCurrent(call, vars); err != nil {
			return nil, err
		}
	}
	// A resource may have chosen the file's name.
	return value.MapOf("ansible_included_var_files", taint.MarkData(value.Strings(paths)), "ansible_facts", vars), nil
}

func loadVars(scope plugin.Scope, paths []string) (*value.Map, error) {
	all := value.NewMap(0)
	for _, path := range paths {
		vars, err := scope.LoadVars(path)
		if err != nil {
			return nil, err
		}
		if len(paths) == 1 && vars != nil {
			return vars, nil
		}
		all.Update(vars)
	}
	return all, nil
}

// mergeWithCurrent lays each mapping in vars over the variable of its name.
func mergeWithCurrent(scope plugin.Scope, vars *value.Map) (*value.Map, error) {
	merged := vars.Clone()
	for name, v := range vars.All() {
		over, ok := v.(*value.Map)
		if !ok {
			continue
		}
		current, err := scope.Variable(value.Str(name))
		if err != nil {
			return nil, err
		}
		if base, ok := current.(*value.Map); ok {
			merged.Set(name, py.Merge(base, over, true))
		}
	}
	return merged, nil
}

// varsFiles lists the files to load, the strongest last.
func varsFiles(call *plugin.Call) ([]string, error) {
	if !call.Args.Bool("dir") {
		path, err := call.FindFile("vars", strings.TrimRight(call.Args.String("file"), "\n"))
		return []string{path}, err
	}
	root := files.Source(call, varsFolder(call))
	if info, err := os.Stat(root); err != nil {
		return nil, fmt.Errorf("%s directory does not exist", root)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory", root)
	}
	byFolder := map[string][]string{}
	if err := listFolders(root, 1, call.Args.Int("depth"), byFolder); err != nil {
		return nil, err
	}
	var paths []string
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		for _, name := range byFolder[folder] {
			path := filepath.Join(folder, name)
			if wanted, err := wantsVarsFile(call.Args, path); err != nil {
				return nil, err
			} else if wanted {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

// varsFolder resolves dir: under a role's vars, or else beside the task's file.
func varsFolder(call *plugin.Call) string {
	dir := call.Args.String("dir")
	if filepath.IsAbs(dir) {
		return dir
	}
	rolePath, _ := call.Variable("role_path")
	if role, inRole := value.AsString(rolePath); inRole {
		if first, _, _ := strings.Cut(dir, "/"); first == "vars" {
			return filepath.Join(role, dir)
		}
		return filepath.Join(role, "vars", dir)
	}
	if folders := call.SearchPath(); len(folders) > 0 {
		return filepath.Join(folders[0], dir)
	}
	return dir
}

// listFolders records the names of the files in each folder down to maxDepth,
// or to any depth when that is 0. It follows links.
func listFolders(folder string, depth, maxDepth int, byFolder map[string][]string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch info, err := os.Stat(path); {
		case err != nil: // A broken link.
		case !info.IsDir():
			byFolder[folder] = append(byFolder[folder], entry.Name())
		case depth != maxDepth:
			if err := listFolders(path, depth+1, maxDepth, byFolder); err != nil {
				return err
			}
		}
	}
	return nil
}

func wantsVarsFile(args *value.Map, path string) (bool, error) {
	name := filepath.Base(path)
	if named, err := searches(args.String("files_matching"), name); err != nil || !named {
		return false, err
	}
	for _, pattern := range append(args.Strings("ignore_files"), strings.Fields(args.String("ignore_files"))...) {
		if ignored, err := searches(pattern+"$", name); err != nil || ignored {
			return false, err
		}
	}
	extensions := []string{"yaml", "yml", "json"}
	if args.Has("extensions") {
		extensions = args.Strings("extensions")
	}
	known := slices.Contains(extensions, strings.TrimPrefix(filepath.Ext(strings.TrimLeft(name, ".")), "."))
	if !known && !args.Bool("ignore_unknown_extensions") {
		return false, fmt.Errorf("%s does not have a valid extension: %s", path, strings.Join(extensions, ", "))
	}
	return known, nil
}
