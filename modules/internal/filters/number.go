package filters

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var numberFilters = []plugin.Filter{
	{
		Name: "int", Doc: "Converts to an integer, or gives `default`.", KeepsTaint: true,
		Signature: takesUndefined(optional("default", 0), optional("base", 10)), Apply: toInteger,
	},
	{
		Name: "float", Doc: "Converts to a float, or gives `default`.", KeepsTaint: true,
		Signature: takesUndefined(optional("default", 0.0)),
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			if f, ok := toFloat(input); ok {
				return f, nil
			}
			return args.Values[0], undefinedError(input)
		},
	},
	{Name: "abs", Doc: "Gives the absolute value.", Apply: absolute},
	{
		Name: "round", Doc: "Rounds half to even, or with `method` ceil or floor.",
		Signature: takes(optional("precision", 0), optional("method", "common")), Apply: round,
	},
	{
		Name: "sum", Doc: "Adds the items, or an attribute of each, to `start`.", KeepsTaint: true,
		Signature: takes(optional("attribute", nil), optional("start", 0)), Apply: sum,
	},
	{Name: "log", Doc: "Gives the logarithm.", Signature: takes(optional("base", math.E)), Apply: floatFunction("log", logarithm)},
	{Name: "pow", Doc: "Raises to a power, as a float.", Signature: takes(required("y")), Apply: floatFunction("pow", power)},
	{
		Name: "root", Doc: "Gives the square root, or another.", Signature: takes(optional("base", 2)),
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			return floatFunction("root", root)(scope, input, plugin.Arguments{Values: []value.Value{numeric(args.Values[0])}})
		},
	},
}

// undefinedError is value.Defined for uses that even a lenient undefined value does not allow.
func undefinedError(v value.Value) error {
	if u, ok := v.(*value.Undefined); ok {
		return u.Err()
	}
	return nil
}

func toInteger(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	switch n := input.(type) {
	case int, *big.Int:
		return n, nil
	case float64:
		if math.IsInf(n, 0) {
			return nil, errors.New("cannot convert infinity to an integer")
		}
	case string, value.Text, value.Bytes:
		if base, ok := value.AsInt(args.Values[1]); ok {
			if parsed, ok := parseInteger(asText(n), base); ok {
				return parsed, nil
			}
		}
	}
	if f, ok := toFloat(input); ok && isFinite(f) {
		return truncated(f), nil
	}
	return args.Values[0], undefinedError(input)
}

func isFinite(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) }

// truncated is int(f) for a finite f.
func truncated(f float64) value.Value {
	n, _ := big.NewFloat(f).Int(nil)
	return value.Integer(n)
}

var baseByPrefix = map[string]int{"0x": 16, "0o": 8, "0b": 2}

// parseInteger is int(text, base).
func parseInteger(text string, base int) (value.Value, bool) {
	if base == 10 {
		if n, err := strconv.Atoi(text); err == nil {
			return n, true
		}
	}
	digits, sign := strings.ToLower(plainNumber(text)), ""
	if strings.HasPrefix(digits, "-") || strings.HasPrefix(digits, "+") {
		sign, digits = digits[:1], digits[1:]
	}
	if named := baseByPrefix[digits[:min(2, len(digits))]]; named != 0 && (base == 0 || base == named) {
		base, digits = named, strings.TrimPrefix(digits[2:], "_")
	} else if base == 0 && (!strings.HasPrefix(digits, "0") || strings.Trim(digits, "0_") == "") {
		base = 10
	}
	if base < 2 || base > 36 || len(digits) > limit.IntegerBits.Max() || !integerSyntax().MatchString(digits) {
		return nil, false
	}
	n, ok := new(big.Int).SetString(sign+strings.ReplaceAll(digits, "_", ""), base)
	if !ok || n.BitLen() > limit.IntegerBits.Max() {
		return nil, false
	}
	return value.Integer(n), true
}

var (
	integerSyntax = lazyRegexp(`^[0-9a-z]+(_[0-9a-z]+)*$`)
	floatSyntax   = lazyRegexp(strings.ReplaceAll(`(?i)^[-+]?(inf|infinity|nan|(N\.?(N)?|\.N)(e[-+]?N)?)$`, "N", `\d+(_\d+)*`))
)

// lazyRegexp keeps a pattern that most operators never need out of their start-up.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// plainNumber trims text, and turns the digits of every script to ASCII.
func plainNumber(text string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf || !unicode.IsDigit(r) {
			return r
		}
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}, strings.TrimFunc(text, isSpace))
}

// toFloat is float(v).
func toFloat(v value.Value) (float64, bool) {
	if _, octets := v.(value.Bytes); !octets && !isText(v) {
		return value.AsFloat(v)
	}
	text := plainNumber(asText(v))
	if !floatSyntax().MatchString(text) {
		return 0, false
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if errors.Is(err, strconv.ErrSyntax) { // a signed nan
		return math.NaN(), true
	}
	return f, true
}

func absolute(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
	if n, ok := value.AsBigInt(input); ok {
		return value.Integer(new(big.Int).Abs(n)), nil
	}
	if value.TypeName(input) == "timedelta" {
		negated, err := py.Operate("*", input, -1)
		if order, _ := py.Compare(input, negated); order >= 0 {
			return input, err
		}
		return negated, err
	}
	var r reader
	f := r.number(input, theInput)
	return math.Abs(f), r.err
}

func round(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	f, precision := r.number(input, theInput), r.integerOr(args.Values[0], "precision", 0)
	if r.err != nil {
		return nil, r.err
	}
	switch method := value.Str(args.Values[1]); {
	case method == "ceil":
		return roundWith(math.Ceil, f, precision)
	case method == "floor":
		return roundWith(math.Floor, f, precision)
	case method != "common":
		return nil, errors.New("method must be common, ceil or floor")
	}
	if n, ok := value.AsBigInt(input); ok {
		return value.Integer(roundHalfEven(new(big.Rat).SetInt(n), min(precision, 0)).Num()), nil
	}
	if !isFinite(f) {
		return f, nil
	}
	exact := roundHalfEven(new(big.Rat).SetFloat64(f), precision)
	if args.Values[0] == nil {
		return value.Integer(exact.Num()), nil
	}
	rounded, _ := exact.Float64()
	return math.Copysign(rounded, f), nil
}

func roundWith(whole func(float64) float64, f float64, precision int) (value.Value, error) {
	scale := math.Pow10(precision)
	if !isFinite(f*scale) || scale == 0 {
		return nil, errors.New("the number is out of range")
	}
	return (whole(f*scale) + 0) / scale, nil // adding 0 drops the sign of -0
}

// roundHalfEven rounds exactly, to the given number of decimal places.
func roundHalfEven(x *big.Rat, places int) *big.Rat {
	most := limit.IntegerBits.Max() // more places than any number has
	places = min(max(places, -most), most)
	scale := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(places, -places))), nil))
	if places < 0 {
		scale.Inv(scale)
	}
	x.Mul(x, scale)
	whole, rest := new(big.Int).DivMod(x.Num(), x.Denom(), new(big.Int))
	if order := rest.Lsh(rest, 1).Cmp(x.Denom()); order > 0 || order == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	return x.Quo(x.SetInt(whole), scale)
}

func sum(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	total, lost := args.Values[1], 0.0
	r.want(!isText(total), "start", "a number or a list", total)
	path := parseAttribute(args.Values[0])
	for _, item := range r.items(input) {
		item = r.follow(scope, item, path, nil)
		if r.check(cmp.Or(value.Defined(item), context.Cause(scope.Context()))); r.err != nil {
			break
		}
		lost += roundingError(total, item)
		next, err := py.Operate("+", total, item)
		r.check(err)
		total = next
	}
	if f, ok := total.(float64); ok && lost != 0 && isFinite(lost) {
		total = f + lost
	}
	return total, r.err
}

// roundingError is what a + b loses. Python's sum adds it back at the end.
func roundingError(a, b value.Value) float64 {
	x, xIsFloat := a.(float64)
	y, yIsFloat := b.(float64)
	if !xIsFloat || !yIsFloat {
		return 0
	}
	if math.Abs(x) < math.Abs(y) {
		x, y = y, x
	}
	return x - (x + y) + y
}

// floatFunction applies f to the input and the only argument.
func floatFunction(name string, f func(x, y float64) float64) filterFunc {
	return func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
		var r reader
		x, xIsNumber := value.AsFloat(input)
		y, yIsNumber := value.AsFloat(args.Values[0])
		r.require(xIsNumber, name+"() can only be used on numbers", input)
		r.require(yIsNumber, name+"() can only be used on numbers", args.Values[0])
		result := f(x, y)
		if !isFinite(result) && isFinite(x) && isFinite(y) {
			r.check(errors.New("the result is not defined, or is out of range"))
		}
		return result, r.err
	}
}
