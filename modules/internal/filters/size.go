package filters

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var sizeFilters = []plugin.Filter{
	{
		Name: "filesizeformat", Doc: "Prints a number of bytes as `1.5 MB`, or with `binary` as `1.4 MiB`.",
		Signature: takes(optional("binary", false)), Apply: fileSize,
	},
	{
		Name: "human_readable", Doc: "Prints a size as `1.50 MB`, in powers of 1024.",
		Signature: takes(optional("isbits", false), optional("unit", nil)), Apply: humanReadable,
	},
	{
		Name: "human_to_bytes", Doc: "Reads a size such as `1.5 MB`, in powers of 1024.",
		Signature: takes(optional("default_unit", nil), optional("isbits", false)), Apply: humanToBytes,
	},
}

// unitLetters stand for the powers of 1024, from the zeroth.
const unitLetters = "BKMGTPEZY"

func fileSize(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	size, ok := toFloat(input)
	base, letters, suffix := 1000.0, "Bk"+unitLetters[2:], "B"
	if value.Truth(args.Values[0]) {
		base, letters, suffix = 1024, unitLetters, "iB"
	}
	switch {
	case !ok || !isFinite(size):
		return nil, wrongType(theInput, "a finite number", input)
	case size == 1:
		return "1 Byte", nil
	case size < base:
		return value.Str(truncated(size)) + " Bytes", nil
	}
	exponent, next := 1, base*base
	for ; size >= next && exponent+1 < len(letters); exponent++ {
		next *= base
	}
	return fmt.Sprintf("%.1f %c%s", base*size/next, letters[exponent], suffix), nil
}

func humanReadable(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	_, isNumber := value.AsFloat(input)
	r.require(isNumber, "human_readable() failed on bad input: it takes a number", input)
	size, unit := r.number(input, theInput), strings.ToUpper(r.textOr(args.Values[1], "unit", ""))
	exponent := len(unitLetters) - 1
	for ; exponent > 0; exponent-- {
		if args.Values[1] == nil && size >= math.Ldexp(1, 10*exponent) || unit == unitLetters[exponent:exponent+1] {
			break
		}
	}
	name := "Bytes"
	if value.Truth(args.Values[0]) {
		name = "bits"
	}
	if exponent > 0 {
		name = unitLetters[exponent:exponent+1] + name[:1]
	}
	return fmt.Sprintf("%.2f %s", math.Ldexp(size, -10*exponent), name), r.err
}

var sizeSyntax = lazyRegexp(`^\s*(\d*\.?\d*)\s*([A-Za-z]*)`)

// strictSizeSyntax is what is left of sizeSyntax in the newer filter.
var strictSizeSyntax = lazyRegexp(`^\d*\.?\d+\s*(?:[A-Za-z]|[KMGTPEZY][Bb]|(?i:(?:kilo|mega|giga|tera|peta|exa|zeta|yotta)?(?:byte|bit)))?\s*$`)

func humanToBytes(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	const unreadable = "human_to_bytes() can't interpret the input: "
	var r reader
	parts := sizeSyntax().FindStringSubmatch(value.Str(input))
	unit := cmp.Or(parts[2], r.textOr(args.Values[0], "default_unit", ""), "B")
	exponent := strings.Index(unitLetters, strings.ToUpper(unit[:1]))
	size, err := strconv.ParseFloat(parts[1], 64)
	size = math.Ldexp(size, 10*exponent)
	letter, word := byte('B'), "byte"
	if value.Truth(args.Values[1]) {
		letter, word = 'b', "bit"
	}
	switch {
	case err != nil || !isFinite(size):
		return nil, errors.New(unreadable + "it must start with a number")
	case isNewer(scope) && !strictSizeSyntax().MatchString(value.Str(input)):
		return nil, errors.New(unreadable + "it must be a number, and at most a unit such as M, MB or megabyte")
	case exponent < 0 || len(unit) > 1 && unit[1] != letter && !strings.Contains(strings.ToLower(unit), word):
		return nil, fmt.Errorf(unreadable+"the unit must be one of the letters %s, which %c may follow", unitLetters, letter)
	}
	return truncated(math.RoundToEven(size)), r.err
}
