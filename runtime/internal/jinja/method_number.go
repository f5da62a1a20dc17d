package jinja

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func newNumberMethods() (ofInt, ofFloat methodTable) {
	integer := func(c *invocation) value.Value { return value.Integer(c.bigInt()) }
	self := func(c *invocation) value.Value { return c.self }
	always := func(v value.Value) func(*invocation) value.Value {
		return func(*invocation) value.Value { return v }
	}
	ofInt = methodTable{
		"real":             property(integer),
		"imag":             property(always(0)),
		"numerator":        property(integer),
		"denominator":      property(always(1)),
		"conjugate":        takes("", integer),
		"is_integer":       takes("", always(true)),
		"as_integer_ratio": takes("", func(c *invocation) value.Value { return value.NewTuple(integer(c), 1) }),
		"bit_length":       takes("", func(c *invocation) value.Value { return c.bigInt().BitLen() }),
		"bit_count":        takes("", bitCount),
		"to_bytes":         takes("length? byteorder? signed?", intToBytes).named(),
		"from_bytes":       takes("bytes byteorder? signed?", intFromBytes).named(),
	}
	ofFloat = methodTable{
		"real":             property(self),
		"imag":             property(always(0.0)),
		"conjugate":        takes("", self),
		"is_integer":       takes("", func(c *invocation) value.Value { return math.Mod(c.float(), 1) == 0 }),
		"as_integer_ratio": takes("", floatRatio),
		"hex":              takes("", floatToHex),
		"fromhex":          takes("string", floatFromHex),
	}
	return ofInt, ofFloat
}

func (c *invocation) bigInt() *big.Int {
	n, _ := value.AsBigInt(c.self)
	return n
}

func (c *invocation) float() float64 {
	f, _ := value.AsFloat(c.self)
	return f
}

func bitCount(c *invocation) value.Value {
	count := 0
	for _, word := range c.bigInt().Bits() {
		count += bits.OnesCount(uint(word))
	}
	return count
}

// inByteOrder turns big-endian octets to the order asked for, or back.
func (c *invocation) inByteOrder(octets []byte) []byte {
	switch c.text(1, "big") {
	case "little":
		slices.Reverse(octets)
	case "big":
	default:
		c.failf("byteorder must be 'little' or 'big'")
	}
	return octets
}

func powerOfTwo(exponent int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(exponent)) }

func intToBytes(c *invocation) value.Value {
	n, length, signed := c.bigInt(), c.integer(0, 1), c.flag(2)
	if length < 0 || n.Sign() < 0 && !signed {
		return c.failf("the length, and an unsigned number, must not be negative")
	}
	if !c.fits(length, 1, 0) {
		return nil
	}
	needed := n.BitLen()
	if n.Sign() < 0 {
		needed = new(big.Int).Not(n).BitLen()
	}
	if signed && n.Sign() != 0 {
		needed++
	}
	if needed > 8*length {
		return c.failf("the number does not fit in %d bytes", length)
	}
	return value.Bytes(c.inByteOrder(new(big.Int).Mod(n, powerOfTwo(8*length)).FillBytes(make([]byte, length))))
}

func intFromBytes(c *invocation) value.Value {
	given, ok := c.args[0].(value.Bytes)
	if !ok {
		c.mistyped(0, "bytes")
	}
	octets := c.inByteOrder([]byte(given))
	n := new(big.Int).SetBytes(octets)
	if c.flag(2) && len(octets) > 0 && octets[0] > math.MaxInt8 {
		n.Sub(n, powerOfTwo(8*len(octets)))
	}
	c.check(limit.IntegerBits.Check(n.BitLen()))
	return value.Integer(n)
}

func floatRatio(c *invocation) value.Value {
	ratio := new(big.Rat).SetFloat64(c.float())
	if ratio == nil {
		return c.failf("the number is not finite")
	}
	return value.NewTuple(value.Integer(ratio.Num()), value.Integer(ratio.Denom()))
}

func floatToHex(c *invocation) value.Value {
	f, digits := c.float(), 13
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return value.Repr(f)
	}
	if f == 0 {
		digits = 1
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'x', digits, 64), "p")
	power, _ := strconv.Atoi(exponent)
	return fmt.Sprintf("%sp%+d", mantissa, power)
}

func floatFromHex(c *invocation) value.Value {
	text := strings.ToLower(strings.TrimSpace(c.text(0, "")))
	digits := strings.TrimLeft(text, "+-")
	text = text[:len(text)-len(digits)] + "0x" + strings.TrimPrefix(digits, "0x")
	if !strings.Contains(text, "p") {
		text += "p0"
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return c.failf("the text is not a hexadecimal number")
	}
	return f
}
