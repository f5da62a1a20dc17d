package jinja

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// An Error is a fault at a place in a template.
type Error struct {
	// File is empty for a template that is a string.
	File         string
	Line, Column int
	// Excerpt is the tag at fault, shortened, and without the text of any Hole.
	Excerpt string
	Err     error
}

func (e *Error) Error() string {
	var place string
	switch {
	case e.File != "":
		place = fmt.Sprintf("%s:%d:%d: ", e.File, e.Line, e.Column)
	case e.Line > 1:
		place = fmt.Sprintf("line %d: ", e.Line)
	}
	if e.Excerpt != "" {
		place += "in `" + e.Excerpt + "`: "
	}
	return place + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// NotFound is the error for a template that does not exist.
type NotFound struct {
	Name string
	// Folders lists where it was looked for.
	Folders []string
}

func (e *NotFound) Error() string {
	return fmt.Sprintf("template '%s' was not found in %s", e.Name, strings.Join(e.Folders, ", "))
}

// A span is a range of bytes in the source.
type span struct{ start, end int }

const longestExcerpt = 160

// Locate gives err the whole template as its place, unless it has one.
func (t *Template) Locate(err error) error { return t.locate(span{0, len(t.source)}, err) }

// locate gives err the place at, unless it has one from further in.
func (t *Template) locate(at span, err error) error {
	switch err.(type) { //nolint:errorlint // a wrapped *Error lies in another template, and this place is still news
	case nil, *Error, jump:
		return err
	}
	excerpt := strings.Join(strings.Fields(strings.ReplaceAll(t.source[at.start:at.end], Hole, "…")), " ")
	if runes := []rune(excerpt); len(runes) > longestExcerpt {
		excerpt = string(runes[:longestExcerpt]) + "…"
	}
	line, column := t.position(at.start)
	return &Error{File: t.file, Line: line, Column: column, Excerpt: excerpt, Err: err}
}

func (t *Template) position(offset int) (line, column int) {
	before := t.source[:offset]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return t.skippedLines + strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[lineStart:]) + 1
}
