package jinja

import (
	"errors"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Hole stands in a source for text that must not be read as Jinja. It is a byte
// that UTF-8 never has.
const Hole = "\xff"

// CutHoles splits a string or a Text into a source and the values of its holes:
// one for each run of characters that the author did not write.
func CutHoles(text value.Value) (source string, holes []value.Value) {
	t, ok := text.(value.Text)
	if !ok || deep.TraitsOf(t)&(trait.HasData|trait.HasUnsafe) == 0 {
		return value.Str(text), nil
	}
	var b strings.Builder
	at := 0
	for piece, authored := range taint.Pieces(t) {
		if authored {
			b.WriteString(piece)
			for range strings.Count(piece, Hole) {
				holes = append(holes, taint.Data(Hole))
			}
		} else {
			b.WriteString(Hole)
			holes = append(holes, taint.Demote(taint.Cut(t, at, at+len(piece))))
		}
		at += len(piece)
	}
	return b.String(), holes
}

// A filling is text, or a string literal, that has holes in it.
type filling struct {
	parts     []string // one more than there are holes
	firstHole int
}

func (e *filling) eval(f *frame) (value.Value, error) {
	var b taint.TextBuilder
	for i, part := range e.parts {
		if i > 0 {
			b.Write(f.holes[e.firstHole+i-1])
		}
		b.WriteAuthored(part)
	}
	return b.Exact(), nil
}

// A splice is a hole where an expression is due. It may only spell a constant.
type splice struct{ text expr }

var (
	jinjaConstants = map[string]value.Value{"true": true, "false": false, "none": nil}

	errSplicedCode = errors.New("text from a resource stands in an expression at '…', where it is never evaluated: " +
		"it may only be a number, a boolean, a list or a dict, or lie inside quotes; " +
		"use the variable itself, without a nested {{ }}")
)

func (e *splice) eval(f *frame) (value.Value, error) {
	text, err := e.text.eval(f)
	if err != nil {
		return nil, err
	}
	v, ok := ParseLiteral(strings.TrimSpace(value.Str(text)), jinjaConstants)
	if !ok {
		return nil, errSplicedCode
	}
	return taint.Derive(taint.MarkData(v), text), nil
}
