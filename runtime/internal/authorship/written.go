package authorship

import (
	"maps"
	"os"
	"strings"
	"unicode"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// NoteWrite says that a task has given the file at path the text content. With
// nil, nothing is known of what it holds.
func (f *Files) NoteWrite(path string, content value.Value) {
	if f == nil {
		return
	}
	path = realPath(path)
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, isText := value.AsString(content); !isText {
		delete(f.written, path)
		return
	}
	if f.written[path] = contentOf(content); len(f.written) > 2*f.existing {
		maps.DeleteFunc(f.written, func(path string, _ Content) bool { _, err := os.Stat(path); return os.IsNotExist(err) })
		f.existing = len(f.written)
	}
}

func contentOf(written value.Value) Content {
	// Any part of the file may be read by itself. Its secrets are known to the run
	// that wrote it, so they are found again in text from outside.
	c := Content{digest: digestOf(value.Str(written)), origin: min(taint.OriginOf(written), trait.Outside)}
	traits := deep.TraitsOf(written)
	if traits&(trait.HasData|trait.HasUnsafe) == 0 {
		return c
	}
	text, _ := written.(value.Text)
	c.foreign, c.onlyNames = taint.Data(""), !taint.IsUnsafe(text)
	for piece, authored := range taint.Pieces(text) {
		c.onlyNames = c.onlyNames && (authored || !strings.ContainsFunc(piece, outsideNames))
	}
	if c.onlyNames || traits&trait.HasTemplate != 0 {
		origins := taint.OriginOfBytes(text)
		for i, origin := range origins {
			origins[i] = min(origin, trait.Outside)
		}
		c.foreign = taint.WithOrigins(text, origins)
	}
	return c
}

func outsideNames(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./", r)
}

// originalOf finds a known file of which text is a copy.
func (f *Files) originalOf(text string, digest uint64) (Content, bool) {
	if original, ok := f.knownAs(digest); ok {
		return original, true
	}
	for _, path := range f.bySize()[int64(len(text))] {
		if origin, ok := f.isShipped(path); ok {
			if data, err := os.ReadFile(path); err == nil && string(data) == text {
				return f.rememberShipped(path, Content{digest: digest, origin: origin}), true
			}
		}
	}
	return Content{}, false
}

// knownAs finds content by its digest. If both the author and someone else wrote the
// same, a copy may be of either, and so is not the author's.
func (f *Files) knownAs(digest uint64) (found Content, ok bool) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for _, known := range [...]map[string]Content{f.written, f.shipped} {
		for _, c := range known {
			switch {
			case c.digest != digest:
			case !c.IsAuthors():
				return c, true
			default:
				found, ok = c, true
			}
		}
	}
	return found, ok
}
