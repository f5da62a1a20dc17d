package filters

import (
	"cmp"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/modules/internal/shell"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var textFilters = []plugin.Filter{
	{Name: "string", Doc: "Converts to text, which then stays text.", KeepsTaint: true, StaysText: true, Apply: toText},
	{Name: "lower", Doc: "Converts to lower case.", Apply: textMethod("lower")},
	{Name: "upper", Doc: "Converts to upper case.", Apply: textMethod("upper")},
	{Name: "capitalize", Doc: "Makes the first character upper case, and the rest lower case.", Apply: textMethod("capitalize")},
	{Name: "title", Doc: "Capitalizes each word.", Apply: title},
	{Name: "trim", Doc: "Removes white space, or `chars`, from both ends.", Signature: takes(optional("chars", nil)), Apply: textMethod("strip")},
	{Name: "center", Doc: "Pads both sides with spaces.", Signature: takes(optional("width", 80)), Apply: textMethod("center")},
	{
		Name: "split", Doc: "Splits text at `sep`, or at white space.",
		Signature: takes(optional("sep", nil), optional("maxsplit", -1)),
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			var r reader
			r.text(input, theInput)
			parts := r.method(scope, input, "split", args.Values...)
			return parts, r.err
		},
	},
	{
		Name: "replace", Doc: "Replaces `old` by `new`, everywhere or `count` times.",
		Signature: takes(required("old"), required("new"), optional("count", nil)),
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			var r reader
			count := r.integerOr(args.Values[2], "count", -1)
			replaced := r.method(scope, r.printed(input), "replace", r.printed(args.Values[0]), r.printed(args.Values[1]), count)
			return replaced, r.err
		},
	},
	{
		Name: "join", Doc: "Joins the items, or an attribute of each, with `d` between them.", KeepsTaint: true,
		Signature: takes(optional("d", ""), optional("attribute", nil)), Apply: join,
	},
	{
		Name: "format", Doc: "Fills in a format, as the % operator does.", KeepsTaint: true,
		Signature: plugin.Signature{Variadic: true, Keywords: true},
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			var r reader
			format, operands := r.printed(input), value.Value(value.NewTuple(args.Rest...))
			if args.Keywords.Len() > 0 {
				if operands = args.Keywords; len(args.Rest) > 0 {
					return nil, errors.New("takes arguments by position or by name, not both")
				}
			}
			result, err := py.Operate("%", format, operands)
			return result, cmp.Or(r.err, err)
		},
	},
	{
		Name: "wordcount", Doc: "Counts words.",
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
			words := 0
			for range strings.FieldsFuncSeq(value.Str(input), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
				words++
			}
			return words, nil
		},
	},
	{
		Name: "quote", Doc: "Quotes for a POSIX shell.",
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
			if input == nil {
				input = ""
			}
			return shell.Quote(asText(input)), nil
		},
	},
}

func toText(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
	var r reader
	text := r.printed(input)
	return text, r.err
}

// textMethod passes the arguments to a method of the printed input.
func textMethod(name string) filterFunc {
	return func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
		var r reader
		result := r.method(scope, r.printed(input), name, args.Values...)
		return result, r.err
	}
}

// title differs from str.title: only white space, a hyphen or an opening bracket starts a word.
func title(scope plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
	var r reader
	var out strings.Builder
	for rest := value.Str(input); rest != ""; {
		end := len(rest)
		if i := strings.IndexFunc(rest, func(r rune) bool { return isSpace(r) || strings.ContainsRune("-({[<", r) }); i >= 0 {
			_, size := utf8.DecodeRuneInString(rest[i:])
			end = i + size
		}
		_, first := utf8.DecodeRuneInString(rest)
		out.WriteString(value.Str(r.method(scope, rest[:first], "upper")))
		out.WriteString(value.Str(r.method(scope, rest[first:end], "lower")))
		rest = rest[end:]
	}
	return out.String(), r.err
}

func join(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	var out taint.TextBuilder
	separator, path := r.printed(args.Values[0]), parseAttribute(args.Values[1])
	for i, item := range r.items(input) {
		if i > 0 {
			out.Write(separator)
		}
		out.Write(r.printed(r.follow(scope, item, path, nil)))
		if r.fits(out.Len(), 0, 0); r.err != nil {
			break
		}
	}
	return out.Value(), r.err
}
