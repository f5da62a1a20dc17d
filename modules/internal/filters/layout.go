package filters

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var layoutFilters = []plugin.Filter{
	{
		Name: "indent", Doc: "Indents every line but the first and the blank ones.",
		Signature: takes(optional("width", 4), optional("first", false), optional("blank", false), optional("indentfirst", false)), Apply: indent,
	},
	{
		Name: "truncate", Doc: "Cuts text that is longer than `length` and `leeway` together.",
		Signature: takes(optional("length", 255), optional("killwords", false), optional("end", "..."), optional("leeway", nil)),
		Apply:     truncate,
	},
	{
		Name: "wordwrap", Doc: "Wraps each line to a width.",
		Signature: takes(optional("width", 79), optional("break_long_words", true), optional("wrapstring", nil), optional("break_on_hyphens", true)),
		Apply:     wordwrap,
	},
	{
		Name: "comment", Doc: "Turns text into a comment: plain, c, cblock, erlang or xml.",
		Signature: plugin.Signature{Keywords: true, Params: []plugin.Param{optional("style", "plain"), optional("decoration", nil), optional("beginning", nil), optional("end", nil),
			optional("prefix", nil), optional("prefix_count", 1), optional("postfix", nil), optional("postfix_count", 1), optional("newline", "\n")}},
		Apply: comment,
	},
	{Name: "pprint", Doc: "Prints a value as Python's pprint does.", Apply: prettyPrint},
}

func (r *reader) lines(scope plugin.Scope, text string) []value.Value {
	return r.items(r.method(scope, text, "splitlines"))
}

func indent(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	text := r.text(input, theInput)
	lines := r.lines(scope, text+"\n")
	unit, count := " ", 1
	if given, ok := value.AsString(args.Values[0]); ok {
		unit = given
	} else {
		count = max(r.integer(args.Values[0], "width"), 0)
	}
	if r.fits(len(text), len(lines), count*len(unit)); r.err != nil {
		return nil, r.err
	}
	margin, blank := strings.Repeat(unit, count), value.Truth(args.Values[2])
	first := value.Truth(args.Values[1]) || value.Truth(args.Values[3]) // Jinja 2 calls it indentfirst
	var out strings.Builder
	out.Grow(len(text) + len(lines)*len(margin))
	for i, line := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		if i == 0 && first || i > 0 && (blank || value.Truth(line)) {
			out.WriteString(margin)
		}
		out.WriteString(value.Str(line))
	}
	return out.String(), nil
}

func truncate(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	length, end := r.integer(args.Values[0], "length"), r.text(args.Values[2], "end")
	leeway, kept := r.integerOr(args.Values[3], "leeway", 5), length-utf8.RuneCountInString(end)
	size, err := py.Len(input)
	if r.check(err); length < 0 || kept < 0 || leeway < 0 {
		r.check(errors.New("length must be at least that of end, and leeway must not be negative"))
	}
	if r.err != nil || size-leeway <= length {
		return input, r.err
	}
	text := r.text(input, theInput)
	text = text[:runeOffset(text, kept)]
	if space := strings.LastIndexByte(text, ' '); space >= 0 && !value.Truth(args.Values[1]) {
		text = text[:space]
	}
	return text + end, r.err
}

// runeOffset returns where the first count characters of text end.
func runeOffset(text string, count int) int {
	for offset := range text {
		if count--; count < 0 {
			return offset
		}
	}
	return len(text)
}

type commentStyle struct{ beginning, decoration, end string }

var commentStyles = map[string]commentStyle{
	"plain":  {decoration: "# "},
	"erlang": {decoration: "% "},
	"c":      {decoration: "// "},
	"cblock": {"/*", " * ", " */"},
	"xml":    {"<!--", " - ", "-->"},
}

func comment(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	style, ok := commentStyles[value.Str(args.Values[0])]
	if !ok {
		return nil, failf("Invalid style: it must be plain, c, cblock, erlang or xml")
	}
	var r reader
	text, newline := r.text(input, theInput), r.text(args.Values[8], "newline")
	decoration := r.textOr(args.Values[1], "decoration", style.decoration)
	bare := strings.TrimRightFunc(decoration, isSpace)
	beginning, end := r.textOr(args.Values[2], "beginning", style.beginning), r.textOr(args.Values[3], "end", style.end)
	above, aboveCount := r.textOr(args.Values[4], "prefix", bare), r.integer(numeric(args.Values[5]), "prefix_count")
	below, belowCount := newline+r.textOr(args.Values[6], "postfix", bare), r.integer(args.Values[7], "postfix_count")
	if above != "" && above != newline {
		above += newline
	}
	r.fits(0, aboveCount, len(above))
	r.fits(0, belowCount, len(below))
	if r.fits(len(text), strings.Count(text, newline), len(decoration)); r.err != nil {
		return nil, r.err
	}
	text = decoration + strings.ReplaceAll(text, newline, newline+decoration)
	text = strings.ReplaceAll(text, decoration+newline, bare+newline)
	text = strings.Repeat(above, max(aboveCount, 0)) + text + strings.Repeat(below, max(belowCount, 0))
	if beginning != "" {
		text = beginning + newline + text
	}
	if end != "" {
		text += newline + end
	}
	return text, nil
}
