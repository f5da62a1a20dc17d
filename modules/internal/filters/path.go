package filters

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var pathFilters = []plugin.Filter{
	{Name: "basename", Doc: "Gives what follows the last slash.", Apply: ofPath(func(p string) value.Value { return p[nameStart(p, "/"):] })},
	{Name: "dirname", Doc: "Gives what precedes the last slash.", Apply: ofPath(func(p string) value.Value { return directory(p, "/") })},
	{Name: "splitext", Doc: "Splits a path into its stem and its extension.", Apply: ofPath(splitExtension)},
	{Name: "normpath", Doc: "Removes needless slashes and dots.", Apply: ofPath(normalPath)},
	{Name: "path_join", Doc: "Joins a list of path parts; an absolute one starts anew.", Apply: joinPath},
	{Name: "commonpath", Doc: "Gives the longest path that all in a list start with.", Apply: commonPath},
	{Name: "relpath", Doc: "Gives the way to a path from `start`.", Signature: takes(optional("start", nil)), Apply: relativePath},
	{Name: "realpath", Doc: "Makes a path absolute and follows its links.", Volatile: true, Apply: ofScopedPath(resolved)},
	{Name: "expanduser", Doc: "Replaces a leading ~ by a home folder.", Volatile: true, Apply: ofPath(expandUser)},
	{Name: "expandvars", Doc: "Replaces $NAME by an environment variable, where it is set.", Volatile: true, Apply: expandVariables},
	{Name: "fileglob", Doc: "Lists the files that match a pattern.", Volatile: true, Apply: ofScopedPath(matchingFiles)},
	{
		Name: "win_basename", Doc: "Gives the last part of a Windows path.",
		Apply: ofWindowsPath(func(_, rest string) value.Value { return rest[nameStart(rest, `\/`):] }),
	},
	{
		Name: "win_dirname", Doc: "Gives all but the last part of a Windows path.",
		Apply: ofWindowsPath(func(drive, rest string) value.Value { return drive + directory(rest, `\/`) }),
	},
	{
		Name: "win_splitdrive", Doc: "Splits a Windows path into its drive and the rest.",
		Apply: ofWindowsPath(func(drive, rest string) value.Value { return value.NewTuple(drive, rest) }),
	},
}

func ofPath(f func(path string) value.Value) filterFunc {
	return ofScopedPath(func(_ plugin.Scope, p string) value.Value { return f(p) })
}

func ofScopedPath(f func(scope plugin.Scope, path string) value.Value) filterFunc {
	return func(scope plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
		p, ok := value.AsString(input)
		if !ok {
			return nil, wrongType(theInput, "text", input)
		}
		return f(scope, p), nil
	}
}

func ofWindowsPath(f func(drive, rest string) value.Value) filterFunc {
	return ofPath(func(p string) value.Value {
		drive := windowsDrive().FindString(p)
		return f(drive, p[len(drive):])
	})
}

// A drive is a share, such as \\host\share, or a letter.
var windowsDrive = lazyRegexp(`(?i)^([\\/]{2}(\?[\\/]UNC[\\/])?[^\\/]*([\\/][^\\/]*)?|[^\\/]:)`)

func nameStart(p, separators string) int { return strings.LastIndexAny(p, separators) + 1 }

func directory(p, separators string) string {
	head := p[:nameStart(p, separators)]
	return cmp.Or(strings.TrimRight(head, separators), head)
}

func splitExtension(p string) value.Value {
	extension := path.Ext(strings.TrimLeft(p[nameStart(p, "/"):], "."))
	return value.NewTuple(strings.TrimSuffix(p, extension), extension)
}

// normalPath keeps exactly two leading slashes, to which POSIX allows a meaning.
func normalPath(p string) value.Value {
	if strings.HasPrefix(p, "//") && !strings.HasPrefix(p, "///") {
		return "/" + path.Clean(p)
	}
	return path.Clean(p)
}

func (r *reader) paths(v value.Value) (paths []string) {
	for _, item := range r.list(v, theInput) {
		paths = append(paths, r.text(item, "each path"))
	}
	if len(paths) == 0 {
		r.check(errors.New("the list must not be empty"))
	}
	return paths
}

func joinPath(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
	if isText(input) {
		return input, nil
	}
	var r reader
	r.require(isSequence(input), "path_join expects string or sequence", input)
	var joined []byte
	for _, part := range r.paths(input) {
		if path.IsAbs(part) {
			joined = joined[:0]
		} else if len(joined) > 0 && joined[len(joined)-1] != '/' {
			joined = append(joined, '/')
		}
		if r.fits(len(joined), 1, len(part)); r.err == nil {
			joined = append(joined, part...)
		}
	}
	return string(joined), r.err
}

func commonPath(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
	var r reader
	r.require(isSequence(input), "commonpath expects sequence", input)
	paths := r.paths(input)
	if r.err != nil {
		return nil, r.err
	}
	var common []string
	for i, p := range paths {
		if path.IsAbs(p) != path.IsAbs(paths[0]) {
			return nil, failf("Can't mix absolute and relative paths")
		}
		parts := slices.DeleteFunc(strings.Split(p, "/"), func(part string) bool { return part == "" || part == "." })
		shared := 0
		for shared < len(parts) && (i == 0 || shared < len(common) && parts[shared] == common[shared]) {
			shared++
		}
		common = parts[:shared]
	}
	if path.IsAbs(paths[0]) {
		return "/" + strings.Join(common, "/"), nil
	}
	return strings.Join(common, "/"), nil
}

func relativePath(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	target, targetErr := filepath.Abs(r.text(input, theInput))
	start, startErr := filepath.Abs(r.textOr(args.Values[0], "start", "."))
	if !value.Truth(input) {
		r.check(errors.New("the path must not be empty"))
	}
	if err := cmp.Or(r.err, targetErr, startErr); err != nil {
		return nil, err
	}
	return filepath.Rel(start, target)
}
