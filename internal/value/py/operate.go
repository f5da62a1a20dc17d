package py

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var errDivideByZero = error(&Unexpected{errors.New("division by zero")})

// Operate computes a op b as Python does, for + - * / // % and **. Text keeps its taint.
func Operate(op string, a, b value.Value) (value.Value, error) {
	if x, ok := value.AsInt(a); ok {
		if y, ok := value.AsInt(b); ok {
			if result, ok := operateSmall(op, x, y); ok {
				return result, nil
			}
		}
	}
	if x, ok := value.AsBigInt(a); ok {
		if y, ok := value.AsBigInt(b); ok {
			return operateIntegers(op, x, y)
		}
	}
	if x, ok := value.AsFloat(a); ok {
		if y, ok := value.AsFloat(b); ok {
			return operateFloats(op, x, y)
		}
	}
	if err := cmp.Or(value.Defined(a), value.Defined(b)); err != nil {
		return nil, err
	}
	if result, ok, err := operateOthers(op, a, b); ok || err != nil {
		return result, err
	}
	return nil, fmt.Errorf("unsupported operand types for %s: '%s' and '%s'%s", op, value.TypeName(a), value.TypeName(b), operandCure(op, a, b))
}

func operandCure(op string, a, b value.Value) string {
	_, aText := value.AsString(a)
	_, bText := value.AsString(b)
	_, aNumber := value.AsFloat(a)
	_, bNumber := value.AsFloat(b)
	switch {
	case (!aText || !bNumber) && (!aNumber || !bText):
		return ""
	case op == "+":
		return "; convert the text with `| int`, or join the two with ~"
	}
	return "; convert the text with `| int`"
}

// operateSmall is the quick way for integers whose result cannot overflow.
func operateSmall(op string, x, y int) (int, bool) {
	if x != int(int32(x)) || y != int(int32(y)) {
		return 0, false
	}
	switch {
	case op == "+":
		return x + y, true
	case op == "-":
		return x - y, true
	case op == "*":
		return x * y, true
	case op == "//" && x >= 0 && y > 0:
		return x / y, true
	case op == "%" && x >= 0 && y > 0:
		return x % y, true
	}
	return 0, false
}

// CheckedInteger returns n as a value, unless it is past limit.IntegerBits.
func CheckedInteger(n *big.Int) (value.Value, error) {
	if err := limit.IntegerBits.Check(n.BitLen()); err != nil {
		return nil, err
	}
	return value.Integer(n), nil
}

func operateIntegers(op string, x, y *big.Int) (value.Value, error) {
	z := new(big.Int)
	switch op {
	case "+":
		return CheckedInteger(z.Add(x, y))
	case "-":
		return CheckedInteger(z.Sub(x, y))
	case "*":
		return CheckedInteger(z.Mul(x, y))
	case "**":
		return integerPower(x, y)
	}
	if y.Sign() == 0 {
		return nil, errDivideByZero
	}
	if op == "/" {
		f, _ := new(big.Rat).SetFrac(x, y).Float64()
		return math.Copysign(f, float64(cmp.Or(x.Sign(), 1)*y.Sign())), nil
	}
	quotient, remainder := z.QuoRem(x, y, new(big.Int))
	if remainder.Sign()*y.Sign() < 0 { // Python rounds down, not towards zero
		quotient.Sub(quotient, big.NewInt(1))
		remainder.Add(remainder, y)
	}
	if op == "%" {
		return value.Integer(remainder), nil
	}
	return value.Integer(quotient), nil
}

func integerPower(x, y *big.Int) (value.Value, error) {
	base, _ := value.AsFloat(x)
	exponent, _ := value.AsFloat(y)
	if exponent < 0 {
		return operateFloats("**", base, exponent)
	}
	if x.BitLen() > 1 && float64(x.BitLen()-1)*exponent > float64(limit.IntegerBits.Max()) {
		return nil, &limit.Error{Limit: limit.IntegerBits}
	}
	return CheckedInteger(new(big.Int).Exp(x, y, nil))
}

func operateFloats(op string, x, y float64) (value.Value, error) {
	switch op {
	case "+":
		return x + y, nil
	case "-":
		return x - y, nil
	case "*":
		return x * y, nil
	case "**":
		switch z := math.Pow(x, y); {
		case x == 0 && y < 0:
			return nil, errDivideByZero
		case x < 0 && math.IsNaN(z), math.IsInf(z, 0) && !math.IsInf(x, 0) && !math.IsInf(y, 0):
			return nil, errors.New("the power is too large, or not a real number")
		default:
			return z, nil
		}
	}
	if y == 0 {
		return nil, errDivideByZero
	}
	if op == "/" {
		return x / y, nil
	}
	remainder := math.Mod(x, y)
	if remainder == 0 {
		remainder = math.Copysign(0, y)
	} else if remainder < 0 != (y < 0) {
		remainder += y
	}
	if op == "%" {
		return remainder, nil
	}
	return math.Copysign(math.Round((x-remainder)/y), x/y), nil
}

func operateOthers(op string, a, b value.Value) (result value.Value, ok bool, err error) {
	if operand, is := a.(Operand); is {
		if result, ok, err = operand.Operate(op, b, false); ok || err != nil {
			return result, ok, err
		}
	}
	if operand, is := b.(Operand); is {
		if result, ok, err = operand.Operate(op, a, true); ok || err != nil {
			return result, ok, err
		}
	}
	switch _, isText := value.AsString(a); {
	case op == "+":
		return concatenate(a, b)
	case op == "%" && isText:
		result, err = Percent(a, b)
		return result, true, err
	case op == "*":
		if times, is := value.AsInt(a); is {
			return repeat(b, times)
		}
		if times, is := value.AsInt(b); is {
			return repeat(a, times)
		}
	}
	return nil, false, nil
}

func concatenate(a, b value.Value) (value.Value, bool, error) {
	if x, ok := value.AsString(a); ok {
		y, ok := value.AsString(b)
		if err := limit.RenderedBytes.Check(len(x) + len(y)); !ok || err != nil {
			return nil, false, err
		}
		var joined taint.TextBuilder
		joined.Grow(len(x) + len(y))
		joined.Write(a)
		joined.Write(b)
		return joined.Value(), true, nil
	}
	switch a := a.(type) {
	case *value.List:
		if b, ok := b.(*value.List); ok && a.IsTuple() == b.IsTuple() {
			if err := limit.SequenceLength.Check(a.Len() + b.Len()); err != nil {
				return nil, false, err
			}
			return deep.Concat(a, b), true, nil
		}
	case value.Bytes:
		if b, ok := b.(value.Bytes); ok {
			return a + b, true, limit.RenderedBytes.Check(len(a) + len(b))
		}
	}
	return nil, false, nil
}

func repeat(v value.Value, times int) (value.Value, bool, error) {
	times = min(max(times, 0), math.MaxInt32)
	if l, ok := v.(*value.List); ok {
		if err := limit.SequenceLength.Check(l.Len() * times); err != nil {
			return nil, false, err
		}
		if l.Len() == 0 {
			times = 0
		}
		return deep.ListLike(l, slices.Repeat(l.Items(), times)), true, nil
	}
	s, ok := value.AsString(v)
	if err := limit.RenderedBytes.Check(len(s) * times); !ok || err != nil {
		return nil, false, err
	}
	return taint.Derive(strings.Repeat(s, times), v), true, nil
}
