package templar

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// writtenFiles remembers the files into which tasks have put text that is not
// the author's, so that reading one back does not make it so. It serves all runs,
// as the disk does.
type writtenFiles struct {
	mu     sync.RWMutex
	byPath map[string]writtenFile
	// existing is the number of files at the last look for those that are gone.
	existing int
}

type writtenFile struct {
	// text is the content if the author wrote a tag in it, and otherwise any data.
	text value.Value
	// onlyNames says that the foreign text cannot have changed the file's structure.
	onlyNames bool
}

// NoteWrite implements plugin.Scope.
func (s *Scope) NoteWrite(path string, content value.Value) {
	w := &s.engine.written
	path = realPath(path)
	w.mu.Lock()
	defer w.mu.Unlock()
	text, isText := content.(value.Text)
	traits := value.TraitsOf(content)
	if !isText || traits&(value.HasData|value.HasUnsafe) == 0 {
		delete(w.byPath, path)
		return
	}
	file := writtenFile{text: value.Data(""), onlyNames: !text.IsUnsafe()}
	if traits&value.HasTemplate != 0 && !text.IsUnsafe() {
		file.text = text
	}
	for piece, authored := range text.Pieces() {
		file.onlyNames = file.onlyNames && (authored || !strings.ContainsFunc(piece, outsideNames))
	}
	if w.byPath == nil {
		w.byPath = map[string]writtenFile{}
	}
	if w.byPath[path] = file; len(w.byPath) > 2*w.existing {
		maps.DeleteFunc(w.byPath, func(path string, _ writtenFile) bool { _, err := os.Stat(path); return os.IsNotExist(err) })
		w.existing = len(w.byPath)
	}
}

func outsideNames(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./", r)
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func (w *writtenFiles) find(path string) (writtenFile, bool) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if len(w.byPath) == 0 {
		return writtenFile{}, false
	}
	file, ok := w.byPath[realPath(path)]
	return file, ok
}

// Attribute gives what was read from a file the taint of what was written to it.
func (e *Engine) Attribute(path string, read value.Value) value.Value {
	file, ok := e.written.find(path)
	switch {
	case !ok:
		return read
	case value.Equal(read, file.text):
		return file.text
	}
	return value.Freeze(value.Derive(read, file.text))
}

// Attribute implements plugin.Scope.
func (s *Scope) Attribute(path string, read value.Value) value.Value {
	return s.engine.Attribute(path, read)
}

// LoadVars implements plugin.Scope.
func (s *Scope) LoadVars(path string) (*value.Map, error) {
	vars, err := s.Files.LoadVars(path)
	return s.Attribute(path, vars).(*value.Map), err
}

// Vouch returns an error for a file that must not be taken whole as code, as
// included tasks are.
func (e *Engine) Vouch(path string) error {
	if file, ok := e.written.find(path); ok && !file.onlyNames {
		return fmt.Errorf("%s cannot be included, since a task wrote text from a resource, a module or a lookup into it; "+
			"include a file of the project's, and pass that text as a variable", path)
	}
	return nil
}
