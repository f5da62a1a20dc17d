package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var findModule = &plugin.Module{
	Name: "ansible.builtin.find",
	Doc:  "Lists the files that match, in the order of their names.",
	Args: []plugin.Arg{
		{Name: "paths", Aliases: []string{"name", "path"}, Type: plugin.List, Elements: plugin.Path, Required: true},
		{Name: "patterns", Aliases: []string{"pattern"}, Type: plugin.List, Elements: plugin.String},
		{Name: "excludes", Aliases: []string{"exclude"}, Type: plugin.List, Elements: plugin.String},
		{Name: "use_regex", Type: plugin.Bool, Default: false},
		{Name: "contains", Type: plugin.String},
		{Name: "read_whole_file", Type: plugin.Bool, Default: false},
		{Name: "encoding", Type: plugin.String, Default: "utf-8"},
		{Name: "file_type", Type: plugin.String, Default: "file", Choices: []value.Value{"any", "directory", "file", "link"}},
		{Name: "age", Type: plugin.String},
		{Name: "age_stamp", Type: plugin.String, Default: "mtime", Choices: []value.Value{"atime", "ctime", "mtime"}},
		{Name: "size", Type: plugin.String},
		{Name: "mode"},
		{Name: "exact_mode", Type: plugin.Bool, Default: true},
		{Name: "recurse", Type: plugin.Bool, Default: false},
		{Name: "depth", Type: plugin.Int},
		{Name: "hidden", Type: plugin.Bool, Default: false},
		{Name: "follow", Type: plugin.Bool, Default: false},
		{Name: "get_checksum", Type: plugin.Bool, Default: false},
		{Name: "checksum_algorithm", Aliases: []string{"checksum", "checksum_algo"}, Type: plugin.String, Choices: checksumAlgorithms},
		{Name: "limit", Type: plugin.Int},
	},
	CheckMode: true,
	Run:       find,
}

// A finder walks folders for the find module.
type finder struct {
	call      *plugin.Call
	age, size threshold
	mode      uint32

	found    *value.List
	examined int
	skipped  *value.Map
}

func find(ctx context.Context, call *plugin.Call) (_ *value.Map, err error) {
	f := &finder{call: call, found: value.NewList(), skipped: value.NewMap(0)}
	if err := requireNewer(call, "checksum_algorithm"); err != nil {
		return nil, err
	}
	if call.Args.Has("limit") && call.Args.Int("limit") <= 0 {
		return nil, fmt.Errorf("limit cannot be %d (use None for unlimited)", call.Args.Int("limit"))
	}
	if f.age, err = parseThreshold(call.Args, "age", map[string]float64{"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}); err != nil {
		return value.MapOf("age", call.Args.Dig("age")), err
	}
	if f.size, err = parseThreshold(call.Args, "size", map[string]float64{"b": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}); err != nil {
		return value.MapOf("size", call.Args.Dig("size")), err
	}
	if mode := call.Args.Dig("mode"); value.Truth(mode) {
		if _, isText := value.AsString(mode); !isText {
			return nil, fmt.Errorf("argument 'mode' is not a string and conversion is not allowed, value is of type %s: put it in quotes", value.TypeName(mode))
		}
		if f.mode, err = files.Mode(mode, 0); err != nil {
			return nil, err
		}
	}
	for _, folder := range call.Args.Strings("paths") {
		if folder == "" || !files.IsDir(files.Source(call, folder)) {
			f.skipped.Set(folder, "'"+folder+"' is not a directory")
		} else if err := f.walk(ctx, folder, 1); err != nil {
			return nil, err
		}
	}
	result := value.MapOf("files", f.found, "changed", false, "msg", "All paths examined", "matched", f.found.Len(), "examined", f.examined, "skipped_paths", f.skipped)
	if f.isFull() {
		result.Set("msg", "Limit of matches reached")
	}
	if f.skipped.Len() > 0 {
		warnings := value.NewList()
		for path, cause := range f.skipped.All() {
			warnings.Append("Skipped '" + value.Str(path) + "' path due to this access issue: " + value.Str(cause))
		}
		result.Update(value.MapOf("msg", "Not all paths examined, check warnings for details", "warnings", warnings))
	}
	return result, nil
}

func (f *finder) isFull() bool {
	return f.call.Args.Has("limit") && f.found.Len() >= f.call.Args.Int("limit")
}

// walk looks at a folder's files, then at its folders, and then inside those.
func (f *finder) walk(ctx context.Context, folder string, depth int) error {
	if f.isFull() {
		return nil
	}
	args := f.call.Args
	entries, err := os.ReadDir(files.Source(f.call, folder))
	if err != nil {
		f.skipped.Set(folder, err.Error())
		return nil
	}
	f.examined += len(entries)
	if err := cmp.Or(context.Cause(ctx), limit.SequenceLength.Check(f.examined)); err != nil || args.Bool("depth") && depth > args.Int("depth") {
		return err
	}
	var plain, folders, below []string
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if !entry.IsDir() && (entry.Type() != fs.ModeSymlink || !files.IsDir(files.Source(f.call, path))) {
			plain = append(plain, path)
			continue
		}
		folders = append(folders, path)
		if args.Bool("recurse") && (entry.IsDir() || args.Bool("follow")) {
			below = append(below, path)
		}
	}
	for _, path := range append(plain, folders...) {
		if err := f.consider(ctx, path); err != nil || f.isFull() {
			return err
		}
	}
	for _, path := range below {
		if err := f.walk(ctx, path, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) consider(ctx context.Context, name string) error {
	if ok, err := f.nameFits(filepath.Base(name)); err != nil || !ok {
		return err
	}
	path := files.Source(f.call, name)
	status, err := files.Stat(path, false)
	if err != nil {
		f.skipped.Set(name, err.Error())
		return nil
	}
	if !f.statusFits(status) {
		return nil
	}
	if ok, err := f.contentFits(path); err != nil || !ok {
		return err
	}
	facts := statusFacts(name, status)
	if f.call.Args.Bool("get_checksum") && status.Is(unix.S_IFREG) {
		checksum, err := files.At(path).Digest(ctx, cmp.Or(f.call.Args.String("checksum_algorithm"), "sha1"))
		if err != nil {
			return err
		}
		facts.Set("checksum", checksum)
	}
	f.found.Append(facts)
	return nil
}

func (f *finder) nameFits(name string) (bool, error) {
	args := f.call.Args
	if strings.HasPrefix(name, ".") && !args.Bool("hidden") {
		return false, nil
	}
	matchesAny := func(patterns []string) (bool, error) {
		if !args.Bool("use_regex") {
			return files.MatchAny(patterns, name), nil
		}
		for _, pattern := range patterns {
			if ok, err := matches(pattern, name); err != nil || ok {
				return ok, err
			}
		}
		return false, nil
	}
	included, includeErr := matchesAny(args.Strings("patterns"))
	excluded, excludeErr := matchesAny(args.Strings("excludes"))
	return (included || !args.Bool("patterns")) && !excluded, cmp.Or(includeErr, excludeErr)
}

var fileTypes = map[string]uint32{"directory": unix.S_IFDIR, "file": unix.S_IFREG, "link": unix.S_IFLNK}

func (f *finder) statusFits(status *files.Status) bool {
	args := f.call.Args
	kind, oneKind := fileTypes[args.String("file_type")]
	stamp := map[string]unix.Timespec{"atime": status.Atim, "ctime": status.Ctim, "mtime": status.Mtim}[args.String("age_stamp")]
	switch {
	case oneKind && !status.Is(kind),
		!f.age.admits(f.call.Host().Now().Sub(time.Unix(stamp.Unix())).Seconds()),
		status.Is(unix.S_IFREG) && !f.size.admits(float64(status.Size)):
		return false
	case !args.Bool("mode"):
		return true
	case args.Bool("exact_mode"):
		return status.Mode&files.Permissions == f.mode
	}
	return status.Mode&f.mode != 0
}

func (f *finder) contentFits(path string) (bool, error) {
	args := f.call.Args
	if args.Dig("contains") == nil || args.String("file_type") != "file" {
		return true, nil
	}
	raw, err := files.At(path).Read()
	if errors.Is(err, fs.ErrPermission) {
		return false, nil
	}
	text, decodeErr := files.Decode(raw, args.String("encoding"))
	if err = cmp.Or(err, decodeErr); err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if args.Bool("read_whole_file") {
		return searches(args.String("contains"), text)
	}
	for line := range strings.Lines(text) {
		if ok, err := matches(args.String("contains"), line); err != nil || ok {
			return ok, err
		}
	}
	return false, nil
}

// A threshold is a least amount, or when negative, a greatest. Zero admits anything.
type threshold float64

func (t threshold) admits(amount float64) bool {
	if t < 0 {
		return amount <= float64(-t)
	}
	return t == 0 || amount >= float64(t)
}

func parseThreshold(args *value.Map, name string, units map[string]float64) (threshold, error) {
	text := strings.ToLower(args.String(name))
	if text == "" {
		return 0, nil
	}
	number, unit := text, 1.0
	if factor, ok := units[text[len(text)-1:]]; ok {
		number, unit = text[:len(text)-1], factor
	}
	count, err := strconv.Atoi(number)
	if err != nil {
		return 0, fmt.Errorf("failed to process %s '%s': want a whole number, with one of the units %s", name, text, slices.Sorted(maps.Keys(units)))
	}
	return threshold(float64(count) * unit), nil
}
