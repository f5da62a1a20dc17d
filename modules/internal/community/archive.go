package community

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var archiveModule = &plugin.Module{
	Name: "community.general.archive",
	Doc:  "Packs files and folders into an archive, or compresses one file.",
	Args: files.Args(
		plugin.Arg{Name: "path", Type: plugin.List, Elements: plugin.Path, Required: true},
		plugin.Arg{Name: "dest", Type: plugin.Path, Is: plugin.Output},
		plugin.Arg{Name: "format", Type: plugin.String, Default: "gz", Choices: []value.Value{"bz2", "gz", "tar", "xz", "zip"}},
		plugin.Arg{Name: "exclude_path", Type: plugin.List, Elements: plugin.Path},
		plugin.Arg{Name: "exclusion_patterns", Type: plugin.List, Elements: plugin.Path},
		plugin.Arg{Name: "force_archive", Type: plugin.Bool},
		plugin.Arg{Name: "remove", Type: plugin.Bool},
	),
	CheckMode: true,
	Run:       archive,
}

// An archiver packs one task's sources.
type archiver struct {
	*files.Editor
	call *plugin.Call
	// sources exist and missing do not. The members' names start after root.
	sources, missing []string
	root, dest       string
	// bare says that one file is compressed, with no tar around it.
	bare    bool
	members []member
}

var archiveName = regexp.MustCompile(`(?i)\.(tar|tar\.(gz|bz2|xz)|tgz|tbz2|zip)$`)

func archive(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	expanded, excluded := expandPaths(call, "path"), expandPaths(call, "exclude_path")
	paths := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(expanded))), func(path string) bool { return slices.Contains(excluded, path) })
	a, err := newArchiver(call, paths)
	if err != nil {
		return nil, err
	}
	if a.sources != nil {
		err = a.pack(ctx)
	} else if files.Exists(a.dest) {
		err = a.Apply(a.dest, a.Wanted)
	}
	if err != nil {
		return nil, err
	}
	archived := value.NewList()
	for _, m := range a.members {
		if !m.info.IsDir() || call.Args.String("format") != "zip" {
			archived.Append(m.path)
		}
	}
	return files.Describe(a.Result("archived", archived, "dest", a.dest, "dest_state", a.state(), "arcroot", a.root, "missing", value.Strings(a.missing),
		"expanded_paths", value.Strings(expanded), "expanded_exclude_paths", value.Strings(excluded)), a.dest), nil
}

func isPattern(path string) bool { return strings.ContainsAny(path, "*?") }

// expandPaths returns absolute paths. One that ends in a slash still does, since it stands for a folder's contents.
func expandPaths(call *plugin.Call, argument string) (paths []string) {
	for _, given := range call.Args.Strings(argument) {
		path := files.Source(call, given)
		if strings.HasSuffix(given, "/") {
			path = strings.TrimSuffix(path, "/") + "/"
		}
		if isPattern(given) {
			paths = append(paths, files.GlobAll("/", path[1:])...)
		} else if given != "" { // which would be the playbook's own folder
			paths = append(paths, path)
		}
	}
	return paths
}

func newArchiver(call *plugin.Call, paths []string) (*archiver, error) {
	if len(paths) == 0 {
		return nil, errors.New("Error, no source paths were found") //nolint:staticcheck // Ansible's words.
	}
	args := call.Args
	a := &archiver{Editor: files.Edit(call), call: call, root: filepath.Dir(paths[0])}
	a.bare = len(paths) == 1 && !args.Bool("force_archive") && !slices.ContainsFunc(args.Strings("path"), isPattern) && !files.IsDir(paths[0])
	switch {
	case args.Bool("dest"):
		a.dest = files.Abs(call, args.String("dest"))
	case a.bare:
		a.dest = paths[0] + "." + args.String("format")
	default:
		return nil, errors.New(`Error, must specify "dest" when archiving multiple files or trees`) //nolint:staticcheck // Ansible's words.
	}
	for _, path := range paths {
		for !isWithin(filepath.Dir(path), a.root) {
			a.root = filepath.Dir(a.root)
		}
		switch {
		case args.Bool("remove") && isWithin(files.Real(a.dest), files.Real(filepath.Clean(path))):
			return nil, errors.New("Error, created archive can not be contained in source paths when remove=true") //nolint:staticcheck // Ansible's words.
		case files.State(path) == "absent":
			a.missing = append(a.missing, path)
		default:
			a.sources = append(a.sources, path)
		}
	}
	a.root = strings.TrimSuffix(a.root, "/") + "/"
	return a, nil
}

func isWithin(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

func (a *archiver) state() string {
	switch {
	case a.sources == nil && !files.Exists(a.dest), a.sources != nil && a.call.CheckMode && !files.Exists(a.dest):
		return "absent"
	case a.sources != nil && a.missing != nil:
		return "incomplete"
	case a.sources != nil && !a.bare, archiveName.MatchString(a.dest):
		return "archive"
	}
	return "compress"
}

// pack writes the archive unless dest has those very bytes, as it does when no source has changed.
func (a *archiver) pack(ctx context.Context) error {
	if a.call.CheckMode {
		a.Changed = true
		return nil
	}
	for _, source := range a.sources {
		if err := a.collect(source); err != nil {
			return err
		}
	}
	content := packed(ctx, a.call.Args.String("format"), a.bare, a.members)
	same := false
	if has, err := files.At(a.dest).Digest(ctx, "sha256"); err == nil {
		wanted, _ := content.Digest(ctx, "sha256") // Save meets the same error
		same = has == wanted
	}
	if !same {
		if err := a.Save(ctx, a.dest, content, a.Wanted); err != nil {
			return fmt.Errorf("Error when writing %s archive at %s: %w", a.call.Args.String("format"), a.dest, err) //nolint:staticcheck // Ansible's words.
		}
	}
	if err := a.Apply(a.dest, a.Wanted); err != nil || !a.call.Args.Bool("remove") {
		return err
	}
	return a.removeSources()
}

// collect adds a file, or all that is in a folder, to the members.
func (a *archiver) collect(source string) error {
	if files.IsDir(source) {
		source = strings.TrimSuffix(source, "/") + "/" // which follows a link
	}
	return filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == source && entry.IsDir() || path == a.dest {
			return err
		}
		if files.MatchAny(a.call.Args.Strings("exclusion_patterns"), path) {
			return nil
		}
		info, err := entry.Info()
		if a.bare || a.call.Args.String("format") == "zip" { // these hold what a link leads to
			info, err = os.Stat(path)
		}
		a.members = append(a.members, member{path, strings.TrimPrefix(path, a.root), info})
		return cmp.Or(err, limit.ArchiveEntries.Check(len(a.members)))
	})
}

// removeSources removes what was packed, and the folders that are then empty.
func (a *archiver) removeSources() error {
	paths := slices.Clone(a.sources)
	for _, m := range a.members {
		paths = append(paths, m.path)
	}
	packed := len(a.sources)
	for i, path := range slices.Backward(paths) {
		entries, _ := os.ReadDir(path)
		isFolder := files.State(path) == "directory"
		if isFolder && len(entries) == 0 || !isFolder && i >= packed {
			if err := a.Do(path, func() error { return os.RemoveAll(path) }); err != nil {
				return err
			}
		}
	}
	return nil
}
