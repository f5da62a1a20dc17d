package analysis

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Search is where a file is looked for.
type Search struct {
	dirs      []string
	subfolder string
}

// Search returns where the task finds files of the sort that a role keeps in subfolder.
func (s *Scope) Search(subfolder string) Search {
	return Search{s.view.SearchPath(), subfolder}
}

// includeSearch returns where the template file, or a string, finds those that it includes.
func (s *Scope) includeSearch(file string) Search {
	search := s.Search("templates")
	if file != "" {
		search.dirs = append([]string{filepath.Dir(file)}, search.dirs...)
	}
	return search
}

// Find returns the files that a name may mean. For one that is partly unknown, those are
// all that fit. The error, a *playbook.NotFound, is for a name that is known.
func (s *Scope) Find(search Search, name string) ([]string, error) {
	key := strings.Join(append([]string{name, search.subfolder}, search.dirs...), "\x00")
	result, asked := s.found[key]
	if !asked {
		result.paths, result.err = s.find(search, name)
		s.found[key] = result
	}
	return result.paths, result.err
}

type searched struct {
	paths []string
	err   error
}

func (s *Scope) find(search Search, name string) ([]string, error) {
	if possible.IsKnown(name) {
		path, err := s.Loader.FindFile(search.dirs, search.subfolder, name)
		if err == nil && !isFile(path) && search.subfolder != "files" { // copy takes a folder too
			err = &playbook.NotFound{What: "the file '" + name + "'", Tried: []string{path}}
		}
		if err != nil || !isFile(path) {
			return nil, err
		}
		return []string{path}, nil
	}
	// A name of which nothing is known may as well be a file that a task has made.
	if strings.Trim(name, "/"+possible.Unknown) == "" {
		return nil, nil
	}
	var dirs []string
	for _, dir := range search.dirs {
		dirs = append(dirs, filepath.Join(dir, search.subfolder))
		if strings.Contains(strings.TrimLeft(name, "/"+possible.Unknown), "/") {
			dirs = append(dirs, dir)
		}
	}
	return s.glob(dirs, name, isFile), nil
}

// glob returns the paths in the project that fit a partly unknown name, from the first of dirs that has any.
func (s *Scope) glob(dirs []string, name string, accept func(path string) bool) []string {
	literal := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, `\`, `\\`, possible.Unknown, "*")
	for _, dir := range dirs {
		pattern := filepath.Join(dir, name)
		if filepath.IsAbs(name) {
			pattern = s.Loader.Settings().Abs(name)
		}
		if filepath.IsAbs(name) && !strings.HasPrefix(pattern, s.Dir()) {
			return nil
		}
		matches, _ := filepath.Glob(literal.Replace(pattern)) // the pattern is well formed
		if matches = slices.DeleteFunc(matches, func(path string) bool { return !accept(path) }); len(matches) > 0 {
			return matches
		}
	}
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// eachFile joins what read makes of each file that names may mean. An empty name means none.
func (s *Scope) eachFile(search Search, names value.Value, read func(path string) value.Value) value.Value {
	var results []value.Value
	for _, name := range possible.Texts(names) {
		paths, err := s.Find(search, name)
		if len(paths) == 0 && name != "" && (err == nil || filepath.IsAbs(name) || s.isWritten(name)) {
			results = append(results, possible.Unknown)
		}
		for _, path := range paths {
			results = append(results, read(path))
		}
	}
	return possible.Join(results...)
}

// Read returns the text of a file in the project.
func (s *Scope) Read(path string) value.Value {
	if !isFile(path) || !strings.HasPrefix(path, s.Dir()) {
		return possible.Unknown
	}
	text, err := s.Loader.File(path)
	if err != nil {
		return possible.Unknown
	}
	return string(text)
}

// A Missing is a file or a role that is named and cannot be found.
type Missing struct {
	At Position
	*playbook.NotFound
	// Certain says that whatever comes this way will fail.
	Certain bool
}

// follow returns the files that names may mean, and reports those that are missing.
func (s *Scope) follow(at Position, search Search, names value.Value, computed bool) (paths []string) {
	options := possible.Given(names)
	var missing []*playbook.NotFound
	for _, name := range options {
		found, err := s.Find(search, name)
		paths = append(paths, found...)
		if absent, ok := err.(*playbook.NotFound); ok && s.mustExist(name) { //nolint:errorlint // Find does not wrap it
			missing = append(missing, absent)
		}
	}
	s.reportMissing(at, missing, len(options), computed)
	return paths
}

// mustExist is false for a file that is not the project's: one of the image, of a volume, or of an earlier task.
func (s *Scope) mustExist(name string) bool {
	if filepath.IsAbs(name) && !strings.HasPrefix(name, s.Dir()+"/") || strings.HasPrefix(name, "~") {
		// A path of the image is the project's if its folder is, as /opt/ansible/roles/app/vars may be.
		if folder := s.Loader.Settings().Abs(filepath.Dir(name)); !strings.HasPrefix(folder, s.Dir()+"/") || !playbook.IsDir(folder) {
			return false
		}
	}
	return !strings.Contains(name, "://") && !s.isWritten(name)
}

// isWritten reports whether an earlier task may have made a file, or a folder that it is in.
func (s *Scope) isWritten(name string) bool {
	return slices.ContainsFunc(strings.Split(s.Relative(name), "/"), func(part string) bool { return s.written[part] && strings.Trim(part, ".") != "" })
}

// mayWrite lists the paths that the task may make. A program may make whatever its command line names.
func (c Call) mayWrite() (paths []string) {
	args := c.Module.Args
	if c.Module.Needs != "" { // a guest declares nothing, but follows Ansible's customs
		args = []plugin.Arg{{Name: "dest", Is: plugin.Output}, {Name: "path", Is: plugin.Output}, {Name: "creates", Is: plugin.Output}}
	}
	for _, arg := range args {
		if raw, _ := c.Raw(arg.Name); raw != nil && arg.Is == plugin.Output {
			paths = append(paths, possible.Texts(c.Arg(arg.Name))...)
		} else if arg.Is.StartsProgram() {
			for _, line := range possible.Texts(oneOf(asList(c.Arg(arg.Name)), nil)) {
				paths = append(paths, strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n\"'=<>|&;()", r) })...)
			}
		}
	}
	return paths
}

// reportMissing tells of a name's options that are missing, unless some other is not.
func (s *Scope) reportMissing(at Position, missing []*playbook.NotFound, options int, computed bool) {
	if len(missing) == 0 || len(missing) < options || s.Doubtful || s.visitor.Missing == nil {
		return
	}
	s.visitor.Missing(s, Missing{At: at, NotFound: missing[0], Certain: s.Task != nil && !s.Tolerant() && !s.recovers() && !s.Guards(computed)})
}

var (
	hasBranch    = regexp.MustCompile(`\bif\b`)
	looksForFile = regexp.MustCompile(`\b(exists|isreg|isdir|is[ _]+(not +)?(file|dir|directory))\b`)
)

// Guards reports whether a condition, of a task or in the template under way, may keep a missing file from
// being asked for. Any may do that for a computed name, and one that looks for a file may for every name.
func (s *Scope) Guards(computed bool) bool {
	guards := func(condition string) bool { return computed || looksForFile.MatchString(condition) }
	return hasBranch.MatchString(s.templateText) && guards(s.templateText) ||
		slices.ContainsFunc(s.Conditions(), func(when playbook.Condition) bool { return guards(value.Str(when.Expression)) })
}

// recovers reports whether the task's failure seems to be expected: by its failed_when, or by its own
// block's rescue. A rescue further out is more often there to report a failure.
func (s *Scope) recovers() bool {
	isRescued := len(s.Chain) > 1 && len(s.Chain[1].Rescue) > 0 && slices.Contains(s.Chain[1].Block, s.Task)
	return isRescued || s.Task != nil && len(s.Task.FailedWhen) > 0
}
