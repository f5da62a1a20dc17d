package filters

import (
	"math"
	"math/big"
)

// Go's math.Log and math.Pow can be a digit off where the C library that Python
// uses is not, which makes `1000 | log(10) | int` 2. So these work with more bits.
const workingBits = 128

func wide(f float64) *big.Float { return big.NewFloat(f).SetPrec(workingBits) }

func narrow(f *big.Float) float64 {
	nearest, _ := f.Float64()
	return nearest
}

func logarithm(x, base float64) float64 {
	switch {
	case base <= 0 || base == 1:
		return math.NaN()
	case x <= 0 || x == 1 || !isFinite(x) || !isFinite(base):
		return math.Log(x) / math.Log(base)
	case base == 10:
		return narrow(wide(0).Quo(wideLog(x), wideLog(base)))
	}
	return narrow(wideLog(x)) / narrow(wideLog(base)) // as Python divides
}

func power(x, y float64) float64 {
	rough := math.Pow(x, y)
	if x == 0 || rough == 0 || !isFinite(rough) || !isFinite(x) || !isFinite(y) {
		return rough
	}
	return math.Copysign(narrow(wideExp(wide(0).Mul(wideLog(math.Abs(x)), wide(y)))), rough)
}

// wideLog improves math.Log by steps of Newton's method.
func wideLog(x float64) *big.Float {
	fraction, exponent := math.Frexp(x)
	estimate := wide(math.Log(fraction) + float64(exponent)*math.Ln2)
	for range 2 {
		ratio := wide(0).Quo(wide(x), wideExp(estimate))
		estimate.Add(estimate, ratio.Sub(ratio, wide(1)))
	}
	return estimate
}

// wideExp sums Taylor's series for a small part of x, and squares the result back up.
func wideExp(x *big.Float) *big.Float {
	const halvings, terms = 20, 12
	small, term, total := wide(0).SetMantExp(x, -halvings), wide(1), wide(1)
	for n := 1; n <= terms; n++ {
		total.Add(total, term.Quo(term.Mul(term, small), wide(float64(n))))
	}
	for range halvings {
		total.Mul(total, total)
	}
	return total
}

func root(x, degree float64) float64 {
	if degree == 0 {
		return math.NaN()
	}
	return power(x, 1/degree)
}
