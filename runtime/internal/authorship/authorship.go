// Package authorship decides whose text a file holds, and so whether it may be
// evaluated. Only what is known to be the author's is:
//
//   - the project's files as they were shipped (shipped.go);
//   - the author's own stretches of what a task of this process wrote (written.go);
//   - an exact copy of either, however it was made.
//
// All else is data: what a program wrote, a download, and whatever an earlier
// process left behind. A task may write into the project's own folder, so a
// journal that outlasts the process says when tasks were writing (journal.go).
package authorship

import (
	"fmt"
	"hash/maphash"
	"path/filepath"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Files knows the files of one project. It serves all runs, as the disk does,
// and is safe for concurrent use. A nil *Files takes every file for the author's.
type Files struct {
	journal *journal

	mu sync.RWMutex
	// roots are the files and folders in which the author's files are.
	roots []string
	// shipped has the files that were found to be as shipped, and written those
	// that tasks wrote, by their real paths.
	shipped, written map[string]Content
	// existing is the number of written files at the last look for those that are gone.
	existing int

	// bySize lists the files under the roots.
	bySize func() map[int64][]string
}

// New returns the files of the project in dir.
func New(dir string) *Files {
	f := &Files{shipped: map[string]Content{}, written: map[string]Content{}}
	f.journal, f.bySize = openJournal(dir, f.changeTimes), sync.OnceValue(f.indexSizes)
	f.Admit(dir, workTreeOf(dir))
	return f
}

// A Content says whose text one version of a file is. The zero value is the author's.
type Content struct {
	digest uint64
	// foreign is nil if the author wrote it all. Otherwise it is the text with its
	// taint, or any data if it does not matter which parts are the author's.
	foreign value.Value
	origin  trait.Origin
	// onlyNames says that the foreign text cannot have changed the file's structure.
	onlyNames bool
	// unknown says that nothing is known of how the file came to be.
	unknown bool
}

var seed = maphash.MakeSeed()

func digestOf(text string) uint64 { return maphash.String(seed, strings.TrimPrefix(text, "\ufeff")) }

// Of tells whose text is, which was just read from the file at an absolute path.
func (f *Files) Of(path, text string) Content {
	if f == nil || text == "" {
		return Content{}
	}
	digest := digestOf(text)
	if known, ok := f.recall(path, digest); ok {
		return known
	}
	if origin, ok := f.isShipped(path); ok {
		return f.rememberShipped(path, Content{digest: digest, origin: origin})
	}
	if original, ok := f.originalOf(text, digest); ok {
		return original
	}
	return Content{digest: digest, foreign: taint.Data(""), origin: trait.Outside, unknown: true}
}

// recall finds what is known of path. A task's write counts even if it changed nothing.
func (f *Files) recall(path string, digest uint64) (Content, bool) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if len(f.written) > 0 {
		if known, ok := f.written[realPath(path)]; ok && known.digest == digest {
			return known, true
		}
	}
	known, ok := f.shipped[path]
	return known, ok && known.digest == digest
}

// IsAuthors reports whether the author wrote all of it.
func (c Content) IsAuthors() bool { return c.foreign == nil }

// Attribute gives read, which is the file's text or was parsed from it, its taint and its origin.
func (c Content) Attribute(read value.Value) value.Value {
	switch {
	case c.IsAuthors():
	case value.Equal(read, c.foreign):
		return c.foreign
	default:
		read = taint.Derive(read, c.foreign)
	}
	return deep.Freeze(taint.MarkOrigin(read, c.origin))
}

const unknownReason = "it is not known to be the author's: it lies outside the project, or was changed while a task was writing or running a program"

const unknownCure = "If it is yours, keep it in the project or mount it read-only, and save it again while no playbook runs"

// Vouch returns an error for a file that must not be taken whole as code, as included tasks are.
func (c Content) Vouch(path string) error {
	switch {
	case c.unknown:
		return fmt.Errorf("%s cannot be included, since %s. %s", path, unknownReason, unknownCure)
	case !c.IsAuthors() && !c.onlyNames:
		return fmt.Errorf("%s cannot be included, since a task wrote text from a resource, a module or a lookup into it; "+
			"include a file of the project's, and pass that text as a variable", path)
	}
	return nil
}

// Warning explains why the tags in text are not evaluated, if the author may
// have expected them to be. Otherwise it is empty.
func (c Content) Warning(path, text string) string {
	if !c.unknown || !deep.IsTemplate(text) {
		return ""
	}
	return fmt.Sprintf("the tags in %s are not evaluated, since %s. %s", path, unknownReason, unknownCure)
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
