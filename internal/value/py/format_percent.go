package py

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var percentField = regexp.MustCompile(`(?s)^%(\([^)]*\))?([-+ #0]*)(\*|\d*)(\.(?:\*|\d*))?[hlL]?(.)`)

// Percent is Python's format % args, where args is a tuple, a map or one value.
// Text keeps its taint.
func Percent(format, args value.Value) (value.Value, error) {
	p := percent{args: args, pending: []value.Value{args}}
	l, isList := args.(*value.List)
	if l.IsTuple() {
		p.pending = l.Items()
	}
	var out taint.TextBuilder
	for rest := value.Str(format); ; {
		literal, _, found := strings.Cut(rest, "%")
		out.Write(taint.Derive(literal, format))
		if rest = rest[len(literal):]; !found {
			break
		}
		field := percentField.FindStringSubmatch(rest)
		if field == nil {
			return nil, errors.New("incomplete % format; write %% for a percent sign")
		}
		rest = rest[len(field[0]):]
		text, err := p.field(field)
		if err = cmp.Or(err, limit.RenderedBytes.Check(out.Len())); err != nil {
			return nil, err
		}
		out.Write(taint.Derive(text, format))
	}
	if _, isMap := args.(*value.Map); len(p.pending) > 0 && !isMap && (!isList || l.IsTuple()) {
		return nil, errors.New("not all arguments converted during string formatting")
	}
	return out.Value(), nil
}

type percent struct {
	args    value.Value
	pending []value.Value
}

func (p *percent) next() (value.Value, error) {
	if len(p.pending) == 0 {
		return nil, errors.New("not enough arguments for format string")
	}
	v := p.pending[0]
	p.pending = p.pending[1:]
	return v, nil
}

// size reads a width or a precision.
func (p *percent) size(text string) (int, error) {
	if text != "*" {
		n, _ := strconv.Atoi(text) // absent is zero, and too large fails the limit
		return n, nil
	}
	v, err := p.next()
	n, ok := value.AsInt(v)
	if err == nil && !ok {
		err = errors.New("* in a % format needs an integer")
	}
	return n, err
}

func (p *percent) field(match []string) (_ value.Value, err error) {
	key, flags, width, precision, verb := match[1], match[2], match[3], match[4], match[5]
	if match[0] == "%%" {
		return "%", nil
	}
	if key != "" {
		m, _ := p.args.(*value.Map)
		v, ok := m.Get(key[1 : len(key)-1])
		if !ok {
			return nil, Unexpectedf("the %% format needs a mapping with the key %s", key)
		}
		p.pending = []value.Value{v}
	}
	spec := formatSpec{verb: verb, alternate: strings.Contains(flags, "#"), precision: -1}
	if spec.width, err = p.size(width); err != nil {
		return nil, err
	}
	if precision != "" {
		if spec.precision, err = p.size(precision[1:]); err != nil {
			return nil, err
		}
	}
	if strings.Contains(flags, "-") || spec.width < 0 {
		spec.align, spec.width = "<", max(spec.width, -spec.width)
	}
	v, err := p.next()
	if err != nil {
		return nil, err
	}
	text, err := spec.percentValue(v, flags)
	return taint.Derive(fromCode(text, verb), v), err
}

// fromCode makes data of a brace that the verb c spelled: a number has no taint
// to show that it came from a resource.
func fromCode(text, spec string) value.Value {
	if strings.HasSuffix(spec, "c") && strings.Contains(text, "{") {
		return taint.Data(text)
	}
	return text
}

func (f formatSpec) percentValue(v value.Value, flags string) (string, error) {
	if s, ok := value.AsString(v); ok && f.verb == "c" && utf8.RuneCountInString(s) == 1 {
		f.verb = "s"
	}
	if strings.Contains("sra", f.verb) {
		text, err := convert(v, f.verb)
		if err != nil {
			return "", err
		}
		f.verb, f.align, f.alternate = "s", cmp.Or(f.align, ">"), false
		return f.format(text)
	}
	if !strings.Contains("cdiuoxXeEfFgG", f.verb) {
		return "", errors.New("unsupported character in a % format; write %% for a percent sign")
	}
	f.zero = strings.Contains(flags, "0") && f.align == ""
	if strings.Contains(flags, "+") {
		f.sign = "+"
	} else if strings.Contains(flags, " ") {
		f.sign = " "
	}
	if strings.Contains("diu", f.verb) {
		f.verb = "d"
		if x, ok := v.(float64); ok && !math.IsInf(x, 0) && !math.IsNaN(x) {
			v, _ = big.NewFloat(x).Int(nil)
		}
	}
	if strings.Contains("cdoxX", f.verb) {
		f.digits, f.precision = f.precision, -1
	}
	return f.format(v)
}
