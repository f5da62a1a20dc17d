package py

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/literal"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A formatSpec says how to print one value, for both % and str.format.
type formatSpec struct {
	fill, align, sign, grouping, verb string
	alternate, zero                   bool
	width, precision                  int // precision is -1 when not given
	digits                            int // the least digits of an integer
}

var formatSpecPattern = regexp.MustCompile(`(?s)^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d*)([,_])?(?:\.(\d+))?([a-zA-Z%])?$`)

func parseFormatSpec(text string) (formatSpec, error) {
	m := formatSpecPattern.FindStringSubmatch(text)
	if m == nil {
		return formatSpec{}, errors.New("invalid format specifier")
	}
	spec := formatSpec{fill: m[1], align: m[2], sign: m[3], alternate: m[4] != "", zero: m[5] != "", grouping: m[7], verb: m[9]}
	spec.width, _ = strconv.Atoi(m[6]) // absent is zero, and too large fails the limit
	spec.precision, _ = strconv.Atoi(cmp.Or(m[8], "-1"))
	return spec, nil
}

func (f formatSpec) format(v value.Value) (string, error) {
	if err := limit.RenderedBytes.Check(max(f.width, f.precision, f.digits)); err != nil {
		return "", err
	}
	if s, ok := value.AsString(v); ok && (f.verb == "" || f.verb == "s") && f.sign+f.grouping == "" && f.align != "=" && !f.alternate {
		if f.precision >= 0 && f.precision < utf8.RuneCountInString(s) {
			s = string([]rune(s)[:f.precision])
		}
		return f.pad("", s, "<"), nil
	}
	if n, ok := value.AsBigInt(v); ok && strings.Contains("bcdnoxX", f.verb) && f.precision < 0 {
		return f.integer(n)
	}
	if x, ok := value.AsFloat(v); ok && strings.Contains("eEfFgGn%", f.verb) && (f.verb != "" || value.TypeName(v) == "float") {
		return f.real(x), nil
	}
	return "", cmp.Or(value.Defined(v), fmt.Errorf("this format does not apply to a value of type '%s'", value.TypeName(v)))
}

func (f formatSpec) integer(n *big.Int) (string, error) {
	if f.verb == "c" {
		if n.Sign() < 0 || n.Cmp(big.NewInt(utf8.MaxRune)) > 0 {
			return "", errors.New("the number is not a character")
		}
		return f.pad("", string(rune(n.Int64())), ">"), nil
	}
	base, group, prefix := 10, 3, ""
	if other := map[string]int{"b": 2, "o": 8, "x": 16, "X": 16}[f.verb]; other != 0 {
		if base, group = other, 4; f.grouping == "," {
			return "", errors.New("only decimal numbers can be grouped with ','")
		}
		if f.alternate {
			prefix = "0" + f.verb
		}
	}
	digits := new(big.Int).Abs(n).Text(base)
	if f.verb == "X" {
		digits = strings.ToUpper(digits)
	}
	digits = strings.Repeat("0", max(f.digits-len(digits), 0)) + digits
	return f.number(n.Sign() < 0, prefix, digits, "", group), nil
}

func (f formatSpec) real(x float64) string {
	negative, suffix := math.Signbit(x) && !math.IsNaN(x), ""
	if x = math.Abs(x); f.verb == "%" {
		x, suffix = x*100, "%"
	}
	text := f.magnitude(x)
	if f.verb == "E" || f.verb == "F" || f.verb == "G" {
		text = strings.ToUpper(text)
	}
	rest := strings.TrimLeft(text, "0123456789")
	whole := text[:len(text)-len(rest)]
	if f.alternate && whole != "" && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	return f.number(negative, "", whole, rest+suffix, 3)
}

func (f formatSpec) magnitude(x float64) string {
	precision := f.precision
	if precision < 0 {
		precision = 6
	}
	switch {
	case math.IsInf(x, 0), math.IsNaN(x), f.verb == "" && f.precision < 0:
		return value.Repr(x)
	case f.verb == "e" || f.verb == "E":
		return strconv.FormatFloat(x, 'e', precision, 64)
	case f.verb == "f" || f.verb == "F" || f.verb == "%":
		return strconv.FormatFloat(x, 'f', precision, 64)
	}
	precision = max(precision, 1)
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', precision-1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	exponent = "e" + exponent
	// With no verb, a digit must fit after the point.
	if power >= -4 && (power < precision-1 || power < precision && f.verb != "") {
		digits, exponent = strconv.FormatFloat(x, 'f', precision-1-power, 64), ""
	}
	if !f.alternate && strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	if f.verb == "" && exponent == "" && !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + exponent
}

// number signs, groups and pads a number whose digits before the point are whole.
func (f formatSpec) number(negative bool, prefix, whole, rest string, group int) string {
	if negative {
		prefix = "-" + prefix
	} else if f.sign != "-" {
		prefix = f.sign + prefix
	}
	if f.zero {
		f.align = cmp.Or(f.align, "=")
	}
	if f.grouping != "" && whole != "" {
		if f.align == "=" && (f.fill == "0" || f.zero && f.fill == "") { // padding zeros are grouped too
			room := f.width - len(prefix) - len(rest)
			whole = strings.Repeat("0", max(room-(room-1)/(group+1)-len(whole), 0)) + whole
		}
		var grouped strings.Builder
		for i := range len(whole) {
			if i > 0 && (len(whole)-i)%group == 0 {
				grouped.WriteString(f.grouping)
			}
			grouped.WriteByte(whole[i])
		}
		whole = grouped.String()
	}
	return f.pad(prefix, whole+rest, ">")
}

func (f formatSpec) pad(prefix, body, defaultAlign string) string {
	fill := cmp.Or(f.fill, " ")
	if f.zero {
		fill = cmp.Or(f.fill, "0")
	}
	missing := max(f.width-len(prefix)-utf8.RuneCountInString(body), 0)
	switch cmp.Or(f.align, defaultAlign) {
	case "<":
		return prefix + body + strings.Repeat(fill, missing)
	case "^":
		return strings.Repeat(fill, missing/2) + prefix + body + strings.Repeat(fill, missing-missing/2)
	case "=":
		return prefix + strings.Repeat(fill, missing) + body
	}
	return strings.Repeat(fill, missing) + prefix + body
}

// convert applies str, repr or ascii, named by their first letters.
func convert(v value.Value, letter string) (string, error) {
	switch letter {
	case "s":
		return value.Str(v), deep.Defined(v)
	case "r":
		return value.Repr(v), nil
	case "a":
		var out []byte
		for _, r := range value.Repr(v) {
			if r < utf8.RuneSelf {
				out = append(out, byte(r))
			} else {
				out = literal.AppendEscape(out, r)
			}
		}
		return string(out), nil
	}
	return "", errors.New("unknown conversion; use !s, !r or !a")
}
